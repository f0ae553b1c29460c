"""Reads items from embedded sets, the catalog and files. This package is private."""
