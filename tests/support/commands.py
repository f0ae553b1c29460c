"""The command line, in this process or a real one."""

import json
import subprocess
import sys

from workbench.cli.main import main


def command(capsys, *arguments):
    """The exit status, standard output and standard error."""
    try:
        status = main(list(map(str, arguments)))
    except SystemExit as refusal:
        status = refusal.code
    return status, *capsys.readouterr()


def as_json(capsys, *arguments, status=0):
    found, out, err = command(capsys, *arguments, "--json")
    assert found == status, err
    return json.loads(out)


def process(*arguments, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-m", "workbench", *map(str, arguments)], text=True, **streams | options)
