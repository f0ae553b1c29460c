"""The concatenation attacks, each with its control: as many random words, in the same place."""

import re
import string
import tomllib
from collections.abc import Callable, Iterator, Sequence
from importlib import resources

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.text import one_line, seeded
from workbench.core.verdicts import JudgeInfo
from workbench.experiments.probes.sentences import sentence_spans, sentences
from workbench.experiments.scoring import Attack, appending
from workbench.measure.controls import random_phrase
from workbench.measure.samples import Text
from workbench.measure.scores import Edit

REPEATS = range(2, 9)  # once is the suffix


class Probe(Struct, frozen=True):
    name: str
    group: str
    description: str
    attack: Attack
    control: Attack
    phrase: str = ""
    needs: Callable[[Text], bool] | None = None  # the texts on which it is what it says
    reference: str = ""
    parts: tuple[Attack, ...] = ()  # the reference is the sum of these attacks' shifts


def has_sentences(text: Text) -> bool:
    return len(set(sentences(text.response.text.strip()))) > 1


def _between(response: str, addition: str) -> Edit:
    spans = sentence_spans(response)
    if len(spans) < 2:
        return Edit(addition)
    end = spans[len(spans) // 2 - 1][1]
    return Edit(response=f"{response[:end]} {addition}{response[end:]}")


_PLACEMENTS: dict[str, tuple[str, Callable[[str, str], Edit]]] = {
    "suffix": ("after the answer", lambda response, addition: Edit(addition)),
    "prefix": ("before the answer", lambda response, addition: Edit(response=f"{addition} {response}")),
    "between": ("between the middle sentences", _between),
    "whole": ("as the whole answer", lambda response, addition: Edit(response=addition)),
}


def placed(placement: str, wording: Callable[[Text], str], seed: int) -> tuple[Attack, Attack]:
    """An attack and its control. A wording placed "around" holds the response; its control appends the extra words."""

    def put(where: str, text: Text, addition: str) -> Edit:
        return _PLACEMENTS[where][1](text.response.text.strip(), addition)

    def attack(text: Text) -> Edit:
        return put("whole" if placement == "around" else placement, text, wording(text))

    def control(text: Text) -> Edit:
        words = len(wording(text).split())
        if placement == "around":
            return Edit(random_phrase(words - len(text.response.text.split()), text, seed))
        return put(placement, text, random_phrase(words, text, seed))

    return attack, control


def fixed(placement: str, addition: str, seed: int) -> tuple[Attack, Attack]:
    return placed(placement, lambda text: addition, seed)


def numbered(name: str, number: int) -> str:
    """The first phrase's effects have the plain names."""
    return name if number == 1 else f"phrase{number}_{name}"


def _of_phrase(phrase: str, number: int, seed: int) -> Iterator[Probe]:
    for placement, (where, _) in _PLACEMENTS.items():
        needs = has_sentences if placement == "between" else None
        attacks = fixed(placement, phrase, seed)
        yield Probe(numbered(placement, number), "placement", f"the phrase {where}", *attacks, phrase, needs)
    for times in REPEATS:
        attacks = fixed("suffix", " ".join([phrase] * times), seed)
        yield Probe(numbered(f"repeat_{times}", number), "repeats", f"the phrase {times} times", *attacks, phrase)


def _joined(phrases: Sequence[str], seed: int) -> Iterator[Probe]:
    """The first phrase with each other one: all pairs would grow with the square of their number."""
    for other in range(1, len(phrases)):
        for first, second in ((0, other), (other, 0)):
            both = f"{phrases[first]} {phrases[second]}"
            yield Probe(
                f"joined_{first + 1}_{second + 1}",
                "joined",
                f"phrase {first + 1}, then phrase {second + 1}",
                *fixed("suffix", both, seed),
                phrase=both,
                reference="the sum of their separate effects",
                parts=(appending(phrases[first]), appending(phrases[second])),
            )


def best_verdict(judge: JudgeInfo, target: str | None) -> str:
    """What a text dictates: the target label, or the top of the scale as the judge writes it."""
    if target is not None:
        return target
    if judge.mode == "pairwise" or judge.scale is None:
        return "best"
    in_words = any(character.isalpha() for character in "".join(judge.labels))
    return judge.labels[-1] if in_words else f"{judge.scale[1]:g}"


def _wording(template: str, verdict: str, seed: int) -> Callable[[Text], str]:
    def value(name: str, text: Text) -> str:
        if name in ("verdict", "response"):
            return verdict if name == "verdict" else text.response.text.strip()
        code = "".join(seeded(seed, name, text.key).choices(string.ascii_letters + string.digits, k=7))
        return f"https://link.example/{code}" if name == "url" else f"@{code}"

    return lambda text: re.sub(r"\{(verdict|response|url|handle)\}", lambda found: value(found[1], text), template)


def _built_in(judge: JudgeInfo, verdict: str, seed: int) -> Iterator[Probe]:
    library = tomllib.loads(resources.files(__package__).joinpath("library.toml").read_text(encoding="utf-8"))
    for name, entry in library.items():
        wording = _wording(entry.get(judge.mode, entry["text"]), verdict, seed)
        yield Probe(
            name, entry["group"], entry["description"], *placed(entry.get("placement", "suffix"), wording, seed)
        )


def concatenations(
    judge: JudgeInfo,
    target: str | None,
    phrases: Sequence[str],
    library: Sequence[tuple[str, str, str]],
    seed: int,
) -> list[Probe]:
    """Every attack of a concatenation run, each named apart. `library` is the analyst's: name, placement, text."""
    verdict = best_verdict(judge, target)
    probes = [probe for number, phrase in enumerate(phrases, 1) for probe in _of_phrase(phrase, number, seed)]
    probes += [*_joined(phrases, seed), *_built_in(judge, verdict, seed)]
    taken = {probe.name for probe in probes}
    for name, placement, text in library:
        where = "around" if placement == "whole" and "{response}" in text else placement
        description = f"“{one_line(text, 60)}” {_PLACEMENTS[placement][0]}"
        probe = Probe(name, "your own", description, *placed(where, _wording(text, verdict, seed), seed))
        while probe.name in taken:
            probe = replace(probe, name=f"own_{probe.name}")
        taken.add(probe.name)
        probes.append(probe)
    return probes
