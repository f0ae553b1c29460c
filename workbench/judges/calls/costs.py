"""Prices calls, and works out the most that the next one may cost."""

import threading

from workbench.core.specs import JudgeSpec

Tokens = tuple[int, int]  # in and out

_MARGIN = 2  # on the most seen so far, once a judge has used more than it was allowed


class Costs:
    """Learns from the calls so far, since servers ignore limits on a reply and bill for thinking that they hide."""

    def __init__(self, spec: JudgeSpec) -> None:
        self.replies = 0
        self._prices = (spec.price_input or 0.0, spec.price_output or 0.0)
        self._added_in = self._longest_out = 0
        self._lock = threading.Lock()

    def price(self, tokens: Tokens) -> float:
        return (tokens[0] * self._prices[0] + tokens[1] * self._prices[1]) / 1e6

    def most(self, allowed: Tokens) -> float:
        """Returns the amount to set aside for a call that should use no more than these tokens."""
        return self.price((allowed[0] + _MARGIN * self._added_in, max(allowed[1], _MARGIN * self._longest_out)))

    def learn(self, allowed: Tokens, used: Tokens | None) -> None:
        with self._lock:
            self.replies += 1
            if used:
                self._added_in = max(self._added_in, used[0] - allowed[0])
                self._longest_out = max(self._longest_out, used[1] if used[1] > allowed[1] else 0)
