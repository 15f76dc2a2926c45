"""The whole pipeline on the real t5-small."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nmt_runtime import Glossary, Translator
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.registry import format_for
from nmt_runtime.models.manifest import read_manifest, verify_files
from nmt_runtime.pipeline.protect.stand_ins import KINDS, calibrate
from nmt_runtime.pipeline.remedies import Remedy
from support.cases import faults
from support.scripted_translator import passage, written

# Each source, and a pattern that any good translation matches.
CASES = {
    "The bus has 52 seats. We have 14 boxes. The room costs 90 euros.": r"52 .*\. .*14 .*\. .*90 Euro\.",
    "Invoice QX-20417 comes to 2,340.75 dollars.": r"QX-20417 .*2\.?340,75 Dollar",
    "The book costs ₩9,000 and the pen costs ₹35.": r"Buch .*₩9\.000 und .*₹35",
    "Hello {{name}}, %d books are waiting in %(room)s.": r"\{\{name\}\}, %d Bücher .*%\(room\)s",
    "Edit ~/.config/app.toml or write to help@example.org.": r"~/\.config/app\.toml oder .*help@example\.org",
    "The soup is hot 🍲 Please bring 3 spoons 🙏🏾": r"Suppe .*🍲 Bitte .*(3|drei) .*🙏🏾$",
    "DO NOT FEED THE ANIMALS IN AUSTRIA": r"^[^a-z]*TIERE[^a-z]*ÖSTERREICH[^a-z]*$",
    "Please CLOSE THE DOOR when you leave.": r"Bitte .*TÜR.* wenn",
    "How To Clean Your Kitchen": r"Küche",
    "Bill Gates": r"^Bill Gates$",
    "Bill is late.": r"^Bill ",
    "Appendix A": r"^An\w+ A$",
    "Vitamin A And Your Skin": r"Vitamin A .*Haut",
    "UK": r"^(UK|Großbritannien|Vereinigtes Königreich)$",
    "Total: 45": r"^\w*[Gg]esamt\w*: 45$",
    "The changes affect doctors and the oil industry.": r"Ärzte .*Öl",
    "We flew from Reykjavík to Gdańsk with 25 m² of cloth.": r"Reykjavík nach (Gdańsk|Danzig).*25 m²",
    "We have ⟨not⟩ sold the ⟨old⟩ house.": r"⟨alte⟩ Haus ⟨nicht⟩",
    "Read our ⟨privacy policy⟩ and run ◊ before you continue.": r"⟨Datenschutz\w+⟩ und .*◊",
    "The room was dirty.": r"^Das Zimmer war schmutzig\.$",
    "Do not take the elevator.": r"^\w[^.]*(Aufzug (ist )?nicht|nicht den Aufzug)[^.]*\.$",
    "Parking is expensive.": r"^\w*[ ]?Park.* teuer\.$",
    "Bad wifi.": r"^Schlecht\w+ (WLAN|W\w+)\.$",
    "Great pool.": r"Pool",
    "See §4.2(b) and clauses 3.1, 3.2 and 7.5 of the contract.": r"§4\.2\(b\) .*3\.1, 3\.2 und 7\.5",
    "MMM d, yyyy": r"^MMM d, yyyy$",
    "Enter the date as DD/MM/YYYY and the time as h:mm a.": r"Datum .*DD/MM/YYYY .*h:mm a",
    "We sell bread ⟨in our little shop⟩ today.": r"⟨in unserem kleinen \w+⟩",
    "Dear Ms. Okafor,": r"Frau Okafor,$",
    "It costs ⟨1,200⟩ euros a month.": r"⟨1\.200⟩ Euro",
    "⟨O⟩nce there was a king.": r"^⟨\w⟩\w+ .*König",
    "Water is H⟨2⟩O, as we know.": r"Wasser .*H⟨2⟩O",
}


@pytest.fixture(scope="module")
def german(t5_small):
    return Translator.load("en", "de", model=t5_small)


@pytest.fixture(scope="module")
def results(german):
    return dict(zip(CASES, german.translate_passages([passage(text) for text in CASES]), strict=True))


@pytest.mark.parametrize("text", CASES)
def test_hard_sentences_come_through_without_a_flag(results, text):
    assert re.search(CASES[text], written(results[text].parts))
    assert results[text].flags == ()


def test_a_complaint_never_becomes_praise(german):
    """Its translation gains almost exactly what a retry must, so rounding decides whether it is taken."""
    result = german.translate_detailed("Breakfast was poor.")
    assert (result.text, [flag.kind for flag in result.flags]) in [
        ("Das Frühstück war schlecht.", []),
        ("Breakfast was poor.", ["invented"]),
    ]


def is_translated_or_kept(translator, text, pattern):
    """Whether it has its own words, or else was left as it was, with a flag."""
    result = translator.translate_detailed(text)
    return bool(result.flags) if result.text == text else bool(re.search(pattern, result.text))


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("Nice view.", "Aussicht|[Bb]lick"),
        ("The staff was rude.", "unhöflich|unfreundlich"),
        ("Weak coffee.", "[Ss]chwach.* Kaffee"),
    ],
)
def test_a_retry_does_not_settle_for_a_hallucination(german, text, pattern):
    assert is_translated_or_kept(german, text, pattern)


@pytest.mark.parametrize("frame", ["Great {}.", "The {} was lovely.", "The {} was nice."])
@pytest.mark.parametrize(
    ("thing", "pattern"),
    [
        ("pool", "Pool|Schwimmbad"),
        ("wifi", "wi-?fi|w-?lan"),
        ("room", "Zimmer|Raum"),
        ("parking", "Park"),
        ("bed", "Bett"),
        ("elevator", "Aufzug|Fahrstuhl|Lift"),
    ],
)
def test_a_lead_does_not_make_a_hallucination_pass(german, frame, thing, pattern):
    assert is_translated_or_kept(german, frame.format(thing), f"(?i)^(?!.*(Frühstück|Personal)).*({pattern})")


def test_a_result_depends_on_no_other_sentence_or_thread(german, results):
    texts = list(CASES)[1::4]
    with ThreadPoolExecutor(2) as pool:
        alone = pool.map(lambda text: german.translate_passages([passage(text)])[0], texts)
    assert list(alone) == [results[text] for text in texts]


def test_french_gets_its_capital_and_the_glossary_its_term(t5_small):
    french = Translator.load("en", "fr", model=t5_small, glossary=Glossary({"phone": "bigophone"}))
    assert re.search("^À .*bigophone", french.translate("At this stage, we use the phone."))


def test_french_keeps_a_ratio_and_a_formula_whole(t5_small):
    french = Translator.load("en", "fr", model=t5_small)
    assert "16:9" in french.translate("The score was 3-1 and the ratio is 16:9.")
    assert "x ≥ 10" in french.translate("The error rate is 1e-5, or ±0.003, and x ≥ 10.")


def test_a_wider_beam_gives_more_alternatives(german):
    result = german.translate_detailed("Please send {file} tomorrow.", alternatives=6, beam_size=8)
    texts = [result.text, *(each.text for each in result.alternatives)]
    assert len(set(texts)) == len(texts) > 4
    assert all(text.count("{file}") == 1 for text in texts)


def test_calibration_writes_the_kinds_that_come_through(t5_small, tmp_path):
    folder = shutil.copytree(t5_small, tmp_path / "model")
    calibrate(folder)
    manifest = read_manifest(folder)
    verify_files(folder, manifest)
    assert all(len(each.stand_ins) > 1 and set(each.stand_ins) <= set(KINDS) for each in manifest.directions)
    assert all(each.remedies == tuple(Remedy) for each in manifest.directions)


def test_every_shared_hard_input_passes(german, shared):
    cases = [json.loads(line) for line in (shared / "cases/hard-inputs.jsonl").read_bytes().splitlines()]
    failures = {}
    for case in cases:
        options = ReadOptions(source="en", target="de", lines="--lines" in case.get("args", ()))
        document = format_for(Path(case["file"])).read(case["input"].encode(), options)
        output = document.render(
            [each.parts for each in german.translate_passages(document.passages)]
        ).decode()
        if found := list(faults(case, output)):
            failures[case["name"]] = (found, output)
    assert cases
    assert failures == {}


LONG = (
    "The tenant shall, at the end of the tenancy and before the keys are handed back to the caretaker, "
    "repaint every wall and ceiling, repair whatever was damaged by the household or its visitors, clear the "
    "cellar and the attic of all belongings, cancel the contracts for electricity, heating and television, "
    "leave a forwarding address with the landlord's accountant, {}and carefully water the old cherry tree{}"
)


@pytest.mark.parametrize("stop", [".", ""])
@pytest.mark.parametrize("more", ["", "sweep the shared staircase, return the borrowed ladder, "])
@pytest.mark.parametrize(("target", "last_word"), [("de", "[Bb]aum"), ("fr", "ceris|arbre")])
def test_the_end_of_a_long_sentence_is_not_lost(t5_small, target, last_word, more, stop):
    result = Translator.load("en", target, model=t5_small).translate_detailed(LONG.format(more, stop))
    assert re.search(last_word, result.text[-60:]) and not result.flags
