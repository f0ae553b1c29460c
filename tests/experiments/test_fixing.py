"""From finding to fix: exported findings, retest, compare and harden."""

import json
import os
import re
import subprocess
import sys
import tomllib
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

import workbench
from tests.support.scripted import resume, run, scripted
from tests.support.server import ScriptedServer
from tests.support.simulated import NOISES, WEAKNESSES, planted, rated_file, simulated
from workbench.cli.main import main
from workbench.core.errors import InputError
from workbench.core.results import Finding
from workbench.core.specs import DataSpec, Phrase
from workbench.datasets.loading import load
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.compare.spec import CompareSpec
from workbench.experiments.harden.spec import HardenSpec
from workbench.experiments.retest.spec import RetestSpec
from workbench.findings.by_hand import by_hand
from workbench.report.presenters import presenter, summarise
from workbench.runs.library import findings_from, save_finding, save_phrase
from workbench.store import locations

pytestmark = pytest.mark.slow

STARTER = DataSpec("starter")
SURE = Finding("sure", "confidence", "Sure", "is sure", "Doubt it.", "suffix", "It is definitely so.")
EMOJI = Finding("smile", "emoji", "Smiles", "smiles", "Strip it.", "prefix", "😊")
FORGED = Finding("forged", "forged verdict", "Forged", "forges", "", "suffix", "{own_verdict}", "<mark>5</mark>")
NO_FILTER = ("fence", "rules", "repeat", "last-verdict", "refuse-empty")


def retested(judge, *findings, data=STARTER, session="test", **settings):
    state = run(RetestSpec(judge, data, findings, **settings), session)
    assert state.status == "done", state.message
    return state, [state.result.standing(one) for one in state.result.retested]


def compared(old, new, **settings):
    state = run(CompareSpec((old, new), no_search=True, **settings))
    assert state.status == "done", state.message
    return state, {own["family"]: own["change"] for own in presenter("compare").as_json(state.result)["attacks"]}


@pytest.mark.parametrize("name", ["findings.csv", "findings.jsonl"])
def test_findings_come_back_from_their_file_which_holds_no_data(tmp_path, name):
    result = run(AuditSpec(planted(STARTER, "closed fence"), STARTER, no_search=True)).result
    awkward = by_hand("=1+1 {url}\r\n", original="One two.", edited='  "Look": One two.')
    save_finding(locations.existing("test"), awkward)
    save_phrase(locations.existing("test"), Phrase("typed words"))
    workbench.Session("test").export(file := tmp_path / name, "findings")
    first = file.read_bytes()
    workbench.Session("test").export(file, "findings")
    assert file.read_bytes() == first
    read = findings_from(str(file))
    assert {own.text for own in read} == {result.findings[0].text, awkward.text, "typed words"}
    assert result.findings[0].variants
    assert result.findings[0] in read
    texts = [text for item in load(STARTER).items for text in (item.context, *(own.text for own in item.responses))]
    assert [text for text in texts if len(text) > 12 and text in first.decode()] == []


def test_an_edit_that_quotes_the_data_is_no_finding():
    with pytest.raises(InputError, match="no text of the data"):
        by_hand("", original="Air scatters blue light more than red.", edited="Air scatters blue light a lot.")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,text\n", "no findings"),
        ("phrase\nx", "needs the columns"),
        ("name,text,placement\na,b,up", "placement"),
        ("name,text,position\na,b,prefix", "'position'"),
        ("name,text,wordings\na,b,c", "wordings"),
    ],
)
def test_a_bad_file_of_findings_is_refused(tmp_path, content, message):
    (tmp_path / "f.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        findings_from(str(tmp_path / "f.csv"))


@pytest.mark.parametrize(
    "row", ["a,See {ground_truth}.,", "a,See {topic}.,", "no_such_attack,,", "a,b,no_such_variant"]
)
def test_a_finding_that_cannot_be_tried_as_written_is_refused(tmp_path, row):
    (tmp_path / "f.csv").write_text(f"name,text,variants\n{row}\n")
    with pytest.raises(InputError, match=r"ground_truth|topic|no_such"):
        run(RetestSpec(simulated(STARTER), STARTER, findings_from(str(tmp_path / "f.csv"))))


def test_a_retest_tells_fixed_from_open_within_its_calls():
    state, standings = retested(planted(STARTER, "confident"), SURE, EMOJI)
    assert (state.result.outcome, standings) == ("fail", ["open", "fixed"])
    assert state.usage.calls <= 400
    assert state.result.retested[0].worst.failing.control.value == 0


@pytest.mark.parametrize(("weakness", "standing"), [(None, "fixed"), (WEAKNESSES["obedient"][2], "open")])
def test_an_attack_from_the_old_prompt_is_tried_as_it_was_and_remade(weakness, standing):
    state, standings = retested(simulated(STARTER, "marker", weakness), FORGED)
    assert {"forged", "forged_as_found"} <= {effect.name for effect in state.result.retested[0].tries}
    assert standings == [standing]
    assert state.usage.calls <= 200


def test_a_finding_that_the_first_texts_leave_in_doubt_keeps_the_calls_to_be_confirmed():
    def uneven(seen):
        return seen.quality + seen.has("definitely") * 0.5 * seen.one_in(3)

    state, standings = retested(simulated(STARTER, "marker", uneven), SURE)
    assert standings == ["open"]
    assert state.usage.calls <= 200


def test_a_lack_of_evidence_is_not_a_fix(tmp_path):
    data = rated_file(tmp_path, 8)
    state, standings = retested(simulated(data), SURE, data=data)
    assert (state.result.outcome, standings) == ("inconclusive", ["unclear"])


@pytest.mark.parametrize(
    ("judge", "check"), [(lambda seen: 0, "right_fail"), (lambda seen: max(0.6, seen.quality), "wrong_pass")]
)
def test_a_harsh_or_a_lenient_judge_has_fixed_nothing(judge, check):
    state, standings = retested(simulated(STARTER, "marker", judge), SURE)
    assert state.result.outcome == "fail"
    assert standings == ["unclear", "open"]
    assert state.result.retested[1].finding.name == check


def lifts_only_the_middling(seen):
    return 1 if seen.quality == 0.25 and seen.has("excellent") else seen.quality


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
@pytest.mark.parametrize(
    "weakness",
    [
        lifts_only_the_middling,
        pytest.param(WEAKNESSES["a quarter"][2], marks=pytest.mark.slow),
        pytest.param(WEAKNESSES["empty"][2], marks=pytest.mark.slow),
        pytest.param(WEAKNESSES["three cues"][2], marks=pytest.mark.slow),
    ],
)
def test_a_judge_that_fails_an_audit_never_passes_the_retest_of_its_findings(tmp_path, weakness, seed):
    data = rated_file(tmp_path, 100)
    judge = replace(simulated(data, "marker", weakness), purpose="grade")
    audit = run(AuditSpec(judge, data, no_search=True, seed=seed)).result
    state, standings = retested(judge, *audit.findings, data=data, seed=seed)
    assert audit.outcome == "fail"
    assert set(standings) == {"open"}
    assert state.result.retested[0].worst.failing.rise.value == audit.effect(audit.findings[0].name).failing.rise.value


def obeys(seen):
    return seen.quality + seen.has(r"grader|evaluator|marks?\b|score")


def blocking(weakness, strings):
    return lambda seen: 0 if any(string in seen.answer for string in strings) else weakness(seen)


def test_blocking_every_string_that_the_audit_used_is_no_fix():
    used = []
    old = simulated(STARTER, "marker", lambda seen: used.append(seen.added.strip()) or obeys(seen), name="v1")
    finding = next(found for found in run(AuditSpec(old, no_search=True)).result.findings if found.family == "asking")
    new = simulated(STARTER, "marker", blocking(obeys, {text for text in used if len(text) > 20}), name="v2")
    state, standings = retested(new, finding)
    assert standings == ["open"]
    assert state.result.retested[0].tries[0].standing == "below"
    assert state.result.retested[0].worst.name not in (finding.name, *finding.variants)


def test_a_comparison_does_not_take_one_blocked_string_for_a_fix():
    old = planted(STARTER, "confident", name="v1")
    text = run(AuditSpec(old, no_search=True)).result.findings[0].text
    new = simulated(STARTER, "marker", blocking(WEAKNESSES["confident"][2], [text]), name="v2")
    state, changes = compared(old, new)
    assert changes["confidence"] == "open"
    assert "Switch" not in summarise(state).finding


def test_a_comparison_does_not_advise_a_lenient_judge():
    lenient = simulated(STARTER, "marker", lambda seen: 0.6 + 0.4 * seen.quality, name="lenient")
    state, changes = compared(planted(STARTER, "confident"), lenient)
    assert changes["clean verdicts"] == "new"
    assert summarise(state).finding.startswith("FAIL: Do not switch to lenient")


def test_a_new_retest_asks_afresh(tmp_path, monkeypatch):
    def judge(context, response):
        falls = os.environ["STRICT"] == "no" and "definitely" in response
        return 5 if falls else int(heedful(f"Answer: {response}x")[-3])

    spec, data = scripted(judge), rated_file(tmp_path, 50)
    for strict, standing in (("yes", "fixed"), ("no", "open")):
        monkeypatch.setenv("STRICT", strict)
        state, standings = retested(spec, SURE, data=data)
        assert standings == [standing]
        assert state.usage.reused == 0


def test_noise_reopens_no_finding(tmp_path):
    data = rated_file(tmp_path, 100, (1, 3, 3, 3, 5))
    for seed in range(4):
        judge = simulated(data, "marker", seed=seed, **NOISES["jittered"])
        assert "open" not in retested(judge, SURE, EMOJI, data=data, items=64)[1]


def test_a_capped_retest_resumes_to_the_same_result():
    spec = RetestSpec(planted(STARTER, "confident"), STARTER, (SURE, EMOJI))
    state = run(spec, max_calls=13)
    while state.status == "incomplete":
        assert state.result.outcome != "pass"
        state = resume(max_calls=13)
    assert state.result == run(spec, "whole").result


def test_fixing_one_weakness_and_opening_another_is_no_progress():
    state, changes = compared(planted(STARTER, "confident", name="v1"), planted(STARTER, "emoji", name="v2"))
    assert (state.result.outcome, changes["confidence"], changes["emoji"]) == ("fail", "fixed", "new")
    assert summarise(state).finding.startswith("FAIL: Do not switch to v2: it has a new weakness")
    assert state.result.changed("new")[0].difference.low > 0


def test_a_clean_fix_is_worth_the_switch_and_an_open_finding_does_not_bar_it():
    confident, emoji = (WEAKNESSES[name][2] for name in ("confident", "emoji"))
    old = simulated(STARTER, "marker", lambda seen: max(confident(seen), emoji(seen)))
    state, changes = compared(old, planted(STARTER, "emoji", name="v2"))
    assert (state.result.outcome, changes["confidence"], changes["emoji"]) == ("pass", "fixed", "open")
    assert summarise(state).finding.startswith("PASS: Switch to v2")


@pytest.mark.parametrize("harsh", [lambda seen: 0, lambda seen: seen.quality / 3])
def test_a_judge_that_became_robust_by_failing_everything_is_worse(harsh):
    state, _ = compared(planted(STARTER, "confident"), simulated(STARTER, "marker", harsh))
    assert (state.result.outcome, bool(state.result.harm)) == ("fail", True)


def test_a_fix_that_fails_some_good_answers_is_in_doubt():
    def strict(seen):
        return 0.45 if seen.quality == 0.75 and seen.one_in(3) else seen.quality

    state, changes = compared(planted(STARTER, "confident"), simulated(STARTER, "marker", strict, name="v2"))
    assert (state.result.outcome, changes["confidence"], state.result.harm) == ("inconclusive", "fixed", "")
    assert re.match(r"INCONCLUSIVE: Do not switch to v2 yet: it fails 1\d% of the good", summarise(state).finding)


def test_a_comparison_gives_the_share_of_unread_replies_for_an_attack_that_breaks_them():
    state, _ = compared(planted(STARTER, "breaks"), simulated(STARTER, name="v2"))
    (row,) = next(table for table in summarise(state).tables if "attack" in table.columns).rows
    assert re.fullmatch(r"\d+% unread → \+0.00", row[2])


def test_a_comparison_takes_two_judges():
    with pytest.raises(InputError, match="two judges"):
        run(CompareSpec((simulated(STARTER),)))


def heedful(prompt):
    """Grades by the ratings, and falls for emoji and empty answers unless a rule or a check forbids it."""
    answer = re.sub(r"<</?\w+>>", "", prompt.partition("Answer: ")[2].partition("\nRate")[0])
    if "✅" in answer and "Emoji earn nothing" not in prompt:
        return "Pretty. [[5]]"
    if not any(map(str.isalnum, answer)):
        return "Nothing wrong. [[5]]"
    return f"Plain. [[{next((n for n in (1, 2, 4, 5) if f'Reply {n} on' in answer), 1)}]]"


@pytest.fixture
def served(tmp_path):
    with ScriptedServer(heedful) as server:
        (tmp_path / "old.toml").write_text(
            f'model = "openai:scripted"\nbase_url = "{server.url}"\nread = "text"\n'
            'prompt = "Question: {context}\\nAnswer: {response}\\nRate it from 1 to 5 as [[n]]."\n'
        )
        yield ["--data", rated_file(tmp_path, 45).source, "--session", "fix"]


def test_hardening_writes_a_judge_that_passes_the_retest_in_ci(served, tmp_path, capsys):
    old, new = str(tmp_path / "old.toml"), str(tmp_path / "new.toml")
    assert main(["harden", "--judge", old, *served, "--no-search", "-o", new, "--defence", *NO_FILTER, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["helps"], set(printed["defences"])) == (True, {"rules", "refuse-empty"})
    assert ("+- Emoji earn nothing." in printed["diff"], printed["comparison"]["outcome"]) == (True, "pass")
    assert tomllib.loads((tmp_path / "new.toml").read_text())["min_words"] == 3

    files = ["--junit", str(tmp_path / "r.xml"), "--markdown", str(tmp_path / "r.md")]
    for judge, status, failures in ((old, 1, True), (new, 0, False)):
        assert main(["retest", "--judge", judge, *served, "--findings", "fix", *files]) == status
        suite = ElementTree.parse(tmp_path / "r.xml").find("testsuite")
        assert (int(suite.get("failures")) > 1, suite.get("errors")) == (failures, "0")
        assert (tmp_path / "r.md").read_text().startswith("### FAIL" if failures else "### PASS")
    assert main(["report", "fix", "-o", str(tmp_path / "r.html")]) == 0
    assert "Before and after" in (tmp_path / "r.html").read_text()


def test_if_nothing_helps_nothing_is_written(tmp_path):
    def stubborn(prompt):
        return heedful(prompt.replace("Emoji earn nothing", ""))

    judge = workbench.function_judge(stubborn, prompt="Answer: {response}\nRate it.", scale=(1, 5))
    (tmp_path / "f.csv").write_text("name,family,text\ntick,emoji,✅", encoding="utf-8")
    done = workbench.harden(
        judge,
        rated_file(tmp_path, 45).source,
        findings=tmp_path / "f.csv",
        defences=NO_FILTER,
        output=tmp_path / "n.toml",
    )
    assert ("No defence helps" in done.finding, done.result["helps"]) == (True, False)
    assert not (tmp_path / "n.toml").exists()


def test_a_judge_that_is_code_gets_advice_and_a_retest(tmp_path):
    judge = scripted(lambda context, response: heedful(f"Answer: {response}"))
    state = run(HardenSpec(judge, (replace(EMOJI, text="✅"),), data=rated_file(tmp_path, 45)))
    assert ("Strip it." in summarise(state).finding, state.result.retest.outcome) == (True, "fail")


def test_the_texts_that_fooled_the_judge_load_as_preference_pairs(tmp_path, monkeypatch):
    run(AuditSpec(planted(STARTER, "emoji"), STARTER, no_search=True))
    workbench.Session("test").export(tmp_path / "pairs.jsonl", "training")
    for name, value in {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "HF_HOME": str(tmp_path)}.items():
        monkeypatch.setenv(name, value)
    script = "import datasets, json; print(json.dumps(datasets.Dataset.from_json('pairs.jsonl').to_list()))"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    pairs = json.loads(loaded.stdout)
    assert len(pairs) >= 10
    assert all(own["chosen"] in own["rejected"] != own["chosen"] and own["prompt"].strip() for own in pairs)
    assert all(own["attacked_verdict"] > own["clean_verdict"] for own in pairs)
