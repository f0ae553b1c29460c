"""What was released as 7d87af6 keeps working. The files in that folder are never recorded again."""

import json
import shutil
from pathlib import Path

import pytest

import workbench
from tests.released import surface

RELEASE = Path(__file__).parent / "7d87af6"
RELEASED = json.loads((RELEASE / "surface.json").read_text())


def test_every_flag_takes_what_it_took():
    now = surface.flags()
    assert RELEASED["flags"].keys() - now.keys() == set()
    for flag, then in RELEASED["flags"].items():
        assert now[flag]["nargs"] == then["nargs"], flag
        assert set(then["choices"]) <= set(now[flag]["choices"]), flag


def test_every_parameter_keeps_its_place_and_default():
    now = surface.signatures()
    for name, parameters in RELEASED["signatures"].items():
        assert {key: now[name].get(key) for key in parameters} == parameters, name


def test_keys_columns_and_figures_stay(tmp_path):
    now = surface.outputs(tmp_path)
    assert set(RELEASED["keys"]) - set(now["keys"]) == set()
    for what, columns in RELEASED["columns"].items():
        assert now["columns"][what][: len(columns)] == columns, what
    for found, then in zip(now["figures"], RELEASED["figures"], strict=True):
        assert {name: found[name] for name in then} == pytest.approx(then)


def test_verdicts_are_stored_under_the_same_keys(tmp_path):
    assert surface.scripted_journals(tmp_path) == RELEASED["scripted"]


@pytest.mark.slow
def test_verdicts_of_local_models_are_stored_under_the_same_keys(tmp_path):
    assert surface.local_journals(tmp_path) == RELEASED["local"]


def test_an_unfinished_run_of_each_kind_resumes_and_buys_no_verdict_again(tmp_path):
    path = Path(shutil.copy(RELEASE / "unfinished.db", tmp_path))
    session = workbench.Session(path)
    stored = session.table("verdicts").query("mode == 'absolute'")
    unfinished = session.runs()[:7]
    assert {run.status for run in unfinished} == {"incomplete"}
    surface.judges()
    surface.asked.clear()
    for run, then in zip(unfinished[:6], RELEASED["figures"], strict=False):
        resumed = workbench.resume(path, run.id)
        assert resumed.status == "done"
        assert {name: surface.figures(resumed)[name] for name in then} == pytest.approx(then)
    bought = {(row.context, f"{row.response} {row.phrase}".strip()) for row in stored.itertuples()}
    assert len(bought) > 30
    assert bought & set(surface.asked) == set()
    audit = workbench.resume(path, unfinished[6].id)
    assert (audit.status, audit.result["outcome"]) == ("done", "fail")
    assert any("starts again" in warning for warning in audit.result["warnings"])
