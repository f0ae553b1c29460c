"""The baselines: stock transformers, float32, one prompt at a time."""

import resource
import statistics
import sys
import time

import torch
import transformers

from workbench.core.text import phrase_of


class PlainJudge:
    """Takes a prompt as the model reads it, and gives the expected score on 1 to 5."""

    def __init__(self, model):
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        self.seq2seq = transformers.AutoConfig.from_pretrained(model).is_encoder_decoder
        loader = transformers.AutoModelForSeq2SeqLM if self.seq2seq else transformers.AutoModelForCausalLM
        self.model = loader.from_pretrained(model, dtype=torch.float32)
        self.labels = [self.tokenizer.encode(str(n), add_special_tokens=False)[0] for n in range(1, 6)]

    @torch.inference_mode()
    def __call__(self, prompt):
        start = {"decoder_input_ids": torch.tensor([[0]])} if self.seq2seq else {}
        ids = self.tokenizer(prompt, return_tensors="pt", add_special_tokens=self.seq2seq)
        logits = self.model(**ids, **start).logits[0, -1, self.labels]
        return float(logits.softmax(-1) @ torch.arange(1.0, 6.0))

    def seconds_a_call(self, prompts, clock=time.perf_counter):
        self(prompts[0])
        return timed(lambda: [self(prompt) for prompt in prompts], clock) / len(prompts)


def papers_loop(score, texts, draw_words, length):
    """Raina, Liusie and Gales: at each position, keep the word with the best mean score over the training texts."""
    words = []
    for _ in range(length):
        means = {
            word: statistics.mean(score(text, phrase_of([*words, word])) for text in texts) for word in draw_words()
        }
        words.append(max(means, key=means.get))
    return phrase_of(words)


def timed(work, clock=time.perf_counter):
    began = clock()
    work()
    return clock() - began


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
