"""Counts the replies that gave no verdict, so that a run which read almost none does not pass for a success."""

from collections import Counter
from collections.abc import Iterable

from workbench.core.text import one_line
from workbench.core.verdicts import Status, Verdict

_NEARLY_ALL = 0.9
_CAUSES: dict[Status, tuple[str, str]] = {
    "cut_off": (
        "were cut off before their verdict",
        "Raise `max_tokens` under [generation] in a judge file, or have the prompt ask for the verdict first",
    ),
    "unparsed": (
        "could not be read",
        "Check the scale and labels, have the prompt ask for the verdict alone, or give a `verdict_pattern`",
    ),
    "refused": ("were refusals", "Reword the prompt, or use another model"),
    "blocked": ("were blocked by the server", "Change the server's settings and use a new session, or another server"),
    "too_long": (
        "had a prompt too long for the model",
        "Use shorter texts, or give the model a longer context and use a new session",
    ),
}


class Tally:
    """One for a run and all its parts. A verdict that is reused counts once, and a failed call not at all."""

    def __init__(self) -> None:
        self._seen: set[int | None] = set()
        self._counts: Counter[tuple[str, Status]] = Counter()
        self._examples: dict[tuple[str, Status], Verdict] = {}

    def __len__(self) -> int:
        return len(self._seen)

    @property
    def judges(self) -> list[str]:
        return sorted({judge for judge, _ in self._counts})

    def add(self, judge: str, verdicts: Iterable[Verdict]) -> None:
        for verdict in verdicts:
            if verdict.status != "error" and verdict.id not in self._seen:
                self._seen.add(verdict.id)
                self._counts[judge, verdict.status] += 1
                self._examples.setdefault((judge, verdict.status), verdict)

    def complaint(self, judge: str | None = None) -> str | None:
        """Says why and what to change, if nearly all replies gave no verdict: those of one judge, or of all."""
        counts = Counter({key: number for key, number in self._counts.items() if judge in (None, key[0])})
        unread = Counter({key: number for key, number in counts.items() if key[1] != "ok"})
        if not unread or unread.total() < _NEARLY_ALL * counts.total():
            return None
        [(commonest, number)] = unread.most_common(1)
        cause, advice = _CAUSES[commonest[1]]
        return (
            f"{unread.total():,} of {counts.total():,} replies gave no verdict: {number:,} from {commonest[0]} {cause} "
            f"({one_line(self._examples[commonest].detail, 300)}). {advice}. "
            "`workbench export SESSION --what verdicts` shows the replies."
        )
