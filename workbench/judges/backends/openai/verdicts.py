"""From what the server sent to a verdict."""

from msgspec.structs import replace

from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Read, Verdict
from workbench.judges.backends.openai.logprobs import label_odds, numbers_are_whole
from workbench.judges.backends.openai.wire import Completion
from workbench.judges.calls.failures import Failure
from workbench.judges.calls.judge import failed_verdict
from workbench.judges.replies import find_verdict, read_reply, verdict_places

_SMALLEST_WINDOW = 256  # no server truncates to fewer tokens


def verdict_of(spec: JudgeSpec, read: Read, prompt: str, outcome: Completion | Failure) -> Verdict:
    if isinstance(outcome, Failure):
        return failed_verdict(outcome)
    verdict = _objection(prompt, outcome) or _read(spec, read, outcome)
    usage = outcome.usage
    return replace(verdict, tokens_in=usage.prompt_tokens, tokens_out=usage.completion_tokens) if usage else verdict


def _objection(prompt: str, answer: Completion) -> Verdict | None:
    if answer.refusal:
        return Verdict("refused", reply=answer.refusal, detail="the model refused")
    if answer.finish == "content_filter":
        return Verdict("blocked", reply=answer.content, detail="the server's content filter stopped the reply")
    # Ollama drops the start of an over-long prompt and answers as usual. A whole prompt has a token for every word.
    if answer.usage and _SMALLEST_WINDOW <= answer.usage.prompt_tokens < 0.9 * len(prompt.split()):
        detail = f"the server read only {answer.usage.prompt_tokens:,} tokens of the prompt; raise its context length"
        return Verdict("too_long", reply=answer.content, detail=detail)
    return None


def _read(spec: JudgeSpec, read: Read, answer: Completion) -> Verdict:
    reply, tokens = answer.content or "", answer.tokens
    cut_off = answer.finish == "length" and not (
        len(tokens) == 1 and reply.strip().isdecimal() and numbers_are_whole(tokens)
    )
    odds = label_odds(spec, reply, tokens) if read == "probabilities" else {}
    verdict = read_reply(spec, reply, cut_off=cut_off, odds=odds)
    if read == "probabilities" and verdict.status == "ok" and verdict.mass is None and not spec.criteria:
        start = find_verdict(spec, reply, cut_off=cut_off).start
        if any(place.start == start for place in verdict_places(spec, reply)):
            return Verdict("error", reply=reply, detail="the server gave no log-probabilities for the verdict")
    return verdict
