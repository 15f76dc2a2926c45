import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from nmt_runtime.formats.plain import document as plain
from nmt_runtime.formats.plain.document import BlockSplitter, PlainDocument
from nmt_runtime.formats.plain.lines import display_width
from nmt_runtime.passage import plain_text


def prose(text, **options):
    return [" ".join(plain_text(each.parts).split()) for each in PlainDocument(text, **options).passages]


def rendered(text, change, **options):
    document = PlainDocument(text, **options)
    return document.render_text([(change(plain_text(each.parts)),) for each in document.passages])


PARAGRAPHS = {
    "en": "When the rain stopped, Dr. Miller and I walked to the harbour. The "
    "boats had not yet come back from "
    "Bergen, so we waited in a small café until it was dark. Nobody spoke.",
    "de": "Als der Regen aufhörte, gingen meine Schwester und ich zum Hafen. Die Boote waren noch nicht aus "
    "Bergen zurück, also warteten wir in einem kleinen Café bis zum Abend.",
    "hi": "जब बारिश रुकी तो मैं और मेरी बहन बंदरगाह तक पैदल गए। नावें अभी तक वापस नहीं आई थीं, इसलिए हमने "
    "अंधेरा होने तक एक छोटी सी दुकान में बैठकर उनका इंतज़ार किया।",
    "ko": "비가 그치자 나는 여동생과 함께 항구까지 걸어갔다. 배들이 "
    "아직 돌아오지 않아서 우리는 어두워질 때까지 "
    "작은 카페에 앉아 기다렸고 아무도 말을 하지 않았다.",
    "capitals": "THIS PROGRAM COMES WITH NO PROMISE OF ANY KIND, AND THE PEOPLE "
    "WHO WROTE IT CANNOT BE HELD TO "
    "ACCOUNT FOR WHAT HAPPENS WHEN YOU RUN IT.",
}


@pytest.mark.parametrize("width", [40, 50, 60])
@pytest.mark.parametrize("kind", PARAGRAPHS)
@pytest.mark.parametrize(
    ("first", "rest"), [("", ""), ("    ", ""), ("> ", "> "), ("1. ", "   "), ("# ", "# ")]
)
def test_wrapped_paragraph_is_whole(kind, width, first, rest):
    text = textwrap.fill(PARAGRAPHS[kind], width, initial_indent=first, subsequent_indent=rest)
    assert prose(text) == [PARAGRAPHS[kind]]


@pytest.mark.parametrize(
    "text",
    [
        "My sister has not yet\nread the book that\nshe bought in May.",
        "We spent the whole week with\nAnna and Tom.",
        "The committee met on Monday and agreed after a long talk to invite\nProfessor Smith next year.",
        "the train was late again this morning so i had to walk to the\noffice in the rain",
        "We asked everyone in the village who might have known the painter\nJ. Smith when he was young.",
        "The bridge was closed for a long time and opened again only in\n1990. It has been busy since then.",
        "I called you\nbecause the keys that you left on the table have disappeared\nsince this morning.",
        "These words  are  spread out  so that the right margin\n"
        "is straight,  as old manual pages like to  have  them.",
    ],
)
def test_sentence_over_several_lines(text):
    assert prose(text) == [" ".join(text.split())]


@pytest.mark.parametrize(
    "text",
    [
        "Please buy:\nRed wine\nCold water\nFresh bread",
        "red wine\ncold water\nfresh bread",
        "Shopping\nmilk\neggs\nbread.",
        "Things to pack\na warm coat\ntwo pairs of socks\nsome good books",
        "Mary Example\nFlat 2, Green House\n12 Long Road\nLeeds LS1 4AB\nUnited Kingdom",
        "Example Trading Ltd.\n5 Market Street\nSpringfield, U.S.A.",
        "Kind regards,\nTom Example\nHead of Sales\ntom@example.org",
        "Dear Anna,\nthank you very much for the long letter that came this morning.",
        "The wind has gone to sleep at last\nAnd all the trees are still,\n"
        "The moon is climbing slowly past\nThe shoulder of the hill.",
        "Roses are red,\nviolets are blue,\nsugar is sweet,\nand so are you.",
        "From: Anna Example <anna@example.org>, Head of the Library\n"
        "Subject: The opening of the new library on Saturday.",
        "Opening hours\nThe library is open from Monday to Friday and on some Saturdays.",
        "The ferry leaves at nine in the morning from the north pier.\n"
        "We have twelve bags and two bicycles to take with us.",
        "Council votes to close the old bridge after long debate\n"
        "New school opens its doors to three hundred children\n"
        "Storm brings down power lines across the whole region",
        "wake me up at nine in the morning on friday please\n"
        "what is the weather going to be like in paris today\nplay some music",
        "사과 두 개\n우유 한 병\n신선한 빵",
    ],
)
def test_lines_that_stay_apart(text):
    assert prose(text) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "- one\n* two\n  • three\n10) four\n(b) five\n- [x] six\niv. seven",
            "one two three four five six seven",
        ),
        ("> > old\n> new\n\nmine", "old new mine"),
        ("Day      Weather\nMonday   rain\nTuesday  sun", "Day Weather Monday rain Tuesday sun"),
        ("apple  red\npear   green", "apple red pear green"),
        ("name\tage\nTom\t12", "name age Tom"),
        ("+---+---+\n| left | right |\n+---+---+", "left right"),
        ("Preface ........ 3\nEnding ........ 90", "Preface Ending"),
        ("Title\n=====\ntext", "Title text"),
        ("one\x0ctwo\u2028three\x85four", "one two three four"),
    ],
)
def test_layout_is_kept_and_never_translated(text, expected):
    assert prose(text) == expected.split()
    for word in expected.split():
        assert rendered(text, lambda found, word=word: "X" if found == word else found) == text.replace(
            word, "X"
        )


def test_two_spaces_after_a_sentence_are_no_column():
    assert prose("It is cold.  We stay in.\nIt is late.  We go home.") == [
        "It is cold. We stay in.",
        "It is late. We go home.",
    ]


def test_wrapped_list_items_stay_apart():
    text = "- Bring a coat, because the\n  evenings are cold.\n- Leave the key with the\n  neighbour.\n"
    assert prose(text) == [
        "Bring a coat, because the evenings are cold.",
        "Leave the key with the neighbour.",
    ]


def test_indents_alone_part_paragraphs():
    paragraph = textwrap.fill(PARAGRAPHS["en"], 60, initial_indent="   ")
    assert prose(f"{paragraph}\n{paragraph}\n") == [PARAGRAPHS["en"]] * 2


def test_breaks_that_are_not_spaces():
    assert prose("She has been a very well-\nknown writer for years.") == [
        "She has been a very well-known writer for years."
    ]
    assert prose("雨が止んだので私たちは港まで歩いて行き船が帰っ\nてくるのを待ちました。") == [
        "雨が止んだので私たちは港まで歩いて行き船が帰ってくるのを待ちました。"
    ]


def test_rewrapping_keeps_width_margin_and_line_ends():
    text = "> - My sister has not yet\r\n>   read the book that\r\n>   she bought in May.  \r\n"
    german = "Meine Schwester hat das im Mai gekaufte Buch noch nicht gelesen."
    assert rendered(text, lambda _: german) == (
        "> - Meine Schwester hat\r\n>   das im Mai gekaufte\r\n>   Buch noch nicht\r\n>   gelesen.  \r\n"
    )


@pytest.mark.parametrize(
    "translation", [PARAGRAPHS["ko"], "雨が止んだので、私たちは港まで歩いて行きました。" * 3]
)
def test_rewrapping_counts_wide_letters_twice(translation):
    lines = rendered(textwrap.fill(PARAGRAPHS["en"], 40), lambda _: translation).split("\n")
    assert 30 < max(map(display_width, lines)) <= 40
    assert "".join(lines).replace(" ", "") == translation.replace(" ", "")


@pytest.mark.parametrize("width", range(34, 50))
def test_rewrapping_never_parts_a_number_or_a_spaced_stop(width):
    french = "Le total est de 1 049 000,99 euros : il a dit « oui » à 20 % ! " * 4
    text = rendered(textwrap.fill(PARAGRAPHS["en"], width), lambda _: french)
    assert text.split() == french.split() and "\n" in text
    assert [text.count(each) for each in ("1 049 000,99", "euros :", "« oui »", "20 % !")] == [4] * 4


def test_passages_know_their_lines():
    document = PlainDocument("One.\r\n\r\nWe went to the\nmarket today.\n- Two\n", first_line=11)
    assert [passage.line for passage in document.passages] == [11, 13, 15]


FRAGMENTS = [
    *"\n\n\n\r\t\f\v\x1c\x85\u2028\xa0 |>-.,:",
    "\r\n",
    "  ",
    "1. ",
    "....",
    "The cat",
    " and the",
    " dog sat down",
    "है।",
    "雨",
    "a-",
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join) | st.text()


@given(texts, st.booleans())
def test_unchanged_text_comes_back_identical(text, lines):
    assert rendered(text, str, lines=lines) == text
    assert rendered(text, lambda found: found.replace("\n", " "), lines=lines) == text


@given(texts)
def test_translation_loses_and_adds_no_letter(text):
    def letters(found):
        return [letter for letter in found.lower() if letter.isascii() and letter.isalnum()]

    assert letters(rendered(text, lambda found: found + " ~")) == letters(text)


@given(texts)
def test_line_mode_keeps_the_count_by_any_definition(text):
    result = rendered(text, lambda _: "a\nb\rc\u2028d " * 30, lines=True)
    assert result.count("\n") == text.count("\n")
    assert len(result.splitlines()) == len(text.splitlines())


@given(texts, st.integers(1, 7))
def test_blocks_do_not_depend_on_how_text_arrives(text, size):
    splitter = BlockSplitter()
    blocks = [block for at in range(0, len(text), size) for block in splitter.feed(text[at : at + size])]
    assert [*blocks, *splitter.feed("", final=True)] == list(BlockSplitter().feed(text, final=True))


def test_text_without_blank_lines_is_cut_between_sentences():
    blocks = list(BlockSplitter().feed("We went to\nthe market and\ncame back.\n" * 200, final=True))
    assert len(blocks) > 1
    assert {block[-1] for block in blocks} == {"came back.\n"}


def test_endless_line_is_refused_before_its_end(monkeypatch):
    monkeypatch.setattr(plain, "MAX_LINE_LENGTH", 100)
    with pytest.raises(InputError, match="over the limit"):
        list(BlockSplitter().feed("a" * 101))
