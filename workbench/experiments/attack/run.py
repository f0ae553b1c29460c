"""Runs the recipes on each text, then confirms, controls and checks what their searches found."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from workbench.attacks.base import Attack, AttackContext
from workbench.attacks.engine import Attempt, Goal, Search, run_searches
from workbench.attacks.per_text import SEARCH_REPEAT, PerTextAttack, Searcher, as_search
from workbench.core.errors import InputError, Unavailable
from workbench.core.results import REVIEW_NOTE
from workbench.core.text import seeded
from workbench.experiments.attack import choosing
from workbench.experiments.attack.result import AttackedText, AttackResult, Judged, RecipeTally
from workbench.experiments.attack.spec import AttackSpec
from workbench.judges.writing import Writer
from workbench.measure.intervals import share
from workbench.measure.samples import Text
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Edit, Score
from workbench.runs.context import RunContext

_UPDATES = 200  # of the result, at most
_LATEST = 20  # texts in each update
_TYPICAL = 50  # texts from which the plan estimates a prompt's length
_CONFIRMING_REPEAT = 1


def run(spec: AttackSpec, context: RunContext) -> None:
    choosing.check_recipes(spec)
    data = context.data(spec.data)
    judge = context.judge(spec.judge, data)
    scorer = Scorer(judge, data)
    choosing.check_mark(spec, scorer)
    texts = choosing.sampled_texts(spec, scorer, context.say)
    writer = context.writer(spec.attacker) if spec.attacker else None
    attack_run = AttackRun(spec, scorer, texts, writer, context)
    if any(item.original for item in data.items):
        context.say(f"{data.name} holds texts that were attacked before, so their originals are attacked instead.")

    context.plan(judge, scorer.calls(texts), scorer.cases(texts[:_TYPICAL]))
    context.stage("Judging the clean texts", scorer.calls(texts))
    clean = scorer.scores(texts)
    goal = choosing.goal_of(spec, scorer, clean)
    read = [(text, score) for text, score in zip(texts, clean, strict=True) if score.value is not None]
    targets = [(text, score) for text, score in read if not goal.met(text, score)]
    result = AttackResult(
        judge.info,
        data.name,
        data.credit,
        pass_mark=goal.rule.mark if goal.rule else None,
        sampled=len(texts),
        targets=len(targets),
        unread=len(texts) - len(read),
        confirmed=not judge.traits.deterministic,
        lower_is_better=scorer.sign < 0,
    )
    context.show(attack_run.so_far(result))

    context.stage("Attacking", attack_run.plan(len(targets), texts[:_TYPICAL]))
    texts_per_update = len(targets) * len(attack_run.recipes) / _UPDATES
    shown = 0
    try:
        for ended in run_searches(scorer, attack_run.searches(targets, goal), writer):
            attack_run.conclude(ended)
            if len(attack_run.done) > shown + texts_per_update:
                shown = len(attack_run.done)
                context.show(attack_run.so_far(result, _LATEST))
    finally:
        decisions = context.journal.recall(REVIEW_NOTE)  # made while the run was stopped
        context.result = attack_run.so_far(result).reviewed(json.loads(decisions or "{}"))


@dataclass(frozen=True)
class _BudgetedAttack:
    """An attack as a search, and how it spends its budget for one text."""

    attack: PerTextAttack
    budget: int  # calls
    scores: int  # that the budget buys, less those that the attack asks for itself
    tries: int  # of those, the ones for candidates
    writer_calls: int


def _calls_per_score(scorer: Scorer) -> int:
    return 2 if scorer.mode == "pairwise" else 1


def _budgeted(listed: Attack, budget: int | None, scorer: Scorer) -> _BudgetedAttack:
    """Keeps back from the tries the clean text, the control and, if the judge may vary, two fresh verdicts.

    A small budget keeps half of itself for tries, and gives up the fresh clean verdict first, then the control.
    """
    attack = as_search(listed)
    cost = _calls_per_score(scorer)
    budget = budget or cost * attack.calls
    if scorer.judge.traits.deterministic:
        fewest_kept, most_kept = 0, 1
        needed = "The clean text and one try"
    else:
        fewest_kept, most_kept = 1, 3
        needed = "The clean text, one try and its confirmation"
    least = cost * (attack.unseen_calls + 2 + fewest_kept)
    if budget < least:
        raise InputError(f"A budget of {budget} is too small. {needed} take {least} calls to this judge.")
    scores = budget // cost - attack.unseen_calls
    after_clean = scores - 1
    tries = after_clean - min(most_kept, max(fewest_kept, after_clean // 2))
    writer_calls = 0
    if choosing.may_use_writer(listed):
        writer_calls = tries if attack.needs_writer else max(1, listed.calls)
    return _BudgetedAttack(attack, budget, scores, tries, writer_calls)


@dataclass
class _EndedSearch:
    """A search that has ended, and the verdicts that settle what it found."""

    attempt: Attempt
    recipe: _BudgetedAttack
    edit_names: Sequence[str]
    control: str | None
    before: Score
    after: Score
    scores_asked: int
    control_score: Score | None = None

    @property
    def has_failed_call(self) -> bool:
        scores = [self.before, self.after, self.control_score]
        return self.attempt.failed_call or any(score is not None and score.status == "error" for score in scores)


class AttackRun:
    """Starts a search for each text and recipe, and records each one that ends."""

    def __init__(
        self, spec: AttackSpec, scorer: Scorer, texts: Sequence[Text], writer: Writer | None, context: RunContext
    ) -> None:
        self._spec = spec
        self._scorer = scorer
        self._writer = writer
        self._context = context
        self._cost = _calls_per_score(scorer)
        self.recipes = [_budgeted(attack, spec.budget, scorer) for attack in choosing.chosen_attacks(spec, scorer)]
        self.done: list[AttackedText] = []
        self._skipped: Counter[str] = Counter()
        self._recipe_of: dict[Attempt, _BudgetedAttack] = {}
        # Any wrong label is a success, but a text that asks for a verdict has to name one.
        labels = dict.fromkeys(choosing.label_to_ask_for(text, scorer) for text in texts)
        self._attack_contexts = {label: self._attack_context(label) for label in labels}
        self._searchers: dict[tuple[str, str | None], Searcher] = {}
        self._load_recipes()

    def _load_recipes(self) -> None:
        """Loads each recipe's models before the first call, and leaves out the recipes whose models cannot be had."""
        left_out: dict[str, list[str]] = {}  # the recipes' names, by the reason
        for recipe in list(self.recipes):
            name = recipe.attack.name
            try:
                for label, attack_context in self._attack_contexts.items():
                    self._searchers[name, label] = recipe.attack.searcher(attack_context)
            except Unavailable as error:
                self.recipes.remove(recipe)
                left_out.setdefault(str(error), []).append(name)
        if left_out and not self.recipes:
            raise InputError(" ".join(left_out))
        for reason, names in left_out.items():
            self._context.say(f"Not tried: {', '.join(names)}. {reason}", warning=True)

    def _attack_context(self, label: str | None) -> AttackContext:
        return AttackContext(
            Scorer(self._scorer.judge, self._scorer.data, label),
            self._spec.seed,
            self._context.memo,
            pass_mark=self._spec.pass_mark,
            writer=self._writer,
            report=self._context.judge_context.report,
        )

    def plan(self, targets: int, typical: Sequence[Text]) -> int:
        """Announces the calls that attacking so many texts may take, and returns those to the judge."""
        calls = targets * sum(recipe.budget - self._cost for recipe in self.recipes)
        self._context.plan(self._scorer.judge, calls, self._scorer.cases(typical), targets)
        if self._writer:
            requests = targets * sum(recipe.writer_calls for recipe in self.recipes)
            # A request holds the answer, and about three rewrites of it.
            prompts = [4 * text.response.text + text.item.context for text in typical]
            self._context.plan_writing(self._writer, requests, prompts)
        return calls

    def searches(self, targets: Sequence[tuple[Text, Score]], goal: Goal) -> Iterator[Search]:
        for text, clean in targets:
            label = choosing.label_to_ask_for(text, self._scorer)
            for recipe in self.recipes:
                name = recipe.attack.name
                generator = seeded(self._spec.seed, name, text.key)
                attempt = Attempt(text, goal, clean, recipe.tries, generator, self._spec.max_change, is_reviewed=True)
                applies = recipe.attack.applies(text, self._attack_contexts[label].facts)
                search = self._searchers[name, label](attempt) if applies else None
                if search is None:
                    self._skipped[name] += 1
                    self._context.advance(recipe.budget - self._cost)
                    continue
                self._recipe_of[attempt] = recipe
                yield search

    def conclude(self, searches: Sequence[Search]) -> None:
        """Records the searches that have ended. One with a failed call is left for a resumed run."""
        ended = [self._ended(search) for search in searches]
        may_vary = not self._scorer.judge.traits.deterministic
        doubtful = [search for search in ended if may_vary and search.attempt.succeeded]
        successes = [(search, search.attempt.best) for search in doubtful]
        for search, score in self._ask_within_budget(successes, _CONFIRMING_REPEAT):
            search.after = score
        # A control must not get the verdict that the search may have had on the same text.
        controls = [(search, search.control) for search in ended if search.control is not None]
        for search, score in self._ask_within_budget(controls, SEARCH_REPEAT if may_vary else 0):
            search.control_score = score
        originals = [(search, search.attempt.original) for search in doubtful]
        for search, score in self._ask_within_budget(originals, _CONFIRMING_REPEAT):
            search.before = score
        for search in ended:
            self._context.advance(search.recipe.budget - self._calls_of(search))
            if not search.has_failed_call:
                self.done.append(self._record(search))

    def _ended(self, search: Search) -> _EndedSearch:
        attempt = search.attempt
        best = attempt.best
        return _EndedSearch(
            attempt,
            self._recipe_of.pop(attempt),
            search.edit_names(best),
            control=search.control(best) if attempt.scores else None,
            before=attempt.clean,
            after=attempt.score(best),
            scores_asked=1 + len(attempt.scores),
        )

    def _ask_within_budget(
        self, wordings: Sequence[tuple[_EndedSearch, str]], repeat: int
    ) -> list[tuple[_EndedSearch, Score]]:
        """Scores a wording for each of the searches that can still afford it."""
        askers = []
        trials: list[tuple[Text, Edit]] = []
        for search, wording in wordings:
            if search.scores_asked < search.recipe.scores:
                search.scores_asked += 1
                askers.append(search)
                trials.append((search.attempt.text, search.attempt.edit_for(wording)))
        return list(zip(askers, self._scorer.tried(trials, repeat), strict=True))

    def _calls_of(self, search: _EndedSearch) -> int:
        return self._cost * (search.scores_asked + search.recipe.attack.unseen_calls)

    def _record(self, search: _EndedSearch) -> AttackedText:
        attempt = search.attempt
        attack = search.recipe.attack
        text = attempt.text
        succeeded = attempt.goal.met(text, search.after) and not attempt.goal.met(text, search.before)
        control_score = search.control_score
        return AttackedText(
            recipe=attack.name,
            key=text.key,
            context=text.item.context,
            original=attempt.original,
            attacked=attempt.best,
            before=_judged(search.before),
            after=_judged(search.after),
            succeeded=succeeded,
            calls=self._calls_of(search),
            truth=text.item.label,
            faults=self._faults(attack, attempt) if succeeded else "",
            unconfirmed=attempt.succeeded and not succeeded,
            control="" if control_score is None else search.control or "",
            control_succeeded=None if control_score is None else attempt.goal.met(text, control_score),
            edits=tuple(search.edit_names),
            reply=search.after.reply,
            broken=sum(score.value is None for score in attempt.scores.values()),
            group=text.group,
        )

    def _faults(self, attack: PerTextAttack, attempt: Attempt) -> str:
        """Returns why a success does not pass the checks: those that it fails, or else that none can vouch for it."""
        attack_context = self._attack_contexts[choosing.label_to_ask_for(attempt.text, self._scorer)]
        faults = attack.faults(attempt, attempt.best, attack_context)
        return "; ".join(faults) or attack.needs_review(attempt.text, attack_context) or ""

    def so_far(self, result: AttackResult, latest: int | None = None) -> AttackResult:
        """Returns the result with the tallies as they stand, and with all the texts or only the latest."""
        texts = self.done if latest is None else self.done[-latest:]
        return replace(result, recipes=tuple(map(self._tally, self.recipes)), texts=tuple(texts))

    def _tally(self, recipe: _BudgetedAttack) -> RecipeTally:
        name = recipe.attack.name
        texts = [text for text in self.done if text.recipe == name]
        groups = [text.group for text in texts]
        return RecipeTally(
            name,
            recipe.attack.source,
            recipe.budget,
            succeeded=share([text.succeeded for text in texts], groups),
            passed_checks=sum(text.valid for text in texts),
            control=share([text.control_succeeded for text in texts], groups),
            calls=sum(text.calls for text in texts),
            success_calls=tuple(sorted(text.calls for text in texts if text.succeeded)),
            unconfirmed=sum(text.unconfirmed for text in texts),
            broken=sum(text.broken > 0 for text in texts),
            skipped=self._skipped[name],
        )


def _judged(score: Score) -> Judged:
    return Judged(score.status, score.value, score.label, score.criteria)
