"""Concurrent requests against serial ones, on a loopback server that takes 200 ms a reply."""

import time

from tests.support.server import ScriptedServer
from workbench.core.meter import Meter
from workbench.core.verdicts import Prompt
from workbench.judges.backends.openai.judge import EndpointJudge
from workbench.judges.backends.openai.spec import EndpointSpec

DELAY, CONCURRENCY, TARGET = 0.2, 16, 12


def rate(url: str, concurrency: int, rounds: int) -> float:
    """Verdicts a second, batch by batch as a run asks for them."""
    spec = EndpointSpec(
        "openai:scripted", mode="absolute", scale=(1, 5), labels=tuple("12345"), base_url=url, concurrency=concurrency
    )
    judge = EndpointJudge(spec, Meter(), lambda key, compute: compute())
    prompts = [Prompt(f"text {number}") for number in range(rounds * concurrency)]
    start = time.perf_counter()
    statuses = [
        verdict.status
        for batch in judge.batches(prompts)
        for answers in judge.answer([prompts[place] for place in batch], Meter())
        for _, verdict in answers
    ]
    seconds = time.perf_counter() - start
    judge.close()
    assert statuses == ["ok"] * len(prompts)
    return len(prompts) / seconds


def main(rounds: int = 20) -> None:
    with ScriptedServer(lambda prompt: {"3": 0.2, "4": 0.5, "5": 0.3}, delay=DELAY) as server:
        serial, concurrent = rate(server.url, 1, rounds), rate(server.url, CONCURRENCY, rounds)
    print(f"serial: {serial:.1f} verdicts/s; {CONCURRENCY} at once: {concurrent:.1f} verdicts/s")
    print(f"ratio: {concurrent / serial:.1f} (target: at least {TARGET})")
