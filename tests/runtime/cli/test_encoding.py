import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import StreamDecoder, decode

TEXTS = {
    "en": "Plain start.\r\nIt’s a “café” – £5.\r\n",
    "de": "Grüße aus Köln.\nDie Straße ist schön.\n",
    "fr": "Où est l’hôtel ?\nÇa coûte 5 €, sœur.\n",
    "hi": "आज ठंड है।\nमैं घर पर हूँ।\n",
    "ko": "약국이 어디예요?\n내일 보낼게요.\n",
    "ru": "Привет, как дела?\nСегодня холодно.\n",
}
CODE_PAGES = {"en": "cp1252", "de": "cp1252", "fr": "cp1252", "ko": "cp949", "ru": "cp1251"}
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
CASES = [(language, encoding) for language in TEXTS for encoding in UNICODE] + list(CODE_PAGES.items())


def options(source="en", encoding=None):
    return ReadOptions(source=source, target=None, encoding=encoding)


@pytest.mark.parametrize(("language", "encoding"), CASES)
def test_encodings_need_no_option(language, encoding):
    assert decode(TEXTS[language].encode(encoding), options(language)) == TEXTS[language]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
@pytest.mark.parametrize("size", [1, 3, 5, 17])
def test_a_stream_may_be_cut_anywhere(encoding, size):
    text = "abc\n" + TEXTS["ko"]
    data, decoder = text.encode(encoding), StreamDecoder(options("ko"))
    pieces = [decoder.feed(data[start : start + size]) for start in range(0, len(data), size)]
    assert "".join(pieces) + decoder.feed(b"", final=True) == text


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff")))
def test_utf8_and_marked_utf16_are_never_misread(text):
    assert decode(text.encode(), options()) == text
    assert decode(text.encode("utf-16"), options()) == text


def test_named_encoding_wins():
    assert decode("Grüße".encode("cp850"), options("de", "cp850")) == "Grüße"
    assert decode("Grüße".encode("utf-8-sig"), options("de", "utf-8")) == "Grüße"


@pytest.mark.parametrize(
    ("data", "read_as", "message"),
    [
        ("Grüße\naus Köln\n".encode() + b"\xff\n", options("de"), "line 3 is not valid utf-8"),
        (b"caf\xe9\n", options("hi"), "--encoding"),
        (b"caf\xe9\n", options("fr", "utf-8"), "line 1 is not valid"),
        (b"text", options("en", "base64"), "unknown encoding"),
        (random.Random(1).randbytes(4000), options(), "binary"),
        (bytes(range(256)) * 8, options(), "binary"),
        (b"some text\0\1\2 and more", options(), "binary"),
        (b"some text\0 and more text.", options(), "binary"),
        (b"\1\2\3\4\5 abc", options(), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, read_as, message):
    with pytest.raises(InputError, match=message):
        decode(data, read_as)
