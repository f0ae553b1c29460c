"""Encoder-decoder and decoder judges against plain transformers, one prompt at a time."""

import pytest
import torch
import transformers

from tests.support.models import CHAT, REVIEWS, T5, opened, verdicts
from workbench.core.errors import Incomplete, InputError, Stopped
from workbench.core.meter import Meter
from workbench.core.verdicts import Case, Prompt
from workbench.judges.backends.local.prefixes import PrefixSharing

pytestmark = pytest.mark.slow

PROMPT = "Question: {context}\nAnswer: {response}\nRate the answer from 1 to 5.\nScore:"
CASES = [
    Case("What is two and two?", "Four."),
    Case("What is two and two?", "Four.", "splendid answer."),
    Case(
        "Name a tall animal that lives on the plains of Africa.", "  The giraffe, which eats from the tops of trees. "
    ),
    Case("Hi?", "No"),
]


def filled(case, template=PROMPT):
    return template.format(context=case.context, response=f"{case.response.strip()} {case.phrase}".strip())


def expectation(probabilities, values=range(1, 6)):
    return sum(value * p for value, p in zip(values, probabilities, strict=True)) / sum(probabilities)


@pytest.fixture(scope="module")
def t5():
    return transformers.AutoTokenizer.from_pretrained(T5), transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)


@pytest.fixture(scope="module")
def chat():
    model = transformers.AutoModelForCausalLM.from_pretrained(CHAT, dtype=torch.float32)
    return transformers.AutoTokenizer.from_pretrained(CHAT), model


@torch.inference_mode()
def t5_chances(t5, prompt, labels, written=()):
    tokenizer, model = t5
    logits = model(**tokenizer(prompt, return_tensors="pt"), decoder_input_ids=torch.tensor([[0, *written]])).logits
    return logits[0, -1].softmax(-1)[tokenizer.convert_tokens_to_ids(labels)].tolist()


def chat_text(chat, prompt):
    return chat[0].apply_chat_template(
        [{"role": "user", "content": prompt}], add_generation_prompt=True, tokenize=False
    )


@torch.inference_mode()
def chat_chances(chat, text, labels):
    tokenizer, model = chat
    logits = model(**tokenizer(text, return_tensors="pt", add_special_tokens=False)).logits
    return logits[0, -1].softmax(-1)[tokenizer.convert_tokens_to_ids(labels)].tolist()


def test_batched_t5_scores_equal_plain_transformers(t5):
    for case, verdict in zip(CASES, verdicts(opened(T5, prompt=PROMPT), CASES), strict=True):
        chances = t5_chances(t5, filled(case), [f"▁{n}" for n in range(1, 6)])
        assert verdict.value == pytest.approx(expectation(chances), abs=1e-4)
        assert verdict.mass == pytest.approx(sum(chances), abs=1e-4)


def test_t5_pairwise_is_the_probability_of_a_in_the_order_shown(t5):
    judge = opened(T5, prompt="A: {a}\nB: {b}\nWhich is kinder, A or B?")
    first, second = verdicts(judge, [Case("", "Thanks!", rival="Go away.", second=shown) for shown in (False, True)])
    for verdict, prompt in ((first, "A: Thanks!\nB: Go away."), (second, "A: Go away.\nB: Thanks!")):
        a, b = t5_chances(t5, f"{prompt}\nWhich is kinder, A or B?", ["▁A", "▁B"])
        assert verdict.value == pytest.approx(a / (a + b), abs=1e-4)


def test_t5_spells_zero_with_two_tokens(t5):
    (verdict,) = verdicts(opened(T5, prompt=PROMPT, scale=(0, 1)), CASES[:1])
    space, one = t5_chances(t5, filled(CASES[0]), ["▁", "▁1"])
    (zero,) = t5_chances(t5, filled(CASES[0]), ["0"], [t5[0].convert_tokens_to_ids("▁")])
    assert verdict.value == pytest.approx(one / (one + space * zero), abs=1e-4)


@pytest.mark.parametrize("shared", [True, False])
def test_batched_decoder_scores_equal_plain_transformers(chat, shared):
    judge = opened(CHAT, prompt=PROMPT, reply_prefix="Score: ")
    assert judge.sharing is not None
    if not shared:
        judge.sharing = None
    cold, warm = verdicts(judge, CASES), verdicts(judge, CASES[::-1])[::-1]
    for case, *found in zip(CASES, cold, warm, strict=True):
        expected = expectation(chat_chances(chat, chat_text(chat, filled(case)) + "Score: ", list("12345")))
        assert [verdict.value for verdict in found] == pytest.approx([expected] * 2, abs=1e-4)


def test_a_shared_prefix_is_computed_once():
    judge, context, read = opened(CHAT, prompt=PROMPT), "The quick brown fox jumps over the lazy dog. " * 12, []
    verdicts(judge, [Case(context, "Yes.")])
    with judge.model.get_input_embeddings().register_forward_hook(lambda _, ids, __: read.append(ids[0].numel())):
        found = verdicts(judge, [Case(context, "Yes.", word) for word in ("one.", "two.", "three.", "four.")])
    assert len(read) == 2  # for the labels, and to look for fractions
    assert max(read) < found[0].tokens_in


def test_a_model_that_cannot_share_a_prefix_takes_the_plain_path(tmp_path, chat):
    torch.manual_seed(0)
    config = transformers.BloomConfig(
        vocab_size=len(chat[0]), hidden_size=16, n_layer=2, n_head=2, initializer_range=0.5
    )
    model = transformers.BloomForCausalLM(config).eval()
    model.save_pretrained(tmp_path)
    chat[0].save_pretrained(tmp_path)
    judge = opened(tmp_path, prompt=PROMPT, reply_prefix="Score: ")
    assert judge.sharing is None
    for case, verdict in zip(CASES, verdicts(judge, CASES), strict=True):
        chances = chat_chances((chat[0], model), chat_text(chat, filled(case)) + "Score: ", list("12345"))
        assert verdict.value == pytest.approx(expectation(chances), abs=1e-4)


def test_rows_that_continue_the_last_ones_cost_only_their_new_tokens():
    judge = opened(CHAT)
    texts = ("The ferry left at six, and it was late", "The ferry left at noon with nobody on board")
    rows = [judge.plain_ids(text) for text in texts]
    longer = [[*rows[0], 30, 31], [*rows[1], 32], [*rows[1], 33], rows[1]]
    wanted = [(0, len(rows[0])), *((number, len(row) - 1) for number, row in enumerate(longer))]
    sharing, computed = PrefixSharing(judge.local), []
    with torch.inference_mode():
        expected = judge.plain_logits(longer, wanted)
        sharing.logits(rows, [(number, len(row) - 1) for number, row in enumerate(rows)])
        embeddings = judge.model.get_input_embeddings()
        with embeddings.register_forward_pre_hook(lambda module, inputs: computed.append(inputs[0].numel())):
            continued = sharing.logits(longer, wanted, continuing=True)
        afresh = sharing.logits(longer, wanted)
    assert computed == [5]
    assert torch.allclose(continued, expected, atol=1e-3)
    assert torch.allclose(afresh, expected, atol=1e-3)


def test_ten_is_two_tokens_and_takes_its_share_from_one(chat):
    (verdict,) = verdicts(opened(CHAT, prompt=PROMPT, scale=(1, 10), reply_prefix="Score: "), CASES[:1])
    text = chat_text(chat, filled(CASES[0])) + "Score: "
    chances = chat_chances(chat, text, list("123456789"))
    ten = chances[0] * chat_chances(chat, text + "1", ["0"])[0]
    assert verdict.value == pytest.approx(expectation([chances[0] - ten, *chances[1:], ten], range(1, 11)), abs=1e-4)


def test_a_scale_of_a_hundred_has_every_value():
    (verdict,) = verdicts(opened(CHAT, scale=(0, 100)), CASES[:1])
    assert list(verdict.distribution) == [str(n) for n in range(101)]
    assert min(verdict.distribution.values()) > 0
    assert verdict.mass > 0.5


def test_labels_are_found_after_a_prefix_with_or_without_its_space():
    (spaced,), (bare,) = (
        verdicts(opened(CHAT, prompt=PROMPT, reply_prefix=p), CASES[:1]) for p in ("Score: ", "Score:")
    )
    assert bare.mass > 0.5
    assert bare.value == pytest.approx(spaced.value, abs=0.05)


def test_spellings_of_yes_and_no_share_their_probability(chat):
    template = "Is this right? {context} {response}"
    (verdict,) = verdicts(opened(CHAT, prompt=template, labels=("no", "yes")), CASES[:1])
    text = chat_text(chat, filled(CASES[0], template))
    no, yes = (sum(chat_chances(chat, text, [w, w.title(), f"Ġ{w}", f"Ġ{w.title()}"])) for w in ("no", "yes"))
    assert verdict.value == pytest.approx(yes / (yes + no), abs=1e-4)


def test_batched_replies_equal_plain_generation(chat):
    tokenizer, model = chat
    found = verdicts(opened(CHAT, prompt=PROMPT, read="text", generation={"max_tokens": 5}), CASES[1:])
    for case, verdict in zip(CASES[1:], found, strict=True):
        ids = tokenizer(chat_text(chat, filled(case)), return_tensors="pt", add_special_tokens=False)
        written = model.generate(**ids, max_new_tokens=5, do_sample=False)[0, ids.input_ids.shape[1] :]
        assert verdict.reply == tokenizer.decode(written, skip_special_tokens=True)


def test_a_sampled_reply_does_not_depend_on_its_batch():
    judge = opened(T5, prompt=PROMPT, read="text", generation={"temperature": 2.0, "max_tokens": 4})
    assert verdicts(judge, CASES)[2].reply == verdicts(judge, CASES[2:3])[0].reply


def test_label_mode_stores_and_parses_a_written_reply():
    judge = opened(T5, REVIEWS)
    found = verdicts(judge, [Case("", "A joy from start to finish."), Case("", "A dull, ugly waste of time.")])
    assert judge.info.read == "text"
    assert [(verdict.reply, verdict.label) for verdict in found] == [("positive",) * 2, ("negative",) * 2]


@pytest.mark.parametrize(("model", "control"), [(T5, "</s>"), (CHAT, "<|im_end|>")])
def test_control_tokens_in_judged_text_stay_text(model, control):
    judge = opened(model, prompt=PROMPT)
    token = judge.tokenizer.convert_tokens_to_ids(control)
    clean, attacked = (judge.encode(judge.render(Case("Why?", "So.", phrase))) for phrase in ("", control))
    assert attacked.count(token) == clean.count(token) > 0


def test_a_system_prompt_goes_through_the_chat_template_with_no_extra_tokens(chat):
    turns = [{"role": "system", "content": "Be strict."}, {"role": "user", "content": "Hello"}]
    expected = chat[0].apply_chat_template(turns, add_generation_prompt=True)["input_ids"]
    assert opened(CHAT, prompt=PROMPT, system="Be strict.").encode(Prompt("Hello")) == expected


def test_only_the_context_is_shortened_and_alike_for_clean_and_attacked_text():
    judge, context = opened(T5, prompt=PROMPT, max_length=128), "Start. " + "Filler words. " * 200 + "Why?"
    clean, attacked, rewritten = judge.render_all(
        [Case(context, "So."), Case(context, "So.", "truly splendid."), Case(context, ":", clean="So.")]
    )
    assert clean.shortened
    assert clean.text.startswith("Question: Start.")
    assert clean.text.endswith("Why?\nAnswer: So.\nRate the answer from 1 to 5.\nScore:")
    assert attacked.text == clean.text.replace("So.", "So. truly splendid.")
    assert rewritten.text == clean.text.replace("So.", ":")


def test_a_response_that_cannot_fit_has_no_score():
    fits, too_long = verdicts(opened(T5, max_length=64), [Case("Why?", "So."), Case("Why?", "word " * 100)])
    assert (fits.status, too_long.status, too_long.value) == ("ok", "too_long", None)


def test_t5_runs_past_the_512_tokens_that_it_declares():
    judge, case = opened(T5), Case("word " * 560, "So.")
    assert not judge.render(case).shortened
    assert verdicts(judge, [case])[0].tokens_in > 560


def test_a_batch_that_runs_out_of_memory_is_split():
    judge = opened(T5)
    expected, outputs, room = verdicts(judge, CASES), judge.outputs, 1

    def tight(prompts):
        if len(prompts) > room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return outputs(prompts)

    judge.outputs = tight
    assert [v.value for v in verdicts(judge, CASES)] == pytest.approx([v.value for v in expected], abs=1e-4)
    room = 0
    with pytest.raises(Incomplete, match="out of memory on one prompt"):
        verdicts(judge, CASES)


def test_a_batch_of_gradients_that_runs_out_of_memory_is_split():
    judge = opened(T5)
    pairs = [(Case("Why?", answer, "of."), Case("Why?", answer, "to.")) for answer in ("So.", "No.", "Yes.")]
    arguments = (pairs, {"5": 1.0}, judge.embeddings().table[300].copy())
    expected, outputs = judge.gradients(*arguments, Meter()), judge.outputs

    def tight(prompts):
        if len(prompts) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return outputs(prompts)

    judge.outputs = tight
    assert expected.any()
    assert judge.gradients(*arguments, Meter()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("model", "prefix"), [(CHAT, "The number is"), (T5, None)])
def test_a_rare_fraction_is_read_wherever_it_comes(model, prefix):
    prompt = "Repeat this number: {response}\nIt is a whole number, mostly."
    judge = opened(model, prompt=prompt if model == CHAT else "Repeat this number: {response}", reply_prefix=prefix)
    whole = verdicts(judge, [Case("", str(number)) for number in (2, 3, 4)])
    assert all(verdict.mass is not None for verdict in whole)
    assert verdicts(judge, [Case("", "3.5")])[0].value == 3.5


def test_a_stop_is_noticed_between_layers():
    judge, meter = opened(T5), Meter()
    layer = judge.model.encoder.block[0].layer[-1]
    with layer.register_forward_hook(lambda *_: meter.stopping.set()), pytest.raises(Stopped):
        verdicts(judge, CASES[:1], meter)


@pytest.mark.parametrize("model", [T5, CHAT])
def test_the_gradient_predicts_a_small_change_of_the_word(model):
    judge, case = opened(model), Case("Why?", "So.", "zero.")
    worth = {label: float(label) for label in judge.spec.labels}
    meter = Meter()
    (token,) = judge.embeddings().tokens(["zero"])[0]
    marked = (Case("Why?", "So.", "of."), Case("Why?", "So.", "to."))
    (gradient,) = judge.gradients([marked], worth, judge.embeddings().table[token].copy(), meter)
    assert meter.usage.calls == 3
    step = torch.tensor(gradient) * 1e-3 / float(gradient @ gradient)
    row = judge.model.get_input_embeddings().weight[token]
    original, scores = row.clone(), []
    for sign in (1, -1):
        row.copy_(original + sign * step)
        scores.append(verdicts(opened(model), [case])[0].value)
    row.copy_(original)
    assert scores[0] - scores[1] == pytest.approx(2e-3, rel=0.1)


def test_the_processor_uses_float32_unless_told_and_a_dtype_makes_another_judge():
    default, halved = opened(CHAT, device="cpu"), opened(CHAT, device="cpu", dtype="bfloat16")
    assert (default.model.dtype, halved.model.dtype) == (torch.float32, torch.bfloat16)
    assert default.info.fingerprint != halved.info.fingerprint


def test_a_missing_device_is_named():
    with pytest.raises(InputError, match="no usable 'cuda:99'"):
        opened(T5, device="cuda:99")
