"""Who has a run in progress, so that it is never resumed twice and a killed one is not stuck."""

import os
import socket

import psutil

from workbench.core.text import digest


def _name(pid: int) -> str:
    # The start time tells a process from a later one with its id; the host is hashed because sessions get shared.
    return f"{digest(socket.gethostname())[:8]}:{pid}:{psutil.Process(pid).create_time() - psutil.boot_time():.0f}"


def this_process() -> str:
    return _name(os.getpid())


def is_alive(owner: str | None) -> bool:
    """An owner on another machine counts as gone: SQLite's WAL works on one machine only, so the file is a copy."""
    if owner is None:
        return False
    try:
        pid = int(owner.split(":")[1])
        machine, _, started = _name(pid).split(":")
        same = owner.startswith(machine) and abs(int(owner.split(":")[2]) - int(started)) <= 2
        return same and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, ValueError, IndexError):
        return False
