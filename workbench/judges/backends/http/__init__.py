"""Any HTTP service as a judge: a request template goes out, and a field of the response comes back."""
