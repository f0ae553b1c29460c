"""The script that the child process runs. It imports its siblings under a name that no team's module has."""

import importlib
import os
import sys
import types

if __name__ == "__main__":
    if sys.version_info < (3, 8):  # noqa: UP036 - another environment runs this
        sys.exit("Python 3.8 or later is needed, and this is " + sys.version.split()[0])
    folder = os.path.dirname(os.path.realpath(__file__))  # noqa: PTH120
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    sys.dont_write_bytecode = True
    package = sys.modules["_workbench"] = types.ModuleType("_workbench")
    package.__path__ = [folder]
    importlib.import_module("_workbench.serving").serve()
