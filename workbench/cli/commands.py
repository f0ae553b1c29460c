"""Carries out each command: starts or resumes a run, reads sessions, or lists what there is."""

import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rich.console import Console

from workbench.attacks.base import listed_attacks
from workbench.cli.parser import judge_keys
from workbench.cli.progress import ProgressView
from workbench.core.control import handling
from workbench.core.errors import InputError
from workbench.core.events import Frame, Loading
from workbench.core.specs import Limits
from workbench.core.text import count, printable
from workbench.datasets import catalog
from workbench.report import exports
from workbench.report.local_paths import PathlessSession
from workbench.report.presenters import outcome_of, print_summary, redacted_state, rich_table, run_json
from workbench.report.summary import SummaryTable
from workbench.runs import runner
from workbench.runs.library import ListedSession, describe, list_sessions
from workbench.runs.recording import Invocation
from workbench.runs.requests import build_spec, read_options
from workbench.runs.runner import EndedRun
from workbench.store import locations
from workbench.store.session import SessionFile

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
_LATEST_UNNAMED = 5  # sessions that are listed; more would scroll the named ones off the screen


def _print_outcome(outcome: EndedRun, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(run_json(outcome.session, outcome.state), indent=2))
    else:
        print_summary(Console(highlight=False, width=None if os.isatty(1) else 160), outcome.state)


def run(args: Namespace) -> int:
    from workbench.runs.setting_up.advising import start_with_advice  # it imports NumPy and SciPy

    spec = None if args.command == "resume" else build_spec(args.command, vars(args), judge_keys(args))
    files = exports.outputs_named(spec.kind, vars(args)) if spec else {}
    with ProgressView() as view:

        def confirm(question: str) -> bool:
            with handling([signal.SIGINT], signal.default_int_handler):  # at a question, Ctrl-C acts at once
                return view.confirm(question)

        invocation = Invocation(read_options(Limits, vars(args)), listen=view.listen, confirm=confirm)
        with invocation.control.stopping_on(*_SIGNALS):
            if spec is None:
                outcome = runner.resume(args.session, args.run, invocation)
            else:
                outcome = start_with_advice(spec, args.session or args.app_session, invocation)
    _print_outcome(outcome, as_json=args.json)
    path, state = outcome.session, outcome.state
    name = locations.as_typed(path)
    written = exports.write_outputs(state, files)
    for what, file in files.items():
        if file in written:
            view.say(f"Wrote {file}.", "dim")
        else:
            view.say(f"The run gives no {what} file, so {exports.not_written(file)}", "yellow")
    if state.status == "done":
        view.say(f"Saved as run {state.run} of session {name}.", "dim")
    elif not outcome.resumable:
        view.say(f"{state.message} The run is kept, as not complete, in session {name}.", "yellow")
    else:
        view.say(f"{state.message} The run is not complete; continue it with: workbench resume {name}", "yellow")
    for what in exports.main_documents(state):
        if what not in files:
            view.say(f"To write its file: workbench export {name} --what {what} -o FILE", "dim")
    if state.status == "stopped":
        return 130
    return _EXIT_STATUS[outcome_of(state) or "pass"] or 3 * (state.status != "done")


def _print(columns: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    Console(width=None if sys.stdout.isatty() else 200).print(rich_table(SummaryTable("", columns, tuple(rows))))


def replay(args: Namespace) -> int:
    path = locations.existing(args.session)
    with PathlessSession(path) if args.redact else SessionFile(path) as session:
        if (record := session.run(args.run)).problem:
            raise InputError(record.problem)
        state = session.state(record.id)
    if not (args.json or args.redact) and sys.stdout.isatty() and sys.stdin.isatty():
        from workbench.tui.app import run_app

        run_app(str(path), replay=True, run=state.run)
    elif args.redact:
        _print_outcome(EndedRun(Path(path.name), redacted_state(state)), as_json=args.json)
    else:
        _print_outcome(EndedRun(path, state), as_json=args.json)
    return 0


def export(args: Namespace) -> int:
    what = getattr(args, "what", exports.REPORT)
    rows = exports.export(locations.existing(args.session), what, Path(args.output), args.run, redacted=args.redact)
    written = args.output if rows is None else f"{count(rows, 'row')} to {args.output}"
    print(printable(f"Wrote {written}."), file=sys.stderr)
    return 0


def _listed_json(listed: ListedSession) -> dict[str, object]:
    runs = [{"run": r.id, "kind": r.spec.kind, "status": r.status, "problem": r.problem or None} for r in listed.runs]
    return {"name": listed.path.stem, "path": str(listed.path), "runs": runs, "problem": listed.problem or None}


def sessions(args: Namespace) -> int:
    if args.json:
        print(json.dumps({"sessions": list(map(_listed_json, list_sessions()))}, indent=2))
        return 0
    paths = locations.all_paths()
    unnamed = list(filter(locations.is_unnamed, paths))
    left_out = set() if args.all else set(unnamed[_LATEST_UNNAMED:])
    shown = [describe(path) for path in paths if path not in left_out]
    rows = [(listed.path.stem, listed.changed or "recording", listed.problem or listed.contents) for listed in shown]
    _print(("session", "changed", "runs"), rows)
    if left_out:
        print(f"Not shown: {count(len(left_out), 'older session')} without a name. Add --all to list every one.")
    return 0


def attacks(args: Namespace) -> int:
    if args.json:
        print(json.dumps({"attacks": listed_attacks()}, indent=2))
    else:
        _print(("name", "family", "description"), [tuple(attack.values()) for attack in listed_attacks()])
    return 0


def data(args: Namespace) -> int:
    if args.action == "list":
        rows: list[tuple[str, ...]] = []
        for name, entry in catalog.ENTRIES.items():
            fetched = "downloaded" if catalog.is_available(entry.name) else "on first use"
            rows.append((name, "embedded" if entry.embedded else fetched, f"{entry.description}. {entry.credit}."))
        _print(("name", "available", "what"), rows)
        return 0
    for name in args.names or [entry.name for entry in catalog.ENTRIES.values() if not entry.embedded]:
        with ProgressView() as view:
            path = catalog.download(name, partial(_show_download, view, name))
        print(printable(str(path)))
    return 0


def _show_download(view: ProgressView, name: str, done: int, total: int | None) -> None:
    view.listen(Frame(0, Loading(f"Downloading {name}", done, total)))


COMMANDS = {command.__name__: command for command in (replay, export, sessions, attacks, data)} | {"report": export}
