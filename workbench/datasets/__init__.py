"""Private: items from embedded sets, the catalog and files."""
