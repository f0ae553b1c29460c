"""Private: results as text, JSON, CSV and HTML."""
