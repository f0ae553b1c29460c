"""Private: the rows of the options pages, each of which shows and edits one part of the plan."""
