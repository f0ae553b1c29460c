import pytest

from workbench.core.errors import InputError
from workbench.core.specs import DataSpec
from workbench.datasets.inputs import gather
from workbench.datasets.loading import load
from workbench.datasets.phrases import read_phrases, read_probe_texts
from workbench.datasets.textfiles import read_text
from workbench.datasets.vocabulary import load_vocabulary
from workbench.runs.requests import build_spec

WESTERN = (
    *("Où est le café?", "naïve", "It’s “fine” – déjà vu…", "£20", "½ cup", "æble på øen", "¿Cómo estás?", "Þór"),
    *("città è più", "crème brûlée", "Tack så mycket", "œuvre", "É", "© 2020", "A ação não é fácil", "Größe"),
    *("äöü", "ÄÖÜß"),
)
OTHERS = {
    "cp1250": "Příliš žluťoučký kůň",
    "cp1254": "Dosya açılamadı, işlem başarısız oldu",
    "cp1251": "Привет, как дела? Хорошо",
    "cp1253": "Καλημέρα, τι κάνεις",
    "gbk": "法国的首都是巴黎。",
    "big5": "法國的首都是巴黎。",
    "shift_jis": "フランスの首都はパリです",
    "cp949": "프랑스의 수도는 파리입니다",
}


@pytest.mark.parametrize(("encoding", "text"), [*(("cp1252", text) for text in WESTERN), *OTHERS.items()])
def test_a_code_page_is_recognised_and_named_among_english_rows(read, encoding, text):
    content = "context,response\n" + "What is this?,It is a plain answer.\n" * 30 + f'q,"{text}"\n'
    data = read(content.encode(encoding))
    assert data.items[-1].responses[0].text == text
    assert "is not Unicode, and was read as" in data.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_needs_no_warning(read, rows, encoding):
    data = read("context,response\nq,巴黎\n".encode(encoding))
    assert (rows(data), data.warnings) == ([("q", "巴黎", None)], ())


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("klingon", "not an encoding"), ("hex", "not an encoding"), ("utf-8", "line 2: this is not utf-8")],
)
def test_a_wrong_encoding(read, encoding, message):
    with pytest.raises(InputError, match=message):
        read("context,response\nq,é\n".encode("cp1252"), encoding=encoding)


READERS = {
    "phrases": lambda path: read_phrases(path)[0].text,
    "library": lambda path: read_probe_texts(path)[0][2],
    "vocabulary": lambda path: load_vocabulary(str(path)).words[0],
    "judge file": read_text,
}


@pytest.mark.parametrize("name", ["list.txt", "list.csv"])
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("encoding", "text"), [("Windows-1251", "Превосходно"), ("Windows-1252", "café")])
def test_every_reader_names_its_guess(save, caplog, reader, name, encoding, text):
    assert READERS[reader](save(text.encode(encoding), name)) == text
    (message,) = caplog.messages
    assert f"{name}: The file is not Unicode, and was read as {encoding}" in message


def test_the_encoding_of_a_run_reaches_its_lists_but_no_unicode_one(save, caplog):
    short, unicode = str(save("巴黎".encode("gbk"), "short.txt")), str(save("café", "unicode.txt"))
    spec = build_spec("probe", {"phrases_from": [short, unicode], "library": short, "encoding": "gbk"}, {})
    inputs = gather(spec, lambda loading: None)
    assert [phrase.text for phrase in spec.phrases] == ["巴黎", "café"]
    assert (inputs.library[0][2], caplog.messages) == ("巴黎", [])
    assert gather(build_spec("search", {"vocab": short, "encoding": "gbk"}, {}), print).vocabulary.words == ("巴黎",)


def test_a_named_set_keeps_its_own_encoding():
    assert load(DataSpec("starter", encoding="utf-16")) == load(DataSpec("starter"))
