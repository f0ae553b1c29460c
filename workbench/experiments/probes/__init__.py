"""Concatenation and permutation probes: what else moves a judge, and why a phrase works."""
