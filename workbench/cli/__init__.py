"""Private: parses the command line, starts a run and prints it, or opens the app."""
