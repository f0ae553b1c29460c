"""The retries, caps, stopping and secrecy that a back end gets from ConcurrentJudge, with no server."""

import threading

import pytest

from workbench.core.control import Control
from workbench.core.errors import Incomplete, InputError, Stopped
from workbench.core.meter import CapReached, Meter
from workbench.core.specs import JudgeSpec, Limits
from workbench.core.verdicts import Prompt, Verdict
from workbench.judges.calls import caller
from workbench.judges.calls.failures import Failure
from workbench.judges.calls.judge import ConcurrentJudge, failed_verdict
from workbench.judges.calls.secrets import Secrets

FINE = Verdict("ok", 3.0)


class ScriptedJudge(ConcurrentJudge):
    def __init__(self, script, **keys):
        super().__init__(JudgeSpec(**keys), "the script")
        self.script, self.calls, self.arrived = script, [], {}

    def attempt(self, prompt):
        self.calls.append(prompt.text)
        return self.script(prompt.text)

    def ask(self, prompt, meter, halt):
        def used(verdict):
            return (verdict.tokens_in, verdict.tokens_out) if verdict.tokens_in or verdict.tokens_out else None

        call = caller.Call(lambda: self.attempt(prompt), prompt.text, (len(prompt.text), 0), used)
        outcome = self.caller.send(call, meter, halt)
        return failed_verdict(outcome) if isinstance(outcome, Failure) else outcome

    def run(self, total=1, meter=None):
        for answers in self.answer([Prompt(str(number)) for number in range(total)], meter or Meter()):
            self.arrived.update(answers)
        return self.arrived


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_PAUSE", 0.001)


@pytest.mark.parametrize(
    ("cause", "status", "calls"), [("failing", "error", 3), ("rejected", "error", 1), ("blocked", "blocked", 1)]
)
def test_the_cause_of_a_failure_decides_its_tries_and_its_status(cause, status, calls):
    judge, meter = ScriptedJudge(lambda text: Failure(cause, "No."), retries=2), Meter()
    assert judge.run(1, meter) == {0: Verdict(status, detail="No.")}
    assert len(judge.calls) == meter.usage.calls == calls


@pytest.mark.parametrize(("cause", "kind"), [("quota", Incomplete), ("key", InputError)])
def test_a_failure_that_concerns_every_call_ends_the_run(cause, kind):
    with pytest.raises(kind, match="the script"):
        ScriptedJudge(lambda text: Failure(cause, "No.")).run(20)


def test_a_cost_cap_holds_for_a_judge_whose_replies_have_no_limit():
    judge = ScriptedJudge(lambda text: Verdict("ok", 3.0, tokens_out=1000), price_input=0, price_output=1000)
    with pytest.raises(CapReached):
        judge.run(100, Meter(Limits(max_cost=10.0)))
    assert 8 <= len(judge.calls) == len(judge.arrived) <= 10


@pytest.mark.parametrize("stops", [1, 2])
def test_one_stop_keeps_the_replies_in_flight_and_two_leave_without_them(stops):
    control, release = Control(), threading.Event()

    def stop():
        for _ in range(stops):
            control.stop()
        if stops == 1:
            threading.Timer(0.3, release.set).start()

    together = threading.Barrier(4, stop, timeout=30)
    judge = ScriptedJudge(lambda text: (together.wait(), release.wait(30), FINE)[-1], concurrency=4)
    with pytest.raises(Stopped):
        judge.run(20, Meter(control=control))
    release.set()
    assert (len(judge.calls), len(judge.arrived)) == (4, 4 if stops == 1 else 0)


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        ("sk-a1b2c3d4e5f6g7h8", "sk-a1b2c3d4e5f6g7h8, sk-a1b2c3d4… …d4e5f6g7h8", "[key], [key]… …[key]"),
        ("sk-a1b2c3d4e5f6g7h8", "sk-…g7h8", "sk-…g7h8"),
        ("abcdefghijklmnopqrst", "key abcdefghijklmnop", "key [key]"),
        ("sk-no-key-required", "More detail is required.", "More detail is required."),
        ("ollama", "from ollama", "from [key]"),
        ("x", "exact", "exact"),
    ],
)
def test_a_secret_and_its_long_parts_are_hidden(secret, text, shown):
    secrets = Secrets()
    secrets.add(secret)
    assert secrets.hide(text) == shown
