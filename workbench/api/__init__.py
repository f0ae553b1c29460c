"""The Python API. Import its names from `workbench`, not from here."""
