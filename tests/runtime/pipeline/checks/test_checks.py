import pytest

from nmt_runtime.pipeline.amounts import Reading, numbers_changed
from nmt_runtime.pipeline.checks.checker import Checker
from nmt_runtime.pipeline.remedies.letters import repair_letters


def problem(direction, source, output):
    return Checker(source, *direction.split("-"), is_known=lambda word: True).problem(output)


@pytest.mark.parametrize(
    ("direction", "source", "honest", "changed"),
    [
        ("en-de", "1,118.80", "1.118,80", "1.118,08"),
        ("en-de", "10,000", "10 000", "10,000"),
        ("en-fr", "2.5", "2,5", "25"),
        ("de-en", "1.500", "1,500", "1.5"),
        ("en-de", "at 5 p.m.", "um 17 Uhr", "um 18 Uhr"),
        ("fr-en", "soixante-dix euros", "seventy euros", "sixty euros"),
        ("de-en", "dreihundertfünfzig Euro", "three hundred and fifty euros", "three hundred euros"),
        ("en-fr", "twenty-one tables", "vingt et une tables", "vingt-neuf tables"),
        ("en-de", "two million people", "zwei Millionen Menschen", "zwei Milliarden Menschen"),
        ("de-fr", "am 01.12.1985", "le 01/12/1985", "le 01 12 et le 1985"),
        ("en-de", "5 cats", "5 Katzen", "17 Katzen"),
        ("de-en", "um 17:30 Uhr", "at 5:30 pm", "at 5:13 pm"),
        ("en-fr", "at 9:00", "à 9 h", "à 9 h 30"),
        ("en-de", "at 10:30", "um 10.30 Uhr", "um 10 Uhr"),
        ("en-de", "at 2:30", "um halb drei", "um halb zwei"),
        ("en-de", "12 bags", "zwölf Taschen", "zwanzig Taschen"),
        ("en-de", "4 days", "vier Tage", "vierzig Tage"),
        ("en-de", "a 3-year plan", "ein dreijähriger Plan", "ein Plan"),
        ("en-de", "250 people", "zweihundertfünfzig Leute", "zweihundert Leute"),
        ("en-fr", "twenty-five days", "25 jours", "35 jours"),
        ("en-de", "three dogs", "drei Hunde", "vier Hunde"),
        ("en-de", "two dogs", "beide Hunde", "7 Hunde"),
        ("en-de", "the 3rd time", "das dritte Mal", "das erste Mal"),
        ("en-de", "3.2 billion", "3,2 Milliarden", "3,2 Billionen"),
        ("en-de", "£5m", "5 Mio. £", "5 Mrd. £"),
        ("en-fr", "1.25 million", "1,25 million", "1,25 milliard"),
        ("de-en", "2,5 Millionen", "2.5 million", "2,5"),
        ("en-de", "£1.25m", "1,25 Mio. £", "1,25 Mrd. £"),
        ("de-fr", "am 3.10.1990", "le 3 oct. 1990", "le 3 10 1990, mais tard"),
        ("en-de", "7 million", "7.000.000", "7"),
        ("en-de", "7 and 7", "7 und 7", "7"),
        ("en-de", "code 007", "Code 007", "Code 7"),
        ("en-de", "at -5 degrees", "bei minus 5 Grad", "bei 5 Grad"),
        ("en-de", "the 1990s", "die 90er", "die 80er"),
        ("en-fr", "the 19th century", "le XIXe siècle", "le XXe siècle"),
        ("de-en", "am 3.10.1990", "on October 3, 1990", "on March 3, 1990"),
        ("en-de", "after 9/11", "nach dem 11. September", "nach dem 11. Oktober"),
        ("en-fr", "on 3/14", "le 14 mars", "le 14 à Marseille"),
        ("en-hi", "125 books", "१२५ किताबें", "१२६ किताबें"),
        ("hi-en", "15 लाख लोग", "1.5 million people", "15 million people"),
        ("hi-en", "1,50,000", "150,000", "15,000"),
        ("en-hi", "5 days", "पाँच दिन", "सात दिन"),
        ("ko-en", "3만 5천 명", "35,000 people", "3,500 people"),
        ("en-ko", "120 million", "1억 2000만", "120만"),
        ("en-ko", "2 to 3 million", "200만~300만", "2만~3만"),
        ("ko-en", "5월 3일 오후 5시", "May 3 at 17:00", "June 3 at 17:00"),
        ("en-ko", "2 apples", "사과 두 개", "사과 세 개"),
        ("en-pl", "2.5 million", "2,5 miliona", "3,5 miliona"),
    ],
)
def test_numbers_may_be_localised_but_not_changed(direction, source, honest, changed):
    ours, theirs = direction.split("-")
    assert not numbers_changed(Reading(source, ours), Reading(honest, theirs))
    assert numbers_changed(Reading(source, ours), Reading(changed, theirs))


@pytest.mark.parametrize(
    ("source", "output", "mended"),
    [
        ("It is 1,118.80 now", "Es ist 1,118,80", "Es ist 1.118,80"),
        ("We are 10,000", "Wir sind 10,000", "Wir sind 10.000"),
        ("Use Python 3.10 now", "Nimm Python 3,10", "Nimm Python 3.10"),
        ("it is 10.30 now", "es ist 10:30", "es ist 10:30"),
        ("it is 1.5 and 15", "es ist 1,5 und 15", "es ist 1,5 und 15"),
    ],
)
def test_the_marks_between_the_right_digits_are_mended(source, output, mended):
    assert Checker(source, "en", "de", is_known=lambda word: True).mend(output) == mended


@pytest.mark.parametrize(
    ("direction", "source", "output", "expected"),
    [
        ("en-de", "It costs $5.", "Es kostet 5 Dollar.", None),
        ("en-de", "It costs $5.", "Es kostet 5 €.", "units"),
        ("en-de", "It costs $5.", "Es kostet 5.", "units"),
        ("en-de", "It costs 5.", "Es kostet 5 Euro.", "units"),
        ("en-de", "It costs five pounds.", "Es kostet fünf Euro.", "units"),
        ("en-de", "Stand 6 feet apart.", "Halten Sie 6 Meter Abstand.", "units"),
        ("en-fr", "I have 2 books.", "J'ai 2 livres.", None),
        ("ko-en", "5000원입니다.", "It is 5000 dollars.", "units"),
        ("hi-en", "यह ₹50 का है।", "It costs 50 rupees.", None),
        ("en-de", "Then a = b holds.", "Dann gilt a b.", "symbols"),
        ("en-de", "Good morning.", "...", "empty"),
        ("en-de", "It is good, very good.", "Es ist sehr gut sehr gut sehr gut.", "loop"),
        ("en-de", "no no no no", "nein nein nein nein", None),
        ("en-de", "That is very funny indeed.", "Das ist hahahahahahahaha", "loop"),
        ("en-de", "The water is cold.", "The water is cold.", "copied"),
        ("en-de", "door slams", "Door slams", "copied"),
        (
            "en-de",
            'He said "we will not go there" to me today.',
            'Er sagte mir heute "we will not go there".',
            "copied",
        ),
        ("en-hi", "water", "water", "copied"),
        ("en-ko", "We drank some cold water there.", "우리는 거기서 cold water 마셨다.", "copied"),
        ("en-ko", "We have no wifi at home today.", "오늘 우리 집에는 wifi 없어요.", None),
        ("en-de", "Anna in Berlin", "Anna in Berlin", None),
        ("en-de", "hotel", "hotel", None),
        ("en-de", "It is a yak.", "Es ist ein ⁇ak.", "unknown"),
        ("en-de", "We came home late, and the children were already asleep.", "Wir kamen spät.", "short"),
        ("en-de", "Yes.", "Ja, das hat der Ausschuss gestern so beschlossen.", "long"),
        ("en-ko", "The children were already asleep.", "아이들은 벌써 자고 있었다.", None),
    ],
)
def test_each_check_names_its_fault(direction, source, output, expected):
    assert problem(direction, source, output) == expected


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("de", "Ärztin Äpfel Änderung Äußerung Älteste Äste Ästhetik Äthiopien Ära Ähnlich Äquator"),
        ("de", "Österreich Öl Öltanker Öffnen Ökonom Östlich Örtlich Öfen"),
        ("fr", "Œuvre cœur sœur œil bœuf vœux nœud naïf maïs Noël Israël À Ça Êtes Âge"),
        ("ro", "Și Știu Țara"),
    ],
)
def test_letters_that_a_model_cannot_write_are_repaired(language, words):
    damaged = words.translate(dict.fromkeys(map(ord, "ÄÖŒœïëÀÇÊÂȘȚ"), "⁇"))
    assert repair_letters(damaged, "", language, can_write=lambda letter: False) == words


@pytest.mark.parametrize(
    ("language", "source", "written", "meant"),
    [
        ("de", "", "ιpfel aus ‽sterreich, ≥l und Öpfel", "Äpfel aus Österreich, Öl und Äpfel"),
        ("fr", "", "des őufs à Noėl, le bνuf des Caraībes", "des œufs à Noël, le bœuf des Caraïbes"),
        ("de", "", "Öxit und ιxit", "Öxit und ⁇xit"),
        ("en", "Nach Öland", "To ιland", "To Öland"),
        ("en", "Das Ö ist rund", "The Ö is round", "The Ö is round"),
        ("el", "", "ινα", "ινα"),
        ("de", "", "Wir öffnen kleine, ähnliche Kisten.", "Wir öffnen kleine, ähnliche Kisten."),
    ],
)
def test_letters_that_were_added_to_a_model_are_not_taken_on_trust(language, source, written, meant):
    added = frozenset("ÄÖœëïιν‽≥őėīäökK.")
    assert repair_letters(written, source, language, added.isdisjoint, added) == meant


def test_a_name_is_repaired_from_the_source_and_nothing_is_guessed():
    repaired = repair_letters("In S⁇o Paulo ist ⁇xyz", "In Sao Paulo", "de", can_write=lambda letter: False)
    assert repaired == "In Sao Paulo ist ⁇xyz"


@pytest.mark.parametrize(
    ("direction", "source", "honest", "changed"),
    [
        ("fr-en", "1/2 litre de lait", "1/2 litre of milk", "1/2 cup of milk"),
        ("de-fr", "Nimm 2 EL Öl", "Prends 2 cuillères d'huile", "Prends 2 L d'huile"),
        ("fr-en", "Prenez 20 mg", "Take 20 milligrams", "Take 20 g"),
        ("en-de", "Take 20 g", "Nimm 20 Gramm", "Nimm 20 Milligramm"),
        ("en-de", "after 79ms", "nach 79 ms", "nach 79 m"),
        ("en-de", "79 µm wide", "79 μm breit", "79 Sekunden breit"),
        ("en-fr", "20 MB free", "20 Mo libres", "20 mB libres"),
        ("de-en", "20 kg schwer", "20 kilos heavy", "20 oz heavy"),
        ("en-de", "2.5m people", "2,5 Mio. Menschen", "2,5 Menschen"),
        ("en-fr", "a wall of 5 m", "un mur de cinq mètres", "un mur de 5 heures"),
        ("en-de", "posted 5m ago", "vor 5 Minuten", "vor 5 Jahren"),
        ("en-de", "1.25M units", "1.250.000 Stück", "1,25 Stück"),
        ("en-fr", "50K users", "50 000 clients", "50 clients"),
        ("en-de", "a 10k run", "ein Lauf von 10 km", "ein Lauf um 10"),
        ("de-en", "Sitz 12B", "seat 12 B", "seat 12"),
        ("en-ko", "5,000 USD", "5,000불", "5,000 원"),
        ("en-de", "3 million won", "3 Millionen Won", "3 Millionen Euro"),
    ],
)
def test_a_measure_does_not_become_another(direction, source, honest, changed):
    assert (problem(direction, source, honest), problem(direction, source, changed)) == (None, "units")
