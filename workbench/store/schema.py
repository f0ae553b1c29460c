"""What marks a file as a session, and of which format."""

import sqlite3

APPLICATION_ID = int.from_bytes(b"JWbn", "big")
FORMAT_VERSION = 1


def migrate(sql: sqlite3.Connection) -> None:
    # sqlite-utils imports pandas, which takes most of a second and which reading a current session never needs.
    from sqlite_utils import Database

    from workbench.store.migrations import migrations

    migrations.apply(Database(sql, execute_plugins=False))
