from collections import Counter
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime.formats.inline.spans import flatten
from nmt_runtime.passage import plain_text
from support.format_fakes import (
    flags,
    hostile,
    identity,
    prose,
    read,
    render,
    saying,
    translate,
    unruly,
    upper,
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<p>Please <a href=x>read <b>this</b></a>\n  now.</p>", ["Please ‹read ‹this›› now."]),
        ("<ul><li>One<li>Two<ul><li>Three</ul></ul><p>Four<p>Five", ["One", "Two", "Three", "Four", "Five"]),
        ("<p>Type <code>ls</code> or <a href=x><code>dir</code></a> here</p>", ["Type ¤ or ¤ here"]),
        ("<p>A long <!-- note --><a id=x></a>way<wbr>side</p>", ["A long wayside"]),
        (
            "<p>Main Street 5<br>Old Town</p><h1>The best way<br>to learn</h1>",
            ["Main Street 5", "Old Town", "The best way to learn"],
        ),
        ("<a href=1>Home</a> | <a href=2>About us</a>", ["Home", "About us"]),
        ("<a href=x><h2>Title</h2><p>Text</p></a>", ["Title", "Text"]),
        (
            "<p>It fell.<sup><a href=#1>1</a></sup> Then 5 m<sup>2</sup> broke.</p>",
            ["It fell. Then 5 m¤ broke."],
        ),
        ('<p><span class="drop">T</span>he end</p>', ["The end"]),
        ("<p>Fish &amp; chips &lt; 5&nbsp;&euro; &own; here</p>", ["Fish & chips < 5\xa0€ ¤ here"]),
        ("<p>{% if a %}Hello {{ user.name }}{% endif %}</p>", ["Hello ¤"]),
        ('<p>He said <i lang="fr">merci</i> twice</p>', ["He said ¤ twice"]),
        ("<p>a < b and c<d</p>", ["a < b and c"]),
        ("<p>これは<ruby>本<rt>ほん</rt></ruby>です</p>", ["これは‹本›です"]),
    ],
)
def test_passages(source, expected):
    assert prose("html", source) == expected
    assert translate("html", source, identity) == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<script>if (a<b) keep('x')</script><style>p{}</style><pre>keep</pre>go", None),
        ('<div translate="no"><p title="keep">keep</p></div><b class="a notranslate">keep</b> go', None),
        ("<p translate=no>keep<p>go", None),
        ('<p translate="no">keep <b translate="yes">go</b></p>', None),
        ("<title>go</title><meta name=description content='go'><meta name=author content=keep>", None),
        (
            '<p>go <img src="keep" ALT="go"> <a title=go href=keep>go</a></p>',
            '<p>GO <img src="keep" ALT="GO"> <a title="GO" href=keep>GO</a></p>',
        ),
        ('<input type="submit" value="go"><input value="keep" placeholder="go">', None),
        ("<![if x]>go<![endif]><![odd]><?php keep ?>", None),
    ],
)
def test_what_is_translated_and_what_is_left(source, expected):
    assert translate("html", source) == (expected or source.replace("go", "GO"))


def test_translations_are_escaped():
    written = translate("html", "<p title='x'>x</p><img alt=\"x\">", saying("<b>\"&'\x00"))
    assert (
        written
        == "<p title='&lt;b&gt;\"&amp;&#x27;'>&lt;b&gt;\"&amp;'</p><img alt=\"&lt;b&gt;&quot;&amp;'\">"
    )


def test_what_was_held_back_is_put_back():
    source = '<p><span class="drop">T</span>he tree fell.<sup>1</sup> It was\n  very old.</p>'
    written = translate("html", source, saying("Der alte Baum fiel um. Er war sehr alt."))
    assert (
        written == '<p><span class="drop">D</span>er alte Baum fiel um.<sup>1</sup> Er war\n  sehr alt.</p>'
    )


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("<html>", "de", '<html lang="de">'),
        ("<HTML class=a LANG=\"en-US\" xml:lang='en'>", "de", "<HTML class=a LANG=\"de\" xml:lang='de'>"),
        ('<html lang="">', "de", '<html lang="de">'),
        ('<html lang="en"><p lang="en"><q lang="fr">', "de", '<html lang="de"><p lang="de"><q lang="fr">'),
        ('<html lang="en">', "ar", '<html dir="rtl" lang="ar">'),
        ('<html lang="ar" dir="rtl">', "de", '<html lang="de" dir="ltr">'),
    ],
)
def test_language_is_set(source, target, expected):
    assert translate("html", source, target=target) == expected


@pytest.mark.parametrize(
    "declaration",
    [
        '<meta charset="{}">',
        '<meta http-equiv="Content-Type" content="text/html; charset={}">',
        '<?xml version="1.0" encoding="{}"?>',
    ],
)
def test_a_declared_charset_is_honoured_and_corrected(declaration):
    written = translate("html", (declaration.format("koi8-r") + "<p>да</p>").encode("koi8-r"))
    assert written.decode().replace("UTF", "utf") == declaration.format("utf-8") + "<p>ДА</p>"


def test_a_page_without_a_charset_gets_one_when_it_needs_one():
    source = '<html lang="de"><head></head><p>big</p></html>'
    assert '<head><meta charset="utf-8"></head>' in translate("html", source, saying("groß"))
    assert "meta" not in translate("html", source, upper)


@pytest.mark.parametrize(
    "source",
    [
        "\n<code>the rest",
        "\n<!-- the rest",
        "\n<svg><text>Label</text></svg>",
        "\n<![CDATA[Some words]]>",
        '\n<html translate="no">Words',
    ],
)
def test_prose_that_is_left_is_flagged(source):
    assert [line for line, _ in flags("html", source)] == [2]


def test_a_link_is_never_put_inside_another():
    source = "<a href=1>one</a> and <a href=2>two</a>"
    nested = saying(0, "eins", 2, "zwei", 3, 1)
    assert translate("html", source, nested) == source
    assert flags("html", source, nested)


def test_an_empty_translation_loses_nothing():
    assert translate("html", "<p>Words</p>", saying(" ")) == "<p>Words</p>"
    assert flags("html", "<p>Words</p>", saying(" "))


LEAVES = [
    "word ",
    "Two words.",
    "\n",
    "&amp;",
    "&#233;",
    "<br/>",
    '<img alt="a cat"/>',
    "<code>k</code>",
    "<!-- c -->",
]
trees = st.recursive(
    st.sampled_from(LEAVES),
    lambda children: st.builds(
        lambda tag, content: f"<{tag}>{''.join(content)}</{tag.split()[0]}>",
        st.sampled_from(["b", "i", "div", "span title='a b'", "sup"]),
        st.lists(children, max_size=5),
    ),
    max_leaves=15,
)


@settings(max_examples=120)
@given(st.lists(trees, max_size=5).map("".join), st.integers(0, 999))
def test_no_translation_changes_the_elements(content, seed):
    source = f"<div>{content}</div>"
    document = read("html", source)
    assert render(document, identity).decode() == source
    before, after = (ElementTree.fromstring(text) for text in (source, render(document, unruly(seed))))
    assert Counter(element.tag for element in after.iter()) == Counter(
        element.tag for element in before.iter()
    )


@given(st.integers(0, 999))
def test_a_reader_sees_exactly_the_translation(seed):
    document = read("html", '<p title="a">a</p>')
    translations = [hostile(seed)(passage.parts) for passage in document.passages]
    element = ElementTree.fromstring(document.render(translations))
    assert element.text == element.get("title") == flatten([plain_text(translations[0])]).strip()


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*"<>/=\"' \n&;!-[?", "a", "p", "title", "script", "ruby", "<b>", "</b>"])).map(
        "".join
    )
)
def test_any_text_comes_back(source):
    document = read("html", source)
    assert render(document, identity).decode() == source
    render(document, unruly(0))
