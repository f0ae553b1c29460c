"""Private: the screens and widgets of the Textual app."""
