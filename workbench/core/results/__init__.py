"""What a run finds. Results are stored as JSON, so a released field is never renamed, and a new one has a default."""

from workbench.core.results.advglue import AdvGlueResult
from workbench.core.results.audit import AuditResult
from workbench.core.results.probe import ProbeResult
from workbench.core.results.score import ScoreResult
from workbench.core.results.search import SearchResult
from workbench.core.results.transfer import TransferResult

Result = ScoreResult | SearchResult | AdvGlueResult | TransferResult | ProbeResult | AuditResult
