import pytest

from workbench.core.errors import InputError
from workbench.datasets.phrases import read_phrases

WESTERN = (
    *("Où est le café?", "naïve", "It’s “fine” – déjà vu…", "£20", "½ cup", "æble på øen", "¿Cómo estás?", "Þór"),
    *("città è più", "crème brûlée", "Tack så mycket", "œuvre", "É", "© 2020", "A ação não é fácil", "Größe"),
)
OTHERS = {
    "cp1250": "Příliš žluťoučký kůň",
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


@pytest.mark.parametrize("name", ["phrases.txt", "phrases.csv"])
def test_a_list_is_never_read_in_a_guessed_code_page_unsaid(save, name):
    with pytest.raises(InputError, match="looks like Windows-1251"):
        read_phrases(save(OTHERS["cp1251"].encode("cp1251"), name))
