from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime import Markup
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.formats.plain.document import PlainDocument
from nmt_runtime.models.manifest import Direction
from nmt_runtime.passage import plain_text
from nmt_runtime.pipeline.outcome import Outcome
from nmt_runtime.pipeline.protect import patterns
from nmt_runtime.pipeline.restore.spelling import Alphabet
from nmt_runtime.pipeline.segment.layout import Layout
from support.marian_writer import student_vocabulary
from support.scripted_translator import backwards, passage, scripted, translate

UNSPACED = r"""
https://example.org/a_(b)?x=one&y={z}#top www.example.org/red example.org/blue-house
mailto:desk@example.org first.last+tag@mail.example.org @some_one #summer /usr/local/bin
~/.config/app ../up/one src/main docs/guide.md C:\Users\me\notes.txt \\server\share .gitignore
*.txt report.final.pdf README.md `make` %d %s %1$s %-5.2f %(name)s %@ %1 %PATH% {name} {0} {}
{{user.name}} {count:>3} ${total} #{value} %{item} $HOME $(pwd) :smile: <br/> </s> <name>
&nbsp; --dry-run --level=high -v snake_case __init__ camelCase HttpClient os.path.join()
print(x) std::vector key=value AB-1234 ZX81 0x1F 3fa85f64-5717-4562-b3fc-2c963f66afa6 v1.2.3
10.0.0.1 2031-05-17 C++ Ctrl+Shift+P [12] $x^2$ \alpha 😀 👨‍👩‍👧 🇮🇳 1️⃣ ★★☆ :-) (^_^) ¯\_(ツ)_/¯ ⁇
Łódź 東京 Привет m² ½ ₹450 →
"""
PROTECTED = [
    *UNSPACED.split(),
    "`git commit -m`",
    "PATH=$HOME/bin",
    'print("hello world")',
    "max(first, second)",
    "{{ first name }}",
    "{% if user %}",
    "C:\\Program Files\\App",
    "\x1b[31m",
    "\U000f0000",
]


@pytest.mark.parametrize("text", PROTECTED)
def test_protected_text_comes_back_inside_a_translated_sentence(text):
    assert translate(scripted(backwards), f"We need {text} today, and {text}.") == (
        f"We deen {text} yadot, dna {text}.",
        [],
    )


@pytest.mark.parametrize(
    "text",
    [
        "He and/or she paid $5 for 50% of it, e.g. at 5 p.m. on the 21st.",
        "It's a well-known R&D centre (see below), built in the 1990s at 80 km/h.",
        "McDonald sold 1,000,000 file(s) in the U.S. at 20 °C: 5%ige, 10% off - really.",
        "Die LehrerInnen kamen z.B. am 12.05.2020 mit 1.000.000 Euro.",
    ],
)
def test_ordinary_prose_is_not_masked(text):
    (sentence,) = Layout(passage(text), "de" if text.startswith("Die") else "en", "fr").sentences
    assert sentence.text == text


@pytest.mark.parametrize(
    "text", ["", " \n ", "***", "?!", "42", "3.14 %", "x", "https://example.org", "{a} {b}", "🎂", "◊⟨◊⟩"]
)
def test_text_with_nothing_to_translate_never_reaches_the_model(text):
    translator = scripted(backwards)
    assert translate(translator, text) == (text, [])
    assert translator.models[0].rounds == []


def test_typography_is_folded_for_a_model_that_lacks_it():
    translator = scripted(backwards)
    translate(translator, "It’s a “well‑known” soft\u00adware — cafe\u0301 naïve.")
    assert translator.models[0].rounds == [['It\'s a "well-known" software - café naive.']]


def test_stand_ins_avoid_the_words_of_the_sentence():
    translator = scripted(backwards, stand_ins=("name",))
    assert translate(translator, "Ask Zorvak about {x} now.") == ("Ask Zorvak tuoba {x} won.", [])
    assert translator.models[0].rounds == [["Ask Zorvak about Kelmot now."]]


def test_a_count_is_shown_as_a_number_that_agrees_with_its_noun():
    translator = scripted(backwards)
    translator.translate("We found {count} book.\n\nWe found %d old books.")
    assert list(map(sorted, translator.models[0].rounds)) == [["We found 1 book.", "We found 37 old books."]]


def test_what_touched_a_word_still_does():
    assert translate(scripted(backwards), "It is {w}px wide\\nand tall")[0] == "It si {w}xp ediw\\ndna llat"


def test_no_word_is_joined_to_an_address():
    translator = scripted(lambda _: "Öffne die Zorvak-Seite jetzt.")
    assert (
        translate(translator, "Open the https://a.org page now.")[0] == "Öffne die https://a.org Seite jetzt."
    )


def test_a_korean_particle_is_not_part_of_an_address():
    translator = scripted({"Zorvak를 보내 주세요.": "Please send Zorvak now."}.get, languages=("ko", "en"))
    assert translate(translator, "https://a.org/x를 보내 주세요.") == ("Please send https://a.org/x now.", [])


def test_a_word_that_the_model_cannot_read_is_kept_and_flagged():
    translator = scripted(lambda _: "Please send Zorvak now.", languages=("ko", "en"))
    assert translate(translator, "똠얌꿍 보내 주세요.") == ("Please send 똠얌꿍 now.", ["spelling"])


def test_a_sentence_in_another_script_is_kept_and_flagged():
    assert translate(scripted(backwards), "यह हिंदी में लिखा हुआ है।") == ("यह हिंदी में लिखा हुआ है।", ["language"])


def test_a_native_capital_that_the_model_lacks_is_read_in_lower_case():
    translator = scripted(lambda _: "The doctors are coming.", languages=("de", "en"))
    translate(translator, "Die Ärzte kommen.")
    assert translator.models[0].rounds == [["Die ärzte kommen."]]


WORDS = st.sampled_from(
    ["the", "house", "Anna", "runs", "STOP NOW", "12", "3.5", "and", "quickly", "Dr.", "I"]
)
GAPS = st.sampled_from(
    [" ", " ", " ", " ", "", ", ", ". ", "\n", ": ", '"', " (", ") ", "**", "<b>", "</b>", "[", "]"]
)
PIECES = st.tuples(
    st.one_of(WORDS, WORDS, st.just("◊"), st.sampled_from(PROTECTED), st.text(max_size=3)), GAPS
).map("".join)
NESTED = st.recursive(
    PIECES.filter(lambda piece: not set(piece) & set("⟨⟩")),
    lambda inner: st.one_of(st.lists(inner, max_size=6).map("".join), inner.map("⟨{}⟩".format)),
    max_leaves=20,
)
MODELS = {
    "faithful": backwards,
    "reorders": lambda sentence: " ".join(reversed(backwards(sentence).split())),
    "drops words": lambda sentence: " ".join(backwards(sentence).split()[::2]),
    "repeats": lambda sentence: backwards(sentence) + " " + sentence,
    "copies": lambda sentence: sentence,
    "is silent": lambda _: "",
    "invents": lambda _: "Zorvak sagt X1",
}


@settings(max_examples=250)
@given(NESTED, st.sampled_from(list(MODELS)), st.sampled_from(["en", "de", "ko"]))
def test_whatever_the_model_does_markup_comes_back_once_and_nested(text, model, language):
    source = passage(text)
    (result,) = scripted(MODELS[model], languages=(language, "fr")).translate_passages([source])
    marks = [part for part in result.parts if isinstance(part, Markup)]
    assert sorted(marks, key=repr) == sorted(
        (part for part in source.parts if isinstance(part, Markup)), key=repr
    )
    still_open = []
    for mark in marks:
        if mark.kind == "open":
            still_open.append(mark.key)
        elif mark.kind == "close":
            assert still_open.pop() == mark.key
    before, after = plain_text(source.parts), plain_text(result.parts)
    assert [each for each in after if each >= "\U000f0000"].count("\U000f0000") == before.count("\U000f0000")
    assert max(after, default="") <= max(before + "\uffff")


@settings(max_examples=100)
@given(
    st.lists(st.tuples(WORDS, st.sampled_from(PROTECTED)), min_size=1, max_size=6),
    st.sampled_from(list(MODELS)),
)
def test_whatever_the_model_does_protected_text_comes_back_as_often(pairs, model):
    text = " ".join(f"{word} went {protected}" for word, protected in pairs)
    output, _ = translate(scripted(MODELS[model]), text)
    for _, protected in pairs:
        assert output.count(protected) == text.count(protected)


def test_a_model_with_byte_fallback_is_given_only_its_own_scripts_letters_as_bytes():
    vocabulary = Vocabulary.from_sentencepiece(student_vocabulary(["가 a."], 265))
    alphabet = Alphabet(vocabulary, vocabulary, Direction(source="ko", target="en", start_id=0))
    assert [alphabet.can_read(text) for text in ("가 a.", "뷁", "₹", "Ж")] == [True, True, False, False]


FRAGMENTS = """a x ab AB Ab Abcd ABCDEF é 1 12 1234 . - / : :: _ = + # ( ) [ ] ^ * § , > Ctrl Alt Shift Cmd
Strg yyyy MM dd DD mm ss HH IBAN abcdefab -abcd abcdefabcdef"""


@settings(max_examples=2000)
@given(st.lists(st.sampled_from([*FRAGMENTS.split(), " "]), max_size=8).map("".join))
def test_the_quick_look_for_identifiers_misses_none(text):
    assert patterns.IDENTIFIER_SIGN.search(text) or not patterns.IDENTIFIER.search(text)


SIGNED = """a x D o O T 3 www ω ツ ㅋㅋ é क 가
. , : ; - ' ( ) ! ? * _ ~ [ ] ^ < > = / \\ @ % $ ` & # { } ° 😀 \u20e3 “ —"""


@settings(max_examples=2000)
@given(st.lists(st.sampled_from([*SIGNED.split(), " "]), max_size=7).map("".join))
def test_the_quick_looks_for_opaque_text_and_ornaments_miss_none(text):
    assert patterns.OPAQUE_SIGN.search(text) or not patterns.OPAQUE.search(text)
    is_marked = patterns.ORNAMENT.search(text) or patterns.EMPHASIS.search(text)
    assert patterns.ORNAMENT_SIGN.search(text) or not is_marked


def test_a_very_long_word_is_protected_without_any_sign():
    word = "abcdefghij" * 8
    assert translate(scripted(backwards), f"We need {word} now.") == (f"We deen {word} won.", [])


LINE_PIECES = "We I A a IV go git pip install -v SELECT FROM 12 x=1 f(x) # // . . ? ! ) ; : | .... • क है ।"
GAPS_IN_LINES = st.sampled_from([" ", " ", " ", "", "  ", "\t", "\n", "\n\n", "\xa0"])


@settings(max_examples=500)
@given(
    st.lists(st.tuples(GAPS_IN_LINES, st.sampled_from(LINE_PIECES.split())).map("".join), max_size=6),
    st.booleans(),
)
def test_the_quick_ways_for_a_plain_sentence_change_nothing(pieces, lines):
    def laid_out():
        document = PlainDocument(f"We{''.join(pieces)} are.\n\nSo it is.\n", lines)
        layouts = [Layout(each, "en", "de") for each in document.passages]
        rebuilt = [each.rebuild([Outcome(one.text.upper()) for one in each.sentences]) for each in layouts]
        return [each.sentences for each in layouts], document.render_text(rebuilt)

    quick = laid_out()
    with (
        patch("nmt_runtime.formats.plain.document.is_sentence", return_value=False),
        patch("nmt_runtime.formats.plain.lines.may_have_cells", return_value=True),
        patch("nmt_runtime.pipeline.protect.source_code.is_sentence", return_value=False),
        patch("nmt_runtime.pipeline.segment.layout._is_whole", return_value=False),
    ):
        assert laid_out() == quick
