from itertools import product

import pytest
from msgspec.structs import replace

from nmt_runtime.engine.protocol import Reading
from support.scripted_translator import backwards, passage, scripted, translate, written


def test_the_rest_of_the_beam_is_read_when_the_best_draft_fails():
    translator = scripted(lambda _: ["Wir haben 48 Sitze.", "Wir haben 84 Sitze."])
    assert translate(translator, "We have 84 seats.") == ("Wir haben 84 Sitze.", [])


def test_another_kind_of_stand_in_is_tried_in_the_calibrated_order():
    translator = scripted(
        lambda text: backwards(text).replace("X1", ""), stand_ins=("code", "bracket", "name")
    )
    assert translate(translator, "Open {file} now.") == ("Open {file} won.", [])
    assert translator.models[0].rounds == [["Open X1 now."], ["Open [1] now."]]
    assert translator.models[0].narrow == ["Open [1] now."]


def test_a_figure_that_the_model_changes_is_hidden_and_localised():
    translator = scripted(lambda text: backwards(text).replace("1,250.5", "125"))
    assert translate(translator, "It weighs 1,250.5 tons.") == ("It shgiew 1.250,5 snot.", [])


def test_a_dropped_clause_is_recovered_by_translating_the_halves():
    translator = scripted(lambda text: backwards(text.split(",")[0]))
    assert translate(translator, "We came home, and the children were asleep.") == (
        "We emac emoh, dna eht nerdlihc erew peelsa.",
        [],
    )


def test_when_no_stand_in_survives_the_prose_between_is_translated_and_flagged():
    def without_stand_ins(text):
        return " ".join(word for word in backwards(text.replace("Send", "send")).split() if word.islower())

    assert translate(scripted(without_stand_ins), "send {file} to {user} today") == (
        "dnes {file} ot {user} yadot",
        ["protected"],
    )


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        ("", "empty"),
        ("Das Wasser ist…", "unfinished"),
        ("Das ist ist ist ist", "loop"),
        ("The water's cold.", "copied"),
    ],
)
def test_a_sentence_that_cannot_be_translated_is_kept_as_written_and_flagged_with_its_line(output, kind):
    translator = scripted(lambda text: output if "water" in text else backwards(text))
    (result,) = translator.translate_passages([passage("We are here.\nThe ⟨water’s⟩ cold. Go home.", line=7)])
    assert written(result.parts) == "We era ereh. The ⟨water’s⟩ cold. Go emoh."
    assert [(flag.kind, flag.line, flag.source) for flag in result.flags] == [(kind, 8, "The water’s cold.")]


def test_an_over_long_sentence_is_split_at_clauses():
    text = ", ".join(f"we opened door {number}" for number in range(100, 130)) + "."
    assert translate(scripted(backwards), text) == (backwards(text), [])


def test_a_cut_in_mid_clause_is_flagged():
    text = " ".join(f"door {number}" for number in range(100, 130)).capitalize()
    assert translate(scripted(backwards), text) == (backwards(text), ["split"])


CLAUSES = "Everybody returned afterwards (quite exhausted), and our youngest children were already asleep."


def as_long_in_german(text):
    return backwards(text).replace("e", "ee")


def test_a_sentence_whose_translation_may_outgrow_the_model_is_split_first():
    translator = scripted(backwards, stops_at=len(CLAUSES) + 20)
    assert translate(translator, CLAUSES) == (backwards(CLAUSES), [])
    assert CLAUSES not in translator.models[0].rounds[0]


def test_an_output_as_long_as_the_model_ever_writes_is_taken_as_cut_off():
    def wordy(text):
        return backwards(text).replace("e", "e-ä-ö-ü")

    translator = scripted(lambda text: wordy(text)[:159].removesuffix(".") + ".", stops_at=160)
    assert translate(translator, CLAUSES) == (wordy(CLAUSES), [])
    assert [len(inputs) for inputs in translator.models[0].rounds] == [1, 2]


@pytest.mark.parametrize("ending", [" ydaer", ",", " l'"])
def test_an_output_that_breaks_off_is_mended_by_halves(ending):
    translator = scripted(lambda text: backwards(text)[:80] + ending * (len(text) > 80))
    assert translate(translator, CLAUSES) == (backwards(CLAUSES), [])


def test_an_output_that_only_lacks_its_stop_passes():
    translator = scripted(lambda text: as_long_in_german(text).removesuffix("."))
    assert translate(translator, CLAUSES) == (as_long_in_german(CLAUSES)[:-1], [])


def test_the_first_half_of_a_sentence_gains_no_full_stop():
    translator = scripted(lambda text: backwards(text).removesuffix(".") + ".", stops_at=100)
    assert translate(translator, CLAUSES) == (backwards(CLAUSES), [])


def test_a_long_sentence_that_is_copied_twice_goes_on_to_its_halves():
    translator = scripted(lambda text: text if "," in text else backwards(text))
    assert translate(translator, CLAUSES) == (backwards(CLAUSES), [])
    assert [len(inputs) for inputs in translator.models[0].rounds] == [1, 1, 2]


def test_a_heading_gains_no_full_stop():
    assert translate(scripted(lambda _: "Erste Schritte."), "First steps")[0] == "Erste Schritte"


def test_retries_of_all_passages_share_a_round_and_depend_on_no_other_sentence():
    def script(text):
        return backwards(text).replace("Zorvak", "")

    texts = [f"Open {{file}} on day {day}." for day in range(20)] + ["All is well."]
    translator = scripted(script)
    results = translator.translate_passages([passage(text) for text in texts])
    assert [len(inputs) for inputs in translator.models[0].rounds] == [21, 20]
    assert results == [scripted(script).translate_passages([passage(text)])[0] for text in texts]


GLOSSES = {
    "I have not bought the red car.": "Ich habe das rote Auto nicht gekauft.",
    "not": "nicht",
    "red": "rot",
    "the red car": "der rote Wagen Auto",
    "bought": "kaufte",
    "I have": "Ich habe",
    "It is old.": "Es ist alt.",
    "It": "Es",
    "car.": "Auto.",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I have ⟨not⟩ bought the ⟨red⟩ car.", "Ich habe das ⟨rote⟩ Auto ⟨nicht⟩ gekauft."),
        ("⟨I have not bought the red car⟩.", "⟨Ich habe das rote Auto nicht gekauft⟩."),
        ("⟨I have ⟩not bought the red car.", "⟨Ich habe⟩ das rote Auto nicht gekauft."),
        (
            "⟨I have not bought the ⟨red⟩ car. It⟩ is old.",
            "⟨Ich habe das ⟨rote⟩ Auto nicht gekauft. Es⟩ ist alt.",
        ),
        ("I have <b>not</b> bought the *red* car.", "Ich habe das *rote* Auto <b>nicht</b> gekauft."),
        ("I have not bought the [red](a.md) car.", "Ich habe das [rote](a.md) Auto nicht gekauft."),
        ("I have not bought the r⟨e⟩d car.", "Ich habe das ⟨rote⟩ Auto nicht gekauft."),
    ],
)
def test_pairs_follow_their_words(text, expected):
    assert translate(scripted(GLOSSES.get), text) == (expected, [])


def test_a_pair_whose_words_cannot_be_found_is_flagged():
    translator = scripted(lambda text: "Wir wollen helfen." if "want" in text else "tun")
    output, flags = translate(translator, "We ⟨do⟩ want to help.")
    assert (output.replace("⟨", "").replace("⟩", ""), flags) == ("Wir wollen helfen.", ["markup"])


def test_deeply_nested_pairs_cost_no_more_than_their_words():
    translator, words = scripted(backwards), [f"room {number}" for number in range(100, 160)]
    text = "We like " + "".join(f"⟨{each} " for each in words) + "best" + "⟩" * len(words) + " today."
    assert translate(translator, text) == (backwards(text), ["markup"])
    assert sum(len(shown) for each in translator.models[0].rounds for shown in each) < len(text)


def test_a_hidden_figure_comes_back_in_digits_that_the_reader_knows():
    translator = scripted(
        lambda text: "It was in " + text.split()[1].replace("१९६९", "1964"), languages=("hi", "en")
    )
    assert translate(translator, "यह १९६९ में था") == ("It was in 1969", [])


def test_a_short_korean_sentence_may_be_much_shorter_in_english():
    translator = scripted(lambda _: "I have two cats.", languages=("ko", "en"))
    assert translate(translator, "나는 가나다 이 무게를 가나다 입니다.") == ("I have two cats.", [])


@pytest.mark.parametrize("count", [30, 1000])
def test_every_invention_is_found_though_a_long_job_scores_its_suspects_together(count):
    invention, calls = "Das Buffet war sehr reichhaltig.", []
    translator = scripted(lambda text: invention if "dirty" in text and text[0] != "-" else backwards(text))
    (model,) = translator.models
    faithful = model.beam

    def beam(sentence, search):
        (best,) = faithful(sentence, search)
        return [replace(best, score=-1.0) if best.text == invention else best]

    def read(pairs, direction):
        calls.append(len(pairs))
        return [Reading([-1.0] * len(ids)) for _, ids in pairs]

    model.beam, model.read = beam, read
    names = ["".join(letters).title() for letters in product("bcdfghjklm", repeat=3)][:count]
    lines = [f"The room of {name} was {'clean' if n % 10 else 'dirty'}." for n, name in enumerate(names)]
    result = translator.translate_detailed("\n\n".join(lines))
    assert [each.text for each in result.sentences] == list(map(backwards, lines)) and not result.flags
    assert sum(calls) == 2 * (count // 10) and (max(calls) > 2) == (count > 400)
