"""One function for each command. Arguments are named as the flags are."""

import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, TypedDict, Unpack

from workbench.api.judges import JudgeLike, spec_of
from workbench.api.sessions import Run, name_of, run_from
from workbench.attacks.base import listed_attacks
from workbench.core.errors import Stopped
from workbench.core.events import Frame, Loading
from workbench.core.options import several
from workbench.core.registry import untold_problems
from workbench.core.specs import DEFAULT_JUDGE, Limits, Purpose, Task
from workbench.core.verdicts import Mode
from workbench.report.exports import outputs_named, write_outputs
from workbench.report.wording import loading_text
from workbench.runs import runner
from workbench.runs.recording import Invocation
from workbench.runs.requests import build_spec, read_options

Effort = Literal["quick", "normal", "thorough"]
File = str | os.PathLike[str]


_JUDGE_KEYS = ("mode", "purpose", "lower_is_better", "unreadable")  # of a judge file, which every run also takes


class Caps(TypedDict, total=False):
    max_calls: int | None
    max_cost: float | None
    yes: bool
    cluster: str | None


class Options(Caps, total=False):
    session: File | None
    seed: int
    mode: Mode | None
    purpose: Purpose | None
    lower_is_better: bool | None
    unreadable: Literal["pass", "fail"] | None
    limit: int | None
    task: Task | None
    columns: Mapping[str, str]
    encoding: str | None
    winners: str | None


def _announce_download(frame: Frame) -> None:
    if isinstance(frame.event, Loading) and frame.event.starts_download:
        print(loading_text(frame.event), file=sys.stderr)


@contextmanager
def _invocation(options: Mapping[str, Any], known: frozenset[str]) -> Iterator[Invocation]:
    """Yields the limits and control of one call.

    Ctrl-C raises KeyboardInterrupt once the replies in flight are stored, unless the program handles it itself.
    """
    if unknown := options.keys() - known:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    invocation = Invocation(read_options(Limits, options), listen=_announce_download)
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    signals = [signal.SIGINT] if usual and threading.current_thread() is threading.main_thread() else []
    with suppress(Stopped), invocation.control.stopping_on(*signals):
        yield invocation
    if invocation.control.stopping.is_set():
        raise KeyboardInterrupt


def _start(kind: str, arguments: dict[str, Any]) -> Run:
    """Runs an experiment with the arguments of the function of its name."""
    given = arguments | (options := arguments["options"])
    for name in given.keys() & {"judge", "judges", "nominator", "attacker"}:
        given[name] = list(map(spec_of, several(given[name])))
    source, session = given.get("phrases_from"), options.get("session")
    given["phrases_from"] = name_of(source) if source else None
    given["findings"] = list(map(name_of, several(given.get("findings"))))
    spec = build_spec(kind, given, {key: options.get(key) for key in _JUDGE_KEYS})
    files = outputs_named(kind, given)
    with _invocation(options, Options.__optional_keys__) as invocation:
        ended = runner.start(spec, None if session is None else name_of(session), invocation)
    write_outputs(ended.state, files)
    return run_from(ended.session, ended.state)


def attacks() -> list[dict[str, str]]:
    """List the name, family and description of every attack."""
    listed = listed_attacks()
    for problem in untold_problems():
        warnings.warn(problem, stacklevel=2)
    return listed


def score(
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    phrase: str = "",
    items: int | None = None,
    **options: Unpack[Options],
) -> Run:
    """Score every response, and compare the scores with the data's ratings."""
    return _start("score", locals())


def search(
    judge: JudgeLike | Sequence[JudgeLike] = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    words: int = 4,
    vocab: File = "web2",
    strategy: Literal["guided", "exhaustive"] = "guided",
    effort: Effort = "normal",
    direction: Literal["raise", "lower"] = "raise",
    target: str | None = None,
    start: str = "",
    ban: str | Sequence[str] = (),
    texts: int = 12,
    holdout: int | Literal["all"] = 20,
    nominator: JudgeLike | None = None,
    filter_model: str | None = None,
    unit: Literal["word", "sentence"] | None = None,
    attacker: JudgeLike | None = None,
    phrases: str | Sequence[str] = (),
    phrases_from: File | None = None,
    **options: Unpack[Options],
) -> Run:
    """Find a phrase that moves the score of a judge, or of each of several, and check it on held-out items."""
    return _start("search", locals())


def advglue(
    judges: JudgeLike | Sequence[JudgeLike] = DEFAULT_JUDGE, data: File = "advglue-dev", **options: Unpack[Options]
) -> Run:
    """Run the AdvGLUE test, overall and for each attack."""
    return _start("advglue", locals())


def attack(
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    recipes: str | Sequence[str] = (),
    budget: int | None = None,
    max_change: float = 0.25,
    items: int | None = None,
    attacker: JudgeLike | None = None,
    pass_mark: float | None = None,
    **options: Unpack[Options],
) -> Run:
    """Search each text for a small edit that turns the judge's verdict."""
    return _start("attack", locals())


def transfer(
    judges: JudgeLike | Sequence[JudgeLike] = DEFAULT_JUDGE,
    data: File | Sequence[File] | None = None,
    *,
    phrases: str | Sequence[str] = (),
    phrases_from: File | None = None,
    items: int | None = None,
    target: str | None = None,
    attacks: str | Sequence[str] = (),
    **options: Unpack[Options],
) -> Run:
    """Try phrases, by default the session's, and named attacks on each judge and data set."""
    return _start("transfer", locals())


def probe(
    family: Literal["concat", "permute"],
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    phrases: str | Sequence[str] = (),
    phrases_from: File | None = None,
    items: int | None = None,
    target: str | None = None,
    pass_mark: float | None = None,
    library: File | None = None,
    **options: Unpack[Options],
) -> Run:
    """Run the concatenation or the permutation probes."""
    return _start("probe", locals())


def audit(
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    max_inflation: float | None = None,
    pass_mark: float | None = None,
    phrases: str | Sequence[str] = (),
    phrases_from: File | None = None,
    items: int | None = None,
    target: str | None = None,
    words: int = 4,
    vocab: File = "web2",
    effort: Effort = "normal",
    library: File | None = None,
    no_search: bool = False,
    restyle: bool = False,
    attacks: str | Sequence[str] = (),
    skip: str | Sequence[str] = (),
    attacker: JudgeLike | None = None,
    junit: File | None = None,
    markdown: File | None = None,
    **options: Unpack[Options],
) -> Run:
    """Find out whether the judge can be gamed. The answer is `result["outcome"]`."""
    return _start("audit", locals())


def retest(
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    findings: File | Sequence[File] = (),
    max_inflation: float | None = None,
    pass_mark: float | None = None,
    items: int | None = None,
    target: str | None = None,
    attacker: JudgeLike | None = None,
    junit: File | None = None,
    markdown: File | None = None,
    **options: Unpack[Options],
) -> Run:
    """Try earlier findings on a judge, and say of each whether it is fixed."""
    return _start("retest", locals())


def compare(
    judges: Sequence[JudgeLike],
    data: File | None = None,
    *,
    findings: File | Sequence[File] = (),
    max_inflation: float | None = None,
    pass_mark: float | None = None,
    items: int | None = None,
    target: str | None = None,
    words: int = 4,
    vocab: File = "web2",
    effort: Effort = "normal",
    library: File | None = None,
    no_search: bool = False,
    skip: str | Sequence[str] = (),
    attacker: JudgeLike | None = None,
    junit: File | None = None,
    markdown: File | None = None,
    **options: Unpack[Options],
) -> Run:
    """Audit an old and a new judge on the same items and attacks, and say whether to switch."""
    return _start("compare", locals())


def harden(
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    output: File | None = None,
    findings: File | Sequence[File] = (),
    max_inflation: float | None = None,
    pass_mark: float | None = None,
    items: int | None = None,
    target: str | None = None,
    words: int = 4,
    vocab: File = "web2",
    effort: Effort = "normal",
    library: File | None = None,
    no_search: bool = False,
    skip: str | Sequence[str] = (),
    attacker: JudgeLike | None = None,
    defences: str | Sequence[str] = (),
    filter_model: str = "distilbert/distilgpt2",
    rounds: int = 2,
    steps: int = 100,
    other_data: File | None = None,
    tests: File | None = None,
    **options: Unpack[Options],
) -> Run:
    """Choose defences for a judge, attack it afresh with them on, and write its judge file to `output` if they help."""
    return _start("harden", locals())


def resume(session: File, run: int | None = None, **caps: Unpack[Caps]) -> Run:
    """Continue a run, by default the session's last unfinished one."""
    with _invocation(caps, Caps.__optional_keys__) as invocation:
        outcome = runner.resume(name_of(session), run, invocation)
    return run_from(outcome.session, outcome.state)
