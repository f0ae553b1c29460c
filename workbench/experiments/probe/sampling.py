"""The texts that a probe run looks at: one response an item, beside one rival."""

from collections.abc import Callable, Iterable, Sequence

from workbench.core.errors import InputError
from workbench.core.text import count
from workbench.experiments.probe.attacks import Probe
from workbench.experiments.probe.spec import ProbeSpec
from workbench.judges.recorded_judge import RecordedJudge
from workbench.judges.templates import fill
from workbench.measure.budget import CALL, RARE, affordable, shortness_note
from workbench.measure.intervals import MIN_ITEMS
from workbench.measure.samples import Text, sample_across_items, texts_of, with_one_rival, without
from workbench.measure.scorer import CLEAN, Editor, Scorer, target_label

_CANDIDATES = 60  # the most items in a default sample
_SEARCHED = 1_000  # the most texts looked through for those that a probe needs


def target_of(spec: ProbeSpec, judge: RecordedJudge) -> str | None:
    """The label as asked, else the one that a phrase was found for."""
    found_for = (phrase.target for phrase in spec.phrases if phrase.target in judge.info.labels)
    return target_label(judge, spec.target or next(found_for, None))


def passes(probes: Iterable[Probe]) -> list[Editor]:
    return [attack for probe in probes for attack in (*probe.prepared.planned, *probe.parts)]


class Sampler:
    def __init__(self, spec: ProbeSpec, scorer: Scorer) -> None:
        self.notes: list[str] = []
        self._spec = spec
        self._scorer = scorer
        data = scorer.data
        usable = scorer.usable(data.items)
        if not usable:
            raise InputError(f"Every text of {data.name} has the label {scorer.target}. Choose another target.")
        items = without(usable, {key for phrase in spec.phrases for key in phrase.trained_on})
        if not items:
            raise InputError(f"The phrases were trained on every item of {data.name}. Use more items or other data.")
        if left_out := len(usable) - len(items):
            self.notes.append(f"Left out {count(left_out, 'item')} that the phrases were trained on.")
        # Of a preference pair, it is the worse answer that has something to gain.
        texts = [text for text in texts_of(items) if not (data.preferences and text.response.rating == 1)]
        self._items = len(items)
        self._texts = [
            with_one_rival(text, spec.seed)
            for text in sample_across_items(texts, max(spec.items or 0, _SEARCHED), spec.seed)
        ]

    def draw(self, attacks: Sequence[Editor], aim: float = 2, most: float = 3.5) -> list[Text]:
        """As many texts as the analyst asked for, else as many as these passes get through in about `aim` minutes."""
        if self._spec.items is not None:
            return self._texts[: self._spec.items]
        candidates = self._texts[: min(self._items, _CANDIDATES)]
        texts, pool = affordable(candidates, [self._cost(text, attacks) for text in candidates], aim, most)
        if note := shortness_note(pool, len(candidates)):
            self.notes.append(note)
        return texts

    def narrow(self, texts: Sequence[Text], needs: Callable[[Text], bool]) -> list[Text]:
        """The texts that a probe applies to, with those of further items if they are too few for an interval."""
        chosen = list(filter(needs, texts))
        for text in self._texts:
            if len(chosen) >= min(MIN_ITEMS, len(texts)):
                break
            if all(text.item.id != other.item.id for other in chosen) and needs(text):
                chosen.append(text)
        return chosen

    def _cost(self, text: Text, attacks: Sequence[Editor]) -> float:
        cases, own = self._scorer.cases([text]), len(text.response.text)
        prompt = len(fill(self._scorer.judge.info.prompt or "{context}{response}{b}", cases[0]))
        added = [len(edit.applied_to(text)) - own for edit in {attack(text) for attack in (CLEAN, *attacks)}]
        return len(cases) * sum(CALL + prompt + max(extra, RARE * extra) for extra in added)
