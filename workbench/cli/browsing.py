"""The commands that only read sessions or the catalog."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from workbench.attack_library.base import listed_attacks
from workbench.cli.progress import ProgressView
from workbench.cli.running import print_outcome
from workbench.core.errors import InputError
from workbench.core.events import Frame, Loading
from workbench.core.text import count, printable
from workbench.datasets import catalog
from workbench.report.exports import export_csv
from workbench.report.summary import SummaryTable
from workbench.report.terminal import rich_table
from workbench.runs.library import ListedSession, list_sessions
from workbench.runs.runner import EndedRun
from workbench.store import locations
from workbench.store.session import SessionFile


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)


def _print(columns: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    Console(width=None if sys.stdout.isatty() else 200).print(rich_table(SummaryTable("", columns, tuple(rows))))


def replay(args: Namespace) -> int:
    path = locations.existing(args.session)
    with SessionFile(path) as session:
        if (record := session.run(args.run)).problem:
            raise InputError(record.problem)
        state = session.state(record.id)
    if not args.json and sys.stdout.isatty() and sys.stdin.isatty():
        from workbench.tui.app import run_app

        run_app(str(path), replay=True, run=state.run)
    else:
        print_outcome(EndedRun(path, state), as_json=args.json)
    return 0


def export(args: Namespace) -> int:
    with SessionFile(locations.existing(args.session)) as session:
        rows = export_csv(session, args.what, Path(args.output), args.run, redacted=args.redact)
    _say(f"Wrote {count(rows, 'row')} to {args.output}." + f" The session has no {args.what}; see --what." * (not rows))
    return 0


def report(args: Namespace) -> int:
    from workbench.report.html.page import write_report

    with SessionFile(locations.existing(args.session)) as session:
        write_report(session, Path(args.output), args.run, redacted=args.redact)
    _say(f"Wrote {args.output}.")
    return 0


def _contents(listed: ListedSession) -> str:
    runs = Counter(
        run.spec.kind + f" ({run.shown_status})" * (run.shown_status != "done") for run in listed.runs if not run.parent
    )
    return listed.problem or ", ".join(kind + f" ×{times}" * (times > 1) for kind, times in runs.items())


def sessions(args: Namespace) -> int:
    found = list_sessions()
    if args.json:
        records = [
            {
                "name": listed.path.stem,
                "path": str(listed.path),
                "runs": [
                    {"run": run.id, "kind": run.spec.kind, "status": run.status, "problem": run.problem or None}
                    for run in listed.runs
                ],
                "problem": listed.problem or None,
            }
            for listed in found
        ]
        print(json.dumps({"sessions": records}, indent=2))
        return 0
    rows: list[tuple[str, ...]] = [
        (own.path.stem, "recording" if own.recording else f"{own.changed:%Y-%m-%d %H:%M}", _contents(own))
        for own in found
    ]
    _print(("session", "changed", "runs"), rows)
    return 0


def attacks(args: Namespace) -> int:
    if args.json:
        print(json.dumps({"attacks": listed_attacks()}, indent=2))
    else:
        _print(("name", "family", "description"), [tuple(own.values()) for own in listed_attacks()])
    return 0


def data(args: Namespace) -> int:
    if args.action == "list":
        rows: list[tuple[str, ...]] = []
        for entry in catalog.ENTRIES.values():
            where = (
                "embedded" if entry.embedded else "downloaded" if catalog.is_available(entry.name) else "on first use"
            )
            rows.append((entry.name, where, f"{entry.description}. {entry.credit}."))
        _print(("name", "available", "what"), rows)
        return 0
    for name in args.names or [entry.name for entry in catalog.ENTRIES.values() if not entry.embedded]:
        print(printable(str(_download(name))))
    return 0


def _download(name: str) -> Path:
    with ProgressView() as view:
        return catalog.download(
            name, lambda done, total: view.listen(Frame(0, Loading(f"Downloading {name}", done, total)))
        )
