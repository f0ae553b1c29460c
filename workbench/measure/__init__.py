"""Private: scores, ranks, controls and intervals."""
