"""A figure's sign, unit, half of the day, month and fraction."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime.pipeline.amounts import in_plain_figures
from nmt_runtime.pipeline.checks.checker import Checker
from support.scripted_translator import backwards, scripted, translate


def checker(direction, source):
    return Checker(source, *direction.split("-"), is_known=lambda word: True)


@pytest.mark.parametrize(
    ("direction", "source", "honest", "changed"),
    [
        ("de-fr", "bei +3 bis +7 °C", "de 3 à 7 °C", "de -3 à -7 °C"),
        ("en-fr", "at minus 9 degrees", "à moins 9 degrés", "à moins de 9 degrés"),
        ("en-de", "frozen at 9 below zero", "bei -9 gefroren", "bei -8 gefroren"),
        ("en-de", "Income: ($4.2 million)", "Ertrag: (4,2 Mio. $)", "Ertrag: 4,2 Mio. $"),
        ("en-fr", "a result of $(4.5) million", "un résultat de (4,5 millions $)", "un résultat de $(4,5)"),
        ("en-de", "players aged 16+", "Spieler ab 16", "Spieler mit 16"),
        ("de-en", "etwa 0,4 Liter", "about 0.4 litres", "about 0.04 litres"),
        ("de-en", "etwa 2,5 Liter", "about 2.5 litres", "about 2 to 5 litres"),
        ("de-en", "in Johannes 3,16 steht", "it says in John 3:16", "it says in John 3:17"),
        ("en-de", "by 7 a.m. sharp", "pünktlich bis 7", "pünktlich bis 19"),
        ("de-en", "vom 2. bis 9. Juli", "from 2 to 9 July", "from 2 to 9 please"),
        ("en-de", "Ann May, 62, left", "Ann May, 62, ging", "Ann May, 26, ging"),
        (
            "en-de",
            "2 eggs and a half litre",
            "2 Eier und einen halben Liter",
            "3 Eier und einen halben Liter",
        ),
        ("en-fr", "a 50m roll", "un rouleau de 50 m", "50 millions"),
        ("en-fr", "on March 6", "le 6 mars", "le 6 mai"),
        ("en-de", "due on 6 March 2026", "fällig am 6.3.2026", "fällig am 6. in 2026"),
        ("de-en", "zweieinhalb Tage", "2.5 days", "two whole days"),
        ("de-en", "anderthalb Tage", "a day and a half", "half of a day"),
        ("en-de", "three and a half days", "dreieinhalb Tage", "drei ganze Tage"),
        ("de-en", "etwa 2,5 Tage", "two and a half days", "about two days"),
    ],
)
def test_a_number_keeps_what_qualifies_it(direction, source, honest, changed):
    check = checker(direction, source)
    assert (check.problem(honest), check.problem(changed)) == (None, "numbers")


@pytest.mark.parametrize(
    ("direction", "source", "honest", "changed"),
    [
        ("en-fr", "$2 or 80 cents", "2 $ ou 80 centimes", "2 $ ou 80 $"),
        ("en-de", "from $2 to 3", "von 2 $ bis 3 $", "von 2 bis 3"),
        ("en-fr", "a sum of 90 dollars", "une somme de 90 $", "une somme de 90"),
        ("en-fr", "a fee of AU$20", "des frais de 20 $ AU", "des frais de 20 $US"),
        ("de-en", "um 3 Prozentpunkte", "by 3 percentage points", "by 3 percent"),
        ("de-en", "ein Wert von 0,6 Promille", "a level of 0.6 per mille", "a level of 0.6%"),
        ("de-en", "ein Wert von 7", "a value of 7", "a value of 7%"),
        ("fr-en", "20 % en vingt ans", "20% in 20 years", "20 in 20 years"),
        ("de-en", "200 Grad, 40 Min.", "200 degrees, 40 minutes", "200 degrees, 40 degrees"),
        ("en-fr", "2 tablespoons of oil", "2 cuillères à soupe d'huile", "2 cuillères à café d'huile"),
        ("fr-en", "les 12 livres à 3 euros", "the 12 books at 3 euros", "the 12 books at 3 each"),
        ("en-de", "by 2 per century", "um 2 je Jahrhundert", "um 2 % je Jahrhundert"),
        ("fr-en", "il fait 5 degrés", "it is 5° here", "it is 5 things"),
        ("en-de", "a 7.5t lorry", "ein 7,5-Tonner", "ein 7,5-Laster"),
    ],
)
def test_a_figure_keeps_its_own_unit(direction, source, honest, changed):
    check = checker(direction, source)
    assert (check.problem(honest), check.problem(changed)) == (None, "units")


@pytest.mark.parametrize(
    ("direction", "source", "output", "mended"),
    [
        ("en-de", "from 11 pm to 7 am", "von 23.00 bis 19.00 Uhr", "von 23.00 bis 7.00 Uhr"),
        ("en-fr", "from 9 pm to 9 am", "de 21h à 21h", "de 21h à 9h"),
        ("en-fr", "until 9 am, from 9 pm", "de 21h à 9h", "de 21h à 9h"),
        ("en-de", "at 12:15 a.m.", "um 12:15 Uhr", "um 0:15 Uhr"),
        ("en-de", "at 12 a.m.", "um 12 Uhr nachts", "um 12 Uhr nachts"),
        ("en-de", "at 12 p.m.", "um 12 Uhr", "um 12 Uhr"),
        ("de-en", "7 Uhr bis 17 Uhr", "7 p.m. to 17 p.m.", "7 o'clock to 5 p.m."),
        ("de-en", "um 21:30 Uhr", "at 9:30 AM", "at 9:30 PM"),
        ("de-en", "um 8 Uhr abends", "at 8 p.m.", "at 8 p.m."),
        ("de-en", "um 8 Uhr", "at 8 a.m.", "at 8 a.m."),
        ("de-en", "Es steht 4:2.", "It is 4:2 p.m.", "It is 4:2."),
        ("fr-en", "pendant 2h15", "for 2p.m.15", "for 2:15"),
        ("de-en", "die Klassen 5,6 und 7", "classes 5,6 and 7", "classes 5,6 and 7"),
        ("de-en", "etwa 5,6 Liter", "about 5,6 litres", "about 5.6 litres"),
        ("en-de", "Take 2.5 ml", "Nimm 2,5 ml", "Nimm 2,5 ml"),
        ("ko-en", "오후 5시에", "at 5 pm", "at 5 pm"),
        ("en-fr", "for NZ$20 each", "à NZ$20 $ chacun", "à NZ$20 chacun"),
        ("en-fr", "from $20 $30", "de $20 $30", "de $20 $30"),
    ],
)
def test_a_guess_of_the_model_is_put_right(direction, source, output, mended):
    assert checker(direction, source).mend(output) == mended


@pytest.mark.parametrize(
    ("language", "text", "plain"),
    [
        ("en", "minus 4 degrees for two and a half hours", "-4 degrees for 2.5 hours"),
        ("en", "plus or minus 4 degrees, 9 minus 4", "plus or minus 4 degrees, 9 minus 4"),
        ("en", "a second and a half", "a second and a half"),
        ("de", "anderthalb bis vierundeinhalb Tage", "1,5 bis 4,5 Tage"),
        ("de", "drei Billionen Euro", "3.000 Milliarden Euro"),
    ],
)
def test_a_retry_shows_them_in_figures(language, text, plain):
    assert in_plain_figures(text, language) == plain


@pytest.mark.parametrize(
    ("language", "text", "shown"),
    [
        ("de", "Wir essen um halb eins oder ab halb 8.", "Wir essen um 12:30 oder ab 7:30."),
        ("de", "Es ist halb leer.", "Es ist halb leer."),
        ("en", "Seen 1h ago or 15m ago", "Seen 1 hour ago or 15 minutes ago"),
        ("en", "Missed it 500m ago", "Missed it 500m ago"),
        ("en", "seen %ss ago", "seen 37 seconds ago"),
        ("en", "seen {n}d ago", "seen 37 days ago"),
        ("en", "over {count}k users", "over 37 users"),
        ("en", "It has 10◊ cells.", "It has 10 cells."),
    ],
)
def test_what_the_model_is_shown(language, text, shown):
    translator = scripted(backwards, languages=(language, "fr"))
    translate(translator, text)
    assert translator.models[0].rounds[0] == [shown]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("It has 10◊ cells.", "Il a 10 cellules.", "Il a 10◊ cellules."),
        ("It is ⟨$10⟩/month.", "Il est 10 $/mois.", "Il est ⟨10 $⟩/mois."),
        ("over {count}k users", "plus de 37 clients", "plus de {count}k clients"),
        ("It costs ⟨1,250.50⟩ dollars.", "Il coûte 1 250,50 dollars.", "Il coûte ⟨1 250,50⟩ dollars."),
    ],
)
def test_an_amount_stays_in_one_piece(source, output, expected):
    assert translate(scripted(lambda _: output, languages=("en", "fr")), source) == (expected, [])


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Add 2 1/2 cups now.", "Nimm eine 1/2 Tasse, 2 Mal."),
        ("It costs ₹900 daily.", "Es kostet 37 Euro am Tag."),
    ],
)
def test_a_mixed_fraction_that_falls_apart_or_a_second_currency_is_flagged(source, output):
    assert translate(scripted(lambda _: output), source)[1]


FRAGMENTS = """0 1 7 12 19 24 0,5 2.5 1,250 ३ ² : . , - + / ( ) $ € % ‰ ° AU$ m k M bn Mio. crore Billionen pm
a.m. Uhr h ago minus halb anderthalb zweieinhalb half and a et demi März APRİL May août İ cents Euro ◊ {n}"""
AMOUNTS = st.lists(
    st.tuples(st.sampled_from(FRAGMENTS.split()), st.sampled_from(["", " "])).map("".join),
    min_size=1,
    max_size=9,
).map(lambda pieces: "".join(pieces).strip())


@settings(max_examples=400)
@given(AMOUNTS, AMOUNTS, st.sampled_from(["en-de", "de-en", "fr-en", "en-fr", "ko-en"]))
def test_any_heap_of_figures_keeps_its_markup(text, output, direction):
    translator = scripted(lambda _: output.replace("◊", ""), languages=direction.split("-"))
    result, _ = translate(translator, f"So 세 {text} da")
    assert result.count("◊") == text.count("◊")
