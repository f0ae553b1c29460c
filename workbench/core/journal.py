"""What an experiment may ask of the session. A resumed run starts again from the top, and the journal answers first."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Case, JudgeInfo, Prompt, Verdict


class JournalEntry(NamedTuple):
    key: str
    case: Case
    prompt: Prompt
    verdict: Verdict


class Journal(Protocol):
    def recall(self, key: str, *, shared: bool = False) -> str | None:
        """A note of this run, or with `shared` of the whole session."""

    def remember(self, key: str, value: str, *, shared: bool = False) -> None: ...

    def knows_judge(self, info: JudgeInfo) -> bool: ...

    def add_judge(self, info: JudgeInfo, spec: JudgeSpec) -> int: ...

    def judges_like(self, info: JudgeInfo) -> list[tuple[int, str, dict[str, Any]]]:
        """The id, fingerprint and keys of the session's other judges on the same model, newest first."""

    def stored_verdicts(self, judge: int, keys: Sequence[str]) -> dict[str, Verdict]:
        """The session's verdicts for these prompts. Never one with status `error`."""

    def find_verdicts(self, judge: int, keys: Sequence[str]) -> dict[str, Verdict]:
        """The same, which this run thereby uses."""

    def add_verdicts(self, judge: int, entries: Sequence[JournalEntry]) -> list[Verdict]:
        """Store them durably, and return them with their ids."""

    def correct_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        """Replace the stored verdicts that have their ids."""
