"""Any program as a judge: it reads and writes one JSON object a line."""
