"""The greedy phrase search."""
