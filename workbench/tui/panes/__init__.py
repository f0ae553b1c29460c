"""Private: one module for each tab."""
