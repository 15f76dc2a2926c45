"""Negation, stray scripts and padding, none of which needs a model."""

import gzip

import pytest

from nmt_runtime.models import catalogue
from nmt_runtime.pipeline.checks.names import without_padding
from nmt_runtime.pipeline.checks.negation import negation_changed
from nmt_runtime.pipeline.checks.review import review

# "I know" and "I do not know", or the like.
KNOWING = """
ar أعرف|لا أعرف;az Bilirəm|Bilməyəcəyəm;be Я ведаю|Я не ведаю;bg Знам|Не знам
bn আমি যাব।|আমি যাব না।;bs Znam|Ne znam;ca Ho sé|No ho sé;cs Vím|Nevím
da Jeg ved det|Jeg ved det ikke;de Ich weiß es|Ich weiß es nicht;el Ξέρω|Δεν ξέρω
es Lo sé|No lo sé;et Ma tean|Ma ei tea;fa می‌دانم|نمی‌دانم;fi Tiedän|En tiedä
fr Je sais|Je ne sais pas;gu મને ખબર છે|મને ખબર નથી;he אני יודע|אני לא יודע
hi मुझे पता है|मुझे नहीं पता;hr Znam|Ne znam;hu Tudom|Nem tudom;id Saya tahu|Saya tidak tahu
is Ég veit|Ég veit ekki;it Lo so|Non lo so;ja 知っています。|知りません。;kn ನನಗೆ ಗೊತ್ತು|ನನಗೆ ಗೊತ್ತಿಲ್ಲ
ko 알아요|알지 못해요;lt Žinau|Nežinau;lv Es zinu|Es nezinu;ml മനസ്സിലായി|മനസ്സിലായില്ല
ms Saya tahu|Saya tidak tahu;nb Jeg vet|Jeg vet ikke;no Jeg vet|Jeg vet ikke
nl Ik weet het|Ik weet het niet;pl Wiem|Nie wiem;pt Eu sei|Eu não sei;ro Știu|Nu știu
ru Я знаю|Я не знаю;sk Viem|Neviem;sl Vem|Ne vem;sq E di|Nuk e di;sr Знам|Не знам
sv Jag vet|Jag vet inte;ta எனக்குத் தெரியும்|எனக்குத் தெரியவில்லை
te నాకు తెలిసింది|నాకు తెలియలేదు;th ฉันรู้|ฉันไม่รู้;tr Biliyorum|Bilmiyorum;uk Я знаю|Я не знаю
vi Tôi biết|Tôi không biết;zh 我知道|我不知道;zh-Hant 我知道|我不知道
"""
SAYINGS = dict(each.split(" ", 1) for each in KNOWING.strip().replace("\n", ";").split(";"))
LANGUAGES = sorted(
    {tag for entry in catalogue.entries() for pair in entry.directions for tag in pair} - {"en"}
)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_negation_is_checked_both_ways_in_every_catalogue_language(language):
    for english_denies, english in enumerate(["I know.", "I don’t know."]):
        for denies, other in enumerate(SAYINGS[language].split("|")):
            assert negation_changed(english, other, "en", language) == (denies != english_denies)
            assert negation_changed(other, english, language, "en") == (denies != english_denies)


@pytest.mark.parametrize(
    ("text", "output", "target"),
    [
        ("That is not possible.", "Das ist unmöglich.", "de"),
        ("It is not only cheap.", "Es ist billig und mehr.", "de"),
        ("It is cold, isn't it?", "Es ist kalt, oder?", "de"),
        ("I only have two.", "Je n'en ai que deux.", "fr"),
        ("I do not know.", "Sijui.", "sw"),
    ],
)
def test_another_way_to_say_it_and_a_language_without_lists_pass(text, output, target):
    assert not negation_changed(text, output, "en", target)


def test_people_who_translate_are_seldom_flagged(shared):
    texts = {
        path.name.removesuffix(".txt.gz"): gzip.decompress(path.read_bytes()).decode().splitlines()[::8]
        for path in (shared / "data/flores-all").iterdir()
    }
    english = texts.pop("en")
    alarms = [
        negation_changed(*pair, "en", tag)
        for tag, lines in texts.items()
        for pair in zip(english, lines, strict=True)
    ]
    assert sum(alarms) < 0.01 * len(alarms)


@pytest.mark.parametrize(
    ("text", "output", "target", "kinds"),
    [
        ("Do not open the window.", "Öffnen Sie das Fenster.", "de", ["negation"]),
        ("Take me to this address.", "मुझे इस 주소 पर ले चलो।", "hi", ["script"]),
        ("The word мир means peace.", "Das Wort мир bedeutet Frieden.", "de", []),
        ("The number pi is endless.", "Die Zahl π ist endlos.", "de", []),
    ],
)
def test_any_translation_is_checked_for_negation_and_script(text, output, target, kinds):
    assert review(text, output, "en", target) == kinds


@pytest.mark.parametrize(
    ("text", "output", "kept"),
    [
        ("Ngozi Okafor", "Ngozi Okafor (em inglês)", "Ngozi Okafor"),
        ("Ask Zorbo.", "Pergunte a Zorbo (em.", "Pergunte a Zorbo."),
        ("Zorbo:", "Zorbo: (em inglês)", "Zorbo:"),
        ("Cancelar", "Cancel Cancel", "Cancel"),
        ("Zorbo (new)", "Zorbo (novo)", "Zorbo (novo)"),
        ("Optional name", "Nome (opcional)", "Nome (opcional)"),
    ],
)
def test_padding_is_taken_off_and_content_is_not(text, output, kept):
    assert without_padding(text, output) == kept
