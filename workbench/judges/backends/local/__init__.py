"""Judges that run in this process, through transformers. Importing any module here imports torch."""
