"""A terminal workbench for red-teaming language-model judges."""
