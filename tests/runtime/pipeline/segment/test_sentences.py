import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.languages import get_language, known_tags
from nmt_runtime.models import catalogue
from nmt_runtime.pipeline.segment.layout import MAX_SENTENCE_CHARACTERS, Layout
from nmt_runtime.pipeline.segment.sentences import sentence_ends
from support.scripted_translator import passage, written


def sentences(text, language="en"):
    return [written(each.source) for each in Layout(passage(text), language, "xx").sentences]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The shop is shut.¦ Is it late?¦ Go home!"),
        ("en", "We met Prof. Adams at approx. 6 p.m. in the hall.¦ It rained."),
        ("en", "See Fig. 4 and No. 7, e.g. Table 2.¦ He said no.¦ 12 people left."),
        ("en", "John F. Kennedy lived in the U.S. for years.¦ So did I.¦ Yahoo! is older."),
        ("en", "Ask Ms. Lee or Mx. Kim on Tue. Jan. 5 in Rm. 12.¦ It took 40 ms.¦ Look at the Sun.¦ Go."),
        ("fr", "Me. Roux et Mr. Hill viennent le 3 déc. 2026.¦ Ils sont sept.¦ Bien."),
        ("de", "Die Fa. Berg, gegr. 1990, zieht am 2. Okt. nach Bonn.¦ Gut."),
        ("en", "i am here.¦ you are not."),
        ("en", '"Why?" she asked.¦ "Wait... it is 2.5 km."¦ We walked.'),
        ("en", "Open example.org/a.B now.¦ Run `a. B` and wait."),
        ("de", "Herr Dr. Lang wohnt seit dem 3. Mai im 2. Stock.¦ Die Miete ist ca. 700 Euro."),
        ("de", "Wir waren 20.¦ Dann kam z. B. Anna.¦ Sie kam 1990.¦ Heinrich VIII. Tudor nicht."),
        ("de", "Es sind 2 Bio. US-Dollar und 7 Mia. Franken.¦ Es kam Mia.¦ Euro hat sie nicht."),
        ("de", "Es sind 5 Mio.¦ Die Firma hat 2 Mio. Kunden, Läden usw.¦ Das reicht."),
        ("de", "3. Oktober ist ein Feiertag."),
        ("fr", "M. Martin a env. 30 ans.¦ « Ça va ? » dit-il.¦ Oui !"),
        ("hi", "आज गर्मी है।¦ डॉ. वर्मा घर पर हैं।¦ क्या ए. के. सिंह आए?¦ वे नहीं आए|¦ ठीक है"),
        ("ko", '길이는 3.5m입니다.¦ 오늘 갈게요.¦좋아요!¦ "가자!" 하고 말했다.'),
        ("zh", "你好。¦我很好！¦他说：“走吧。”"),
        ("ru", "В 1990 г. А. С. Иванов ушёл.¦ Это всё."),
        ("zh", "你来吗?¦我不来!¦“走吧。”他说。¦“好。”¦价格是３．５元．¦见 Yahoo!新闻的说明。"),
        ("zh", '他走了。¦"好的。"¦他说"不行。"¦我们也走。'),
        ("zh-TW", "約翰．甘迺迪來了。¦他很高興。"),
        ("zh-TW", "今天下雨．¦明天放晴．"),
        ("ja", "彼は「もう遅い。帰ろう。」と言った。¦本当?¦「はい。」¦そして帰った．¦値は３．５だ．"),
        ("hr", "Rođen je 2016. godine, npr. u sv. Petru.¦ Bilo je to 2017.¦ Marko zna."),
        ("fi", "Hän tuli 3. toukokuuta.¦ Hän oli 2.¦ Se riitti.¦ Palkinto meni Annalle.¦ 29-vuotias voitti."),
        ("pl", "Minister ds. Europy i J. F. Kennedy mówili w 1961 r. o tym.¦ Kupił chleb itd.¦ Anna nie."),
        ("sv", "Vi ses kl. 10 med t.ex. Anna.¦ Ta med mat osv. till oss.¦ Bra."),
        ("es", "Llegó a EE. UU. en el 300 a. C. con la Sra. Ruiz.¦ ¿Vienes?¦ Sí."),
        ("de", "Es kostet mtl. 20 Euro abzgl. Rabatt, bei gesetzl. festem Satz.¦ Gut."),
        ("en", "Excuse me.¦ Does it work in the U.S.¦ Such is life.¦ No.¦ Men differ."),
        ("de-CH", "Das ist z. B. der 3. Stock.¦ Gut."),
        ("el", "Τι ώρα είναι;¦ Ο κ. Νίκος ήρθε π.χ. χθες.¦ Ναι."),
        ("be", "У 1990 г. ён пайшоў.¦ Гэта ўсё."),
        ("ar", "جاء د. أحمد.¦ هل رأيته؟¦ نعم."),
        ("he", "ג'ון פ. קנדי הגיע.¦ כולם שמחו."),
        ("bn", "ড. রহমান এসেছেন।¦ তিনি ভালো আছেন।"),
        ("ta", '"நான் வருகிறேன்." என்று திரு. ராமன் சொன்னார்.¦ சரி.'),
        ("th", "ดร. สมชาย มาถึงเมื่อ พ.ศ. 2560 ครับ¦ วันนี้อากาศดีมากและทุกคนมีความสุข¦ เขากล่าวว่า เราจะไป"),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(language, text):
    assert sentences(text.replace("¦", ""), language) == [each.strip() for each in text.split("¦")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"It is late. Go home," he said.', ["It is late.", 'Go home," he said.']),
        ("1. Open it. 2. Shut it.", ["Open it.", "Shut it."]),
        ("• 🎉 Well done :-) 👍🏽", ["Well done"]),
        ("What a party 🎉 See you soon", ["What a party", "See you soon"]),
        ("Name\tPlace of birth | Home town", ["Name", "Place of birth", "Home town"]),
        ("⟨It is true.⟩◊ ⟨Read⟩ it.", ["It is true.", "⟨Read⟩ it."]),
        ("%s: file not found: %s", ["file not found:"]),
        ("one line\n   and the next", ["one line and the next"]),
    ],
)
def test_what_surrounds_a_sentence_is_not_part_of_it(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize("unit", ["many words ", "字", "a clause, "])
def test_an_endless_sentence_is_divided_and_nothing_is_cut_off(unit):
    found = sentences(unit * 2000)
    assert max(map(len, found)) <= MAX_SENTENCE_CHARACTERS
    assert "".join(found).replace(" ", "") == (unit * 2000).replace(" ", "")


CATALOGUED = sorted({tag for entry in catalogue.entries() for pair in entry.directions for tag in pair})


@pytest.mark.parametrize("tag", CATALOGUED)
def test_every_catalogue_language_has_probes_in_its_own_script_that_split_apart_again(tag):
    language = get_language(tag)
    probes = [probe.replace("_", "Zorvak") for probe in language.probes]
    assert len(probes) >= 4 and all(map(language.letter.search, language.probes))
    if language.full_stop:
        assert sentences((" " * language.spaced).join(probes), tag) == probes


@given(st.text(' .!?…。．;|"“」「aZ3字กड가\n'), st.sampled_from(sorted(known_tags())))
def test_an_end_always_lies_inside_the_text(text, tag):
    assert all(0 < end <= len(text) for end in sentence_ends(text, tag))
