"""What runs in the team's own environment. It uses only the standard library of Python 3.8, and relative imports."""
