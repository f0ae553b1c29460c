"""A promptfoo config's model-graded assertion as a judge, run by promptfoo itself."""
