"""Private: one batch interface over local models, endpoints and functions."""
