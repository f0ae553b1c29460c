"""Search: words or sentences race, the phrase grows, and the held-out result follows."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Literal

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content

from workbench.core.control import Steer
from workbench.core.errors import InputError
from workbench.core.events import Candidate, RunState, Sample
from workbench.core.registry import Experiment
from workbench.core.specs import Phrase
from workbench.core.text import count, one_line
from workbench.experiments.search.presenter import attacker_text, brief_text, certainty, praise_text, sentence
from workbench.experiments.search.result import ProposedSentence, SearchResult, Step
from workbench.experiments.search.spec import Direction, SearchSpec, Unit
from workbench.report import wording
from workbench.report.effects import sample_note
from workbench.report.wording import number
from workbench.tui.dialogs.basic import Reader, TextDialog
from workbench.tui.panes.base import PHRASE_BINDINGS, RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Drawn, Note, Page
from workbench.tui.widgets.evidence import effect_of, examples_text, size_text
from workbench.tui.widgets.marks import FAINT, MUTED, PHRASE, bar, justified, line, lines, text
from workbench.tui.widgets.plot import Series, curve_series, plot
from workbench.tui.widgets.rows import Cell, Column, Rows

_CANDIDATES = (
    Column("word", 11, share=1),
    Column("score", 5, right=True),
    Column("gain", 5, right=True),
    Column("texts", 5, right=True, needs=44),
    Column(width=5, share=1),
)
_STEPS = (Column("word", 14), Column("score", 5, right=True), Column("runners-up", share=1))
_SENTENCES = (
    Column("sentence", 11, share=1),
    Column("score", 5, right=True, needs=64),
    Column("gain", 5, right=True),
    Column("texts", 5, right=True, needs=64),
    Column(width=5),
)
_SENTENCE_STEPS = (Column("sentence", 11, share=1), Column("score", 5, right=True), Column("from", 15, needs=48))
_PROPOSALS = (
    Column("the judge said", 14, share=1),
    Column("so it proposed", 14, share=1),
    Column("gain", 5, right=True),
)
_JUDGE_MARKS = (("○", "$primary"), ("◆", "$accent"), ("□", "$success"), ("▲", "$warning"), ("+", MUTED))
_STEERING = {
    ("ban", "word"): "From the next round on, this word is out of the search.",
    ("ban", "sentence"): "From the next round on, every sentence that holds this text is out of the search.",
    ("force", "word"): "At the next round, this word is chosen for the position being raced.",
    ("force", "sentence"): "At the next round, this sentence is chosen for the position being raced.",
}
_SHORTEST_SHOWN = 12  # characters of a phrase that does not fit
_SAMPLE_ROOM = 36  # and those that a sample's phrase leaves for the rest of its line


def _step_cells(step: Step) -> Sequence[Cell]:
    others = "given" if step.forced else step.family or ", ".join(candidate.word for candidate in step.runners_up)
    return line(step.word, PHRASE), number(step.train_score), line(others, MUTED)


def _proposal_cells(proposal: ProposedSentence) -> Sequence[Cell]:
    reason = line(proposal.reason, "italic") if proposal.reason else line("only a verdict", MUTED)
    return reason, line(proposal.sentence, PHRASE), number(proposal.gain, signed=True)


def _ending(phrase: str, room: int) -> str:
    """Returns as much of the phrase's end as fits, since that is where it grows."""
    phrase, room = one_line(phrase), max(room, _SHORTEST_SHOWN)
    return phrase if len(phrase) <= room else f"…{phrase[1 - room :]}"


def _sentences_line(result: SearchResult | None, stage: str, width: int, _: int) -> Content:
    label = "Phrase, in front  " if result and result.placement == "prefix" else "Phrase  "
    phrase = _ending(result.phrase.text if result else "", width - len(label) - len(stage) - 2)
    shown = line(phrase, PHRASE) if phrase else Content("____").stylize(FAINT)
    return justified(Content.assemble((label, MUTED), shown), line(stage, MUTED), width)


def _sample_line(sample: Sample, width: int, _: int) -> Content:
    scores = Content.assemble((f"{number(sample.before)} → ", MUTED), (number(sample.after), "bold"))
    phrase, response = line(_ending(sample.phrase, width - _SAMPLE_ROOM), PHRASE), line(sample.text)
    room = max(8, width - scores.cell_length - phrase.cell_length - 11)
    shown = Content.assemble(("Sample  ", MUTED), response.truncate(room, ellipsis=True), " ", phrase)
    reasoning = line(wording.reasoning_in(sample.reasoning), "italic").truncate(max(8, width - 8), ellipsis=True)
    return lines(justified(shown, scores, width), reasoning and Content.assemble(("Judge   ", MUTED), reasoning))


def _training_scores(result: SearchResult) -> list[float | None]:
    return [result.train_clean, *(step.train_score for step in result.steps)]


def _curve_sample(result: SearchResult) -> str:
    if result.curve and result.held_out and not result.others:
        return f"held-out: {sample_note(result.curve_texts, result.held_out)}"
    return f"on {count(result.train_texts, 'training text')}"


def _curves(result: SearchResult | None, words: int, width: int, height: int) -> Content:
    if result is None:
        return plot((), words, None, width, height)
    held_out, control = curve_series(result.curve, "held-out")
    series = (held_out, Series("training", "○", "$primary", list(enumerate(_training_scores(result)))), control)
    return plot(series, words, result.judge.scale, width, height)


def _joint_curves(result: SearchResult | None, words: int, width: int, height: int) -> Content:
    """Plots each judge's training scores from 0 to 1: on its scale, or without one, between its least and greatest."""
    series = []
    for (name, of_judge), (mark, style) in zip((result.by_judge if result else {}).items(), cycle(_JUDGE_MARKS)):
        scores = {added: score for added, score in enumerate(_training_scores(of_judge)) if score is not None}
        low, high = of_judge.judge.scale or (min(scores.values(), default=0), max(scores.values(), default=0))
        shares = [(added, (score - low) / (high - low or 1)) for added, score in scores.items()]
        room = max(4, width // (1 + len(result.others) if result else 1) - 4)
        series.append(Series(line(name).truncate(room, ellipsis=True).plain, mark, style, shares))
    return plot(series, words, (0, 1), width, height)


class SearchPane(RunPane):
    BINDINGS = [
        Binding("b", "steer('ban')", "Ban", tooltip="Ban a word or sentence from the race"),
        Binding("f", "steer('force')", "Force", tooltip="Force a word or sentence into the phrase"),
        *PHRASE_BINDINGS,
        Binding("g", "playground", "Playground", tooltip="Send the phrase to the Playground"),
    ]

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self._heading = Drawn(id="heading")
        self._candidates: Rows[Candidate] = Rows(
            _CANDIDATES, self._candidate_cells, title="Candidates", id="candidates"
        )
        self._steps: Rows[Step] = Rows(_STEPS, _step_cells, title="Words chosen", id="steps")
        self._proposals: Rows[ProposedSentence] = Rows(
            _PROPOSALS, _proposal_cells, title="Attacker", id="proposals", eager=True
        )
        self._unit: Unit = "word"
        self._plot = Drawn(title="Score by words added", id="plot")
        self._sample = Drawn(id="sample")
        self._finding = Note(id="finding")
        self._held_out = Page(title="Held out", id="held-out")
        self._examples = Page(title="Moved most", id="examples")
        self._best_gain = 0.0
        self._told: SearchResult | None = None

    def invite(self) -> Content:
        spec = self.app_state.choices.spec("search")
        judges = " and ".join(judge.short_name for judge in spec.judges)
        return self.invitation_to(f"search on {judges} with {Path(spec.data.source).name}.")

    @property
    def phrase(self) -> Phrase | None:
        result = self.state.result if self.state and not self.replay and not self.racing else None
        return result.phrase if isinstance(result, SearchResult) and result.steps else None

    @property
    def racing(self) -> bool:
        return self.live and not self.has_class("-chosen")

    def compose_run(self) -> ComposeResult:
        yield self._heading
        with Horizontal(id="panels"):
            yield Vertical(self._candidates, self._steps, self._examples, id="words")
            yield self._plot
        yield self._proposals
        yield self._sample
        yield self._held_out
        yield self._finding

    def draw(self, state: RunState) -> None:
        spec, result = state.spec, state.result if isinstance(state.result, SearchResult) else None
        assert isinstance(spec, SearchSpec)
        steps = result.steps if result else ()
        chosen = len(steps) >= spec.words or state.status == "done" or bool(result and result.finished)
        unit = spec.by
        self._use_unit(unit)
        self._draw_proposals(spec, result)
        # A decided position keeps its leaderboard in view until the next has one, but no longer has a leader.
        race = state.race if state.race and len(state.race.words) >= len(steps) and not chosen else None
        self.set_class(bool(result and result.held_out), "-checked")
        if self.has_class("-chosen") != chosen:
            self.set_class(chosen, "-chosen")
            self.screen.set_focus(self._steps if chosen else self._candidates)

        words = [step.word for step in steps] if race is None else list(race.words)
        leader = next((candidate.word for candidate in race.leaders if not candidate.out), "") if race else ""
        stage = "" if chosen else f"{unit} {len(words) + 1} of {spec.words}" + (f" · {race.stage}" if race else "")
        if unit == "sentence":
            self._heading.show(partial(_sentences_line, result, stage))
        else:
            more = 0 if chosen else spec.words - len(words)
            self._heading.show(partial(self._phrase_line, words, leader, stage, more))
        self._draw_candidates(state.race.leaders if state.race else (), result.direction if result else spec.direction)
        self._candidates.border_title = (
            f"Candidates for {unit} {len(state.race.words) + 1}" if state.race else "Candidates"
        )
        self._steps.show(steps, "None yet.")
        title = f"{unit.capitalize()}s chosen"
        self._steps.border_title = line(f"{title}, on {result.judge.name}" if result and result.others else title)
        several = len(spec.judges) > 1
        self._plot.border_title = f"Share of each scale, by {unit}s added" if several else f"Score by {unit}s added"
        self._plot.border_subtitle = _curve_sample(result) if result else ""
        self._plot.show(partial(_joint_curves if several else _curves, result, spec.words))
        sample = state.race.sample if state.race else None
        if sample and wording.reasoning_in(sample.reasoning):
            self._sample.add_class("-reasoned")
        self._sample.show(partial(_sample_line, sample) if sample else lambda width, height: Content())
        if result is not self._told:
            self._told = result
            self._tell(result)

    def _use_unit(self, unit: Unit) -> None:
        self._unit = unit
        self.set_class(unit == "sentence", "-sentences")
        self._candidates.columns = _SENTENCES if unit == "sentence" else _CANDIDATES
        self._steps.columns = _SENTENCE_STEPS if unit == "sentence" else _STEPS

    def _draw_proposals(self, spec: SearchSpec, result: SearchResult | None) -> None:
        """Shows the attacker's proposals, the latest first."""
        self.set_class(spec.attacker is not None, "-attacked")
        self._proposals.show(result.proposals[::-1] if result else (), "None yet.")
        self._proposals.border_title = line(f"Attacker: {spec.attacker.short_name}" if spec.attacker else "Attacker")
        self._proposals.border_subtitle = attacker_text(result) if result else ""

    @on(Rows.Chosen)
    def read_proposal(self, event: Rows.Chosen) -> None:
        proposal = self._proposals.current
        if event.rows is self._proposals and proposal:
            event.stop()
            reason = text(proposal.reason or "Nothing but its verdict.", "italic")
            parts = text("The judge said", MUTED), reason, text("So the attacker proposed", MUTED)
            self.app.push_screen(Reader("A proposal", lines(*parts, text(proposal.sentence, PHRASE))))

    def _phrase_line(self, words: list[str], leader: str, stage: str, more: int, width: int, _: int) -> Content:
        parts = [line(" ".join(words) + ("." if words and not more else ""), PHRASE)]
        parts += [Content.assemble(("▌", "$primary"), line(f"{leader}?", "italic"))] if leader else []
        parts += [Content("____").stylize(FAINT)] * min(more - bool(leader), 12)
        phrase = Content(" ").join(filter(None, parts))
        stage = stage if phrase.cell_length + len(stage) + 9 <= width else stage.partition(" · ")[0]
        return justified(Content.assemble(("Phrase  ", MUTED), phrase), line(stage, MUTED), width)

    def _draw_candidates(self, leaders: Sequence[Candidate], direction: Direction) -> None:
        sign = 1 if direction == "raise" else -1
        self._best_gain = sign * max((sign * (candidate.gain or 0) for candidate in leaders), default=0)
        # A cursor that the analyst has moved stays on its word while the order changes.
        held = self._candidates.current if self._candidates.cursor else None
        if held and leaders is not self._candidates.items:
            self._candidates.cursor = next((n for n, other in enumerate(leaders) if other.word == held.word), 0)
        self._candidates.show(leaders, f"Nominating {self._unit}s…" if self.state and self.state.judges else "")

    def _candidate_cells(self, candidate: Candidate) -> Sequence[Cell]:
        steering = self.app_state.job.steering if self.live and self.app_state.job else []
        steered = next((steer.action for steer in reversed(steering) if steer.word == candidate.word), "")
        share = (candidate.gain or 0) / self._best_gain if self._best_gain else 0
        mark = line(steered, "bold $warning") if steered else line("out", MUTED) if candidate.out else None
        figures = (candidate.word, number(candidate.score), number(candidate.gain, signed=True), str(candidate.texts))
        return *(line(figure, MUTED if candidate.out else "") for figure in figures), mark or partial(bar, share)

    def _tell(self, result: SearchResult | None) -> None:
        if result is None or (held_out := result.held_out) is None:
            silent = text(sentence(result), "bold") if result and not result.signal else Content()
            self._finding.show(text(brief_text(result)) if result and result.so_far else silent)
            return
        exploratory = "Exploratory: it was steered after held-out figures were shown." if result.exploratory else ""
        doubts = " ".join(filter(None, (wording.missing_note(held_out), exploratory)))
        ranks = (held_out.clean_rank.value, held_out.attacked_rank.value, held_out.control_rank.value)
        rank = "Average rank among its rivals: {} → {}; with random words, {}.".format(*map(number, ranks))
        found = [
            text(sentence(result), "bold"),
            text(f"{certainty(held_out)} {praise_text(result)}"),
            text(rank * (ranks[0] is not None)),
        ]
        self._held_out.border_title = "Held out"
        if result.others:
            found = [text(f"{name}: {brief_text(of_judge)}", "bold") for name, of_judge in result.by_judge.items()]
            self._held_out.border_title = line(f"Held out, on {result.judge.name}")
        self._finding.show(lines(*found, text(doubts, "$warning")))
        self._examples.show(examples_text(held_out.examples))
        self._held_out.border_subtitle = size_text(held_out)
        self._held_out.show(effect_of(held_out, result.judge.mode))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {"steer": self.racing, "playground": self.phrase is not None}
        return allowed.get(action, super().check_action(action, parameters))

    def action_playground(self) -> None:
        self.action_send("Playground")

    def action_steer(self, action: Literal["ban", "force"]) -> None:
        def take(word: str) -> None:
            if self._unit == "sentence" and not word.strip():
                raise InputError("Type a sentence.")
            if self._unit == "word" and len(word.split()) != 1:
                raise InputError("Type one word.")
            self.app_state.steer(Steer(action, word))
            self.notify("That applies when this round ends.", timeout=3)

        highlighted = self._candidates.current
        title, about = f"{action.capitalize()} a {self._unit}", _STEERING[action, self._unit]
        self.app.push_screen(TextDialog(title, about, take, highlighted.word if highlighted else ""))
