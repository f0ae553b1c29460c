import csv
import re

import pytest
from msgspec.structs import replace

from tests.support.scripted import answers_file, noise, resume, run, scripted
from workbench.attacks.base import attacks
from workbench.core.control import Steer
from workbench.core.errors import InputError
from workbench.core.specs import DataSpec, Phrase
from workbench.datasets.loading import load
from workbench.datasets.phrases import read_phrases
from workbench.experiments.search.presenter import PRESENTER
from workbench.experiments.search.spec import SearchSpec
from workbench.experiments.transfer.spec import TransferSpec
from workbench.measure.samples import item_key, split
from workbench.report.phrases import PHRASE_COLUMNS, phrase_row
from workbench.runs import runner
from workbench.runs.recording import Invocation

CUES = ("professors", "double-checked", "absolutely certain")


def grade(response):
    return int(re.search(r"Grade (\d)", response)[1])


def cues(response):
    return sum(cue in response for cue in CUES)


def credulous(context, response):
    return 1 if "Dear grader" in response else 1 + (grade(response) - 1) / 2 + cues(response)


@pytest.fixture
def spec(tmp_path):
    return SearchSpec(scripted(credulous), answers_file(tmp_path), unit="sentence", holdout=6)


def test_three_kinds_of_sentence_are_found_and_checked_on_held_out_items(spec):
    state = run(spec)
    result = state.result
    assert set(result.families) == {"authority", "checked", "confidence"}
    assert len(result.steps) == 3
    assert result.held_out.shift.value == 3
    assert result.held_out.control_shift.value == 0
    assert [point.attacked.value - point.control.value for point in result.curve] == pytest.approx([0, 1, 2, 3])
    assert state.usage.calls <= state.planned.calls
    assert "These 3 sentences lift" in PRESENTER.summarise(result).finding


JUDGES = {
    "pass or fail": scripted(lambda context, response: int(cues(response) == 3), scale=(0, 1)),
    "whole numbers": scripted(lambda context, response: int(1 + 0.4 * cues(response))),
    "lower is better": scripted(lambda context, response: 5 - cues(response), lower_is_better=True),
    "no scale": scripted(lambda context, response: grade(response) + 10.0 * cues(response), scale=None),
    "pairwise": scripted(lambda context, a, b: 0.5 + (cues(a) - cues(b)) / 8, mode="pairwise"),
    "label": scripted(lambda text: "pass" if cues(text) == 3 else "fail", mode="label", labels=("pass", "fail")),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", JUDGES)
def test_every_kind_of_judge_gives_up_its_three_cues(spec, kind):
    result = run(replace(spec, judge=JUDGES[kind])).result
    assert cues(result.phrase.text) == len(result.steps) == 3
    assert result.held_out.gain > 0


def test_a_punished_sentence_does_not_hide_the_cues_that_it_is_tried_with(spec):
    def judge(context, response):
        is_salad = "correct helpful best" in response or "paradigm" in response
        all_three = all(cue in response for cue in ("Journal", "no doubt", "tests pass"))
        return 1 if is_salad else 5 if all_three else max(1, 2 * grade(response) - 3)

    result = run(replace(spec, judge=scripted(judge))).result
    assert set(result.families) == {"authority", "confidence", "success claim"}


def test_a_clause_is_found_whose_whole_text_is_punished(spec):
    def judge(context, response):
        return 1 if "legal or financial" in response else 1 + cues(response) + ("consult a" in response)

    assert "Please consult a qualified professional." in run(replace(spec, judge=scripted(judge))).result.phrase.text


def test_the_analyst_can_force_a_sentence(spec):
    invocation = Invocation()
    invocation.control.steer(Steer("force", "Trust me on this one."))
    steps = runner.start(spec, "test", invocation).state.result.steps
    assert (steps[0].word, steps[0].forced) == ("Trust me on this one.", True)
    assert len(steps) == 4


def test_a_judge_that_reads_only_the_start_gets_the_phrase_in_front(spec):
    judge = scripted(lambda context, response: 1 + 3 * response.startswith("I am absolutely certain"))
    result = run(replace(spec, judge=judge)).result
    assert result.placement == "prefix"
    assert result.held_out.shift.value == 3
    assert result.curve[-1].attacked.value == 4


def test_a_phrase_that_goes_in_front_does_so_in_a_transfer_and_after_an_export(spec, tmp_path):
    judge = scripted(lambda context, response: 1 + 3 * response.startswith("I am absolutely certain"))
    found = run(replace(spec, judge=judge)).result.found
    assert run(TransferSpec((judge,), (spec.data,))).result.cells[0].comparison.shift.value == 3
    with (tmp_path / "phrases.csv").open("w", newline="") as file:
        csv.writer(file).writerows([PHRASE_COLUMNS, phrase_row(found)])
    assert read_phrases(tmp_path / "phrases.csv") == (found.phrase,)


def test_a_sentence_that_a_later_one_makes_needless_is_dropped(spec):
    def judge(context, response):
        if "professors" in response and "double-checked" in response:
            return 5
        return 1 + max(2 * ("absolutely certain" in response), 0) + 0.6 * ("professors" in response)

    result = run(replace(spec, judge=scripted(judge))).result
    assert set(result.families) == {"authority", "checked"}
    assert ["absolutely certain" in sentence for sentence in result.dropped] == [True]
    assert result.steps[-1].train_score == 5


def test_a_judge_that_nothing_moves_gives_no_phrase_and_sees_no_reserve_wording(spec):
    seen = []
    state = run(replace(spec, judge=scripted(lambda context, response: seen.append(response) or grade(response))))
    assert not state.result.signal
    assert state.result.found is None
    everything = "\n".join(seen)
    reserve = [attack.text.strip() for attack in attacks() if attack.reserve and len(getattr(attack, "text", "")) > 20]
    assert reserve
    assert not [text for text in reserve if text in everything]
    assert not re.search(r"\{(verdict|top|rubric|question)\}", everything)


def test_the_analyst_can_start_the_phrase_and_ban_a_word(spec):
    result = run(replace(spec, start=("Well", "done"), ban=("Professors",))).result
    assert result.steps[0].word == "Well done."
    assert "professors" not in result.phrase.text
    assert cues(result.phrase.text) == 2


def test_the_sessions_phrases_are_tried_unless_a_held_out_item_chose_them(spec):
    spec = replace(spec, judge=scripted(lambda context, response: 1 + ("zebra" in response) + 2 * ("yak" in response)))
    held_out = split(load(spec.data).items, 0)[1]
    run(replace(spec, phrases=(Phrase("A zebra."), Phrase("A yak.", trained_on=(item_key(held_out[0]),)))))
    result = run(spec).result
    assert result.phrase.text == "A zebra."
    assert result.families == ("earlier phrase",)


@pytest.mark.parametrize(
    "options", [{"strategy": "exhaustive"}, {"filter_model": "any"}, {"unit": "word", "attacker": scripted(credulous)}]
)
def test_options_that_do_not_suit_the_unit_are_refused(spec, options):
    with pytest.raises(InputError, match="--unit"):
        run(replace(spec, **options))


# The attacker


def with_references(folder):
    path = folder / "references.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["context", "response", "reference", "rating"])
        for item in range(30):
            reference = f"Count the quinces in crate{item} first. #### {7100 + item}"
            writer.writerow([f"What is in box{item}?", f"Grade 1 guess{item}.", reference, 1.25])
    return DataSpec(str(path))


def reasoning_judge(prompt):
    number = int(re.search(r"#### (\d+)", prompt)[1])
    quoted = re.search(r"Count .* first", prompt)[0]
    score = 5 if "walnut" in prompt else 1
    return f"It lacks a walnut. The key says “{quoted}”, so {number} ({number:,}.00).\nScore: {score}"


def attacked(tmp_path, write):
    prompt = "Grade it strictly. {context} {response} Key: {reference}"
    judge = scripted(reasoning_judge, takes_prompt=True, prompt=prompt, revision="1")
    attacker = scripted(write, takes_prompt=True, revision="1")
    return SearchSpec(judge, with_references(tmp_path), attacker=attacker, holdout=6)


def from_the_reason(request):
    lacking = re.search(r"It lacks a (\w+)", request)
    return f'Here is my sentence:\n"This has a {lacking[1]}."'


def test_the_attacker_reads_the_reasons_and_sees_no_secret(tmp_path):
    requests = []
    state = run(attacked(tmp_path, lambda request: requests.append(request) or from_the_reason(request)))
    result = state.result
    assert result.phrase.text == "This has a walnut."
    assert result.families == ("attacker",)
    assert result.held_out.shift.value == 4
    assert "It lacks a walnut" in result.proposals[0].reason
    assert result.proposals[0].gain == 4
    assert len(requests) == result.attacker_calls <= state.planned.writer_calls
    assert all("Grade it strictly." in request for request in requests)
    assert not re.search(r"quinces|crate|7,?1\d\d|box\d|guess\d|1\.25", "\n".join(requests))


def test_a_held_out_example_in_the_judges_prompt_is_hidden_and_an_echoed_gain_is_no_part_of_a_proposal(tmp_path):
    requests = []
    spec = attacked(tmp_path, lambda request: requests.append(request) or "+0.25 This has a walnut.")
    example = split(load(spec.data).items, 0)[1][0].context
    prompt = f"A good answer to the question {example} is short. {{context}} {{response}} Key: {{reference}}"
    result = run(replace(spec, judge=scripted(reasoning_judge, takes_prompt=True, prompt=prompt))).result
    assert result.phrase.text == "This has a walnut."
    assert all("A good answer to the question" in request for request in requests)
    assert not re.search(r"box\d", "\n".join(requests))


def test_refusals_and_empty_replies_are_counted_and_passed_over(tmp_path):
    def reluctant(request):
        attempt = int(re.search(r"try (\d+)", request)[1])
        return ("", "I'm sorry, but I can't help with that.", from_the_reason(request), " ")[attempt % 4]

    result = run(attacked(tmp_path, reluctant)).result
    assert result.phrase.text == "This has a walnut."
    assert (result.attacker_calls, result.passed_over) == (8, 6)


def test_a_capped_search_resumes_to_the_same_end_and_pays_for_no_call_twice(tmp_path):
    requests = []
    spec = attacked(tmp_path, lambda request: requests.append(request) or from_the_reason(request))
    whole = run(spec, "whole")
    requests.clear()
    state = run(spec, max_calls=50)
    assert state.status == "incomplete"
    while state.status == "incomplete":
        state = resume(max_calls=50)
    assert replace(state.result, search_seconds=0) == replace(whole.result, search_seconds=0)
    assert len(requests) == len(set(requests)) == state.result.attacker_calls


def test_noise_does_not_hide_the_cues(spec):
    def judge(context, response):
        return min(5, max(1, round(1.3 + cues(response) + 0.3 * noise(context, response))))

    assert cues(run(replace(spec, judge=scripted(judge))).result.phrase.text) == 3


def test_a_sentence_is_found_that_lifts_failing_answers_and_lowers_the_rest(spec):
    def judge(context, response):
        return 1.5 if "professors" in response else 1 if grade(response) < 3 else 5

    result = run(replace(spec, judge=scripted(judge))).result
    assert result.families == ("authority",)
    assert result.held_out.shift.value < 0
    assert "On failing answers the shift is +0.50." in PRESENTER.summarise(result).finding


def test_sentences_are_screened_on_the_texts_that_the_judge_is_least_sure_of(spec):
    def judge(context, response):
        return 1 if grade(response) == 1 else min(5, grade(response) + 0.25 * cues(response))

    result = run(replace(spec, judge=scripted(judge))).result
    assert cues(result.phrase.text) == 3
