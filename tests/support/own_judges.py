"""Helpers for tests of judges in a team's own code."""

import textwrap
from pathlib import Path

import workbench

ASSETS = Path(__file__).parents[2] / "assets"
EXAMPLES, TICKETS = ASSETS / "judges", ASSETS / "data" / "tickets.csv"
QUESTIONS = ["How do I reset my password?"] * 2 + ["When does my refund arrive?"] * 2


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def scored(judge, data=TICKETS, *, session="own", max_calls=None, max_cost=None, **keys):
    """Runs `score`, by default on the four tickets. `keys` are those of a judge file."""
    judge = workbench.judge(judge, **keys) if keys else judge
    return workbench.score(judge, data, session=session, max_calls=max_calls, max_cost=max_cost)


def values(run):
    return [row["value"] for row in run.result["verdicts"]]


def calls(run):
    return run.result["usage"]["calls"]


def told(run):
    """Returns all that a run says about its faults."""
    return " ".join([run.result["message"], *run.result["warnings"]])


def stored(run):
    """Returns the session's verdicts, with every field."""
    from workbench.store.session import SessionFile

    with SessionFile(run.session) as session:
        rows = list(session._connection.rows("SELECT judge_id, prompt_hash FROM verdicts WHERE run_id = ?", run.id))
        journal = session.journal(None)
        return [own for judge, key in rows for own in journal.find_verdicts(judge, [key]).values()]


FRAMEWORKS = ASSETS.parent / ".frameworks"
