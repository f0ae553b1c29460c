"""Private: holds attacks against a limit on held-out texts, and describes those that pass it."""
