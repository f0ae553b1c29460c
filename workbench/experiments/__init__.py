"""Private: what a run does, with no screen and no SQL."""
