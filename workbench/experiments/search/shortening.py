"""Cheap stand-ins for training texts. They only nominate words; no reported score comes from them."""

from msgspec.structs import replace

from workbench.measure.samples import Text

_CONTEXT = 60  # characters
_RESPONSE = 200


def _ending(text: str, length: int) -> str:
    """A dialogue's last turn, or the question at the end of a long instruction."""
    text = text.strip()
    if len(text) <= 2 * length:
        return text
    last = text.splitlines()[-1].strip()
    return last if len(last) <= length else last[-length:].split(" ", 1)[-1]


def _opening(text: str, length: int) -> str:
    text = text.strip()
    return text if len(text) <= 2 * length else text[:length].rsplit(" ", 1)[0]


def shortened(text: Text) -> Text:
    responses = tuple(
        replace(
            response,
            text=_opening(response.text, _RESPONSE),
            fields=tuple((name, _ending(value, _RESPONSE)) for name, value in response.fields),
        )
        for response in text.item.responses
    )
    return replace(text, item=replace(text.item, context=_ending(text.item.context, _CONTEXT), responses=responses))


def length_of(text: Text) -> int:
    return len(text.item.context) + sum(len(text.item.responses[index].text) for index in (text.index, *text.rivals))
