"""The audit: other runs as its parts, and one outcome."""
