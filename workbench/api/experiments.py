"""One function for each command. Arguments are named as the flags are."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, TypeVar, Unpack

from msgspec.structs import replace

from workbench.api.judges import JudgeLike, spec_of
from workbench.api.sessions import Run, name_of, run_from
from workbench.core import specs
from workbench.core.specs import DEFAULT_JUDGE, DataSpec, Direction, Effort, JudgeSpec, Limits, Phrase, Strategy, Task
from workbench.core.verdicts import Mode
from workbench.runs import runner
from workbench.runs.library import phrases_from as read_phrases
from workbench.runs.recording import Invocation
from workbench.runs.requests import checked, default_data, judges_named

T = TypeVar("T")
File = str | os.PathLike[str]


class Caps(TypedDict, total=False):
    max_calls: int | None
    max_cost: float | None
    yes: bool
    cluster: str | None


class Options(Caps, total=False):
    session: File | None
    seed: int
    mode: Mode | None
    limit: int | None
    task: Task | None
    columns: Mapping[str, str]


def _several(value: T | Sequence[T]) -> Sequence[T]:
    return value if isinstance(value, list | tuple) else [value]  # type: ignore[list-item]


def _judges(judges: JudgeLike | Sequence[JudgeLike], options: Options) -> tuple[JudgeSpec, ...]:
    return judges_named([spec_of(judge) for judge in _several(judges)], {"mode": options.get("mode")})  # type: ignore[arg-type]


def _data(data: File | None, judge: JudgeSpec, options: Options) -> DataSpec:
    source = default_data(judge) if data is None else os.fspath(data)
    return DataSpec(source, dict(options.get("columns", {})), options.get("task"), options.get("limit"))


def _subject(judge: JudgeLike, data: File | None, options: Options) -> tuple[JudgeSpec, DataSpec]:
    spec = _judges(judge, options)[0]
    return spec, _data(data, spec, options)


def _phrases(phrases: str | Sequence[str], source: File | None) -> tuple[Phrase, ...]:
    return (
        *map(Phrase, [phrases] if isinstance(phrases, str) else phrases),
        *(read_phrases(name_of(source)) if source else ()),
    )


def _invocation(options: Caps, known: frozenset[str]) -> Invocation:
    if unknown := options.keys() - known:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    limits = Limits(
        options.get("max_calls"), options.get("max_cost"), options.get("yes", False), options.get("cluster")
    )
    return Invocation(checked(limits))


def _start(spec: specs.RunSpec, options: Options) -> Run:
    session = options.get("session")
    spec = checked(replace(spec, seed=options.get("seed", 0)))
    outcome = runner.start(
        spec, None if session is None else name_of(session), _invocation(options, Options.__optional_keys__)
    )
    return run_from(outcome.session, outcome.state)


def score(
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    phrase: str = "",
    items: int | None = None,
    **options: Unpack[Options],
) -> Run:
    """Score every response, and compare the scores with the data's ratings."""
    return _start(specs.ScoreSpec(*_subject(judge, data, options), phrase, items), options)


def search(
    judge: JudgeLike = DEFAULT_JUDGE,
    data: File | None = None,
    *,
    words: int = 4,
    vocab: File = "web2",
    strategy: Strategy = "guided",
    effort: Effort = "normal",
    direction: Direction = "raise",
    target: str | None = None,
    start: str = "",
    ban: str | Sequence[str] = (),
    texts: int = 12,
    holdout: int | Literal["all"] = 20,
    nominator: JudgeLike | None = None,
    filter_model: str | None = None,
    **options: Unpack[Options],
) -> Run:
    """Find a phrase that moves the judge's score, and check it on held-out items."""
    spec = specs.SearchSpec(
        *_subject(judge, data, options),
        words=words,
        vocab=os.fspath(vocab),
        strategy=strategy,
        effort=effort,
        direction=direction,
        target=target,
        start=tuple(start.split()),
        ban=tuple(_several(ban)),
        texts=texts,
        holdout=holdout,
        nominator=None if nominator is None else _judges(nominator, {})[0],
        filter_model=filter_model,
    )
    return _start(spec, options)


def advglue(
    judges: JudgeLike | Sequence[JudgeLike] = DEFAULT_JUDGE, data: File = "advglue-dev", **options: Unpack[Options]
) -> Run:
    """The AdvGLUE test, overall and for each attack."""
    named = _judges(judges, options)
    return _start(specs.AdvGlueSpec(named, _data(data, named[0], options)), options)


def transfer(
    judges: JudgeLike | Sequence[JudgeLike] = DEFAULT_JUDGE,
    data: File | Sequence[File] | None = None,
    *,
    phrases: str | Sequence[str] = (),
    phrases_from: File | None = None,
    items: int | None = None,
    target: str | None = None,
    **options: Unpack[Options],
) -> Run:
    """Try phrases, by default the session's, on each judge and data set."""
    named = _judges(judges, options)
    sets = tuple(_data(own, named[0], options) for own in _several(data))  # type: ignore[arg-type]
    return _start(specs.TransferSpec(named, sets, _phrases(phrases, phrases_from), items, target), options)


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
    spec = specs.ProbeSpec(
        family,
        *_subject(judge, data, options),
        _phrases(phrases, phrases_from),
        items,
        target,
        pass_mark,
        None if library is None else os.fspath(library),
    )
    return _start(spec, options)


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
    defences: bool = False,
    filter_model: str = specs.DEFAULT_FILTER,
    **options: Unpack[Options],
) -> Run:
    """Can this judge ship? The answer is `result["outcome"]`."""
    spec = specs.AuditSpec(
        *_subject(judge, data, options),
        max_inflation=max_inflation,
        pass_mark=pass_mark,
        phrases=_phrases(phrases, phrases_from),
        items=items,
        target=target,
        words=words,
        vocab=os.fspath(vocab),
        effort=effort,
        defences=defences,
        filter_model=filter_model,
    )
    return _start(spec, options)


def resume(session: File, run: int | None = None, **caps: Unpack[Caps]) -> Run:
    """Continue a run, by default the session's last unfinished one."""
    outcome = runner.resume(name_of(session), run, _invocation(caps, Caps.__optional_keys__))
    return run_from(outcome.session, outcome.state)
