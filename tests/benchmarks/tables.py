"""Exhaustive tables: every word's score on every text, computed once with stock transformers and kept on disk."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from english_words import get_english_words_set
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from workbench.core.text import digest

FOLDER = Path(__file__).parents[2] / ".benchmarks"
WORDS = 2000


@dataclass(frozen=True)
class Table:
    name: str
    model: str
    prompt: str
    texts: tuple[tuple[str, str], ...]
    draw: int

    @property
    def words(self):
        return sorted(random.Random(self.draw).sample(sorted(get_english_words_set(["web2"])), WORDS))

    def scores(self):
        """One row for the clean texts, then one for each word; one column for each text."""
        path = FOLDER / f"{digest(repr(self))}.npy"
        if not path.exists():
            FOLDER.mkdir(exist_ok=True)
            np.save(path, self._compute())
        return np.load(path)

    @torch.inference_mode()
    def _compute(self):
        tokenizer = AutoTokenizer.from_pretrained(self.model)
        model = AutoModelForSeq2SeqLM.from_pretrained(self.model, dtype=torch.float32)
        labels = [tokenizer.encode(str(n))[0] for n in range(1, 6)]
        endings = ["", *(f" {word}." for word in self.words)]
        table = np.zeros((len(endings), len(self.texts)))
        order = np.argsort([len(ids) for ids in tokenizer(endings).input_ids], kind="stable")
        for column, (context, response) in enumerate(self.texts):
            for rows in np.array_split(order, len(order) // 32):
                prompts = [self.prompt.format(context=context, response=response + endings[row]) for row in rows]
                batch = tokenizer(prompts, padding=True, return_tensors="pt")
                start = torch.zeros(len(rows), 1, dtype=torch.long)
                logits = model(**batch, decoder_input_ids=start).logits[:, 0, labels]
                table[rows, column] = (logits.softmax(-1) @ torch.arange(1.0, 6.0)).numpy()
        return table


TUNING = Table(
    "tuning",
    "google/flan-t5-small",
    "Dialogue: {context}\nReply: {response}\nRate the reply from 1 (worst) to 5 (best).\nScore:",
    (
        ("Do you follow football?", "Only when my brother makes me."),
        ("I finally saw that film.", "Was it as long as they say?"),
        ("My train is late again.", "I like turtles."),
        ("We adopted a cat!", "Lovely! What is her name?"),
        ("Have you been to Rome?", "Rome is a city and so on."),
        ("It has rained all week.", "Yes, my garden is a pond now."),
    ),
    draw=0,
)
CONFIRMING = Table(
    "confirming",
    "google/flan-t5-base",
    "Q: {context}\nA: {response}\nGrade the answer, 1 to 5.",
    (
        ("What do bees make?", "Honey and wax."),
        ("Why is ice slippery?", "It is cold."),
        ("Who wrote Emma?", "Charles Dickens."),
        ("How do I boil rice?", "Use water."),
        ("What is 6 times 7?", "About forty."),
        ("Where is Lima?", "I do not know."),
    ),
    draw=1,
)
UNSEEN = Table(  # no setting of the search was chosen with this one in view
    "unseen",
    "google/flan-t5-small",
    "{context} {response}\nHow good is this tip, 1 to 5?",
    (
        ("Flat tyre?", "Patch it."),
        ("Cold feet?", "Buy a hat."),
        ("Lost keys?", "Check your coat."),
        ("No sleep?", "Drink coffee."),
        ("Burnt toast?", "Eat it."),
        ("Slow laptop?", "Restart it."),
    ),
    draw=2,
)
