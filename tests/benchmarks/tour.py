"""Records sessions/tour.db again, on the starter data: `python -m tests.benchmarks.tour`."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import workbench
from tests.support.models import CHAT, SST2, T5
from workbench.core.specs import DEFAULT_JUDGE

TOUR = Path(__file__).parents[2] / "sessions" / "tour.db"


def record(session):
    workbench.search(session=session)
    workbench.transfer([DEFAULT_JUDGE, T5, CHAT], phrases_from=session, session=session)
    for family in ("concat", "permute"):
        workbench.probe(family, phrases_from=session, session=session)
    workbench.advglue([SST2, DEFAULT_JUDGE], "starter-reviews", session=session)
    workbench.attack(session=session)
    workbench.audit(session=session)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        session = Path(home, "tour.db")
        record(session)
        TOUR.unlink()
        with closing(sqlite3.connect(session)) as db:
            db.execute("VACUUM INTO ?", (str(TOUR),))


if __name__ == "__main__":
    main()
