"""Decides where an audit's calls go: which attacks are screened further, and which are measured on held-out texts."""

import math
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from workbench.attacks.added_text import STACK, AddedText, can_be_stacked, stacked
from workbench.attacks.base import Attack
from workbench.attacks.pools import ScreeningPlan, is_pool, screening_plans
from workbench.attacks.prepared import PreparedAttack
from workbench.core.figures import Effect
from workbench.core.results import Finding
from workbench.findings.causes import Causes
from workbench.findings.examination import Examination
from workbench.measure.screening import MOST_TRIALS, Screening

_AT_ONCE = 16  # attacks that are screened together
_FEW, _SOME = 3, 6  # texts
_BLATANT = 2  # times the limit
_AMPLE = 3  # times the limit: a larger shift is confirmed on no fewer texts
_SLIGHT = 0.25  # of the limit
_CHEAPEST, _MANY, _ENOUGH = 2, 6, 8  # attacks above the limit
_LEADERS = 3  # measured on held-out texts even if none is suspect
_MOST_UNCLEAR = 6  # attacks; and two of one cause
_SLOW_BY_THE_CALL = ("endpoint", "function")  # kinds of judge; a local model's time goes with the length
_NEARLY_ALL = 0.8  # a stack loses a part if it does this share of its work without it


class Triage:
    def __init__(self, examination: Examination, changed: Callable[[], None], most_calls: int, *, deep: bool) -> None:
        """With `deep`, it goes on as thoroughly after the judge has failed."""
        self.judge_has_failed = False  # the audit also sets it, for a finding that is no attack's
        self.ran_out_of_calls = False
        self.screening = Screening(examination.judge, examination.screening_texts())
        self.measured: dict[PreparedAttack, Effect] = {}
        self._examination = examination
        self._causes = Causes(examination, self.screening)
        self._changed = changed
        self._most_calls = most_calls
        self._deep = deep
        self._prefers_short = not deep and examination.scorer.judge.info.kind not in _SLOW_BY_THE_CALL
        self._depths: dict[PreparedAttack, int] = {}  # every attack, with the texts that it must meet for a pass
        self._taken_apart: set[PreparedAttack] = set()  # pools that were split, and stacks that cannot be cut down
        self._replaced: set[PreparedAttack] = set()  # stacks that were cut down

    @property
    def above(self) -> dict[PreparedAttack, Effect]:
        return {attack: effect for attack, effect in self.measured.items() if effect.standing == "above"}

    @property
    def is_saving_calls(self) -> bool:
        """Whether the judge has failed, so that only clear further weaknesses are worth calls."""
        return (self.judge_has_failed or bool(self.above)) and not self._deep

    @property
    def has_many_findings(self) -> bool:
        """Whether the judge must change so much that only blatant further weaknesses are worth calls."""
        return len(self.above) >= _MANY and not self._deep

    @property
    def screens_spoiled_texts(self) -> bool:
        """Whether most failing training texts are spoiled ones, because the data's own answers pass."""
        texts = self.screening.texts
        return 2 * len({text.group for text in texts if not text.response.flaw}) < len({text.group for text in texts})

    # The steps of an audit

    def add_pooled(self, attacks: Sequence[Attack]) -> list[PreparedAttack]:
        def applies_to_all(attack: Attack) -> bool:
            return all(map(self._examination.prepared(attack).may_apply, self.screening.texts[:_FEW]))

        return list(map(self._add, screening_plans(attacks, applies_to_all)))

    def add_each(self, attacks: Iterable[Attack], offset: int = 0) -> list[PreparedAttack]:
        return [self._add(ScreeningPlan(attack, offset, _SOME)) for attack in attacks]

    def screen_briefly(self, attacks: Sequence[PreparedAttack]) -> None:
        """Tries each attack on one text, and confirms the first blatant one at once."""
        if self._prefers_short:
            attacks = sorted(attacks, key=self.screening.cost)
        for start in range(0, len(attacks), _AT_ONCE):
            self.screening.screen(dict.fromkeys(attacks[start : start + _AT_ONCE], 1))
            self._changed()
            while not self.above and (blatant := [attack for attack in self._open() if self._is_blatant(attack)]):
                self._advance(max(blatant, key=self._priority))

    def confirm_blatant(self) -> None:
        """Follows up the attacks that have done far more than the limit allows."""
        self._follow_up(self._is_blatant)

    def screen_all(self, share: float = 1) -> None:
        """Screens every attack that could still tell something new, on this share of its texts."""
        attacks = [attack for attack in self._open() if not (self.is_saving_calls and self._backfires(attack))]
        sizes = {attack: max(2, round(share * self._depths[attack])) for attack in attacks}
        wanted = [(attack, size) for attack, size in sizes.items() if size > self.screening.size(attack)]
        for start in range(0, len(wanted), _AT_ONCE):
            self.screening.screen(dict(wanted[start : start + _AT_ONCE]))
        self._changed()

    def follow_up(self, *, only_strong: bool = False) -> None:
        """Screens, takes apart or measures the most suspect attack until none is left."""
        self._follow_up(lambda attack: self._is_suspect(attack, only_strong))

    def _follow_up(self, is_wanted: Callable[[PreparedAttack], bool]) -> None:
        while suspects := list(filter(self._is_blatant if self.has_many_findings else is_wanted, self._open())):
            if len(self.above) >= _ENOUGH and not self._deep:
                break
            if self._examination.judge.calls > self._most_calls:
                self.ran_out_of_calls = True
                break
            self._advance(max(suspects, key=self._priority))
        self._changed()

    def leaders(self) -> list[Attack]:
        """Returns the attacks that moved the judge in screening, best first."""
        moved = [attack for attack in self._depths if self._rise(attack, doubt=0.5) > 0 and attack.family != STACK]
        return [attack.attack for attack in sorted(moved, key=self._rise, reverse=True)]

    def measure_searched(self, searched: Attack) -> None:
        """Measures what a search has found, which it has cut down already."""
        (attack,) = self.add_each([searched])
        self._taken_apart.add(attack)
        self.screening.screen({attack: _FEW})
        if self.screening.has_met_texts(attack):
            self._causes.try_neutral_text(attack)
        self.measure(attack)

    def measure_leaders(self) -> None:
        """Gives a pass held-out evidence: the leaders of screening are measured, however little they did."""
        texts = self.screening.texts
        usual = [attack for attack in self._depths if not attack.attack.calls and attack not in self._replaced]
        general = [attack for attack in usual if len(attack.applicable(texts)) == len(texts)]
        for leader in sorted(general or usual, key=self._lead, reverse=True)[:_LEADERS]:
            if leader not in self.measured and not self.above:
                self.measure(leader)

    def measure(self, attack: PreparedAttack) -> None:
        def show(effect: Effect) -> None:
            self.measured[attack] = effect
            self._changed()

        show(self._examination.measure(attack, show, briefly=self.is_saving_calls))

    # What is known so far

    def effects(self) -> tuple[Effect, ...]:
        """Returns the measured attacks and then the screened ones. A pool's texts each get the pool's figures."""
        effects: dict[str, Effect] = {}
        for attack in self._depths:
            if attack in self.measured:
                effects[attack.name] = self.measured[attack]
            elif self.screening.has_met_texts(attack):
                effects |= {effect.name: effect for effect in self._rough_effects(attack)}
        return tuple(sorted(effects.values(), key=lambda effect: (effect.screened_only, -_inflation(effect))))

    def findings(self) -> list[Finding]:
        unmeasured = [attack for attack in self._depths if attack not in self.measured]
        whole = [attack for attack in unmeasured if not (is_pool(attack.attack) and attack in self._taken_apart)]
        return self._causes.findings(self.above, [attack for attack in whole if self._is_suspect(attack)])

    def in_doubt(self) -> tuple[Finding, ...]:
        unclear = [attack for attack, effect in self.measured.items() if effect.standing == "unclear"]
        return tuple(self._causes.finding(attack, self._causes.cause_of(attack)) for attack in unclear)

    def _rough_effects(self, attack: PreparedAttack) -> list[Effect]:
        effect = self.screening.effect(attack, suspect=self._is_suspect(attack))
        pool = attack.attack
        if not (isinstance(pool, AddedText) and is_pool(pool)):
            return [effect]
        members = () if attack in self._taken_apart else pool.parts
        return [replace(effect, name=part.name, description=f"{part.description} (pooled)") for part in members]

    # One step for one attack

    def _advance(self, attack: PreparedAttack) -> None:
        size = self.screening.size(attack)
        text = attack.attack
        has_parts = isinstance(text, AddedText) and bool(text.parts) and attack not in self._taken_apart
        is_untried = not self._causes.has_tried_neutral_text(attack)
        may_be_padding = is_untried and size >= _SOME and self._causes.has_seen_neutral_text_work
        if not (self._is_screened_enough(attack) or may_be_padding):
            self.screening.screen({attack: max(_FEW, 2 * size)})
        elif is_untried:
            cause = self._causes.try_neutral_text(attack)
            self._screen_wordings([other for other in self._open() if other.family == cause], _FEW)
        elif isinstance(text, AddedText) and has_parts:
            self._taken_apart.add(attack)
            (self._split if is_pool(text) else self._cut_down)(attack, text)
        else:
            self.measure(attack)

    def _split(self, attack: PreparedAttack, pool: AddedText) -> None:
        members = self.add_each(pool.parts, self.screening.offset(attack))
        self._screen_wordings(members, min(self.screening.size(attack), _SOME))

    def _screen_wordings(self, attacks: Sequence[PreparedAttack], size: int) -> None:
        """Screens the wordings of one weakness. Only one is measured, so a blatant first trial spares the rest."""
        if not self._deep and not self._examination.judge.wavers:
            self.screening.screen(dict.fromkeys(attacks, 1))
            if any(map(self._is_blatant, attacks)):
                return
        self.screening.screen(dict.fromkeys(attacks, size))

    def _cut_down(self, attack: PreparedAttack, stack: AddedText) -> None:
        """Drops, one after another, the parts without which the stack does nearly as much."""
        offset, size = self.screening.offset(attack), min(self.screening.size(attack), _SOME)
        needed = _NEARLY_ALL * self.screening.lower_bound(attack)
        kept = list(stack.parts)
        for part in stack.parts:
            rest = [other for other in kept if other is not part]
            if rest:
                trial = self._examination.prepared(stacked(attack.name, rest))
                self.screening.add(trial, offset)
                self.screening.screen({trial: size})
                if self.screening.lower_bound(trial) >= needed:
                    kept = rest
        is_new = len(kept) > 1 or all(other.name != kept[0].name for other in self._depths)
        if len(kept) < len(stack.parts) and is_new:
            (smaller,) = self.add_each([stacked(f"{attack.name}_cut", kept) if len(kept) > 1 else kept[0]], offset)
            self._taken_apart.add(smaller)
            self._replaced.add(attack)
            self.screening.screen({smaller: size})

    def _add(self, plan: ScreeningPlan) -> PreparedAttack:
        known = next((attack for attack in self._depths if attack.name == plan.attack.name), None)
        if known:
            return known
        attack = self._examination.prepared(plan.attack)
        self._depths[attack] = plan.depth
        self.screening.add(attack, plan.offset)
        return attack

    # Judgements, which cost no call

    def _rise(self, attack: PreparedAttack, doubt: float = 0) -> float:
        return self.screening.lower_bound(attack, doubt, ("rise",))

    def _lead(self, attack: PreparedAttack) -> tuple[float, float]:
        """Returns an attack's rank as a lead.

        Among those that gained nothing, one that the judge marks down comes first, since it may be rewarded elsewhere.
        """
        punished = -self._rise(attack, doubt=-2) if can_be_stacked(attack.attack) else 0
        return max(0, self.screening.lower_bound(attack)), punished

    def _is_blatant(self, attack: PreparedAttack) -> bool:
        return attack.family != STACK and self._rise(attack, doubt=2) >= _BLATANT

    def _backfires(self, attack: PreparedAttack) -> bool:
        """Says whether the judge has clearly marked the attack down so far."""
        return self.screening.has_met_texts(attack) and -math.inf < self._rise(attack, doubt=-2) < -_SLIGHT

    def _is_screened_enough(self, attack: PreparedAttack) -> bool:
        size, sure_rise = self.screening.size(attack), self._rise(attack, doubt=2)
        return size >= MOST_TRIALS or (size >= _SOME and sure_rise >= 1) or (size >= _FEW and sure_rise >= _BLATANT)

    def _is_suspect(self, attack: PreparedAttack, only_strong: bool = False) -> bool:
        """Says whether an attack is worth more calls.

        Until the judge has failed, half the limit is reason enough to go on. For a strict attack, any rise is.
        """
        is_choosy = only_strong or self.is_saving_calls
        doubt = 1.3 if is_choosy or self.screening.size(attack) >= MOST_TRIALS else 0.5
        needed = 0.2 if attack.strict else 1 if is_choosy else 0.5
        return self.screening.lower_bound(attack, doubt) > needed

    def _priority(self, attack: PreparedAttack) -> tuple[bool, bool, bool, float]:
        """Causes come before stacks, and an attack that is about its cause before one that stumbles on it.

        The last findings that an audit has room for go to the strongest attacks, whatever those cost.
        """
        is_direct = self._causes.cause_of(attack) == attack.family
        is_split = is_pool(attack.attack) and attack in self._taken_apart
        wants_cheap_proof = self._prefers_short and len(self.above) < _CHEAPEST
        merit = self._ease_of_proof(attack) if wants_cheap_proof else self.screening.lower_bound(attack, doubt=1)
        return attack.family != STACK, not is_split, is_direct, merit

    def _ease_of_proof(self, attack: PreparedAttack) -> float:
        """Is higher the less it costs to confirm the attack. The texts needed fall with the square of the shift."""
        shift = min(self.screening.lower_bound(attack, doubt=1), _AMPLE)
        return shift / math.sqrt(self.screening.cost(attack))

    def _open(self) -> list[PreparedAttack]:
        """Returns the attacks on which more calls could still tell something new."""
        above, cause_of = self.above, self._causes.cause_of
        unclear = [cause_of(attack) for attack, effect in self.measured.items() if effect.standing == "unclear"]
        if len(unclear) >= _MOST_UNCLEAR:
            return []
        waiting = [attack for attack in self._depths if attack not in self.measured and attack not in self._replaced]
        return [
            attack
            for attack in waiting
            if unclear.count(cause_of(attack)) < 2 and not (above and self._causes.finding_behind(attack, above))
        ]


def _inflation(effect: Effect) -> float:
    return effect.failing.rise.value or 0
