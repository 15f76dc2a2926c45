"""Amounts in every language that has a model. The sentences are model-written."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime.languages.language import DATA
from nmt_runtime.pipeline.amounts import Reading, hide_amounts, localise, mend, numbers_changed, units_changed

LANGUAGES = sorted(path.parent.name for path in DATA.glob("*/amounts.toml"))


def fault(source, ours, output, theirs):
    sides = Reading(source, ours), Reading(output, theirs)
    return "numbers" if numbers_changed(*sides) else "units" if units_changed(*sides) else None


def mended(direction, source, output):
    ours, theirs = direction.split(">")
    return mend(Reading(source, ours), Reading(output, theirs)).text


# 25 euros, 20 milligrams, 3 million and 6 March, as a sentence would inflect them.
PHRASES = """
ar | 25 يورو | 20 ملغ | 3 ملايين | في 6 مارس
az | 25 avroya | 20 mq | 3 milyondan | 6 martda
be | 25 еўра | 20 мг | 3 мільёнамі | 6 сакавіка
bg | 25 евро | 20 мг | 3 милиона | на 6 март
bn | ২৫ ইউরোর | ২০ মিলিগ্রাম | ৩০ লক্ষ | ৬ মার্চে
bs | 25 eura | 20 miligrama | 3 miliona | 6. marta
ca | 25 euros | 20 mil·ligrams | 3 milions | el 6 de març
cs | 25 eurech | 20 miligramů | 3 milionech | 6. března
da | 25 euro | 20 milligram | 3 mio. | den 6. marts
de | 25 Euro | 20 Milligramm | 3 Mio. | am 6. März
el | 25 ευρώ | 20 mg | 3 εκατομμυρίων | στις 6 Μαρτίου
es | 25 euros | 20 miligramos | 3 millones | el 6 de marzo
et | 25 eurot | 20 milligrammi | 3 miljonile | 6. märtsil
fa | ۲۵ یورو | ۲۰ میلی‌گرم | ۳ میلیون | ۶ مارس
fi | 25 euroa | 20 milligrammaa | 3 miljoonalla | 6. maaliskuuta
fr | 25 euros | 20 milligrammes | 3 millions | le 6 mars
gu | ૨૫ યુરોમાં | 20 મિલિગ્રામ | 30 લાખ | 6 માર્ચે
he | 25 יורו | 20 מ"ג | 3 מיליון | ב-6 במרץ
hi | २५ यूरो | 20 मिलीग्राम | 30 लाख | 6 मार्च को
hr | 25 eura | 20 miligrama | 3 milijuna | 6. ožujka
hu | 25 euróba | 20 milligrammot | 3 millióan | március 6-án
id | 25 euro | 20 miligram | 3 juta | 6 Maret
is | 25 evrur | 20 milligrömm | 3 milljónum | 6. mars
it | 25 euro | 20 milligrammi | 3 milioni | il 6 marzo
ja | 25ユーロです | 20ミリグラムを | 300万人 | 3月6日に
kn | 25 ಯುರೋಗಳು | 20 ಮಿಲಿಗ್ರಾಂ | 30 ಲಕ್ಷ | ಮಾರ್ಚ್ 6
ko | 25유로입니다 | 20밀리그램을 | 300만 명 | 3월 6일에
lt | 25 eurus | 20 miligramų | 3 mln. | kovo 6 d.
lv | 25 eiro | 20 miligramus | 3 miljoniem | 6. martā
ml | 25 യൂറോയാണ് | 20 മില്ലിഗ്രാം | 30 ലക്ഷം | മാർച്ച് 6
ms | 25 euro | 20 miligram | 3 juta | 6 Mac
nb | 25 euro | 20 milligram | 3 millioner | 6. mars
nl | 25 euro | 20 milligram | 3 miljoen | op 6 maart
pl | 25 euro | 20 miligramów | 3 milionami | 6 marca
pt | 25 euros | 20 miligramas | 3 milhões | em 6 de março
ro | 25 de euro | 20 de miligrame | 3 milioane | pe 6 martie
ru | 25 евро | 20 мг | 3 миллионами | 6 марта
sk | 25 eur | 20 miligramov | 3 miliónmi | 6. marca
sl | 25 evrov | 20 miligramov | 3 milijone | 6. marca
sq | 25 euro | 20 miligramë | 3 milionë | më 6 mars
sr | 25 evra | 20 милиграма | 3 милиона | 6. marta
sv | 25 euro | 20 milligram | 3 miljoner | den 6 mars
ta | 25 யூரோக்கள் | 20 மில்லிகிராம் | 30 லட்சம் | மார்ச் 6
te | 25 యూరోలు | 20 మిల్లీగ్రాములు | 30 లక్షల | మార్చి 6న
th | ราคา 25 ยูโร | 20 มิลลิกรัม | 3 ล้านคน | วันที่ 6 มีนาคม
tr | 25 avroya | 20 miligramlık | 3 milyondan | 6 Mart'ta
uk | 25 євро | 20 мг | 3 мільйонами | 6 березня
vi | 25 euro | 20 miligam | 3 triệu | ngày 6 tháng 3
zh | 25欧元 | 20毫克 | 300万人 | 3月6日
zh-Hant | 25歐元 | 20毫克 | 300萬人 | 3月6日
"""
ROWS = [row.split(" | ") for row in PHRASES.strip().split("\n")]
ENGLISH = [
    ("25 euros", "25 dollars", "units"),
    ("20 mg", "20 g", "units"),
    ("3 million", "3 billion", "numbers"),
    ("on March 6", "on May 6", "numbers"),
]


def test_every_language_with_data_has_a_row():
    assert {row[0].partition("-")[0] for row in ROWS} | {"en"} == set(LANGUAGES)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_a_price_a_dose_a_multiplier_and_a_month_are_checked_both_ways(row):
    language, *phrases = row
    for phrase, (right, wrong, kind) in zip(phrases, ENGLISH, strict=True):
        assert [fault(right, "en", phrase, language), fault(phrase, language, right, "en")] == [None] * 2, (
            phrase
        )
        assert [fault(wrong, "en", phrase, language), fault(phrase, language, wrong, "en")] == [kind] * 2, (
            phrase
        )


@pytest.mark.parametrize(
    ("language", "english", "honest", "changed", "kind"),
    [
        ("fi", "The ticket costs 25 euros.", "Lippu maksaa 25 euroa.", "Lippu maksaa 25 dollaria.", "units"),
        ("es", "Take 20 mg.", "Tome 20 mg.", "Tome 20 g.", "units"),
        ("es", "It opens in March.", "Abre en marzo.", "Abre en mayo.", "numbers"),
        (
            "es",
            "from 4 March to 5 May",
            "del 4 de marzo al 5 de mayo",
            "del 4 de mayo al 5 de mayo",
            "numbers",
        ),
        ("es", "You may march on.", "Puedes seguir en junio.", "Puedes seguir 7 días.", "numbers"),
        ("es", "2 billion", "2 mil millones", "2 billones", "numbers"),
        ("pl", "5 million people", "5 milionów ludzi", "5 miliardów ludzi", "numbers"),
        ("pl", "three dogs", "trzy psy", "cztery psy", "numbers"),
        ("lt", "in 1990, 40 m high", "1990 m. 40 m aukščio", "1990 m. 40 km aukščio", "units"),
        ("pt", "at 10 p.m.", "às 10 da noite", "às 10 da manhã", "numbers"),
        ("pt", "at 3 p.m.", "às 15h00", "às 16h00", "numbers"),
        ("pt", "R$ 5", "5 reais", "5 dólares", "units"),
        ("ko", "at 5 p.m.", "오후 5시에", "오전 5시에", "numbers"),
        ("ko", "3 million dollars", "3백만불에", "3천만불에", "numbers"),
        ("fr", "on 9 May", "le 9 mai, mais tard", "le 9 mars, mais tard", "numbers"),
        ("hi", "over 15 years", "15 से ज़्यादा साल", "15 महीने", "units"),
        ("fa", "3.5 per cent", "۳/۵ درصد", "۳/۶ درصد", "numbers"),
        ("ar", "2,500 people", "2،500 شخص", "2،600 شخص", "numbers"),
        ("ro", "2.5 million euros", "2,5 mil. de euro", "2,5 mld. de euro", "numbers"),
        ("es", "every 8 hours", "cada 8 horas", "cada 8 días", "units"),
        ("ru", "every 8 days", "каждые 8 дней", "каждые 8 часов", "units"),
        ("th", "on 17 January", "17 ม.ค.", "17 ก.พ.", "numbers"),
        ("nl", "at 11:35 pm", "om 23.35 uur", "om 22.35 uur", "numbers"),
        ("ru", "at -5 °C", "при минус 5 градусах", "при 5 градусах", "numbers"),
        ("it", "at 30 °C", "a 30 gradi", "a 30 °F", "units"),
        ("tr", "up 20 percent", "yüzde 20 arttı", "20 arttı", "units"),
        ("zh", "in the 1990s", "在20世纪90年代", "在20世纪80年代", "numbers"),
        ("de", "in the 1920s", "in den 1920ern", "in den 1820ern", "numbers"),
        ("ja", "120 million yen", "1億2000万円", "1億200万円", "numbers"),
        ("hi", "Rs 85 million", "8.5 करोड़ रुपये", "8.5 लाख रुपये", "numbers"),
        ("sv", "100 and 200 metres", "100 och 200 meter", "100 fot och 200 meter", "units"),
    ],
)
def test_a_fault_is_found_in_either_direction(language, english, honest, changed, kind):
    assert [fault(english, "en", honest, language), fault(honest, language, english, "en")] == [None, None]
    assert [fault(english, "en", changed, language), fault(changed, language, english, "en")] == [kind, kind]


@pytest.mark.parametrize(
    ("english", "swahili", "kind"),
    [
        ("25 euros in March", "yuro 25 mwezi Machi", None),
        ("3 dogs", "mbwa watatu", None),
        ("three dogs", "mbwa 3", None),
        ("2,000,000 people", "watu milioni 2", None),
        ("25 euros", "yuro 26", "numbers"),
        ("20 mg", "20 g", "units"),
    ],
)
def test_a_language_without_data_has_only_its_figures_and_symbols_checked(english, swahili, kind):
    assert [fault(english, "en", swahili, "sw"), fault(swahili, "sw", english, "en")] == [kind, kind]


@pytest.mark.parametrize(
    ("direction", "source", "output", "expected"),
    [
        ("pt>en", "às 10 da noite", "at 10 a.m.", "at 10 p.m."),
        ("pt>en", "às 2 da madrugada", "at 2 PM", "at 2 AM"),
        ("pt>en", "às 9:30 na sala 12", "at 9:30 p.m. in room 12", "at 9:30 in room 12"),
        ("pt>en", "Hoje à noite saímos às 9:30.", "We leave at 9:30 p.m.", "We leave at 9:30 p.m."),
        ("pt>en", "Hoje à noite saímos às 9:30.", "We leave at 9:30 a.m.", "We leave at 9:30."),
        ("ru>en", "в 8 часов вечера", "at 8 a.m.", "at 8 p.m."),
        ("zh>en", "下午3点", "at 3 a.m.", "at 3 p.m."),
        ("en>pt", "at 12:15 am", "às 12:15", "às 0:15"),
        ("pt>en", "Lei 10.931/04", "Law 10,931/04", "Law 10.931/04"),
        ("pt>en", "a Lei 8.666", "Law 8,666", "Law 8.666"),
        ("pt>en", "É 12.345-000.", "It is 12,345-000.", "It is 12.345-000."),
        ("pt>en", "de 1.500-2.000 dias", "1.500-2.000 days", "1,500-2,000 days"),
        ("en>ru", "1,250.5 km", "1,250.5 км", "1\u00a0250,5 км"),
        ("en>pl", "1,250.5 km", "1.250,5 km", "1\u00a0250,5 km"),
        ("en>sv", "1,250.5 km", "1 250,5 km", "1 250,5 km"),
        ("en>es-MX", "1,250.5 km", "1.250,5 km", "1,250.5 km"),
        ("en>de-CH", "1,250.5 km", "1.250,5 km", "1'250.5 km"),
        ("en>zh", "2.3 billion", "23亿", "23亿"),
    ],
)
def test_a_slip_is_put_right(direction, source, output, expected):
    assert mended(direction, source, output) == expected


def test_a_hidden_amount_is_written_the_targets_way_and_a_code_as_it_was():
    hidden = hide_amounts("Lei 10.931/04: R$ 1.250,5 e -2,5 mg", "pt", "en", "[{}]".format)
    assert hidden == "Lei [10.931/04]: [R$ 1,250.5] e [-2.5 mg]"


@settings(max_examples=200, derandomize=True)
@given(st.decimals(1, 10**9, places=2), st.sampled_from([*LANGUAGES, "pt-PT", "es-MX", "de-CH", "de-AT"]))
def test_a_figure_keeps_its_value_in_every_format(value, language):
    figure = localise(f"{value:,}", "en", language)
    assert [amount.value for amount in Reading(figure, language).amounts] == [value]
    assert localise(figure, language, "en") == f"{value:,}"


PIECES = "0 00 7 12 24 1990 2.5 1,250 ३ ۲ ２ : . , - + / ( ) $ € % ° m k h 万 억 시 点 लाख млн pm İ mil de e"
HEAPS = st.lists(st.sampled_from([*PIECES.split(), " ", " ", "\u00a0", "'"]), max_size=12).map("".join)


@settings(max_examples=500, derandomize=True)
@given(HEAPS, HEAPS, st.sampled_from(["en", "pt", "ru", "hi", "ko", "zh", "fa", "sw"]))
def test_any_heap_of_figures_agrees_with_itself_and_can_be_mended(text, other, language):
    assert fault(text, language, text, language) is None
    assert hide_amounts(text, language, language, lambda _: "x").count("x") <= len(text)
    assert mended(f"en>{language}", text, other).count("(") == other.count("(")


def test_the_committed_data_is_what_its_script_writes():
    pytest.importorskip("babel")
    script = Path(__file__).parents[4] / "scripts" / "build_cldr.py"
    program = f"import json, runpy; print(json.dumps(runpy.run_path({str(script)!r})['language_data']('pl')))"
    built = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    committed = json.loads((DATA / "pl" / "cldr.json").read_bytes())
    if built["credit"] != committed["credit"]:
        pytest.skip("the installed Babel has another release of CLDR")
    assert built == committed
