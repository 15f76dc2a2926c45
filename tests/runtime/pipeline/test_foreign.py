"""Sentences and files that are not in the source language."""

import pytest

from nmt_runtime import InputError
from nmt_runtime.languages.foreign import check_language, other_language
from support.scripted_translator import backwards, scripted, translate

GERMAN = ["Bitte öffnen Sie das Fenster nicht.", "Der Zug kommt heute leider eine Stunde später."]
FRENCH = ["Nous ne serons pas là avant midi.", "Le train arrive avec une heure de retard ce matin."]
ENGLISH = ["The train is an hour late today.", "Please leave the window closed while it rains."]


def garbling(sentence):
    """As a real model does, it keeps most of the words that it does not know."""
    return backwards(sentence) if sentence in ENGLISH else sentence.replace(" nicht", "").replace(" pas", "")


def test_a_sentence_in_the_target_language_is_left_without_a_flag():
    text = f"{ENGLISH[0]} {GERMAN[0]}"
    assert translate(scripted(garbling), text) == (f"{backwards(ENGLISH[0])} {GERMAN[0]}", [])


def test_a_sentence_in_a_third_language_is_left_and_flagged():
    assert translate(scripted(garbling), FRENCH[0]) == (FRENCH[0], ["language"])


def test_a_sentence_that_quotes_the_target_language_is_flagged():
    text = f"The sign says: {GERMAN[1]}"
    assert translate(scripted(garbling), text) == (text, ["language"])


def test_a_set_phrase_of_the_target_language_is_left():
    assert translate(scripted(lambda text: "Bis kahl, bald."), "Bis bald.") == ("Bis bald.", [])


def test_a_pivot_leaves_its_last_language_alone():
    translator = scripted(garbling, backwards, languages=("fr", "en", "de"))
    assert translate(translator, GERMAN[0]) == (GERMAN[0], [])
    assert not translator.models[1].rounds


def test_only_the_target_language_goes_unflagged_in_another_script():
    translator = scripted(backwards, languages=("hi", "en"))
    assert translate(translator, ENGLISH[1]) == (ENGLISH[1], [])
    assert translate(translator, GERMAN[1]) == (GERMAN[1], ["language"])


@pytest.mark.parametrize(
    "text", ["Editor", "Rio de Janeiro", "Meet João Pereira Gonçalves", "No problem here"]
)
def test_names_and_shared_words_are_no_evidence(text):
    assert other_language(text, "en", "pt") is None


def test_a_file_in_another_language_is_refused(tmp_path):
    (source := tmp_path / "a.md").write_text("\n\n".join(FRENCH), "utf-8")
    with pytest.raises(InputError, match="seems to be French, not English"):
        scripted(backwards).translate_file(source, tmp_path / "b.md")
    assert [path.name for path in tmp_path.iterdir()] == ["a.md"]


@pytest.mark.parametrize(
    ("texts", "source"),
    [
        (GERMAN * 4 + ENGLISH, "en"),
        ([GERMAN[1], ENGLISH[0]] * 1000, "en"),
        (GERMAN[1:], "en"),
        (["José García Fernández", "María Rodríguez Pérez", "Lucía Sánchez Gómez"] * 3, "en"),
        (["Voz danas kasni sat vremena zbog snijega.", "Ko je ostavio hljeb i kahvu na stolu?"], "hr"),
        (GERMAN, "qaa"),
    ],
    ids=["mixed", "bilingual", "one sentence", "names", "neighbour", "unknown to the identifier"],
)
def test_a_file_that_may_be_right_is_not_refused(texts, source):
    assert check_language(texts, source) is None
