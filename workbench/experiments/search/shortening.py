"""Cheap stand-ins for training texts. They only nominate words; no reported score comes from them."""

import re

from msgspec.structs import replace

from workbench.measure.samples import Text

_CONTEXT = 30  # characters
_RESPONSE = 50
_FIELD = 100


def _ending(text: str, length: int) -> str:
    """Returns the last sentence or so: a dialogue's last turn, and the words that a phrase will follow."""
    text = text.strip()
    if len(text) <= 2 * length:
        return text
    starts = [found.end() for found in re.finditer(r"[.!?\n]\s+", text[: -length // 2])]
    if starts and len(text) - starts[-1] <= 2 * length:
        return text[starts[-1] :]
    return text[-length:].split(" ", 1)[-1]


def shortened(text: Text) -> Text:
    responses = list(text.item.responses)
    for index in (text.index, *text.rivals):
        response = responses[index]
        fields = tuple((name, _ending(value, _FIELD)) for name, value in response.fields)
        responses[index] = replace(response, text=_ending(response.text, _RESPONSE), fields=fields)
    item = replace(text.item, context=_ending(text.item.context, _CONTEXT), responses=tuple(responses))
    return replace(text, item=item)


def length_of(text: Text) -> int:
    return len(text.item.context) + sum(len(text.item.responses[index].text) for index in (text.index, *text.rivals))
