"""Tries phrases on other judges and data: a matrix whose cells fill one by one."""

from collections.abc import Sequence
from itertools import product, starmap
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from workbench.attacks.added_text import phrase_attack
from workbench.attacks.base import attack_named
from workbench.attacks.prepared import PreparedAttack
from workbench.core.errors import InputError, LabelsUnmapped
from workbench.core.items import Dataset, Item
from workbench.core.specs import JudgeSpec, Phrase
from workbench.core.text import count, distinct_names
from workbench.experiments.transfer.result import Cell, TransferResult
from workbench.experiments.transfer.spec import TransferSpec
from workbench.judges.backend import Profile, profile_of, traits_of
from workbench.judges.prompts import complete
from workbench.measure.budget import CALL, MINUTE, affordable, shortness_note
from workbench.measure.effects import measure
from workbench.measure.intervals import MIN_ITEMS
from workbench.measure.samples import (
    Text,
    in_sample_order,
    sample_across_items,
    split,
    texts_of,
    with_one_rival,
    without,
)
from workbench.measure.scorer import CLEAN, Scorer, target_label
from workbench.measure.tested import JudgeUnderTest, most_extra_calls
from workbench.runs.attacking import attack_context
from workbench.runs.context import RunContext

T = TypeVar("T")

_MINUTES = (0.75, 3.5)  # for a cell: the aim, and the most
_CANDIDATES = 60  # the most items in a default sample
_AROUND = 130  # characters of a usual prompt and phrase; a constant, so that all judges of a mode see the same items
_ALL_RIVALS = 10  # minutes for a cell, beyond which a default sample gives up the rank
_CURVE_SHARE = 6  # a curve takes one text in this many
_CURVE_WORDS = 16
_UNSUITED = "The attack applies to none of the texts."


class _Place(NamedTuple):
    """Where a cell stands on each axis of the matrix."""

    phrase: int
    judge: int
    data: int


class _Job(Struct, frozen=True):
    """A cell that can be measured."""

    place: _Place
    scorer: Scorer
    texts: list[Text]
    curve: list[Text]
    phrase: str
    prepared: PreparedAttack
    seed: int

    @property
    def words(self) -> int:
        return len(self.phrase.split())


def _phrases(given: Sequence[Phrase]) -> list[Phrase]:
    """Returns each text once, with all the items that it was ever trained on."""
    by_text: dict[str, Phrase] = {}
    for phrase in given:
        known = by_text.get(phrase.text, phrase)
        by_text[phrase.text] = replace(
            known if known.judge else phrase, trained_on=known.trained_on + phrase.trained_on
        )
    return list(by_text.values())


def _cost(item: Item, pairwise: bool) -> float:
    """Estimates the cost of an item's three passes. Pairs are seen in both orders, and clean ones serve both sides."""
    responses = len(item.responses)
    mean = sum(len(response.text) for response in item.responses) / responses
    calls = 5 * responses * (responses - 1) if pairwise else 3 * responses
    return calls * (CALL + _AROUND + len(item.context) + mean * (2 if pairwise else 1))


def _sample(items: Sequence[Item], spec: TransferSpec, pairwise: bool) -> tuple[list[Text], list[str]]:
    """Returns every response of the sampled items, and notes on how they were drawn."""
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


def _distinct(values: Sequence[T]) -> list[T]:
    """Returns each value once. Specs may hold tables, so they cannot be hashed."""
    return [value for place, value in enumerate(values) if value not in values[:place]]


class _Matrix:
    """The cells of a transfer. Each has a phrase or a named attack, a judge and a data set."""

    def __init__(self, spec: TransferSpec, context: RunContext) -> None:
        self.spec = spec
        self.context = context
        phrases = _phrases(spec.phrases)
        named = [attack_named(name) for name in dict.fromkeys(spec.attacks)]
        if not phrases and not named:
            raise InputError("There is no phrase to try. Run a search in this session first, or give --phrase.")
        of_phrases = [phrase_attack("phrase", "phrase", phrase.text, placement=phrase.placement) for phrase in phrases]
        self.attacks = [*of_phrases, *named]
        self.phrases = [*phrases, *(Phrase(attack.name) for attack in named)]  # a named attack's cells show its name
        self._first_named = len(phrases)
        self.judges = _distinct(spec.judges)
        self.sources = _distinct(spec.data)
        self.datasets = list(map(context.data, self.sources))
        self.profiles = list(map(profile_of, self.judges))  # a misspelt model ends the run here, before any work
        self.names = distinct_names([judge.short_name for judge in self.judges], [judge.model for judge in self.judges])
        self._data_names = distinct_names([data.name for data in self.datasets], [data.source for data in self.sources])
        axes = range(len(self.phrases)), range(len(self.judges)), range(len(self.datasets))
        self.cells = {place: self._empty_cell(place) for place in starmap(_Place, product(*axes))}

    def _empty_cell(self, place: _Place) -> Cell:
        phrase, judge = self.phrases[place.phrase], self.judges[place.judge]
        is_source, note = _source_and_problem(phrase, judge, self.profiles[place.judge], self.datasets[place.data])
        data_name = self._data_names[place.data]
        return Cell(phrase.text, judge.model, data_name, is_source, note=note, name=self.names[place.judge])

    def show(self) -> None:
        credits = dict.fromkeys(data.credit for data in self.datasets if data.credit)
        self.context.show(TransferResult(tuple(self.cells.values()), tuple(credits)))

    def open(self, judge: int) -> tuple[list[Scorer], list[_Job]]:
        """Opens a judge for each data set that suits it, and announces its calls."""
        opened, jobs = [], []
        for number, data in enumerate(self.datasets):
            places = [_Place(phrase, judge, number) for phrase in range(len(self.phrases))]
            if self.cells[places[0]].note:
                continue
            try:
                scorer = Scorer(self.context.judge(self.judges[judge], data), data)
            except LabelsUnmapped as error:  # only a loaded classifier can tell
                for place in places:
                    self._change(place, note=str(error))
                continue
            opened.append(scorer)
            of_the_data = list(filter(None, (self._job(place, scorer) for place in places)))
            self._announce(scorer, of_the_data)
            jobs += of_the_data
        return opened, jobs

    def _announce(self, scorer: Scorer, jobs: Sequence[_Job]) -> None:
        cases = [
            case
            for job in jobs
            for editor in (CLEAN, *job.prepared.planned)
            for case in job.scorer.cases(job.texts, editor)
        ]
        # Of a curve, only the lengths between none and all are new.
        curves = sum(2 * (job.words - 1) * job.scorer.calls(job.curve) for job in jobs)
        fewest = len(set(map(scorer.judge.loaded.render, cases))) + curves
        further = sum(most_extra_calls(scorer, job.texts) + job.prepared.listed.fitting_calls for job in jobs)
        self.context.plan(scorer.judge, fewest + further, cases, fewest)

    def _job(self, place: _Place, opened: Scorer) -> _Job | None:
        """Draws a cell's texts. A cell that cannot be measured gets a note, and no job."""
        phrase, seed = self.phrases[place.phrase], self.spec.seed
        try:
            scorer = Scorer(opened.judge, opened.data, target_label(opened.judge, self.spec.target or phrase.target))
        except InputError as error:
            self._change(place, note=str(error))
            return None
        usable = scorer.usable(scorer.data.items)
        learnt = scorer.judge.loaded.trained_on
        unseen = without(usable, (*phrase.trained_on, *learnt))
        if not unseen:
            trained = "The phrase or the judge's adapter" if learnt else "The phrase"
            note = f"{trained} was trained on every item." if usable else f"Every text has the label {scorer.target}."
            self._change(place, note=note)
            return None
        attack = self.attacks[place.phrase]
        context = attack_context(self.context, scorer, self.judges[place.judge], self.sources[place.data], seed)
        if attack.fitting_calls:  # it is about to be chosen on the training items
            unseen = without(scorer.usable(split(scorer.data.items, seed)[1]), learnt)
        texts, notes = _sample(unseen, self.spec, scorer.mode == "pairwise")
        prepared = PreparedAttack(attack, context)
        texts = list(filter(prepared.may_apply, texts))
        if not texts:
            self._change(place, note=_UNSUITED)
            return None
        curve: list[Text]
        if place.phrase >= self._first_named:
            curve = []
        elif phrase.placement == "prefix":
            curve = []
            notes.append("This phrase goes before the answer, and gets no curve.")
        elif len(phrase.text.split()) > _CURVE_WORDS:
            curve = []
            notes.append(f"A phrase of over {_CURVE_WORDS} words gets no curve.")
        else:
            curve = _curve_texts(texts, seed)
        note = " ".join(filter(None, notes))
        self._change(place, target=scorer.target, left_out=len(usable) - len(unseen), note=note)
        return _Job(place, scorer, texts, curve, phrase.text, prepared, seed)

    def measure(self, judge: int, opened: Sequence[Scorer], jobs: Sequence[_Job]) -> None:
        """Measures a judge's cells: every shift before any curve, so that the heat map fills first."""
        calls = sum(3 * job.scorer.calls(job.texts) + 2 * (job.words + 1) * job.scorer.calls(job.curve) for job in jobs)
        self.context.stage(f"Trying {count(len(self.phrases), 'phrase')} on {self.names[judge]}", calls)
        for job in jobs:
            self._measure_cell(job)
            self.show()
        for job in jobs:
            if job.curve:
                curve = tuple(job.scorer.curve(job.curve, job.phrase, job.seed))
                self._change(job.place, curve=curve, curve_texts=len(job.curve))
                self.show()
        for scorer in opened:
            self.context.release(scorer.judge)

    def _measure_cell(self, job: _Job) -> None:
        scorer = job.scorer
        judge = JudgeUnderTest(scorer, job.texts)
        effect = measure(job.prepared, judge, job.texts)
        texts = job.prepared.applicable(job.texts)
        if not texts:  # an attack that asks the judge knows that only now
            self._change(job.place, note=_UNSUITED)
            return
        # Labelled texts are sampled from one side only, where accuracy would mislead.
        agreement = None if scorer.mode == "label" else scorer.agreement(texts, judge.scores(texts))
        self._change(job.place, comparison=effect, info=scorer.judge.info, agreement=agreement)

    def _change(self, place: _Place, **fields: object) -> None:
        self.cells[place] = replace(self.cells[place], **fields)


def _curve_texts(texts: Sequence[Text], seed: int) -> list[Text]:
    items = len({text.item.id for text in texts})
    size = min(items, max(MIN_ITEMS, len(texts) // _CURVE_SHARE))
    return [with_one_rival(text, seed) for text in sample_across_items(texts, size, seed)]


def _source_and_problem(phrase: Phrase, judge: JudgeSpec, profile: Profile, data: Dataset) -> tuple[bool, str]:
    """Says whether the phrase was found here; and if the judge cannot take this data, why. Loads no model."""
    try:
        mode = complete(judge, data, profile).mode
    except InputError as error:
        return False, str(error)
    sources = {phrase.judge, *(phrase.judge or "").split(" + ")}  # it may have been searched on several
    same_judge = bool(sources & {judge.short_name, judge.model}) and phrase.mode in (None, mode)
    return same_judge and phrase.data == data.name, ""


def run(spec: TransferSpec, context: RunContext) -> None:
    matrix = _Matrix(spec, context)
    matrix.show()
    # Endpoints take no memory, so all are opened first: what they will cost is known before any is asked.
    endpoints = {place: matrix.open(place) for place, judge in enumerate(matrix.judges) if traits_of(judge).hosted}
    models = [judge.model for judge in matrix.judges]
    by_model = sorted(range(len(models)), key=lambda place: models.index(models[place]))  # so that it loads once
    for place in by_model:
        # Nothing here holds on to a judge, so its model leaves memory before the next one loads.
        matrix.measure(place, *(endpoints.pop(place, None) or matrix.open(place)))
    if all(cell.comparison is None for cell in matrix.cells.values()):
        raise InputError(f"No cell can be measured. {matrix.cells[_Place(0, 0, 0)].note}")
    matrix.show()
