"""Faults that are put right without translating the whole sentence again, and how few tries the rest take."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.engine.protocol import Hypothesis
from nmt_runtime.pipeline.amounts import in_plain_figures
from nmt_runtime.pipeline.checks.checker import Checker
from nmt_runtime.pipeline.checks.hallucination import is_suspect
from nmt_runtime.pipeline.restore.casing import Casing
from support.scripted_translator import backwards, scripted, translate


@pytest.fixture
def known_words(monkeypatch):
    """The scripted vocabulary has only letters, so a partial copy would pass for a foreign title."""
    monkeypatch.setattr(Casing, "is_known", lambda self, word: True)


def checker(source, target="de"):
    return Checker(source, "en", target, is_known=lambda word: True)


def asked(translator):
    return [text for inputs in translator.models[0].rounds for text in inputs]


@pytest.mark.parametrize(
    ("target", "source", "output", "mended"),
    [
        ("de", "283,000 and 751,000", "223.000 und 731 000", "283.000 und 751 000"),
        ("de", "up 6.20%", "um 6,60 %", "um 6,20 %"),
        ("hi", "125 books", "१२६ किताबें", "१२५ किताबें"),
        ("de", "397,000 or 339,000", "337.000", "337.000"),  # either may be meant
        ("de", "1998 and 1999", "1999 und 1999", "1999 und 1999"),  # either may be the wrong one
        ("de", "in 1998", "1997 oder 1999", "1997 oder 1999"),
        ("de", "84 seats", "48 oder 85 Sitze", "48 oder 85 Sitze"),
        ("de", "at 10:30 pm", "um 22:30 Uhr", "um 22:30 Uhr"),
    ],
)
def test_a_digit_is_restored_only_where_one_figure_can_be_meant(target, source, output, mended):
    assert checker(source, target).mend(output) == mended


@given(st.lists(st.integers(100, 140), max_size=4), st.lists(st.integers(100, 140), max_size=4))
def test_mending_keeps_right_figures_and_writes_none_that_the_source_lacks(wanted, written):
    mended = checker(" and ".join(map(str, wanted))).mend(" und ".join(map(str, written)))
    after = [int(word) for word in mended.split() if word.isdigit()]
    for old, new in zip(written, after, strict=True):
        assert new == old or (old not in wanted and after.count(new) <= wanted.count(new))


@pytest.mark.parametrize(
    ("language", "text", "plain"),
    [
        ("en", "Eighteen or sixty-two of the ten", "18 or 62 of the ten"),
        ("en", "a twenty-something, twenty one", "a twenty-something, 21"),
        ("en", "Rs 8.5 crore and 2 million", "Rs 85 million and 2 million"),
        ("en", "5 lakh crores.", "5,000 billion."),
        ("en", "2 lakh, $1.25 trillion and 1,234 crore", "200,000, $1,250 billion and 12.34 billion"),
        ("de", "2,4 Billionen Euro", "2.400 Milliarden Euro"),
        ("hi", "8.5 करोड़ लोग", "85,000,000 लोग"),
        ("de", "Achtzehn Monate", "18 Monate"),
        ("ko", "열여덟 달", "열여덟 달"),
    ],
)
def test_numbers_in_plain_figures(language, text, plain):
    assert in_plain_figures(text, language) == plain


def test_a_number_word_that_the_model_mistakes_is_shown_as_a_figure():
    drafts = {"We left eighteen months ago.": "Wir gingen vor acht Monaten."}
    translator = scripted((drafts | {"We left 18 months ago.": "Wir gingen vor 18 Monaten."}).get)
    assert translate(translator, "We left eighteen months ago.") == ("Wir gingen vor 18 Monaten.", [])


def test_a_miscopied_digit_costs_no_retry():
    translator = scripted(lambda _: "Wir haben 2.230 Sitze.")
    assert translate(translator, "We have 2,830 seats.") == ("Wir haben 2.830 Sitze.", [])
    assert len(asked(translator)) == 1


@pytest.mark.parametrize(
    ("text", "draft", "expected"),
    [
        ('"we want the big red one," she said.', '"we want the big red one", sagte sie.', '"{}", sagte sie.'),
        ('She said: "we want the big red one."', "Sie sagte: „we want the big red one“.", "Sie sagte: „{}“."),
        ('She said: "we want the big red one.', 'Sie sagte: "we want the big red one.', 'Sie sagte: "{}.'),
    ],
)
def test_a_copied_quotation_is_translated_alone_and_put_in_its_place(known_words, text, draft, expected):
    translator = scripted(lambda shown: draft if shown == text else backwards(shown))
    assert translate(translator, text) == (expected.format("ew tnaw eht gib der eno"), [])
    assert len(asked(translator)) == 2


def test_a_quotation_that_cannot_be_translated_keeps_the_sources_words_and_is_flagged(known_words):
    text = 'She said "we want the big red one" twice.'
    draft = 'Sie sagte zweimal "we want the big red ones".'
    translator = scripted(lambda shown: draft if shown == text else shown)
    assert translate(translator, text) == ('Sie sagte zweimal "we want the big red one".', ["copied"])


def test_a_mended_quotation_hides_no_other_fault(known_words):
    text = 'She said "we want the big red one" 12 times.'
    draft = 'Sie sagte "we want the big red one" 40 Mal.'
    translator = scripted(lambda shown: draft if shown == text else backwards(shown))
    assert translate(translator, text) == (text, ["copied"])


def test_a_hopeless_sentence_is_costs_at_most_ten_tries():
    text = 'The coach called the long talk "a waste of our time" at the end of the day, and then he left.'
    translator = scripted(lambda shown: shown)
    assert translate(translator, text) == (text, ["copied"])
    assert sum(map(len, asked(translator))) < 10 * len(text)


@pytest.mark.parametrize(
    ("source_length", "tokens", "score", "suspected"),
    [(20, 9, -0.45, True), (60, 9, -0.45, False), (60, 9, -0.55, True), (150, 30, -0.55, False),
     (150, 30, -0.7, True), (150, 60, -0.7, False), (150, 60, -1.0, True)],
)  # fmt: skip
def test_a_longer_sentence_must_score_lower_to_be_suspected(source_length, tokens, score, suspected):
    candidate = Hypothesis((5,) * tokens, (score,) * tokens, score, True, "Das Frühstück war reichhaltig.")
    assert is_suspect(candidate, "a" * source_length) == suspected


@pytest.mark.parametrize(
    ("direction", "source", "written", "meant"),
    [
        ("en-de", "at 2:30 p.m.", "um 2:30 Uhr", "um 14:30 Uhr"),
        ("en-fr", "from 9 am to 5 pm", "de 9 h à 5 h", "de 9 h à 17 h"),
        ("en-de", "at 3 pm", "um 3 Uhr nachmittags", "um 3 Uhr nachmittags"),
        ("en-de", "from 2 to 5 pm", "von 2 bis 5 Uhr", "von 2 bis 5 Uhr"),
        ("en-de", "from 5 am until 5 pm", "von 5 Uhr bis 5 Uhr", "von 5 Uhr bis 17 Uhr"),
        ("en-de", "at 12 pm", "um 12 Uhr", "um 12 Uhr"),
        ("de-en", "am 03.04.2026", "on 03,04,2026", "on 03.04.2026"),
        ("de-fr", "vom 14.02.2026", "du 14:02.2026", "du 14.02.2026"),
    ],
)
def test_a_time_keeps_its_half_of_the_day_and_a_date_its_marks(direction, source, written, meant):
    assert Checker(source, *direction.split("-"), is_known=lambda word: True).mend(written) == meant


@pytest.mark.parametrize(
    ("language", "text", "plain"),
    [
        (
            "de",
            "Das kostet dreihundertfünfzig Euro, seit Jahrhunderten.",
            "Das kostet 350 Euro, seit Jahrhunderten.",
        ),
        ("en", "Two thousand and five men, and a twenty-year-old", "2,005 men, and a twenty-year-old"),
    ],
)
def test_a_number_of_several_words_is_shown_as_one_figure(language, text, plain):
    assert in_plain_figures(text, language) == plain
