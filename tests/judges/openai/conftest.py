from contextlib import ExitStack

import pytest

from tests.support.server import ScriptedServer
from workbench.core.meter import Meter
from workbench.core.verdicts import Prompt
from workbench.judges.backends.openai.judge import EndpointJudge
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.calls import caller


class Bench:
    """Starts servers and opens judges on them, and closes both after the test."""

    def __init__(self, stack):
        self.stack = stack

    def serve(self, *script, **options):
        return self.stack.enter_context(ScriptedServer(*script, **options))

    def judge(self, server, meter=None, memory=None, **keys):
        """An absolute judge from 1 to 5. `memory` is the session's memo."""
        memory = {} if memory is None else memory
        usual = {"model": "openai:scripted", "mode": "absolute", "scale": (1, 5), "labels": tuple("12345")}
        spec = EndpointSpec(**{**usual, "prompt": "{response}", "base_url": server and server.url, **keys})
        judge = EndpointJudge(
            spec, meter or Meter(), lambda key, make: memory.get(key) or memory.setdefault(key, make())
        )
        self.stack.callback(judge.close)
        return judge

    def ask(self, judge, texts=("text",), meter=None, into=None):
        """The verdicts in the order of the texts. `into` keeps those that arrived before an exception."""
        into = {} if into is None else into
        for answers in judge.answer([Prompt(text) for text in texts], meter or Meter()):
            into.update(answers)
        return [into[place] for place in range(len(texts))]

    def verdict(self, reply, **keys):
        return self.ask(self.judge(self.serve(lambda prompt: reply), **keys))[0]


@pytest.fixture
def bench(monkeypatch):
    monkeypatch.setattr(caller, "FIRST_PAUSE", 0.001)
    with ExitStack() as stack:
        yield Bench(stack)
