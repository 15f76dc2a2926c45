"""Suspect translations: real students for the evidence, and a scripted model for what needs none."""

import re
import shutil

import pytest

from nmt_runtime import Translator
from nmt_runtime.models import store
from nmt_runtime.pipeline.driver import Driver
from support.scripted_translator import passage, scripted, translate, written

MENDED = {
    "It was expensive.": r"car[oa]\.$",
    "It was awful.": r"horrível\.$",
    "Thank you, doctor.": r"^Obrigad[oa], ",
    "About Quillo": r"^(Sobre|Acerca) .*Quillo$",
    "Houston": r"^Houston$",
    "Las Vegas": r"^Las Vegas$",
    "London": r"^Londres$",
    "Netherlands": r"^Países Baixos$",
    "Emma Stone": r"^Emma Stone$",
    "Ngozi Okafor": r"^Ngozi Okafor$",
    "Keisha Brown": r"^Keisha Brown$",
    "Thank you all.": r"todos",
    "Grant Access": r"(?i)acesso",
    "Unit Price": r"^Preço",
    "We strongly disagree with the plan.": r"(?i)discord",
}


@pytest.fixture
def both_ways(students):
    students.install("en-pt", "pt-en")
    return Translator.load("en", "pt")


def test_suspects_are_mended_the_same_alone_together_and_from_a_cache(both_ways):
    together = [written(each.parts) for each in both_ways.translate_passages(list(map(passage, MENDED)))]
    cache = {}
    for (text, pattern), output in zip(MENDED.items(), together, strict=True):
        assert re.search(pattern, output), (text, output)
        assert [both_ways.translate_detailed(text, cache=cache).text for _ in range(2)] == [output] * 2


def test_a_tidy_sentence_does_not_load_the_reverse_model(both_ways, monkeypatch):
    asked = []
    monkeypatch.setattr("nmt_runtime.translator.reverse_leg", asked.append)
    both_ways.translate("The council will meet on Thursday to discuss the budget for the new library.")
    assert not asked
    both_ways.translate("About Quillo")
    assert len(asked) == 1


@pytest.mark.parametrize("damaged", [False, True])
def test_without_a_reverse_model_the_table_judges(students, damaged):
    students.install("en-pt", "pt-en")
    folder = store.model_folder("firefox-pt-en")
    (folder / "source.spm").write_bytes(b"damaged") if damaged else shutil.rmtree(folder)
    translator = Translator.load("en", "pt")
    assert translate(translator, "It was expensive.")[1] == ["meaning"]
    assert translate(translator, "Dallas") == ("Dallas", [])


def test_a_lost_clause_leaves_a_gap_in_the_alignment(both_ways):
    (presenter,), gaps = both_ways._presenters, []
    text = (
        "The council approved the budget, although several teachers criticised the closure of rural schools."
    )
    start, ids = "O conselho aprovou o orçamento", presenter.model.source_ids(text, presenter.direction)

    def work(end):
        gaps.append((yield from presenter.evidence.has_gap(ids, start + end)))

    for end in (".", ", embora vários professores tenham criticado o fechamento de escolas rurais."):
        Driver(presenter.model, presenter.direction, presenter.model.search, None).finish(
            [work(end)], lambda: None
        )
    assert gaps == [True, False]


@pytest.mark.parametrize(
    ("beam", "expected"),
    [
        (["Die Tür ist offen.", "Die Tür ist nicht offen."], ("Die Tür ist nicht offen.", [])),
        (["Die Tür ist offen.", "Die Tür steht offen."], ("Die Tür ist offen.", ["negation"])),
    ],
)
def test_a_lost_negation_is_found_in_the_beam_or_flagged(beam, expected):
    assert translate(scripted(lambda _: beam), "The door is not open.") == expected


def test_a_surname_that_was_translated_is_hidden_or_flagged():
    text = "Please call Emma Stone today."
    copying = scripted(lambda shown: f"Bitte ruf heute {shown[12:-7].replace('Stone', 'Stein')} an.")
    assert translate(copying, text) == ("Bitte ruf heute Emma Stone an.", [])
    assert translate(scripted(lambda _: "Bitte ruf heute Emma Stein an."), text)[1] == ["name"]


def test_a_name_alone_is_only_shown_to_a_model_that_writes_another_script():
    assert translate(scripted(lambda _: "Emma Stein"), "Emma Stone") == ("Emma Stone", [])
    assert translate(scripted(lambda _: "एमा स्टोन", languages=("en", "hi")), "Emma Stone") == ("एमा स्टोन", [])
