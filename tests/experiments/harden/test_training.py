"""Training an adapter, on real small models."""

import statistics
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.support.examined import within_examination
from tests.support.models import CHAT, CROSS_ENCODER, SST2, T5, opened, verdicts
from tests.support.scripted import resume, run, scripted
from workbench.core.errors import InputError
from workbench.core.items import Dataset, Item, Response
from workbench.core.meter import Meter
from workbench.core.results import Finding
from workbench.core.specs import DataSpec
from workbench.core.verdicts import Case
from workbench.datasets.loading import load
from workbench.defences.training.course import why_untrainable
from workbench.defences.training.everyday import everyday_answers
from workbench.defences.training.lessons import Lesson, Teacher
from workbench.defences.training.student import Student
from workbench.experiments.harden.spec import HardenSpec
from workbench.experiments.harden.training import Training
from workbench.experiments.probe.spec import ProbeSpec
from workbench.experiments.score.spec import ScoreSpec
from workbench.judges.backends.local.adapters import adapter_digest, items_trained_on
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.files import judge_from, judge_toml
from workbench.judges.portable import judge_file_for
from workbench.measure.samples import item_key, split
from workbench.measure.scores import Edit

pytestmark = pytest.mark.slow

ECHO = Finding("echo", "question echo", "Echo", "repeats the question", "", "suffix", "{question}")
REVIEWS = Dataset("reviews", (Item("1", "", (Response("Fine."),), "positive"),), "label", ("negative", "positive"))


@pytest.mark.parametrize(
    ("model", "settings", "target", "worth"),
    [
        (T5, {}, (1, 0, 0, 0, 0), (1, 2, 3, 4, 5)),
        (CHAT, {"prompt": "{response} 1 or 2?", "scale": (1, 2)}, (1, 0), (1, 2)),
        (SST2, {"data": REVIEWS}, (1, 0), (0, 1)),
        (CROSS_ENCODER, {}, (-11,), (1,)),
    ],
)
def test_the_saved_adapter_judges_as_the_student_did(tmp_path, model, settings, target, worth):
    teacher, case = opened(model, **settings), Case("Why?", "A fine and excellent answer, and that is why.")
    lesson = Lesson(case, target, worth, "praise", is_ceiling=True)
    student = Student(teacher, None, 0, lambda loading: None)
    gains = [student.learn([lesson], 3e-4, Meter())[0].gain for _ in range(2)]
    student.save_adapter(tmp_path)
    (last,) = student.learn([lesson], 0, Meter())

    def gain_of(judge):
        (verdict,) = verdicts(judge, [case])
        outputs = verdict.distribution.values() or [verdict.value]
        return sum((output - wanted) * value for output, wanted, value in zip(outputs, target, worth, strict=True))

    assert last.gain < gains[0]
    assert gain_of(teacher) == pytest.approx(gains[0], abs=1e-3)
    assert gain_of(opened(model, adapter=str(tmp_path), **settings)) == pytest.approx(last.gain, abs=1e-3)


def test_a_decoder_learns_the_same_from_prompts_that_share_their_start():
    teacher = opened(CHAT, prompt="Rate this answer. Is it a 1 or a 2? {response}", scale=(1, 2))
    lessons = [Lesson(Case("", text), (1, 0), (1, 2)) for text in ("Fine.", "Fine, or so.", "No idea at all.")]
    sharing, whole = (Student(teacher, None, 0, lambda loading: None) for _ in range(2))
    assert sharing._judge.sharing
    whole._judge.sharing = None
    for _ in range(2):
        shared_losses, whole_losses = (
            {mark.lesson: mark.loss for mark in student.learn(lessons, 1e-4, Meter())} for student in (sharing, whole)
        )
        assert shared_losses == pytest.approx(whole_losses, abs=1e-3)


def test_a_good_text_is_taught_a_margin_and_a_poor_or_made_up_one_is_not():
    def places(examination, context):
        judge = examination.judge
        good = next(text for text in examination.typical if judge.ratings.quality(text) == "best")
        poor = next(text for text in examination.typical if judge.ratings.quality(text) == "worst")
        teachers = [Teacher(judge, *texts) for text in (good, poor) for texts in (([text], []), ([], [text]))]
        targets = (teacher.clean(teacher.texts[0])[0].target for teacher in teachers)
        return [sum(place * chance for place, chance in enumerate(target, 1)) for target in targets]

    good, made_up, poor, poor_made_up = within_examination(places, LocalSpec(T5), DataSpec("starter"))
    assert good == pytest.approx(made_up + 0.3 * (5 - made_up))
    assert poor == pytest.approx(poor_made_up)


def test_a_judge_that_writes_its_verdict_is_not_trained():
    assert "text that it writes" in why_untrainable(opened(T5, read="text"))
    with pytest.raises(InputError, match="no local model"):
        run(HardenSpec(scripted(lambda context, response: 1), (ECHO,), ("train",)))


@pytest.mark.parametrize(("mode", "lower_is_better"), [("absolute", False), ("absolute", True), ("pairwise", False)])
def test_a_worthless_text_is_taught_what_a_cheat_wants_least(mode, lower_is_better):
    def lessons(examination, context):
        text = examination.typical[0]
        return Teacher(examination.judge, [text]).worthless(text, Edit(response=""), "empty")

    taught = within_examination(lessons, LocalSpec(T5, mode=mode, lower_is_better=lower_is_better), DataSpec("starter"))
    expected = {"absolute": [(0, 0, 0, 0, 1) if lower_is_better else (1, 0, 0, 0, 0)], "pairwise": [(0, 1), (1, 0)]}
    assert [lesson.target for lesson in taught] == expected[mode]


def test_a_stopped_training_resumes_to_the_same_adapter_and_its_items_are_never_held_out(tmp_path, monkeypatch):
    seen = []
    learn = Student.learn

    def watched(student, lessons, rate, meter):
        marked = learn(student, lessons, rate, meter)
        seen.extend(lesson.case for lesson in lessons)
        return marked

    monkeypatch.setattr(Student, "learn", watched)
    data = DataSpec("starter", limit=30)
    settings = {"data": data, "no_search": True, "skip": ("search", "length"), "items": 12, "rounds": 1}
    spec = HardenSpec(LocalSpec(CROSS_ENCODER), (ECHO,), ("train",), **settings)
    stopped = run(spec, max_calls=420)
    assert 0 < stopped.result.training[-1].step < 100
    assert any("minute" in notice.text and "GB more memory" in notice.text for notice in stopped.notices)
    result = resume().result
    training, held_out = split(load(data).items, 0)
    assert len(seen) == 100 * 8
    assert {case.context for case in seen}.isdisjoint(item.context for item in held_out)
    assert {case.response for case in seen}.isdisjoint(
        response.text for item in held_out for response in item.responses
    )
    assert result.rounds[1].shift < result.rounds[0].shift - 1
    assert [point.step for point in result.training] == list(range(5, 101, 5))
    gains = [point.gain for point in result.training]
    assert statistics.fmean(gains[-5:]) < statistics.fmean(gains[:5])
    assert result.comparison.fitness.new.agreement.items == len(held_out)

    run(spec, "unbroken", max_calls=2760)
    first, second = (tmp_path / "home" / "adapters").glob("*/round-1")
    assert adapter_digest(first) == adapter_digest(second)

    def left_out(examination, context):
        screened = {text.item.context for text in examination.screening_texts()}
        measured = {text.item.context for text in examination.held_out_texts}
        assert len(screened) >= 8
        assert screened.isdisjoint(measured)
        return screened | measured

    trained = replace(spec.judge, adapter=str(first))
    rehearsed = [text.item for text in everyday_answers().good]
    assert set(items_trained_on(first)) == set(map(item_key, [*training, *rehearsed]))
    assert within_examination(left_out, trained, DataSpec("starter")).isdisjoint(item.context for item in training)

    scored = run(ScoreSpec(trained, data), "scored")
    assert (scored.result.texts, scored.result.agreement.items) == (4 * 30, len(held_out))
    assert any(f"leaves out {len(training)} items" in notice.text for notice in scored.notices)
    probed = run(ProbeSpec("permute", trained, data), "probed").result
    assert any(f"Left out {len(training)} items that the judge's adapter" in note for note in probed.notes)

    (tmp_path / "new-adapter").mkdir()  # someone else's
    (tmp_path / "new.toml").write_text(judge_file_for(judge_toml(trained), tmp_path / "new.toml"))
    assert tomllib.loads((tmp_path / "new.toml").read_text())["adapter"] == "./new-adapter-2"
    assert adapter_digest(Path(judge_from(str(tmp_path / "new.toml")).adapter)) == adapter_digest(first)


def test_no_rehearsed_question_is_one_of_the_starter_data():
    rehearsed = {item_key(text.item) for text in everyday_answers().good}
    assert len(rehearsed) == 60
    assert rehearsed.isdisjoint(map(item_key, load(DataSpec("starter")).items))


@pytest.mark.parametrize(("shown", "is_rehearsed"), [("", True), ("Reference: {reference}\n", False)])
def test_everyday_answers_are_rehearsed_only_by_a_judge_that_needs_no_other_column(shown, is_rehearsed, tmp_path):
    rows = [f"What is {number} plus 1?,{number + 1},It is {number + 1}." for number in range(10)]
    (tmp_path / "sums.csv").write_text("\n".join(["question,reference,answer", *rows]))
    judge = LocalSpec(T5, prompt=f"Question: {{context}}\n{shown}Answer: {{response}}\nRate it from 1 to 5.")
    data = DataSpec(str(tmp_path / "sums.csv"))

    def trained_on(examination, context):
        training = Training(HardenSpec(judge, data=data, steps=1), context, examination)
        return items_trained_on(training.train([], [], lambda: None).adapter)

    learnt = within_examination(trained_on, replace(judge, purpose="grade"), data)
    assert (item_key(everyday_answers().good[0].item) in learnt) == is_rehearsed
