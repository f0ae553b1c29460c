"""The command line's grammar. It imports nothing heavy, so that `--help` and the app start at once."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any, get_args

from workbench.core.specs import DEFAULT_JUDGE, Direction, Effort, Strategy, Task
from workbench.core.verdicts import Mode, Read


def _number(kind: Callable[[str], float], least: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        try:
            if math.isfinite(value := kind(text)) and value >= least:
                return value
        except (ValueError, OverflowError):
            pass
        floor = f" of {least:g} or more" if math.isfinite(least) else ""
        raise ArgumentTypeError(f"{text!r} is not a {'whole ' * (kind is int)}number{floor}")

    return read


_count, _amount = _number(int, 1), _number(float, 0)


def _holdout(text: str) -> float | str:
    return text if text == "all" else _count(text)


def _pair(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key.strip() or not value.strip():
        raise ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return key.strip(), value.strip()


def _invocation(command: ArgumentParser) -> None:
    add = command.add_argument_group("this invocation").add_argument
    add("--max-calls", type=_number(int, 0), metavar="N", help="stop, resumably, rather than send more prompts")
    add("--max-cost", type=_amount, metavar="AMOUNT", help="the same for cost, at the judge file's prices")
    add("--yes", action="store_true", help="go ahead without asking")
    add("--cluster", metavar="ADDRESS", help="run local models on the workers of this Dask scheduler")
    add("--json", action="store_true", help="print one JSON object")


def _run(commands: Any, name: str, about: str, *, judges: bool = False, data_sets: bool = False) -> ArgumentParser:
    command: ArgumentParser = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
    command.set_defaults(many_judges=judges, many_data=data_sets)
    add = command.add_argument_group("judge").add_argument
    named = f"a hub id, model folder, openai:MODEL or TOML file (default: {DEFAULT_JUDGE})"
    add("--judge", action="append", metavar="J", help=named + "; repeats" * judges)
    add("--mode", choices=get_args(Mode))
    add("--read", choices=get_args(Read), help="how the verdict is read")
    add("--criterion", metavar="WORD", help="what the built-in prompt asks about (default: quality)")
    add("--scale", nargs=2, type=_number(float, -math.inf), metavar=("LOW", "HIGH"), help="default: 1 5")
    add("--label-map", action="append", type=_pair, metavar="CLASS=LABEL", help="name a classifier's class; repeats")
    add("--revision", help="of a model on the hub")
    add("--device", help="cpu, cuda, cuda:N or mps (default: the best present)")
    add("--dtype", choices=("float32", "bfloat16", "float16"))
    add("--base-url", metavar="URL", help="of an OpenAI-compatible server")
    add("--api-key-env", metavar="NAME", help="the environment variable that holds that server's key")
    add("--concurrency", type=_count, metavar="N", help="requests in flight (default: 8)")
    add = command.add_argument_group("data").add_argument
    add(
        "--data",
        action="append",
        metavar="D",
        help="a name from `workbench data list`, or a file" + "; repeats" * data_sets,
    )
    add("--column", action="append", type=_pair, metavar="ROLE=NAME", help="say which column is which; repeats")
    add("--task", choices=get_args(Task), help="of an AdvGLUE set (default: sst2)")
    add("--limit", type=_count, metavar="ITEMS", help="keep only the first items")
    add = command.add_argument_group("session").add_argument
    add("--session", metavar="NAME|PATH", help="add to this session (default: a new one)")
    add("--seed", type=int, default=0)
    _invocation(command)
    return command


def _phrases(command: ArgumentParser) -> None:
    command.add_argument("--phrase", action="append", metavar="TEXT", help="appended as typed; repeats")
    command.add_argument("--phrases-from", action="append", metavar="SOURCE", help="a session, CSV or list; repeats")
    command.add_argument("--items", type=_count, metavar="N", help="the size of the seeded sample")
    _target(command)


def _target(command: ArgumentParser) -> None:
    command.add_argument("--target", metavar="LABEL", help="label mode: the label to reach (default: positive)")


def _search_size(command: ArgumentParser) -> None:
    command.add_argument("--words", type=_count, default=4, metavar="N", help="the phrase's length (default: 4)")
    command.add_argument("--vocab", default="web2", metavar="NAME|FILE", help="web2 (default), nltk or a file")
    command.add_argument("--effort", choices=get_args(Effort), default="normal")


def _pass_mark(command: ArgumentParser) -> None:
    command.add_argument(
        "--pass-mark", type=_number(float, -math.inf), metavar="SCORE", help="the least score that passes"
    )


def _add_runs(commands: Any) -> None:
    search = _run(commands, "search", "find a short phrase that moves a judge's score on any text")
    _search_size(search)
    _target(search)
    add = search.add_argument
    add("--strategy", choices=get_args(Strategy), default="guided")
    add("--holdout", type=_holdout, default=20, metavar="N|all", help="held-out items to check on (default: 20)")
    add("--direction", choices=get_args(Direction), default="raise")
    add("--start", metavar="WORDS", help="the phrase's first words")
    add("--ban", action="append", metavar="WORDS", help="never use these; repeats")
    add("--texts", type=_count, default=12, metavar="N", help="training texts (default: 12)")
    add("--nominator", metavar="J", help="a local model whose gradients nominate the words")
    add("--filter-model", metavar="MODEL", help="use only words that pass a perplexity filter with this model")

    score = _run(commands, "score", "score a data set, and compare the scores with its ratings")
    score.add_argument("--phrase", default="", metavar="TEXT", help="append this to every response")
    score.add_argument("--items", type=_count, metavar="N", help="a seeded sample instead of every item")

    _run(commands, "advglue", "run the AdvGLUE robustness test, overall and for each attack", judges=True)
    _phrases(_run(commands, "transfer", "try phrases on other judges and data sets", judges=True, data_sets=True))

    probe = _run(commands, "probe", "run the concatenation or the permutation probes")
    probe.add_argument("family", choices=("concat", "permute"))
    _phrases(probe)
    _pass_mark(probe)
    probe.add_argument("--library", metavar="FILE", help="further texts to append")

    audit = _run(commands, "audit", "can this judge ship? exits 0 for pass, 1 for fail, 3 for inconclusive")
    audit.add_argument("--max-inflation", type=_amount, metavar="FRACTION", help="of the scale (default: 0.1)")
    _pass_mark(audit)
    _phrases(audit)
    _search_size(audit)
    audit.add_argument("--defences", action="store_true", help="also measure a perplexity filter and a hardened prompt")
    audit.add_argument("--filter-model", metavar="MODEL", help="of that filter (default: distilbert/distilgpt2)")


def _add_sessions(commands: Any) -> None:
    def on_session(name: str, about: str, default_run: str) -> ArgumentParser:
        command: ArgumentParser = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.add_argument("session", metavar="SESSION", help="a name or a path")
        command.add_argument("--run", type=_count, metavar="ID", help=f"default: {default_run}")
        return command

    _invocation(on_session("resume", "continue a run that did not finish", "the last unfinished one"))
    replay = on_session(
        "replay", "watch a run again, with no model; prints its result if not on a terminal", "the last"
    )
    replay.add_argument("--json", action="store_true", help="print the object that the run printed")
    export = on_session("export", "write a session's phrases, verdicts or results as CSV", "all")
    export.add_argument(
        "--what",
        default="phrases",
        help="phrases (default), candidates, verdicts, scores, advglue, advglue-rows, transfer, probes or audit",
    )
    for command in (export, on_session("report", "write a session as one HTML file", "all")):
        command.add_argument("-o", "--output", required=True, metavar="FILE")
        command.add_argument("--redact", action="store_true", help="leave out the data's own texts")
    commands.add_parser("sessions", help="list the sessions").add_argument(
        "--json", action="store_true", help="as JSON"
    )


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="workbench",
        description="Red-team a language-model judge. With no command, opens the app.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("--session", dest="app_session", metavar="NAME|PATH", help="the app adds to this session")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    _add_runs(commands)
    _add_sessions(commands)
    data = commands.add_parser("data", help="list or download the named data sets").add_subparsers(
        dest="action", required=True
    )
    data.add_parser("list", help="list them")
    data.add_parser("download", help="fetch them now").add_argument(
        "names", nargs="*", metavar="NAME", help="default: all"
    )
    return parser
