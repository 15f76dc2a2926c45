"""Amounts as news writes them. news.txt has the same model-written phrases in every language."""

from pathlib import Path

import pytest

from nmt_runtime.pipeline.checks.review import review

LINES = Path(__file__).with_name("news.txt").read_text("utf-8").splitlines()
NEWS = {language: phrases for language, *phrases in (line.split(" | ") for line in LINES)}
ENGLISH = NEWS.pop("en")
SWAPS = [
    ("thousand", "million", "billion", "trillion"),
    ("$", "€", "£"),
    ("euros", "dollars", "yen", "rupees"),
    ("September", "November", "March"),
    ("per cent", "percentage points"),
]


def flagged(english, other, language):
    """From English, and into it."""
    found = review(english, other, "en", language), review(other, english, language, "en")
    return [bool({"numbers", "units"} & set(each)) for each in found]


def swapped(english):
    pairs = ((old, new) for words in SWAPS for old in words for new in words if old != new)
    return [english.replace(old, new) for old, new in pairs if old in english]


@pytest.mark.parametrize("language", NEWS)
def test_a_right_phrase_passes_and_every_swap_is_caught(language):
    for english, other in zip(ENGLISH, NEWS[language], strict=True):
        assert flagged(english, other, language) == [False, False], other
        for wrong in swapped(english):
            assert flagged(wrong, other, language) == [True, True], (wrong, other)


MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
# "In January" and so on, where that takes an ending.
IN_A_MONTH = """
az yanvarda fevralda martda apreldə mayda iyunda iyulda avqustda sentyabrda oktyabrda noyabrda dekabrda
be студзені лютым сакавіку красавіку маі чэрвені ліпені жніўні верасні кастрычніку лістападзе снежні
bn জানুয়ারিতে ফেব্রুয়ারিতে মার্চে এপ্রিলে মে জুনে জুলাইয়ে আগস্টে সেপ্টেম্বরে অক্টোবরে নভেম্বরে ডিসেম্বরে
bs januaru februaru martu aprilu maju junu julu avgustu septembru oktobru novembru decembru
cs lednu únoru březnu dubnu květnu červnu červenci srpnu září říjnu listopadu prosinci
el Ιανουάριο Φεβρουάριο Μάρτιο Απρίλιο Μάιο Ιούνιο Ιούλιο Αύγουστο Σεπτέμβριο Οκτώβριο Νοέμβριο Δεκέμβριο
et jaanuaris veebruaris märtsis aprillis mais juunis juulis augustis septembris oktoobris novembris detsembris
gu જાન્યુઆરીમાં ફેબ્રુઆરીમાં માર્ચમાં એપ્રિલમાં મેમાં જૂનમાં જુલાઈમાં ઓગસ્ટમાં સપ્ટેમ્બરમાં ઓક્ટોબરમાં નવેમ્બરમાં ડિસેમ્બરમાં
he בינואר בפברואר במרץ באפריל במאי ביוני ביולי באוגוסט בספטמבר באוקטובר בנובמבר בדצמבר
hr siječnju veljači ožujku travnju svibnju lipnju srpnju kolovozu rujnu listopadu studenome prosincu
hu januárban februárban márciusban áprilisban májusban júniusban júliusban augusztusban szeptemberben októberben novemberben decemberben
kn ಜನವರಿಯಲ್ಲಿ ಫೆಬ್ರವರಿಯಲ್ಲಿ ಮಾರ್ಚ್‌ನಲ್ಲಿ ಏಪ್ರಿಲ್‌ನಲ್ಲಿ ಮೇನಲ್ಲಿ ಜೂನ್‌ನಲ್ಲಿ ಜುಲೈನಲ್ಲಿ ಆಗಸ್ಟ್‌ನಲ್ಲಿ ಸೆಪ್ಟೆಂಬರ್‌ನಲ್ಲಿ ಅಕ್ಟೋಬರ್‌ನಲ್ಲಿ ನವೆಂಬರ್‌ನಲ್ಲಿ ಡಿಸೆಂಬರ್‌ನಲ್ಲಿ
lt sausį vasarį kovą balandį gegužę birželį liepą rugpjūtį rugsėjį spalį lapkritį gruodį
lv janvārī februārī martā aprīlī maijā jūnijā jūlijā augustā septembrī oktobrī novembrī decembrī
ml ജനുവരിയിൽ ഫെബ്രുവരിയിൽ മാർച്ചിൽ ഏപ്രിലിൽ മേയിൽ ജൂണിൽ ജൂലൈയിൽ ഓഗസ്റ്റിൽ സെപ്റ്റംബറിൽ ഒക്ടോബറിൽ നവംബറിൽ ഡിസംബറിൽ
pl styczniu lutym marcu kwietniu maju czerwcu lipcu sierpniu wrześniu październiku listopadzie grudniu
ru январе феврале марте апреле мае июне июле августе сентябре октябре ноябре декабре
sk januári februári marci apríli máji júni júli auguste septembri októbri novembri decembri
sl januarja februarja marca aprila maja junija julija avgusta septembra oktobra novembra decembra
sq janarit shkurtit marsit prillit majit qershorit korrikut gushtit shtatorit tetorit nëntorit dhjetorit
sr јануару фебруару марту априлу мају јуну јулу августу септембру октобру новембру децембру
ta ஜனவரியில் பிப்ரவரியில் மார்ச்சில் ஏப்ரலில் மேயில் ஜூனில் ஜூலையில் ஆகஸ்டில் செப்டம்பரில் அக்டோபரில் நவம்பரில் டிசம்பரில்
te జనవరిలో ఫిబ్రవరిలో మార్చిలో ఏప్రిల్‌లో మేలో జూన్‌లో జూలైలో ఆగస్టులో సెప్టెంబరులో అక్టోబరులో నవంబరులో డిసెంబరులో
tr ocakta şubatta martta nisanda mayısta haziranda temmuzda ağustosta eylülde ekimde kasımda aralıkta
uk січні лютому березні квітні травні червні липні серпні вересні жовтні листопаді грудні
"""  # noqa: E501


@pytest.mark.parametrize("row", IN_A_MONTH.strip().splitlines(), ids=lambda row: row[:2])
def test_a_month_is_known_under_its_ending(row):
    language, *names = row.split()
    found = {
        name: (flagged(f"in {right}", name, language), flagged(f"in {wrong}", name, language))
        for name, right, wrong in zip(names, MONTHS, MONTHS[1:] + MONTHS[:1], strict=True)
    }
    assert [name for name in names if found[name] != ([False, False], [True, True])] == []


@pytest.mark.parametrize(
    ("language", "english", "honest", "changed"),
    [
        ("de", "from October to April", "von Oktober bis April", "von April bis April"),
        (
            "cs",
            "2 May, 4 May and 1 June",
            "2. května, 4. května a 1. června",
            "2. května, 4. června a 1. června",
        ),
        ("fr", "on 2 May and 4 May", "les 2 et 4 mai", "les 2 mai et 4 juin"),
        ("de", "3:05.20 minutes behind", "3:05,20 Minuten zurück", "3:05,20 Stunden zurück"),
        ("de", "won 14.5-13.5", "gewann 14,5:13,5", "gewann 14,5:12,5"),
        ("ko", "12 miles away", "12mile 거리", "12km 거리"),
        ("ko", "25 million won", "2천500만원", "2천500억원"),
        ("ko", "125 million people", "1억 2천500만 명", "1억 2천50만 명"),
        ("ko", "Article 3", "제3조", "3조 5천억"),
        ("pl", "at 50 Mbit/s", "z 50 Mb/s", "z 50 Gb/s"),
        ("uk", "at 50 Mbit/s", "на 50 Мбіт/с", "на 50 Гбіт/с"),
        ("it", "4 times as much", "4 volte tanto", "5 volte tanto"),
        ("vi", "4 times as much", "gấp 4 lần", "gấp 5 lần"),
        ("el", "in 330 AD", "το 330 μ.Χ.", "το 320 μ.Χ."),
        ("cs", "of magnitude 7.1", "o síle 7,1 stupně", "o síle 7,1 procenta"),
        ("tr", "scored 30 runs", "30 puan aldı", "yüzde 30 aldı"),
        ("hi", "Rs 500", "रु. 500", "$500"),
        ("de", "at 10 p.m.", "um 22 Uhr", "um 10 Uhr"),
        ("de", "at 10 p.m.", "abends um 10 Uhr", "morgens schon um 10 Uhr"),
        ("hi", "at 9:30 p.m.", "रात को करीब 9:30 बजे", "करीब 9:30 बजे"),
        ("pt", "at 9:30 p.m.", "hoje à noite, às 9:30", "às 9:30"),
    ],
)
def test_only_the_changed_amount_is_flagged(language, english, honest, changed):
    assert flagged(english, honest, language) == [False, False]
    assert flagged(english, changed, language) == [True, True]
