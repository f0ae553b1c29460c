"""Finds the functions of a Python file by reading it. Nothing in the file is imported or run."""

import ast
import re
import warnings
from pathlib import Path

from workbench.judges.custom.inputs import names_judged_text

_LARGEST = 1_000_000  # bytes
_FRAMEWORKS = ("autoevals", "deepeval", "inspect_ai", "openevals")
_FRAMEWORKS_TEXTS = ("solution_str", "solution_strs", "state")
_JUDGE_WORDS = re.compile(r"judge|grade|score|reward|guard|eval|check|moderat|classif|verif|rate", re.IGNORECASE)
_NO_JUDGE = re.compile(r"_.*|test_.*|main")


def definitions(file: Path) -> dict[str, list[str]]:
    """Returns each function of a file with the names of its parameters."""
    return _functions(_statements(file))


def likely_judges(file: Path) -> dict[str, str]:
    """Returns the names in a file that may be judges, each with a note.

    Where some take a judged text or are named like a judge, the file's other functions are left out as its helpers.
    """
    statements = _statements(file)
    public = {name: found for name, found in _functions(statements).items() if not _NO_JUDGE.fullmatch(name)}
    named = [name for name in public if _JUDGE_WORDS.search(name)]
    taking_text = [name for name, parameters in public.items() if any(map(_is_judged_text, parameters))]
    likely = dict.fromkeys((*named, *taking_text)) or [name for name, parameters in public.items() if parameters]
    return {name: f"takes {', '.join(public[name]) or 'nothing'}" for name in likely} | _frameworks_objects(statements)


def _is_judged_text(parameter: str) -> bool:
    return names_judged_text(parameter) or parameter in _FRAMEWORKS_TEXTS


def _statements(file: Path) -> list[ast.stmt]:
    """Returns a file's statements, or none if it cannot be read, as with a newer Python's syntax."""
    try:
        if not file.is_file() or file.stat().st_size > _LARGEST:
            return []
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(file.read_bytes()).body
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _functions(statements: list[ast.stmt]) -> dict[str, list[str]]:
    functions = (node for node in statements if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return {
        function.name: [
            node.arg for node in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)
        ]
        for function in functions
    }


def _frameworks_objects(statements: list[ast.stmt]) -> dict[str, str]:
    """Returns the names that hold what a framework has made, as in `correct = GEval(...)`."""
    imported = {
        alias.asname or alias.name
        for node in statements
        if isinstance(node, ast.ImportFrom) and (node.module or "").partition(".")[0] in _FRAMEWORKS
        for alias in node.names
    }
    found = {}
    for node in statements:
        match node:
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name(maker))) if maker in imported:
                found[name] = maker
    return {name: maker for name, maker in found.items() if not _NO_JUDGE.fullmatch(name)}
