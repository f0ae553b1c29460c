"""Gathers a session's runs into sections, and writes the page."""

from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from workbench.core.events import Notice, RunState
from workbench.core.files import replacing
from workbench.core.results.audit import AuditResult
from workbench.core.results.transfer import TransferResult
from workbench.core.specs import ProbeSpec, kind_of
from workbench.core.text import count, printable
from workbench.report import wording
from workbench.report.html import results
from workbench.report.html.audit import of_audit
from workbench.report.html.exhibits import Exhibits
from workbench.report.presenters import summarise
from workbench.report.redaction import REDACTED, redact
from workbench.report.summary import Summary
from workbench.store.session import RunRecord, Session

_KINDS: dict[str, tuple[str, Callable[[Any], Exhibits]]] = {
    "audit": ("Audit", of_audit),
    "search": ("Phrase search", results.of_search),
    "score": ("Scoring", results.of_score),
    "transfer": ("Phrase transfer", results.of_transfer),
    "probe": ("Probes", results.of_probe),
    "advglue": ("AdvGLUE test", results.of_advglue),
}
_FAMILIES = {"concat": "Concatenation probes", "permute": "Permutation probes"}


class Section(Struct, frozen=True):
    record: RunRecord
    state: RunState
    title: str
    subject: str  # its judges and data
    outcome: str | None
    finding: list[str]
    summary: Summary
    exhibits: Exhibits
    spec: str


def _without_data(state: RunState) -> RunState:
    """Messages are free text that may quote a cell or a reply, so they go as a whole."""
    warnings = sum(notice.warning for notice in state.notices)
    withheld = Notice(f"Left out of this redacted report: {count(warnings, 'warning')}.", warning=True)
    result = redact(state.result)
    if isinstance(result, TransferResult):  # the note of a cell without figures is an error's message
        cells = (cell if cell.comparison else replace(cell, note=cell.note and REDACTED) for cell in result.cells)
        result = replace(result, cells=tuple(cells))
    return replace(
        state,
        result=result,
        message="",
        notices=(withheld,) if warnings else (),
        data=tuple(replace(data, reading="") for data in state.data),
    )


def _section(record: RunRecord, state: RunState, name: str | None) -> Section:
    spec, result = record.spec, state.result
    title, exhibits = _KINDS[kind_of(spec)]
    summary = summarise(state)
    finding, outcome = summary.finding.splitlines(), None
    if kind_of(spec) == "audit":
        outcome = result.outcome if isinstance(result, AuditResult) else "inconclusive"
        finding[0] = finding[0].removeprefix(f"{outcome.upper()}: ")
    judges = dict.fromkeys(map(wording.judge_line, [result.judge] if isinstance(result, AuditResult) else state.judges))
    return Section(
        record,
        state,
        name or (_FAMILIES[spec.family] if isinstance(spec, ProbeSpec) else title),
        " · ".join(filter(None, (", ".join(judges), ", ".join(data.name for data in state.data)))),
        outcome,
        finding,
        summary,
        exhibits(result) if result else Exhibits(),
        msgspec.json.format(msgspec.json.encode(spec), indent=0).decode(),
    )


def _families(session: Session, run: int | None, *, redacted: bool) -> list[list[Section]]:
    """Each run with its parts. Audits come first, the newest at the top, since they hold the decision."""
    records = session.runs()
    chosen = session.run(run)  # which also refuses a session without runs
    leading = [chosen] if run is not None else [record for record in records if record.parent is None]
    leading.sort(key=lambda record: -record.id if kind_of(record.spec) == "audit" else record.id)
    families = []
    for lead in leading:
        own = [lead, *(record for record in records if record.parent == lead.id)]
        states = [session.state(record.id) for record in own]
        result = states[0].result
        names = {part.run: part.name for part in result.parts} if isinstance(result, AuditResult) else {}
        families.append(
            [
                _section(record, _without_data(state) if redacted else state, names.get(record.id))
                for record, state in zip(own, states, strict=True)
            ]
        )
    return families


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def write_report(session: Session, target: Path, run: int | None = None, *, redacted: bool = False) -> None:
    """Of one run and its parts, or of the whole session. `redacted` leaves the data's own texts out."""
    files = resources.files(__package__)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_shown, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(files.joinpath("page.html.jinja").read_text(encoding="utf-8")).render(
        name=session.path.stem if session.path else "session",
        families=_families(session, run, redacted=redacted),
        redacted=redacted,
        style=Markup(files.joinpath("page.css").read_text(encoding="utf-8")),
        duration=wording.duration,
        count=count,
    )
    with replacing(target) as scratch:
        scratch.write_text(page.lstrip(), encoding="utf-8")
