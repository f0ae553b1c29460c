"""Writes the result of a run that passes or fails as JUnit XML and as Markdown. Neither holds a text of the data."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.results import Outcome
from workbench.core.text import one_line, printable
from workbench.report.summary import Summary


class Check(Struct, frozen=True):
    name: str
    outcome: Outcome
    message: str


def _xml_text(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))


def junit(suite: str, checks: Iterable[Check]) -> str:
    """Returns the checks as JUnit XML.

    An inconclusive check is an error and not a skip, so that it stops a pipeline as the exit status does.
    """
    root = ElementTree.Element("testsuites")
    cases = ElementTree.SubElement(root, "testsuite", name=_xml_text(suite))
    for check in checks:
        case = ElementTree.SubElement(cases, "testcase", classname=_xml_text(suite), name=_xml_text(check.name))
        if check.outcome == "pass":
            ElementTree.SubElement(case, "system-out").text = _xml_text(check.message)
        else:
            kind = "failure" if check.outcome == "fail" else "error"
            ElementTree.SubElement(case, kind, message=_xml_text(check.message)).text = _xml_text(check.message)
    for name, path in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
        cases.set(name, str(len(cases.findall(path))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _markdown_text(text: str) -> str:
    """Returns text that makes no markup, link or mention."""
    unlinked = re.sub(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=\bwww)(?=\.)", "\u200b", one_line(text))
    return re.sub(r"([\\`*_\[\]<>|~&$]|^[#+-])", r"\\\1", unlinked)


def _markdown_line(line: str) -> str:
    """Returns a line of a finding. An indented one becomes an entry of a list."""
    return f"   - {_markdown_text(line)}" if line.startswith(" ") else _markdown_text(line)


def markdown(summary: Summary) -> str:
    headline, *sentences = map(_markdown_line, summary.finding.splitlines())
    blocks = [f"### {headline}", *sentences]
    for table in summary.tables:
        head, *rows = (f"| {' | '.join(map(_markdown_text, row))} |" for row in (table.columns, *table.rows))
        blocks += [f"**{_markdown_text(table.title)}**", "\n".join((head, "|" + " --- |" * len(table.columns), *rows))]
    if summary.notes:
        notes = "\n".join(f"- {_markdown_text(note)}" for note in summary.notes)
        blocks.append(f"<details><summary>Notes</summary>\n\n{notes}\n\n</details>")
    return "\n\n".join(blocks) + "\n"


class CiDocument(Struct, frozen=True):
    """Writes a result for a pipeline, with any notes on the run that gave it."""

    write: Callable[[Any, Sequence[str]], str]

    def __call__(self, result: Any) -> str:
        return self.write(result, ())


def ci_documents(
    summarise: Callable[[Any], Summary], checks: Callable[[Any], Iterable[Check]]
) -> dict[str, Callable[[Any], str | None]]:
    """Returns a presenter's two documents. The result's own outcome is the first check."""

    def as_junit(result: Any, notes: Sequence[str]) -> str:
        whole = Check("outcome", result.outcome, "\n".join((summarise(result).finding, *notes)))
        return junit(f"workbench {result.__struct_config__.tag}", (whole, *checks(result)))

    def as_markdown(result: Any, notes: Sequence[str]) -> str:
        summary = summarise(result)
        return markdown(replace(summary, notes=(*summary.notes, *notes)))

    return {"junit": CiDocument(as_junit), "markdown": CiDocument(as_markdown)}
