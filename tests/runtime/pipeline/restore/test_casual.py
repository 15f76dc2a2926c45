"""Casual typing, the edges of a segment, capitals, titles and times in words."""

import io
import random
import re

import pytest
from sentencepiece import SentencePieceTrainer

from nmt_runtime import Translator
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.languages import known_tags
from nmt_runtime.pipeline.restore.abbreviations import spelt_out
from nmt_runtime.pipeline.restore.casual import Restorer
from nmt_runtime.pipeline.restore.words import typing_habits
from support.scripted_translator import backwards, scripted, translate

CORPUS = [
    "Ich bin müde.",
    "Die Straße ist schön.",
    "Das Haus ist schon alt.",
    "Wir gehen über die Straße.",
    "Il a mangé une crème.",
    "das",
]


@pytest.fixture(scope="module")
def vocabulary():
    model, words, chance = io.BytesIO(), " ".join(CORPUS).replace(".", "").split(), random.Random(0)
    lines = (" ".join(chance.sample(words, 5)) + "." for _ in range(300))
    SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, vocab_size=200, hard_vocab_limit=False,
        character_coverage=1.0, minloglevel=2, num_threads=1,
    )  # fmt: skip
    return Vocabulary.from_sentencepiece(model.getvalue())


def restored(vocabulary, language, text, favourite=None):
    def judge(spellings):
        yield from ()
        return [-9.0 * (each != favourite) for each in spellings] if favourite else []

    with pytest.raises(StopIteration) as stop:
        next(Restorer(vocabulary, language).restore(text, judge))
    return stop.value.value.text


def shown(text, languages=("en", "de")):
    """What the model is given, and the translation."""
    translator = scripted(backwards, languages=languages)
    output, _ = translate(translator, text)
    return translator.models[0].rounds[0], output


@pytest.mark.parametrize(
    ("language", "typed", "meant"),
    [
        ("de", "ich bin muede", "Ich bin müde."),
        ("de", "ich bin mude", "Ich bin müde."),
        ("de", "wir gehen ueber die strasse", "Wir gehen über die Straße."),
        ("de", "wo ist das haus", "Wo ist das Haus?"),
        ("fr", "il a mange une creme", "Il a mangé une crème."),
        ("hi", "अस्पताल कहाँ है", "अस्पताल कहाँ है?"),
        ("hi", "मुझे नही पता वह कहाँ है", "मुझे नहीं पता वह कहाँ है।"),
        ("hi", "मुख्य समाचार", "मुख्य समाचार"),
        ("ko", "화장실이 어디예요", "화장실이 어디예요?"),
        ("ko", "넘 피곤해요", "너무 피곤해요."),
    ],
)
def test_words_and_marks_are_restored(vocabulary, language, typed, meant):
    assert restored(vocabulary, language, typed) == meant


@pytest.mark.parametrize("meant", ["Das Haus ist schön.", "Das Haus ist schon."])
def test_a_model_settles_an_ambiguous_word(vocabulary, meant):
    assert restored(vocabulary, "de", "das haus ist schon", favourite=meant) == meant


@pytest.mark.parametrize(
    ("typed", "seen", "output"),
    [
        ("i dont sing", "I don't sing.", "I nod't gnis"),
        ("Cats dont sing.", "Cats don't sing.", "Cats nod't gnis."),
        ("do u sing", "Do you sing?", "Do uoy gnis?"),
        ("i sing ◊ songs", None, "I gnis ◊ sgnos"),
        ("file not found", "file not found", "elif ton dnuof"),
        ("The letter u comes next.", "The letter u comes next.", "The rettel u semoc txen."),
        ("What is new", "What is new", "What si wen"),
    ],
)
def test_the_output_gains_no_full_stop_and_tidy_text_is_untouched(typed, seen, output):
    given, found = shown(typed)
    assert found == output and (seen is None or given == [seen])


def test_a_sentence_tells_what_was_understood():
    sentences = scripted(backwards).translate_detailed("We sing. i dont open https://a.example/u").sentences
    assert [each.understood for each in sentences] == [None, "I don't open https://a.example/u."]


@pytest.mark.parametrize(
    ("before", "after"),
    [("", "..."), ("", "…"), ("…", "…"), ("[", "]"), ("(", "...)"), ("", "—"), ("- ", " --"), ("⟨", "...⟩")],
)
def test_edges_are_taken_off_and_put_back(before, after):
    assert shown(f"{before}Print all pages{after}") == (
        ["Print all pages"],
        f"{before}Print lla segap{after}",
    )


def test_brackets_that_are_not_one_pair_stay():
    assert shown("(Maybe) print pages (all)")[0] == ["(Maybe) print pages (all)"]


@pytest.mark.parametrize(
    ("language", "text", "meant"),
    [
        ("en", "Come at half past eleven.", "Come at 11:30."),
        ("en", "It ends at a quarter to one.", "It ends at 12:45."),
        ("en", "It takes five to ten days.", None),
        ("en", "They gave a quarter to two charities.", None),
        ("en", "It is half past caring.", None),
        ("de", "Es ist Viertel vor acht.", "Es ist 7:45."),
        ("fr", "Il part à neuf heures moins le quart.", "Il part à 8:45."),
        ("pt", "Saio às duas e meia.", "Saio às 2:30."),
        ("pt", "O Ten. Rocha tem um cel. novo.", "O Tenente Rocha tem um cel. novo."),
    ],
)
def test_times_and_titles_are_shown_in_a_form_that_models_know(language, text, meant):
    assert spelt_out(text, language) == (meant or text)


def test_every_language_has_sound_habits(vocabulary):
    for tag in known_tags():
        habits = typing_habits(tag)
        assert set(habits.typed_as) <= set(habits.accents), tag
        assert restored(vocabulary, tag, "zzz zzz zzz zzz").lower().startswith("zzz zzz zzz zzz"), tag


@pytest.mark.parametrize(
    ("source", "typed", "meant"),
    [
        ("fr", "je nai pas dargent", "Je n'ai pas d'argent."),
        ("de", "ich moechte ein groesseres zimmer", "Ich möchte ein größeres Zimmer."),
    ],
)
def test_a_real_vocabulary_serves_as_a_dictionary(source, typed, meant):
    assert Translator.load(source, "en").translate_detailed(typed).sentences[0].understood == meant


@pytest.mark.parametrize(
    ("source", "text", "pattern"),
    [
        ("pt", "nao posso comer acucar", r"^I (can't|cannot|can not) eat sugar$"),
        ("pt", "onde fica a farmacia", r"^Where is the pharmacy\?$"),
        ("pt", "O LOCATÁRIO pagará o IPTU ao LOCADOR.", r"(TENANT|RENTER|LESSEE) .*IPTU.* (LESSOR|LANDLORD)"),
        ("en", "where is marys car", r"^Onde está o carro d[ea] Mary\?$"),
        ("en", "Export As...", r"^Export\w+ como\.\.\.$"),
        ("en", "[dog barks]", r"^\[o (cão|cachorro) \w+\]$"),
        ("en", "PRINTED IN THE US", r"EUA|ESTADOS UNIDOS"),
        ("en", "CALL US TODAY", r"NOS|NÓS"),
    ],
)
def test_the_students_understand(student_en_pt, student_pt_en, source, text, pattern):
    target, model = ("pt", student_en_pt) if source == "en" else ("en", student_pt_en)
    translation = Translator.load(source, target, model=model).translate_detailed(text)
    assert re.search(pattern, translation.text) and not translation.flags
