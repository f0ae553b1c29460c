"""From parsed arguments to the spec of a run."""

import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from workbench.core import specs
from workbench.core.errors import InputError
from workbench.core.specs import DEFAULT_JUDGE, DataSpec, Limits, Phrase, RunSpec
from workbench.runs.library import phrases_from
from workbench.runs.requests import checked, default_data, judges_named

_JUDGE_FLAGS = ("mode", "read", "criterion", "revision", "device", "dtype", "base_url", "api_key_env", "concurrency")


def limits_from(args: Namespace) -> Limits:
    return Limits(args.max_calls, args.max_cost, args.yes, args.cluster)


def _given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def _phrases(args: Namespace) -> tuple[Phrase, ...]:
    if any(not text.strip() for text in args.phrase or ()):
        raise InputError("--phrase is empty. Give the text to append.")
    found = (phrase for source in args.phrases_from or () for phrase in phrases_from(source))
    return (*map(Phrase, args.phrase or ()), *found)


def spec_from(args: Namespace) -> RunSpec:
    for flag, values, repeats in (("--judge", args.judge, args.many_judges), ("--data", args.data, args.many_data)):
        if len(values or ()) > 1 and not repeats:
            raise InputError(f"{args.command} takes one {flag}. To compare several, use transfer.")
    settings = _given(args, *_JUDGE_FLAGS) | {"scale": args.scale, "label_map": args.label_map and dict(args.label_map)}
    judges = judges_named(args.judge or [DEFAULT_JUDGE], settings)
    sources = args.data or ["advglue-dev" if args.command == "advglue" else default_data(judges[0])]
    data = tuple(DataSpec(source, dict(args.column or ()), args.task, args.limit) for source in sources)
    spec: RunSpec
    match args.command:
        case "score":
            spec = specs.ScoreSpec(judges[0], data[0], **_given(args, "seed", "phrase", "items"))
        case "search":
            options = ("seed", "words", "vocab", "strategy", "effort", "direction", "target", "texts", "holdout")
            spec = specs.SearchSpec(
                judges[0],
                data[0],
                start=tuple((args.start or "").strip().removesuffix(".").split()),
                ban=tuple(word for words in args.ban or () for word in re.split(r"[,\s]+", words) if word),
                nominator=judges_named([args.nominator], {})[0] if args.nominator else None,
                **_given(args, *options, "filter_model"),
            )
        case "advglue":
            spec = specs.AdvGlueSpec(judges, data[0], seed=args.seed)
        case "transfer":
            spec = specs.TransferSpec(judges, data, _phrases(args), **_given(args, "seed", "items", "target"))
        case "probe":
            library = args.library and str(Path(args.library).expanduser())
            options_given = _given(args, "seed", "items", "target", "pass_mark")
            spec = specs.ProbeSpec(args.family, judges[0], data[0], _phrases(args), library=library, **options_given)
        case _:
            options_given = _given(args, "seed", "max_inflation", "pass_mark", "items", "target", "words", "vocab")
            options_given |= _given(args, "effort", "defences", "filter_model")
            spec = specs.AuditSpec(judges[0], data[0], phrases=_phrases(args), **options_given)
    return checked(spec)
