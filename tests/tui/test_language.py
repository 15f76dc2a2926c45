"""Speakers, politeness, doubt, romanisation, wrapping and the interface's own words."""

from itertools import accumulate, pairwise
from string import Formatter
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime import Translator
from nmt_runtime.pipeline.outcome import Alternative
from nmt_runtime.translator import Sentence, Translation
from nmt_tui.commands import KEYS
from nmt_tui.conversation import phrases
from nmt_tui.conversation.backend import LocalBackend
from nmt_tui.conversation.doubt import doubt, likeness, limit, unexplained
from nmt_tui.conversation.interpreter import Interpreter, Request
from nmt_tui.conversation.politeness import find_address
from nmt_tui.conversation.romanisation import romanise
from nmt_tui.conversation.speakers import expected_speaker, guess_speaker
from nmt_tui.conversation.turns import Turn
from nmt_tui.conversation.typography import CLUSTER, line_breaks, width
from support.chat_fakes import FakeBackend, coverage


@pytest.mark.parametrize(
    ("text", "pair", "language", "sure"),
    [
        ("see you soon", ("de", "en"), "en", True),
        ("ok", ("en", "de"), "en", False),
        ("42", ("hi", "en"), "hi", False),
        ("Nein, danke.", ("en", "de"), "de", True),
        ("Oui", ("en", "fr"), "fr", True),
        ("no", ("es", "en"), "en", False),
        ("Ich habe seit gestern starke Kopfschmerzen.", ("en", "de"), "de", True),
        ("Où est la pharmacie la plus proche ?", ("de", "fr"), "fr", True),
        ("मुझे WiFi password चाहिए", ("en", "hi"), "hi", True),
        ("What does the word दर्द mean here?", ("hi", "en"), "en", True),
        ("Gate 4 gate 어디?", ("en", "ko"), "ko", False),
        ("네", ("hi", "ko"), "ko", True),
        ("hello", ("hi", "ko"), "hi", False),
    ],
)
def test_speaker(text, pair, language, sure):
    guess = guess_speaker(text, pair, pair[0], LocalBackend(pair, {}).identify)
    assert (guess.language, guess.sure) == (language, sure)


def test_the_other_person_is_expected_to_answer_a_question():
    turns = [None, Turn(text="Wie viele?", speaker="de"), Turn(text="Gut.", speaker="de")]
    assert [expected_speaker(("en", "de"), turn) for turn in turns] == ["en", "en", "de"]


@pytest.mark.parametrize(
    ("language", "text", "form"),
    [
        ("de", "Wie geht es Ihnen?", "Sie"),
        ("de", "Sie sind gestern gekommen.", None),
        ("de", "Ich sehe sie und ihren Hund.", None),
        ("de", "Bitte warte hier.", "du"),
        ("de", "Ich warte hier.", None),
        ("de", "Haben Sie deinen Pass?", "Sie/du"),
        ("fr", "Attendez ici.", "vous"),
        ("fr", "J'ai un rendez-vous chez le médecin.", None),
        ("fr", "Je t'attends.", "tu"),
        ("fr", "Où est ton sac ?", "tu"),
        ("fr", "A-t-il changé le ton ?", None),
        ("hi", "यहाँ बैठिए।", "आप"),
        ("hi", "कृपया यहाँ प्रतीक्षा करें।", "आप"),
        ("hi", "मुझे बच्चे के लिए दवा चाहिए।", None),
        ("hi", "दरवाज़ा अपने आप खुला और देर होगी।", None),
        ("hi", "तुम्हारा नाम क्या है?", "तुम"),
        ("ko", "약국이 어디예요?", "해요체"),
        ("ko", "감사합니다.", "합쇼체"),
        ("ko", "약국이 어디야?", "반말"),
        ("ko", "그건 아니다.", "반말"),
        ("ko", "서울역", None),
        ("en", "Where are you?", None),
    ],
)
def test_form_of_address(language, text, form):
    address = find_address(text, language)
    assert (address and address.form) == form


def test_an_opening_sie_is_formal_when_the_source_says_you():
    assert find_address("Sie sind krank.", "de", to_reader=True).register == "formal"
    assert find_address("Sie hat dich gesehen.", "de", to_reader=True).register == "informal"


def test_politeness_is_chosen_for_each_sentence_but_not_at_any_cost():
    sentences = (
        Sentence("Do you smoke?", "Rauchst du?", -0.1, (), (Alternative("Rauchen Sie?", -0.3),)),
        Sentence("Good.", "Gut.", -0.1, (), (Alternative("Gut für Sie.", -0.2),)),
        Sentence("Do you drink?", "Trinkst du?", -0.1, (), (Alternative("Tanzen Sie?", -2.0),)),
    )
    backend = FakeBackend(coverage(("en", "de")))
    backend.translate = lambda *_: Translation("Rauchst du? Gut.\n\nTrinkst du?", -0.1, (), (), sentences)
    request = Request(
        text="Do you smoke? Good.\n\nDo you drink?", speaker="en", known=True, politeness="formal"
    )
    wording = Interpreter(backend).interpret(request, Event()).wording
    assert (wording.text, wording.not_offered) == ("Rauchen Sie? Gut.\n\nTrinkst du?", "formal")


def test_doubt_heeds_both_the_score_and_what_is_lost():
    assert likeness("Where is it?", "where is it") == 1
    assert doubt(-0.1, 0.1) < doubt(-0.1, 0.9) < doubt(-1, 0.9)
    assert doubt(-0.05, None) < doubt(-3, None)
    assert doubt(0, 1) == 0  # a set phrase


def test_the_reverse_model_misses_what_a_translation_lacks(student_pt_en):
    reverse, text = Translator.load("pt", "en", model=student_pt_en), "My son has a fever."
    whole, part, unrelated = (
        unexplained(reverse, text, each)
        for each in ("Meu filho tem febre.", "Meu filho morreu.", "Vamos lá.")
    )
    assert whole < 0.2 < part < unrelated
    assert unexplained(reverse, text, "febre " * 2000) is None


def test_a_limit_comes_from_the_manifest_and_a_student_has_a_lower_one(student_pt_en):
    student, starter = (
        Translator.load("pt", "en", model=student_pt_en),
        Translator.load("ko", "en", model="starter"),
    )
    assert limit(student) < limit(starter) == starter.route.legs[0].direction.doubt_limit


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("स्वास्थ्य केंद्र कहाँ है?", "svaasthya kendra kahaan hai?"),
        ("यह कमरा समझना।", "yeh kamraa samajhnaa."),
        ("डॉक्टर Smith को फ़ोन", "doktar Smith ko fon"),
        ("न संबंध दर्द १२", "na sambandh dard 12"),
        ("약국이 어디예요?", "yakgugi eodiyeyo?"),
        ("감사합니다, Tom. 같이 가요", "gamsahamnida, Tom. gachi gayo"),
        ("Grüße", None),
    ],
)
def test_romanisation_is_as_spoken(text, spoken):
    assert romanise(text) == spoken


@given(st.text(st.characters(min_codepoint=0x900, max_codepoint=0x97F) | st.sampled_from("\u200d한ᄀㅋ ")))
def test_any_devanagari_can_be_romanised(text):
    assert "\x00" not in (romanise(text) or "") and not set(romanise(text) or "") & set("कखगतन한")


@given(
    st.lists(st.sampled_from(["स्वा", "स्थ्य", "कें", "हाँ", "약", "e\u0301", "👍🏽", "a", " "])),
    st.integers(4, 24),
)
def test_wrapping_fits_and_keeps_clusters_whole(clusters, columns):
    line = "".join(clusters)
    breaks = line_breaks(line, columns)
    assert set(breaks) <= set(accumulate(map(len, CLUSTER.findall(line))))
    assert all(width(line[a:b].rstrip()) <= columns for a, b in pairwise([0, *breaks, len(line)]))


@pytest.mark.parametrize("language", ["de", "fr", "hi", "ko"])
def test_every_phrase_is_in_every_language(language):
    def fields(table):
        return {
            key: {field for _, field, _, _ in Formatter().parse(text) if field} for key, text in table.items()
        }

    assert fields(phrases.table(language)) == fields(phrases.table("en"))
    assert all(phrases.say(language, action) != phrases.say("en", action) for action in KEYS)
