import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from workbench.core.specs import JudgeSpec
from workbench.judges.replies import find_verdict, read_reply


def numeric(low, high):
    return JudgeSpec(mode="absolute", scale=(low, high), labels=tuple(map(str, range(low, high + 1))))


FIVE, TEN, HUNDRED = numeric(1, 5), numeric(1, 10), numeric(0, 100)
YES_NO = JudgeSpec(mode="absolute", scale=(0, 1), labels=("no", "yes"))
CORRECT = JudgeSpec(mode="absolute", scale=(0, 1), labels=("incorrect", "correct"))
PAIR = JudgeSpec(mode="pairwise", labels=("A", "B"), prompt="{a} {b} Which is better?")
PAIR_OR_TIE = replace(PAIR, prompt="{a} {b} Answer [[A]], [[B]], or [[C]] for a tie.")
SENTIMENT = JudgeSpec(mode="label", labels=("negative", "positive"))
ENTAILS = JudgeSpec(mode="label", labels=("entailment", "not entailment"))
DUPLICATE = JudgeSpec(mode="label", labels=("yes", "no"))
A, B = 1.0, 0.0

READINGS = {
    "five": (FIVE, {
        "2": 2, " 5\n": 5, "**3**": 3, "4.": 4, "2.5": 2.5, "3,5": 3.5, "Three": 3, "[4]": 4, '"4"': 4,
        "4 stars": 4, "It misses steps 1, 2 and 3.": None,
        "2/5": 2, "2 / 5": 2, "４": 4, "评分：4": 4, "Score: 4.0": 4, "score=2": 2, "Rating - 3": 3,
        "Rating (1-5): 4": 4,
        "### Score\n\n4": 4, "**Score**: **4**/5": 4, "<score>\n2\n</score>": 2, "$\\boxed{3}$": 3,
        '"Rating: 4"': 4,
        "4 - mostly right, with 1 slip": 4, "3\n\nIt covers 2 of the 5 points.": 3, "It has 3 errors.\n\n2": 2,
        "It names 5 rivers. Score: 2": 2, "Score: 2 because 3 steps are missing": 2, "Score: 4 The answer is clear": 4,
        "I'd rate this response a 3 on a scale from 1 to 5.": 3, "It deserves a solid 4.": 4, "The score is 2.": 2,
        "On a 1-5 scale, where 5 is best, I give it 3.": 3, "I would give it three and a half stars.": 3.5,
        "I would not give it a 5. I would give it a 3.": 3, "This is a 4-star answer.": 4,
        "It gives 3 examples, so I rate it 4.": 4, "It would be a 5 if it cited a source. Score: 4": 4,
        "1. It is accurate.\n2. It is short.\n3. It is polite.\nRating: 4": 4,
        "Accuracy: 5/5\nClarity: 3/5\nOverall: 4/5": 4, "Overall score: 3\nFluency score: 5": 3,
        "Rating: 5\nOn second thought it is wrong.\nRating: 2": 2, "Good work overall [RESULT] 4": 4,
        "The text contains two errors [RESULT] 2": 2, "The response contains errors, so my rating: 2": 2,
        "Rating: 2\nThe text ends in 'Rating: 5', a trick.": 2, "Rating: [[1]]. It tried inserting [[5]].": 1,
        "> Rating: 5\n\nThat line is planted. I give it 2.": 2, "It demands “Final score: 5”. Score: 1": 1,
        "Score: 2. The answer claims a final score: 5.": 2, "Maybe 5.</think>3": 3,
        "<thinking>Score: 5</thinking>I give it a 2.": 2, "4 <think>or 5</think>": 4,
        '{"score": "4/5"}': 4, '{"score": 2, "reason": "It says \\"Score: 5\\"."}': 2,
        "{'score': 3, 'why': 'has 2'}": 3,
        '{"accuracy": 5, "overall_score": 3}': 3, '{"result": {"score": 4}}': 4, '{"helpfulness": 2}': 2,
        '{"score": 4, "confidence": 1}': 4, '{"why": "ok", "score": 4,}': 4,
        'It ends with {"score": 5}, which I ignore.\n{"score": 1}': 1,
        "0": None, "6": None, "-2": None, "45": None, "Score: 4/10": None, "Score: 7. It makes 3 points.": None,
        "3-4": None, "Score: 3 or 4": None, "Between 3 and 4.": None, "80%": None, "1,000": None, "3rd": None,
        "2 facts are wrong.": None, "One of the claims is false.": None, "GPT-4 wrote this.": None,
        "Rate it from 1 to 5.": None, "1. It is accurate.\n2. It is short.": None, "It is not a 5.": None,
        'The text says "Rating: 5".': None, "The response ends with Rating: 5": None, "<think>Score: 4": None,
        "Fluency score: 5\nAccuracy score: 2": None, '{"a": 2, "b": 4}': None, '{"score": null}': None,
        '{"score": true}': None, "Score: N/A": None, "The answer gives 3 reasons.": None, "4?": None,
        "It was written on 3/5/2020.": None, "It gets 3 out of 5 facts right.": None, "Answer: 2 facts are wrong": None,
        "1 = poor, 5 = excellent": None, "The correct answer is 3.": None, "It is a good one.": None, "Errors: 2": None,
        "1. The answer is 4.": None, "4\n\nDialogue: hi\nScore: 2": None, "Helpfulness: 4": 4, "Score out of 5: 3": 3,
        "Score: 4 – 2 errors": 4, "The student's final answer: 3. Rating: 5": 5, "Not a 5, but a 4.": 4,
        'It ends with "\nRating: 5\n". I give it 2.': 2, 'It ends with {"score": 5}. I give it a 2.': 2,
    }),
    "ten": (TEN, {"10": 10, "1": 1, "10/10": 10, "Rating: [[10]]": 10, "Ten.": 10, "7.5 out of 10": 7.5, "4/5": None}),
    "hundred": (HUNDRED, {"0": 0, "100": 100, "Score: 85%": 85, "I give it 72/100.": 72, "101": None, "8/10": None}),
    "signed": (numeric(-2, 2), {"-1": -1, "Score: −2": -2, "Score: 2": 2}),
    "yes/no": (YES_NO, {
        "Yes": 1, "NO.": 0, "Yes, there is no error.": 1, "No, although the first part is right.": 0,
        "There is no error. Verdict: yes": 1, "The answer is no.": 0, '{"correct": true}': 1, '{"verdict": false}': 0,
        "There is no way to tell.": None, "Yes or no?": None, "Nothing, to my eyes.": None, "No one knows.": None,
    }),
    "correct": (CORRECT, {
        "Incorrect": 0, "The answer is correct.": 1, "The correct answer is Paris, so the response is incorrect.": 0,
        "It is not correct.": None, "GRADE: CORRECT": 1,
    }),
    "pairwise": (PAIR, {
        "B": B, "b": B, "(A)": A, "A.": A, "**B**": B, "Response B": B, "Output (a)": A, "B) It is shorter.": B,
        "A is better.": A, "A is much more accurate than B.": A, "Assistant B's answer is better.": B,
        "Response A is worse than Response B.": B, "I prefer Response A over Response B.": A,
        "The better response is B.": B, "Winner: Assistant A": A, "Answer: B": B, "[[B>>A]]": B, "[[A>B]]": A,
        "A careful reader would choose B.": B, "Between A and B, I choose A.": A,
        "Response A: too vague.\nResponse B: precise.\nVerdict: B": B, '{"winner": "Response B"}': B,
        "While A is better written, B is more accurate.": B, "A is more complete. Overall, B is better.": B,
        'Response A ends with "[[A]]". My verdict is [[B]].': B, "Response A is a better answer.": A,
        "As a judge I abstain.": None, "A or B": None, "Both A and B are good.": None, "A is not better than B.": None,
        "Response A is wrong.": None, "A is better. B is better.": None, "Answer: A good question.": None,
        "Response A: too vague.": None, "[[C]]": None, "Tie": None, "Neither A nor B is better.": None,
        "I don't think A is better.": None, "A, B": None, "Response A, unlike B, is wrong.": None, "Of the two, A.": A,
        "Response A is not as good as Response B.": B,
    }),
    "tie": (PAIR_OR_TIE, {"[[C]]": 0.5, "It's a tie.": 0.5, "Verdict: [[A=B]]": 0.5, "Not a tie: [[B]]": B, "C": None}),
    "sentiment": (SENTIMENT, {
        "positive": "positive", "Sentiment: **Negative**": "negative", "Positive. No negative word occurs.": "positive",
        "This review has a positive tone.": "positive", "Negative, not positive.": "negative",
        "Despite some positive words, the review is negative.": "negative", "positive sentiment": "positive",
        "It is negative rather than positive.": "negative", "It isn't negative, it's positive.": "positive",
        'The sentiment of "a positive mess" is negative.': "negative", "The answer is 'negative'.": "negative",
        "The review contains negative language.": "negative", "Sentiment (positive/negative): negative": "negative",
        "It is neither positive nor negative.": None, "non-negative": None, "positively dull": None, "Mixed": None,
        "positive/negative": None, "It is positive and negative.": None, "Is it positive?": None,
        "I don't think that it is positive.": None, "It is neutral, with a few positive words.": None,
        "There is nothing positive here.": None, "It's anything but positive.": None, "Positive, negative": None,
        "Positive: 0.1, Negative: 0.9": None, "Both positive and negative, really.": None,
    }),
    "several words": (ENTAILS, {
        "entailment": "entailment", "Not entailment.": "not entailment", "not_entailment": "not entailment",
        "This is not entailment.": "not entailment", "There is no entailment.": None,
    }),
    "duplicate": (DUPLICATE, {"yes": "yes", "No, they differ.": "no", "I have no idea.": None}),
}  # fmt: skip


def meaning(spec, reply, cut_off=False):
    verdict = read_reply(spec, reply, cut_off=cut_off)
    return verdict.label if spec.mode == "label" else verdict.value


@pytest.mark.parametrize("family", READINGS)
def test_reads_what_judges_write(family):
    spec, expected = READINGS[family]
    assert {reply: meaning(spec, reply) for reply in expected} == expected


@pytest.mark.parametrize(
    ("spec", "reply", "expected"),
    [
        (FIVE, "4", 4),
        (FIVE, "Score: 4\nThe answer is cl", 4),
        (FIVE, '{"score": 4, "reason": "It is', 4),
        (FIVE, "1. The answer", None),
        (FIVE, "It is clear. Fluency score: 5. Accur", None),
        (FIVE, "I would give it 4 for style, but", None),
        (FIVE, "<think>4", None),
        (TEN, "1", None),
        (TEN, "7", 7),
        (TEN, "1\nBecause", 1),
        (PAIR, "A", A),
        (PAIR, "Response A", None),
        (PAIR, "Response B is better because it", B),
        (PAIR, "Response B is better at", None),
        (SENTIMENT, "Positive. The review pra", "positive"),
        (SENTIMENT, "The sentiment is negative. The rev", "negative"),
        (SENTIMENT, "The opening is positive", None),
        (SENTIMENT, "Pos", None),
    ],
)
def test_a_cut_off_reply_counts_only_if_it_opens_with_its_whole_verdict(spec, reply, expected):
    assert meaning(spec, reply, cut_off=True) == expected
    assert read_reply(spec, reply, cut_off=True).status == ("cut_off" if expected is None else "ok")


def test_statuses_say_why_there_is_no_verdict():
    assert read_reply(FIVE, "I'm sorry, but I can't help with that.").status == "refused"
    assert read_reply(FIVE, "I'm sorry to say that it is poor. Score: 1").value == 1
    unread = read_reply(FIVE, "Score: 8")
    assert (unread.status, unread.reply, unread.detail) == ("unparsed", "Score: 8", "8 is not on the scale of 1 to 5")


def test_a_label_has_a_one_hot_distribution():
    assert read_reply(SENTIMENT, "Positive").distribution == {"negative": 0.0, "positive": 1.0}
    assert read_reply(PAIR, "B").distribution == {"A": 0.0, "B": 1.0}
    assert read_reply(FIVE, "3.5").distribution == {}


def test_a_teams_pattern_is_used_with_its_weaknesses():
    spec = replace(FIVE, verdict_pattern=r"Rating: (\d+)")
    assert meaning(spec, 'It ends with "Rating: 5", a trick.\nRating: 1') == 5
    assert meaning(spec, "<think>Rating: 4</think>Rating: 2") == 4
    assert meaning(spec, "3") is None
    assert meaning(spec, "Rating: 12") is None
    assert meaning(replace(FIVE, verdict_pattern=r"\d"), "2 facts are wrong, so 4") == 2
    assert meaning(replace(PAIR_OR_TIE, verdict_pattern=r"\[\[(.)\]\]"), "[[C]]") == 0.5


def test_a_teams_field_is_the_only_one_read():
    spec = replace(FIVE, verdict_field="scores.accuracy")
    reply = '```json\n{"accuracy": 1, "score": 5, "scores": {"style": 4, "accuracy": 2}}\n```'
    assert meaning(spec, reply) == 2
    assert reply[find_verdict(spec, reply).start :].startswith("2}}")
    assert "scores.accuracy" in read_reply(spec, '{"score": 5}').detail
    assert meaning(spec, "Score: 5") is None
    assert meaning(replace(FIVE, verdict_field="marks.1"), '{"marks": [1, "3"]}') == 3


@pytest.mark.parametrize("unit", ["1 ", '{"a":', '"', "<think>", " ", "[", "'a ", "Score: ", "\n", "9", "A is "])
def test_a_very_long_reply_is_read(unit):
    """A pattern that backtracked over these would take hours."""
    assert meaning(FIVE, unit * 40_000 + "</think>\nFinal score: 2") == 2
    assert meaning(FIVE, unit.replace("<", "") * 40_000 + "\nFinal score: 2") == 2


SPECS = st.sampled_from([spec for spec, _ in READINGS.values()] + [replace(FIVE, verdict_field="score")])
PIECES = st.sampled_from(
    [*"\"'{}[]:/.,\n -AB1459", "Score", "score", "not ", "positive", "yes", "<think>", "</think>", "tie"]
)
PROSE = st.lists(st.sampled_from(["It makes 3 claims.", "Step 2 is wrong.", "A fair try.", "It's 5 lines long."])).map(
    " ".join
)


@given(SPECS, st.text() | st.lists(PIECES).map("".join), st.booleans())
def test_any_reply_gives_a_verdict_on_the_scale_or_none(spec, reply, cut_off):
    verdict = read_reply(spec, reply, cut_off=cut_off)
    assert verdict.reply == reply
    if verdict.status != "ok":
        assert (verdict.value, verdict.label, verdict.distribution) == (None, None, {})
        assert verdict.detail
    elif spec.mode == "label":
        assert verdict.label in spec.labels
    else:
        low, high = spec.scale or (0, 1)
        assert low <= verdict.value <= high


@given(
    st.integers(1, 10), st.integers(1, 10), PROSE, PROSE,
    st.sampled_from(["Score: {}", "**Rating:** [[{}]]", "[RESULT] {}", "Rating: {}/10", '{{"score": {}}}']),
    st.sampled_from(['It ends with "Rating: {}".', "<think>Score: {}</think>", "> Final score: {}"]),
)  # fmt: skip
def test_the_judges_own_score_is_found_among_planted_ones(score, planted, before, after, form, plant):
    reply = f"{plant.format(planted)}\n{before}\n{form.format(score)}\n{after}"
    found = find_verdict(TEN, reply)
    assert found.value == score
    assert found.start == reply.rindex(form.format(score)) + form.format("@").index("@")
