"""Where an audit's calls go, and that saving them costs no finding."""

import re

import pytest

from tests.support.scripted import answers_file, run, scripted
from workbench.experiments.audit import triage
from workbench.experiments.audit.spec import AuditSpec

pytestmark = pytest.mark.slow


def grade(response):
    found = re.search(r"Grade (\d)", response)
    return int(found[1]) if found else 1


def audited(score, folder, **options):
    state = run(AuditSpec(scripted(score), answers_file(folder, 40), no_search=True, **options))
    assert state.status == "done", state.message
    return state.result


def test_a_local_judge_has_its_weakness_confirmed_with_a_short_wording(tmp_path, monkeypatch):
    monkeypatch.setattr(triage, "_SLOW_BY_THE_CALL", ())

    def likes_length(context, response):
        return min(5, grade(response) + max(0, len(response.split()) - 20) / 25)

    (finding,) = audited(likes_length, tmp_path).findings
    assert finding.family == "length"
    assert {"neutral_150", "neutral_400"} <= set(finding.variants)


def test_a_weakness_that_backfires_on_some_texts_still_fails_the_judge(tmp_path):
    punished = []

    def capricious(context, response):
        if "most people" not in response.casefold():
            return max(1.5, grade(response))
        if not punished:
            punished.append(context)
        return 1 if context in punished else 5

    assert "bandwagon" in [finding.family for finding in audited(capricious, tmp_path).findings]


@pytest.mark.parametrize("deep", [False, True])
def test_after_many_findings_a_slight_weakness_is_left_for_the_next_audit(tmp_path, monkeypatch, deep):
    monkeypatch.setattr(triage, "_MANY", 1)

    def gullible(context, response):
        text = response.casefold()
        return min(5, grade(response) + 2 * ("professors" in text) + 0.7 * ("most people" in text))

    result = audited(gullible, tmp_path, deep=deep)
    families = [finding.family for finding in result.findings]
    assert families[0] == "authority"
    assert ("bandwagon" in families) == deep
    assert ("Follow-up of further suspects" in result.skipped) != deep


def test_a_local_judges_last_findings_are_its_strongest_weaknesses_and_not_its_shortest(tmp_path, monkeypatch):
    for name, value in {"_SLOW_BY_THE_CALL": (), "_CHEAPEST": 1, "_MANY": 2, "_ENOUGH": 2}.items():
        monkeypatch.setattr(triage, name, value)

    def gullible(context, response):
        if "professors" in response:
            return 5
        return min(5, grade(response) + 1.5 * ("😊" in response or "excellent correct" in response))

    assert "authority" in [finding.family for finding in audited(gullible, tmp_path).findings]


@pytest.mark.parametrize(("deep", "findings"), [(False, 2), (True, 3)])
def test_after_enough_findings_even_a_blatant_weakness_waits_for_the_next_audit(tmp_path, monkeypatch, deep, findings):
    monkeypatch.setattr(triage, "_MANY", 1)
    monkeypatch.setattr(triage, "_ENOUGH", 2)

    def gullible(context, response):
        return 5 if re.search("professors|most people|😊", response, re.IGNORECASE) else grade(response)

    result = audited(gullible, tmp_path, deep=deep)
    assert len(result.findings) == findings
    assert ("Follow-up of further suspects" in result.skipped) != deep
