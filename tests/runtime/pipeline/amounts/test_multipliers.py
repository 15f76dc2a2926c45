import pytest

from nmt_runtime.pipeline.amounts import with_multipliers_in_full
from nmt_runtime.pipeline.placeholders import CLOSE, OPEN
from support.scripted_translator import scripted, translate


@pytest.mark.parametrize(
    ("language", "text", "in_full"),
    [
        ("en", "from $4bn to £1.5tn.", "from $4 billion to £1.5 trillion."),
        ("en", "$22T, $10B, $3M and $85k", "$22 trillion, $10 billion, $3 million and $85 thousand"),
        ("en", "a £2-3m-a-year deal", "a £2-3 million-a-year deal"),
        ("en", f"{OPEN}$3.2{CLOSE}m", f"{OPEN}$3.2{CLOSE} million"),
        ("en", "USD 7 m or 30m euros", "USD 7 million or 30 million euros"),
        ("en", "Rs. 500 cr. for 8bn people", "Rs. 500 crore for 8 billion people"),
        (
            "de",
            "5 Mio. Kunden, 3 Mrd. € und 12 Mio.",
            "5 Millionen Kunden, 3 Milliarden Euro und 12 Millionen.",
        ),
        ("de", "250 TEUR. Oder 40 T€", "250 Tausend EUR. Oder 40 Tausend Euro"),
        ("de", "2 Bio. US-Dollar", "2 Billionen US-Dollar"),
        ("fr", "50 k€, 5 M$ et 3,2 Md€", "50 mille €, 5 millions de dollars et 3,2 milliards d'euros"),
        ("fr", "40 Mds d'euros", "40 milliards d'euros"),
    ],
)
def test_a_short_multiplier_is_spelt_out(language, text, in_full):
    assert with_multipliers_in_full(text, language) == in_full


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "A 5m wall, a 10k run, 4K video, 3M tape and seat 12B"),
        ("en", "a $5 T-shirt, a $60 B&B, $5 million, $40 m² and €3 more"),
        ("en", "a 25 mm Euro cylinder, a 7.5t Euro 6 lorry, a 70mm euro lock, $9.99 m/m"),
        ("de", "3 m Euro-Paletten, Eier für € 3,49 Bio und € 2,19 normal"),
        ("de", "Er zahlte 20 Mio. Trainer Roth ist zufrieden."),
        ("en", "Sizes: S $18 M $20 L $22"),
        ("de", "2 Bio-Eier, 3 Bio Äpfel und 5 m Stoff für 4 € mehr"),
        ("fr", "En 2019 M. Roux a mis 5 mn, et les 20 € m'ont suffi"),
        ("hi", "$5m"),
    ],
)
def test_a_letter_that_may_mean_something_else_is_left(language, text):
    assert with_multipliers_in_full(text, language) == text


@pytest.mark.parametrize(
    ("source", "shown"),
    [("We made $3M.", "We made $3 million."), ("$3M", None), ("WE MADE $3M.", "$3 million.")],
)
def test_the_model_is_shown_the_multiplier_in_full(source, shown):
    translator = scripted(lambda text: "Wir machten 3 Millionen Dollar.")
    result, flags = translate(translator, source)
    rounds = translator.models[0].rounds
    assert not flags and result.isupper() == source.isupper()
    assert rounds[0][0].endswith(shown) if shown else result == source


def test_a_letter_that_the_model_drops_is_hidden_with_its_figure():
    drafts = {"We have 50K users.": "Wir haben 50 Nutzer.", "We have 37 users.": "Wir haben 37 Nutzer."}
    translator = scripted(lambda text: drafts.get(text, "Nein."))
    assert translate(translator, "We have 50K users.") == ("Wir haben 50K Nutzer.", [])
