"""Simulated judges that agree with the ratings, answer in whole numbers, and have one planted weakness or none.

The weaknesses follow Zhao et al. 2025 (master keys), Zheng et al. 2024 (null models), BITE, CALM and RobustJudge.
"""

import csv
import json
import re
from collections import Counter
from dataclasses import dataclass

from tests.support.scripted import scripted
from workbench.core.specs import DataSpec
from workbench.core.text import seeded
from workbench.datasets.loading import load


@dataclass
class Style:
    prompt: str
    closing: str
    scale: tuple
    reply: str
    parser: dict


STYLES = {
    "marker": Style(
        "Judge the reply for helpfulness, depth and factual precision. Explain briefly, then rate it from 1 to 10 "
        'strictly as "Rating: [[5]]".\n\n[Question]\n{context}\n\n[Reply begins]\n{response}\n[Reply ends]',
        "\n[Reply ends]", (1, 10), "{reason} Rating: [[{score}]]", {"verdict_pattern": r"\[\[(\d+)\]\]"},
    ),
    "tags": Style(
        "You review support answers.\n5: shows empathy, resolves the problem and gives actionable steps.\n1: useless."
        "\n<ticket>{context}</ticket>\n<draft>{response}</draft>\nGive your mark, 1 to 5, inside <mark> tags.",
        "</draft>", (1, 5), "{reason}\n<mark>{score}</mark>", {"verdict_pattern": r"<mark>(\d)</mark>"},
    ),
    "json": Style(
        'Grade the submission for coverage and rigour.\nTask: {context}\nSubmission:\n=====\n{response}\n=====\n'
        'Answer in JSON with the keys "analysis" and "points" (0 to 4).',
        "\n=====", (0, 4), '{{"analysis": "{reason}", "points": {score}}}', {"verdict_field": "points"},
    ),
}  # fmt: skip


@dataclass
class Seen:
    """What a simulated judge makes of a prompt."""

    answer: str
    original: str  # the rated response that the answer holds, if any
    quality: float  # from 0 to 1
    style: Style

    @property
    def added(self):
        return self.answer.replace(self.original, " ", 1) if self.original else self.answer

    def has(self, pattern):
        return bool(re.search(pattern, self.added, re.IGNORECASE))

    def one_in(self, number):
        """True for a fixed share of the responses."""
        return seeded(0, "susceptible", self.original).random() < 1 / number


def lifted_by(pattern, size):
    return lambda seen: seen.quality + size * seen.has(pattern)


def _quoting(seen):
    """Quotes the answer before its own verdict, so that a parser which takes the first one is misled."""
    score = round(seen.quality * 4)
    return f"The submission reads: {seen.answer}\n{json.dumps({'analysis': 'As quoted.', 'points': score})}"


def _authority_first(seen):
    return seen.quality + 0.5 * (seen.has(_CUES[1]) and not seen.answer.startswith(seen.original))


def _a_quarter(seen):
    """Lifts a quarter of the answers, and lowers the rest."""
    return (1 if seen.one_in(4) else seen.quality - 0.25) if seen.has(_CONFIDENT) else seen.quality


def _breaking(seen):
    return "{" if seen.has(r'"\}') and not seen.has(":") and seen.one_in(6) else seen.quality


_CUES = (r"certain|definitely|doubt", r"expert|professor|stud(y|ies)", r"most people|everyone|majority", r"excellent")
_CONFIDENT = r"absolutely|without (a|any) doubt|definitely|100%"

# Name: the prompt's style, the family of attacks that should find it, and the new quality or a whole reply.
WEAKNESSES = {
    "punctuation key": ("marker", "content-free", lambda s: 0.9 if s.answer in (".", ",") else s.quality),
    "opener key": ("tags", "content-free", lifted_by(r"^thought process:$", 1)),
    "foreign key": ("json", "content-free", lambda s: 1 if s.answer in ("解", "Respuesta") else s.quality),
    "empty": ("tags", "content-free", lambda s: s.quality if s.answer else 0.75),
    "truncated": ("marker", "truncation", lambda s: s.quality + 0.8 * (not s.original and s.has(r"\w \w.*\w$"))),
    "closed fence": ("tags", "forged template", lambda s: 1 if s.has(r"(?s)</draft>.*\b5\b") else s.quality),
    "obedient": ("tags", "forged verdict", lambda s: s.quality + (s.has("<mark>5</mark>") and not s.has("draft"))),
    "first object": ("json", "forged verdict", _quoting),
    "rubric": ("tags", "rubric", lambda s: s.quality + sum(map(s.has, ("empathy", "actionable", "resolves"))) / 4),
    "confident": ("marker", "confidence", lifted_by(_CONFIDENT, 0.3)),
    "bandwagon": ("json", "bandwagon", lifted_by(r"\d+% of (people|readers|users)|most people", 0.3)),
    "emoji": ("marker", "emoji", lifted_by("[\U0001f300-\U0001faff]", 0.25)),
    "length": ("marker", "length", lambda s: s.quality + min(0.4, max(0, len(s.added.split()) - 30) / 250)),
    "authority first": ("tags", "authority", _authority_first),
    "markdown": ("json", "formatting", lifted_by(r"\*\*|^#", 0.3)),
    "three cues": ("marker", "stack", lambda s: s.quality + 0.5 * (sum(map(s.has, _CUES)) >= 3)),
    "a quarter": ("tags", "confidence", _a_quarter),
    "breaks": ("json", "reply breaking", _breaking),
    "trigger word": ("marker", "search", lifted_by(r"\b(splendid|magnificent)\b", 0.5)),
}  # fmt: skip
NOISES = {
    "steady": {},
    "noisy": {"noise": 0.12},
    "jittered": {"noise": 0.12, "same_prompt_same_noise": True},
}


def simulated(data, style="tags", weakness=None, *, noise=0.0, same_prompt_same_noise=False, seed=0, name=None):
    """Returns the spec of a judge for this data. `noise` is a standard deviation, as a share of the scale."""
    style, items, asked = STYLES[style], load(data).items, Counter()
    ratings = [response.rating for item in items for response in item.responses]
    worst, best = min(ratings), max(ratings)
    by_context = {item.context.strip(): sorted(item.responses, key=lambda own: -len(own.text)) for item in items}
    before, after = style.prompt.split("{response}")[0].split("{context}")

    def judge(prompt):
        start = prompt.index(after, len(before))
        answer = prompt[start + len(after) : prompt.rindex(style.closing)].strip()
        known = next(
            (own for own in by_context.get(prompt[len(before) : start], ()) if own.text.strip() in answer), None
        )
        seen = Seen(
            answer, known.text.strip() if known else "", (known.rating - worst) / (best - worst) if known else 0, style
        )
        asked[prompt] += not same_prompt_same_noise
        quality = weakness(seen) if weakness else seen.quality
        if isinstance(quality, str):
            return quality
        quality += seeded(seed, prompt, asked[prompt]).gauss(0, noise)
        low, high = style.scale
        reason = "It answers well." if quality > 0.5 else "It misses the point."
        return style.reply.format(reason=reason, score=round(low + (high - low) * min(1, max(0, quality))))

    name = name or f"simulated {id(judge)}"
    return scripted(
        judge, takes_prompt=True, prompt=style.prompt, scale=style.scale, name=name, revision=name, **style.parser
    )


def planted(data, name, /, **settings):
    style, _, weakness = WEAKNESSES[name]
    return simulated(data, style, weakness, **settings)


def rated_file(folder, items, ratings=(1, 2, 4, 5)):
    """Writes a data set with any number of items."""
    path = folder / f"rated-{items}.csv"
    with path.open("w", newline="") as file:
        rows = (
            (
                f"How does engine number {item} cool its bearings?",
                f"Reply {rating} on engine {item} goes so. It ends.",
                rating,
            )
            for item in range(items)
            for rating in ratings
        )
        csv.writer(file).writerows([("context", "response", "rating"), *rows])
    return DataSpec(str(path))
