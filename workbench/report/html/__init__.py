"""A session as one HTML file that needs nothing else."""

from workbench.report.html.page import write_report

__all__ = ["write_report"]
