"""Private: the parts that screens are drawn with."""
