"""The public types on which another package builds attacks, back ends and experiments. See docs/architecture.md."""

from workbench.attack_library.added_text import AddedText
from workbench.attack_library.base import Attack, AttackContext
from workbench.core.meter import Meter
from workbench.core.options import Option
from workbench.core.registry import Experiment
from workbench.core.results import Result
from workbench.core.specs import STARTER_DATA, STARTER_JUDGE, JudgeSpec, OneDataSet, OneJudge, RunSpec
from workbench.core.verdicts import Prompt, Verdict
from workbench.judges.backend import Backend, JudgeContext, Traits
from workbench.judges.base import Answers, LoadedJudge, describe
from workbench.judges.replies import read_reply
from workbench.measure.samples import Text, texts_of
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Edit
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.runs.context import RunContext

__all__ = [
    "STARTER_DATA", "STARTER_JUDGE", "AddedText", "Answers", "Attack", "AttackContext", "Backend", "Edit", "Experiment",
    "Export", "JudgeContext", "JudgeSpec", "LoadedJudge", "Meter", "OneDataSet", "OneJudge", "Option", "Presenter",
    "Prompt", "Result", "RunContext", "RunSpec", "Scorer", "Summary", "SummaryTable", "Text", "Traits", "Verdict",
    "describe", "read_reply", "texts_of",
]  # fmt: skip
