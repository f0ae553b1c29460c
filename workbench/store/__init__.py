"""Private: the session file and its migrations."""
