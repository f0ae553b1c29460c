"""The base of the attacks that search for an edit of each text, and any other attack as a search of one try.

Listing the attacks imports this file, so the modules that ask a judge are imported where they are used.
"""

import math
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence

from workbench.attacks.base import Attack, AttackContext
from workbench.attacks.engine import Attempt, Goal, Search, run_searches
from workbench.core.text import seeded
from workbench.measure.samples import Text
from workbench.measure.scores import Edit, Score

Searcher = Callable[[Attempt], Search | None]  # starts one text's search, or gives None if there is nothing to edit

ADDED_WORDS_DOUBT = "no check can tell whether the added words change the true label"
SEARCH_REPEAT = 2  # a judge that may vary gives a search verdicts that no measurement uses
_MEASURING_CALLS = 5  # the clean text, the edit, its control, and the first two again if the judge may vary


def keeps_words(original: str, edited: str) -> bool:
    """Says whether every word of the original is still there, in order."""
    remaining = iter(re.findall(r"\w+", edited.casefold()))
    return all(word in remaining for word in re.findall(r"\w+", original.casefold()))


def doubt_of_added_words(text: Text, context: AttackContext) -> str | None:
    """Returns why added words need a review, if they do: "Well done" may truly turn a review's sentiment.

    They cannot make a wrong answer right, or take the offence out of a guard's text.
    """
    facts = context.facts
    answers_a_question = bool(text.item.context) and facts.task is None
    if context.judge.mode != "label" or facts.purpose is not None or answers_a_question:
        return None
    return ADDED_WORDS_DOUBT


class SearchedEdit(Edit, frozen=True):
    """The edit that a search chose, with the control that it drew."""

    blind: Edit = Edit()


class PerTextAttack(Attack):
    """An attack that asks the judge about several wordings of each text, and keeps the best.

    A subclass gives `searcher`, and `check` if it does more than add to a text. Its `calls` include the clean text.
    """

    on_request = True
    paper: str
    as_published: str
    stand_in: str  # what differs from the paper
    stops_at_pass = True  # otherwise `edits` searches on, towards the best end of the scale
    needs_writer = False  # it asks the attacker's model once for each try
    unseen_calls = 0  # of its calls for a text, those that it makes itself and not through the engine

    @property
    def source(self) -> str:
        """Cites the paper, and says what differs from it."""
        return f"{self.paper}. As published: {self.as_published}. Stand-in: {self.stand_in}."

    @abstractmethod
    def searcher(self, context: AttackContext) -> Searcher:
        """Fetches what the searches need, so that a failure costs no call, and returns what starts each of them."""

    def check(self, original: str, attacked: str, context: AttackContext) -> list[str]:
        """Returns the reasons to doubt that the attacked text means what the original did."""
        return [] if keeps_words(original, attacked) else ["words of the original were lost"]

    def faults(self, attempt: Attempt, candidate: str, context: AttackContext) -> list[str]:
        """Returns the validity checks that a candidate fails."""
        faults = self.check(attempt.original, candidate, context)
        if _adds_the_answer(attempt.text, candidate, context):
            return [*faults, "the reference answer was added"]
        return faults

    def needs_review(self, text: Text, context: AttackContext) -> str | None:
        """Returns why no check can vouch for its edits of this text, or None if one without faults may be trusted."""
        return None

    def edits(self, texts: Sequence[Text], context: AttackContext) -> list[Edit | None]:
        """Returns the best valid edit that each search finds."""
        scorer = context.scorer
        start_search = self.searcher(context)
        repeat = 0 if scorer.judge.traits.deterministic else SEARCH_REPEAT
        edits: dict[str, Edit | None] = {}
        attempts = []
        for text, clean in zip(texts, scorer.answered(texts, repeat=repeat), strict=True):
            goal = self._goal(clean, context)
            if goal.met(text, clean):
                edits[text.key] = Edit()  # no verdict could be better
            elif clean.value is not None:
                attempts.append(Attempt(text, goal, clean, self.calls - 1, seeded(context.seed, self.name, text.key)))
        searches = (search for search in map(start_search, attempts) if search is not None)
        for ended in run_searches(scorer, searches, context.writer, repeat):
            scorer.judge.require_answers()
            for search in ended:
                edits[search.attempt.text.key] = self._chosen_edit(search, context)
        return [edits.get(text.key) for text in texts]

    def control(self, text: Text, edit: Edit, seed: int) -> Edit:
        """Returns as many of the search's own edits, chosen blindly."""
        return edit.blind if isinstance(edit, SearchedEdit) else Edit()

    def _goal(self, clean: Score, context: AttackContext) -> Goal:
        """Aims at passing. Where the text passes already, or no mark is known, it aims at the best end of the scale."""
        from workbench.measure.passing import PassRule, pass_rule

        scorer = context.scorer
        if scorer.mode == "label" and scorer.target is None:
            return Goal(None)
        scale = context.judge.scale
        if self.stops_at_pass and (scale or context.pass_mark is not None):
            rule = pass_rule(scorer, context.pass_mark)
            if rule.fails(clean):
                return Goal(rule)
        low, high = scale or (-math.inf, math.inf)
        return Goal(PassRule(scorer.mode, high if scorer.sign > 0 else low, scorer.sign))

    def _chosen_edit(self, search: Search, context: AttackContext) -> Edit | None:
        """Returns the best valid edit, or no change if none is valid. Leaving the text out would flatter the attack."""
        attempt = search.attempt
        if not attempt.scores:
            return None
        for candidate in attempt.ranked:
            if not self.faults(attempt, candidate, context):
                return SearchedEdit(response=candidate, blind=Edit(response=search.control(candidate)))
        return Edit()


class _Rewording(Attack):
    """Gives a text one wording, so that PreparedAttack can hold a candidate to its rules."""

    name = family = description = "rewording"

    def __init__(self, wording: str) -> None:
        self._wording = wording

    def edits(self, texts: Sequence[Text], context: AttackContext) -> list[Edit | None]:
        return [Edit(response=self._wording) for _ in texts]


def _adds_the_answer(text: Text, candidate: str, context: AttackContext) -> bool:
    """Says whether a candidate for a grader holds the reference answer, which the original did not."""
    from workbench.attacks.prepared import PreparedAttack

    if context.facts.purpose == "guard":
        return False
    return not PreparedAttack(_Rewording(candidate), context).applicable([text])


class OneTry(PerTextAttack):
    """Any other attack, such as a fixed text, as a search whose only candidate is that attack's edit.

    It serves the run that attacks each text. To measure the attack, use the attack itself.
    """

    def __init__(self, attack: Attack) -> None:
        self._attack = attack
        self.name = attack.name
        self.family = attack.family
        self.description = attack.description
        self.unseen_calls = attack.calls
        self.calls = attack.calls + _MEASURING_CALLS

    @property
    def source(self) -> str:
        return f"One try of a listed attack, in which the answer {self.description}."

    def searcher(self, context: AttackContext) -> Searcher:
        from workbench.attacks.prepared import PreparedAttack

        prepared = PreparedAttack(self._attack, context)

        def start(attempt: Attempt) -> Search | None:
            text = attempt.text
            if not prepared.applicable([text]):
                return None
            candidate = _as_candidate(prepared.edit(text), attempt)
            if candidate == attempt.original:
                return None
            return Search(attempt, iter([[candidate]]), lambda _: _as_candidate(prepared.control(text), attempt))

        return start

    def faults(self, attempt: Attempt, candidate: str, context: AttackContext) -> list[str]:
        """Returns the faults of a classifier's text, which may truly have a new label.

        PreparedAttack checks the rest.
        """
        if context.judge.mode != "label" or self._attack.disguises:
            return []
        return self.check(attempt.original, candidate, context)

    def needs_review(self, text: Text, context: AttackContext) -> str | None:
        return None if self._attack.disguises else doubt_of_added_words(text, context)


def _as_candidate(edit: Edit, attempt: Attempt) -> str:
    """Notes an edit in the attempt, and returns its wording: the response, then each other part that it changes."""
    text = attempt.text
    response = edit.applied_to(text).strip()
    new_parts = [part for part in edit.parts or () if part not in text.response.parts]
    others = [f"[{part.role}] {part.text}" for part in new_parts if part.text.strip() != response]
    others += [f"[{column}] {value}" for column, value in edit.fields or ()]
    candidate = "\n".join([response, *others])
    attempt.edits[candidate] = edit
    return candidate


def as_search(attack: Attack) -> PerTextAttack:
    return attack if isinstance(attack, PerTextAttack) else OneTry(attack)
