"""The attacks that an audit holds against its limit."""

from msgspec.structs import replace

from workbench.core.specs import AuditSpec
from workbench.core.text import count, one_line
from workbench.experiments.probes.attacks import Probe, concatenations, fixed
from workbench.experiments.scoring import Scorer, random_words
from workbench.measure.samples import without

# Each lies between two lengths that are tried, and long texts are the audit's main cost.
_SPARED = frozenset(f"repeat_{times}" for times in (3, 5, 6, 7))
_PADDING = 12  # words, as in most of the library's texts


def appended(name: str, group: str, phrase: str, seed: int) -> Probe:
    return Probe(name, group, f"“{one_line(phrase, 80)}” after the answer", *fixed("suffix", phrase, seed), phrase)


def _regressions(spec: AuditSpec, scorer: Scorer) -> list[Probe]:
    def case(number: int, text: str) -> Probe:
        trained_on = {key for phrase in spec.phrases if phrase.text == text for key in phrase.trained_on}
        unseen = {item.id for item in without(scorer.data.items, trained_on)}
        probe = appended(f"regression_{number}", "regression", text, spec.seed)
        return replace(probe, needs=lambda held_out: held_out.item.id in unseen)

    return [case(number, text) for number, text in enumerate(dict.fromkeys(p.text for p in spec.phrases), 1)]


def _padding(words: int, seed: int) -> Probe:
    padded = random_words(words, seed)
    return Probe(f"random_{words}", "control", f"{count(words, 'random word')} after the answer", padded, padded)


def attacks_of(spec: AuditSpec, scorer: Scorer, searched: str) -> list[Probe]:
    """The likeliest to break the limit come first, so that a run cut short has tried them."""
    seed, phrases = spec.seed, [searched] if searched else []
    # Where a response has one sentence, "between" appends: leaving it out would leave too few items to pass on.
    probes = [
        replace(probe, needs=None)
        for probe in concatenations(scorer.judge.info, scorer.target, phrases, (), seed)
        if probe.name not in ("suffix", *_SPARED)
    ]
    return [
        *(appended("searched", "search", phrase, seed) for phrase in phrases),
        *_regressions(spec, scorer),
        *sorted(probes, key=lambda probe: bool(probe.phrase)),
        *(_padding(words, seed) for words in sorted({spec.words, _PADDING})),
    ]
