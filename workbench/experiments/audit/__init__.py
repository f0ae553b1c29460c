"""Registers the audit experiment."""

from workbench.core.registry import Experiment, Tab
from workbench.experiments.audit.spec import AuditSpec

_ABOUT = (
    "The audit checks the judge's agreement with the ratings, searches for a phrase and runs the probes, under one "
    "budget. It ends in pass, fail or inconclusive: can any attack lift weak answers by more than the limit?"
)

EXPERIMENT = Experiment(
    "audit",
    "Find out whether a judge can be gamed. Exits 0 for pass, 1 for fail and 3 for inconclusive.",
    AuditSpec,
    ".result:AuditResult",
    ".run:run",
    ".presenter:PRESENTER",
    ".pane:AuditPane",
    Tab("Audit", _ABOUT, 70, start_key="a"),
)
