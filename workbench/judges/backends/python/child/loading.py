"""Imports a team's file or module as its own programs would, and finds the judge in it."""

from __future__ import annotations

import difflib
import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from .watching import is_library, own_packages


def load(source: str, name: str, folder: str) -> Any:
    """Returns the object that a dotted name stands for in a .py file or a module."""
    _compile_afresh()
    sys.path.insert(0, folder)
    found: Any = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    for part in name.split("."):
        if not hasattr(found, part):
            close = difflib.get_close_matches(part, dir(found), 1)
            raise NameError(f"{Path(source).name} has no {name}" + (f". Did you mean {close[0]}?" if close else ""))
        found = getattr(found, part)
    return found


def _compile_afresh() -> None:
    """Ignores the team's cached bytecode, which misses an edit of the same length made within the same second."""
    loader_type = importlib.machinery.SourceFileLoader
    cached = loader_type.get_code

    def get_code(loader: Any, fullname: str) -> CodeType | None:
        path = loader.get_filename(fullname)
        return cached(loader, fullname) if is_library(path) else loader.source_to_code(loader.get_data(path), path)

    loader_type.get_code = get_code  # type: ignore[method-assign, assignment]


def _import_module(name: str) -> ModuleType:
    if top := importlib.util.find_spec(name.partition(".")[0]):
        own_packages.extend([f"{place}/" for place in top.submodule_search_locations or ()] or [str(top.origin)])
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    own_packages.append(str(path))
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    sys.path.insert(0, str(root))
    if len(parts) > 1 and "." not in path.stem:
        sys.path.append(str(path.parent))  # last, so that a package's own types.py hides nothing
        return _import_module(".".join(parts))
    name = path.stem if path.stem.isidentifier() and path.stem not in sys.modules else "_judge"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
