import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from support.format_fakes import flags, identity, prose, read, render, saying, translate, unruly


def srt(*texts, step=2):
    return "".join(
        f"{number + 1}\n00:00:{number * step:02},000 --> 00:00:{number * step + 1:02},900\n{text}\n\n"
        for number, text in enumerate(texts)
    )


def vtt(*texts):
    return "WEBVTT\n\n" + re.sub(r"(?<=:\d\d),", ".", srt(*texts))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["I knew that you", "had sold it.", "Yes."], ["I knew that you had sold it.", "Yes."]),
        (["We went to", "Paris today."], ["We went to Paris today."]),
        (["I knew that...", "...you sold it."], ["I knew that you sold it."]),
        (["Well...", "Go home."], ["Well...", "Go home."]),
        (["<i>I knew that</i>", "<i>you sold</i>\n<i>the house.</i>"], ["I knew that you sold the house."]),
        (["- Who?\n- The man who", "sold it."], ["Who?", "The man who sold it."]),
        (["I said", "- no, wait."], ["I said", "no, wait."]),
        (["[door slams]", "who is it?"], ["door slams", "who is it?"]),
        (["ANNA: Go on\nBEN: Why?"], ["Go on", "Why?"]),
        (["THREE YEARS LATER", "Good morning."], ["THREE YEARS LATER", "Good morning."]),
        (["Row your boat", "Life is a dream"], ["Row your boat", "Life is a dream"]),
        (["{\\an8}It is <b>very</b> cold."], ["It is ‹very› cold."]),
        (["and so"] * 7, [" ".join(["and so"] * 6), "and so"]),
    ],
)
def test_sentences(texts, expected):
    assert prose("srt", srt(*texts)) == expected
    assert translate("srt", srt(*texts), identity) == srt(*texts)


def test_a_long_pause_or_a_new_voice_ends_a_sentence():
    assert len(prose("srt", srt("I knew that", "you sold it.", step=9))) == 2
    assert len(prose("vtt", vtt("<v A>I knew that</v>", "<v B>you sold it.</v>"))) == 2
    assert len(prose("vtt", vtt("<v A>I knew that</v>", "<v A>you sold it.</v>"))) == 1


@pytest.mark.parametrize(
    ("texts", "template", "expected"),
    [
        (
            ["I did not know that you", "had sold it."],
            ["Ich wusste nicht, dass du es verkauft hast."],
            ["Ich wusste nicht,", "dass du es verkauft hast."],
        ),
        (
            ["<i>I knew...</i>", "<i>...you left.</i>"],
            ["Ich wusste, du gingst."],
            ["<i>Ich wusste,...</i>", "<i>...du gingst.</i>"],
        ),
        (
            ["the <b>old</b> one", "is here."],
            [0, "Das alte ist", 1, " da."],
            ["<b>Das alte</b>", "<b>ist</b> da."],
        ),
        (["thank you", "very much."], ["Danke."], ["Danke.", "Danke."]),
        (["thank you", "very much."], ["非常感谢你们"], ["非常感", "谢你们"]),
        (
            ["Too long."],
            ["Diese Zeile ist für einen Untertitel leider viel zu lang."],
            ["Diese Zeile ist für einen\nUntertitel leider viel zu lang."],
        ),
        (["Words."], ["a --> b\n\n<i>c"], ["a → b ‹i>c"]),
    ],
)
def test_a_translation_is_shared_out_and_rewrapped(texts, template, expected):
    assert translate("srt", srt(*texts), saying(*template)) == srt(*expected)


def test_webvtt_keeps_all_but_the_words():
    source = (
        "WEBVTT - keep\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE keep\nthis\n\n"
        "keep\n00:01.000 --> 00:04.000 line:10% align:start\n"
        "<v.loud Keep>go &amp; <c.keep>go</c> <00:02.000>go.\n"
    )
    assert translate("vtt", source) == source.replace("go", "GO")
    assert translate("vtt", vtt("Words."), saying("a --> <b> &")) == vtt("a --&gt; &lt;b&gt; &amp;")


@pytest.mark.parametrize(
    "source",
    [
        "1\r\n00:00:01,000 --> 00:00:02,000\r\ngo.\r\n2\r\n00:00:03,000 --> 00:00:04,000\r\ngo.",
        "\ufeff\n1 \n0:0:1.5-->0:0:2.5 X1:4\ngo.\n\ngo.\n \n\n00:00:03,000 --> 00:00:04,000\n\n",
    ],
)
def test_untidy_srt(source):
    assert translate("srt", source) == source.replace("go", "GO")


def test_text_outside_cues_is_flagged():
    assert flags("srt", "A title\n\n" + srt("Words."))
    assert flags("vtt", vtt("Words.\n\nMore words."))


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("srt", "Just words.", "not an SRT"),
        ("srt", srt("a") + "2\n00:0x --> 1\nb", "line 6"),
        ("vtt", srt("a"), "WEBVTT"),
    ],
)
def test_broken_files_are_refused(name, source, message):
    with pytest.raises(InputError, match=message):
        read(name, source)


LINES = [
    "and then",
    "It is over.",
    "- Who?",
    "<i>far away</i>",
    "a <b>big</b> one",
    "so...",
    "...on",
    "♪ la la ♪",
    "42",
]


@settings(max_examples=100)
@given(
    st.sampled_from([srt, vtt]),
    st.lists(st.lists(st.sampled_from(LINES), min_size=1, max_size=3).map("\n".join), min_size=1, max_size=6),
    st.integers(0, 999),
)
def test_no_translation_changes_the_cues(build, texts, seed):
    source = build(*texts)
    document = read(build.__name__, source)
    assert render(document, identity).decode() == source
    before, after = (text.strip().split("\n\n") for text in (source, render(document, unruly(seed)).decode()))
    assert [cue.split("\n")[:2] for cue in after] == [cue.split("\n")[:2] for cue in before]
    for cue in after[build is vtt :]:
        assert cue.count("-->") == 1
        assert all(line.strip() for line in cue.split("\n"))
        assert (cue.count("<i>"), cue.count("<b>")) == (cue.count("</i>"), cue.count("</b>"))
