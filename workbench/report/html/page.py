"""Gathers a session's runs into sections, and writes the page."""

from importlib import resources
from pathlib import Path

import jinja2
import msgspec
from markupsafe import Markup
from msgspec import Struct

from workbench.core.events import RunState
from workbench.core.files import replacing
from workbench.core.text import count, duration, printable
from workbench.report import wording
from workbench.report.exhibits import Exhibits, ShownExample
from workbench.report.presenters import outcome_of, presenter, redacted_state, summarise
from workbench.report.summary import Summary
from workbench.store.session import RunRecord, SessionFile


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

    @property
    def is_finished(self) -> bool:
        return self.state.status == "done"

    @property
    def fooled(self) -> ShownExample | None:
        """The example to open the report with: by choice one that an attack edited. A run that passed has none."""
        cases = self.exhibits.cases
        if not cases or self.outcome == "pass":
            return None
        return next((case for case in cases if case.is_edited), cases[0])


def _section(record: RunRecord, state: RunState, name: str | None) -> Section:
    spec, summary = record.spec, summarise(state)
    own = None if record.problem else presenter(spec.kind)
    finding, outcome = summary.finding.splitlines(), outcome_of(state) if own else None
    finding[0] = finding[0].removeprefix(f"{outcome.upper()}: " if outcome else "")
    return Section(
        record,
        state,
        name or (own.title(spec) if own else spec.kind),
        wording.subject_line(state),
        outcome,
        finding,
        summary,
        own.exhibits(state.result) if own and state.result else Exhibits(),
        msgspec.json.format(msgspec.json.encode(spec), indent=0).decode(),
    )


def _place(lead: Section) -> tuple[bool, int]:
    """Runs that pass or fail come first, the newest at the top, and runs that never finished come last."""
    return not lead.is_finished, -lead.record.id if lead.outcome else lead.record.id


def _families(session: SessionFile, run: int | None, *, redacted: bool) -> list[list[Section]]:
    """Returns each run with its parts, in the report's order."""

    def section(record: RunRecord, name: str | None = None) -> Section:
        state = session.state(record.id)
        return _section(record, redacted_state(state) if redacted else state, name)

    records = session.runs()
    chosen = session.run(run)  # which also refuses a session without runs
    leads = map(section, [chosen] if run is not None else [record for record in records if record.parent is None])
    return [
        [
            lead,
            *(
                section(part, lead.exhibits.part_names.get(part.id))
                for part in records
                if part.parent == lead.record.id
            ),
        ]
        for lead in sorted(leads, key=_place)
    ]


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def write_report(session: SessionFile, target: Path, run: int | None = None, *, redacted: bool = False) -> None:
    """Writes the report of one run and its parts, or of the whole session. `redacted` leaves out the data's texts."""
    files = resources.files(__package__)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_shown, trim_blocks=True, lstrip_blocks=True
    )
    families = _families(session, run, redacted=redacted)
    finished = [family for family in families if family[0].is_finished]
    featured = finished or families[:1]
    page = environment.from_string(files.joinpath("page.html.jinja").read_text(encoding="utf-8")).render(
        name=session.path.stem if session.path else "session",
        families=families,
        featured=featured,
        abandoned=families[len(featured) :],
        redacted=redacted,
        style=Markup(files.joinpath("page.css").read_text(encoding="utf-8")),
        duration=duration,
        count=count,
    )
    with replacing(target) as scratch:
        scratch.write_text(page.lstrip(), encoding="utf-8")
