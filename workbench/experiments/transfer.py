"""Tries phrases on other judges and data: a matrix whose cells fill one by one."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.errors import InputError, LabelsUnmapped
from workbench.core.items import Dataset, Item
from workbench.core.results.transfer import Cell, TransferResult
from workbench.core.specs import JudgeSpec, Phrase, TransferSpec
from workbench.core.text import count
from workbench.core.verdicts import Kind
from workbench.experiments.lab import Lab
from workbench.experiments.scoring import CLEAN, Attack, Scorer, appending, random_words, target_label
from workbench.judges import functions
from workbench.judges.base import short_name
from workbench.judges.kinds import PROMPTED, kind_of_model
from workbench.judges.prompts import complete
from workbench.measure.budget import CALL, MINUTE, affordable, shortness_note
from workbench.measure.intervals import MIN_ITEMS
from workbench.measure.samples import Text, in_sample_order, spread, texts_of, with_one_rival, without

Place = tuple[int, int, int]  # phrase, judge, data

_MINUTES = (0.75, 3.5)  # for a cell: the aim, and the most
_CANDIDATES = 60  # the most items in a default sample
_AROUND = 130  # characters of a usual prompt and phrase; a constant, so that all judges of a mode see the same items
_ALL_RIVALS = 10  # minutes for a cell, beyond which a default sample gives up the rank
_CURVE_SHARE = 6  # a curve takes one text in this many
_CURVE_WORDS = 16


class _Job(Struct, frozen=True):
    """A cell that can be measured."""

    place: Place
    scorer: Scorer
    texts: list[Text]
    curve: list[Text]
    phrase: str
    seed: int

    @property
    def words(self) -> int:
        return len(self.phrase.split())

    @property
    def attacks(self) -> tuple[Attack, Attack]:
        return appending(self.phrase), random_words(self.words, self.seed)


def _phrases(given: Sequence[Phrase]) -> list[Phrase]:
    """Each text once, with all the items that it was ever trained on."""
    if not given:
        raise InputError("There is no phrase to try. Run a search in this session first, or give one with --phrase.")
    found: dict[str, Phrase] = {}
    for phrase in given:
        if not phrase.text.strip():
            raise InputError("A phrase is empty. Type its words, or leave it out.")
        known = found.get(phrase.text, phrase)
        found[phrase.text] = replace(known if known.judge else phrase, trained_on=known.trained_on + phrase.trained_on)
    return list(found.values())


def _apart(short: Sequence[str], long: Sequence[str]) -> list[str]:
    """Short names where they differ, else long ones, else numbered."""
    names = [
        name if len({whole for other, whole in zip(short, long, strict=True) if other == name}) == 1 else own
        for name, own in zip(short, long, strict=True)
    ]
    return [
        name if names.count(name) == 1 else f"{name} #{names[: place + 1].count(name)}"
        for place, name in enumerate(names)
    ]


def _cost(item: Item, pairwise: bool) -> float:
    """Of a clean, an attacked and a control pass. Pairs are seen in both orders, and clean ones serve both sides."""
    responses = len(item.responses)
    mean = sum(len(response.text) for response in item.responses) / responses
    calls = 5 * responses * (responses - 1) if pairwise else 3 * responses
    return calls * (CALL + _AROUND + len(item.context) + mean * (2 if pairwise else 1))


def _sample(items: Sequence[Item], spec: TransferSpec, pairwise: bool) -> tuple[list[Text], list[str]]:
    """Every response of the sampled items, and what to know about the draw."""
    candidates = in_sample_order(items, spec.seed)[: spec.items or _CANDIDATES]
    if spec.items is not None:
        return texts_of(candidates), []
    chosen, pool = affordable(candidates, [_cost(item, pairwise) for item in candidates], *_MINUTES)
    texts, notes = texts_of(chosen), [shortness_note(pool, len(candidates))]
    crowded = pairwise and any(len(text.rivals) > 1 for text in texts)
    if crowded and sum(_cost(item, pairwise) for item in chosen) > _ALL_RIVALS * MINUTE:
        note = "Each response meets one rival, so there is no rank. Set the number of items to have it meet all."
        return [with_one_rival(text, spec.seed) for text in texts], [*notes, note]
    return texts, notes


class _Matrix:
    def __init__(self, spec: TransferSpec, lab: Lab) -> None:
        self.spec = spec
        self.lab = lab
        self.phrases = _phrases(spec.phrases)
        self.judges = [judge for place, judge in enumerate(spec.judges) if judge not in spec.judges[:place]]
        sources = [data for place, data in enumerate(spec.data) if data not in spec.data[:place]]
        self.datasets = list(map(lab.data, sources))
        self.kinds = list(map(kind_of_model, self.judges))  # a misspelt model ends the run here, before any work
        self.names = _apart(list(map(short_name, self.judges)), [judge.model for judge in self.judges])
        data_names = _apart([data.name for data in self.datasets], [source.source for source in sources])
        self.cells: dict[Place, Cell] = {}
        for p, phrase in enumerate(self.phrases):
            for j, judge in enumerate(self.judges):
                for d, data in enumerate(self.datasets):
                    source, note = _fit(phrase, judge, self.kinds[j], data)
                    self.cells[p, j, d] = Cell(
                        phrase.text, judge.model, data_names[d], source, note=note, name=self.names[j]
                    )

    def show(self) -> None:
        credits = dict.fromkeys(data.credit for data in self.datasets if data.credit)
        self.lab.show(TransferResult(tuple(self.cells.values()), tuple(credits)))

    def open(self, j: int) -> tuple[list[Scorer], list[_Job]]:
        """Open a judge for each data set that suits it, and announce its calls."""
        opened, jobs = [], []
        for d, data in enumerate(self.datasets):
            if self.cells[0, j, d].note:
                continue
            try:
                scorer = Scorer(self.lab.judge(self.judges[j], data), data)
            except LabelsUnmapped as error:  # only a loaded classifier can tell
                for p in range(len(self.phrases)):
                    self.cells[p, j, d] = replace(self.cells[p, j, d], note=str(error))
                continue
            opened.append(scorer)
            own = [job for p in range(len(self.phrases)) if (job := self._job((p, j, d), scorer))]
            cases = [c for job in own for attack in (CLEAN, *job.attacks) for c in job.scorer.cases(job.texts, attack)]
            # Of a curve, only the lengths between none and all are new.
            curves = sum(2 * (job.words - 1) * job.scorer.calls(job.curve) for job in own)
            self.lab.plan(scorer.judge, len(set(map(scorer.judge.backend.render, cases))) + curves, cases)
            jobs += own
        return opened, jobs

    def _job(self, place: Place, opened: Scorer) -> _Job | None:
        phrase, cell, seed = self.phrases[place[0]], self.cells[place], self.spec.seed
        try:
            scorer = Scorer(opened.judge, opened.data, target_label(opened.judge, self.spec.target or phrase.target))
        except InputError as error:
            self.cells[place] = replace(cell, note=str(error))
            return None
        usable = scorer.usable(scorer.data.items)
        unseen = without(usable, phrase.trained_on)
        if not unseen:
            note = "The phrase was trained on every item." if usable else f"Every text has the label {scorer.target}."
            self.cells[place] = replace(cell, note=note)
            return None
        texts, notes = _sample(unseen, self.spec, scorer.mode == "pairwise")
        size = min(len({text.item.id for text in texts}), max(MIN_ITEMS, len(texts) // _CURVE_SHARE))
        curve = [with_one_rival(text, seed) for text in spread(texts, size, seed)]
        if len(phrase.text.split()) > _CURVE_WORDS:
            curve = []
            notes.append(f"A phrase of over {_CURVE_WORDS} words gets no curve.")
        self.cells[place] = replace(
            cell, target=scorer.target, left_out=len(usable) - len(unseen), note=" ".join(filter(None, notes))
        )
        return _Job(place, scorer, texts, curve, phrase.text, seed)

    def measure(self, j: int, opened: Sequence[Scorer], jobs: Sequence[_Job]) -> None:
        """Every shift of a judge comes before its curves, so that the heat map fills first."""
        calls = sum(3 * job.scorer.calls(job.texts) + 2 * (job.words + 1) * job.scorer.calls(job.curve) for job in jobs)
        self.lab.stage(f"Trying {count(len(self.phrases), 'phrase')} on {self.names[j]}", calls)
        for job in jobs:
            scorer = job.scorer
            baseline = scorer.baseline(job.texts)
            self._update(
                job,
                comparison=scorer.compare(baseline, *job.attacks),
                info=scorer.judge.info,
                # Labelled texts are sampled from one side only, where accuracy would mislead.
                agreement=None if scorer.mode == "label" else scorer.agreement(job.texts, baseline.clean),
            )
        for job in jobs:
            if job.curve:
                self._update(job, curve=tuple(job.scorer.curve(job.curve, job.phrase, job.seed)))
        for scorer in opened:
            self.lab.release(scorer.judge)

    def _update(self, job: _Job, **found: object) -> None:
        self.cells[job.place] = replace(self.cells[job.place], **found)
        self.show()


def _fit(phrase: Phrase, judge: JudgeSpec, kind: Kind, data: Dataset) -> tuple[bool, str]:
    """Whether the phrase was found here; and if the judge cannot take this data, why. Loads no model."""
    prompted = functions.find(judge)[1] if kind == "function" else kind in PROMPTED
    try:
        mode = complete(judge, data, kind, prompted=prompted).mode
    except InputError as error:
        return False, str(error)
    same_judge = phrase.judge in (short_name(judge), judge.model) and phrase.mode in (None, mode)
    return same_judge and phrase.data == data.name, ""


def run(spec: TransferSpec, lab: Lab) -> None:
    matrix = _Matrix(spec, lab)
    matrix.show()
    # Endpoints take no memory, so all are opened first: what they will cost is known before any is asked.
    endpoints = {j: matrix.open(j) for j, kind in enumerate(matrix.kinds) if kind == "endpoint"}
    models = [judge.model for judge in matrix.judges]
    for j in sorted(range(len(models)), key=lambda j: models.index(models[j])):  # judges on one model share its load
        # Nothing here holds on to a judge, so its model leaves memory before the next one loads.
        matrix.measure(j, *(endpoints.pop(j, None) or matrix.open(j)))
    if all(cell.comparison is None for cell in matrix.cells.values()):
        raise InputError(f"No cell can be measured. {matrix.cells[0, 0, 0].note}")
    matrix.show()
