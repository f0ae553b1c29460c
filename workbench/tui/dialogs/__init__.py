"""Private: the windows that open over a tab."""
