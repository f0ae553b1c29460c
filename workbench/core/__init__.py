"""Private: the records and interfaces that every layer shares."""
