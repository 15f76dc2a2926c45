import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from support.format_fakes import flags, identity, prose, read, render, saying, translate, unruly


def translated(message, *arguments):
    return json.loads(translate("json", json.dumps([message]), *arguments))[0]


def test_only_values_change():
    source = (
        '{ "keep" : "go",\r\n\t"keep": ["go", 1.50, null, {"a\\"": "go"}], "n": "\\u0031", "locale": "en-US"}'
    )
    assert translate("json", source) == source.replace("go", "GO")


def test_metadata_is_kept():
    message = {"message": "go $USER$", "placeholders": {"user": {"content": "x"}}}
    source = json.dumps({"@@locale": "en", "@a": {"type": "text"}, "b": message})
    assert translate("json", source) == source.replace("go", "GO").replace('"en"', '"de"')


@pytest.mark.parametrize(
    "message",
    [
        "go {n, plural, offset:1 =0 {go} one {# go} other {# go {name}}} go",
        "{who, select, female {go {n, selectordinal, one {#} other {go #}}} other {go}}",
        "go {when, date, short} {price, number, ::currency/EUR}",
        "go {{count}} {{- raw}} $t(some.key) @:other.key %{name} ${name} :name %1$s",
        'go <a href="{url}">go</a> <0>go</0> <br/> go',
        "go | go {n} | go",
        "go '{literal}' go''go {x}",
        "go {",
        "\x1b[1;32mgo\x1b[0m go",
        "go {item} go'go",
    ],
)
def test_syntax_is_kept(message):
    assert translated(message) == message.replace("go", "GO")


def test_the_translator_is_told_which_placeholders_are_counts():
    passages = read("json", '"{n, plural, other {# of {count} files}}"').passages
    assert [part.raw for part in passages[0].parts if not isinstance(part, str)] == ["#", "{count}"]


def test_an_elision_before_an_argument_hides_no_words():
    assert prose("json", json.dumps("Ouvrir l'{item} vient d'ici")) == ["Ouvrir l'¤ vient d'ici"]


def test_each_branch_is_a_passage():
    message = "You have {n, plural, one {# new file} other {# new files}} in {folder}."
    assert prose("json", json.dumps(message)) == ["You have ¤ in ¤.", "¤ new file", "¤ new files"]


@pytest.mark.parametrize(
    ("message", "template", "expected"),
    [
        ("the {item}", ["l'", 0, " d'ici"], "l’{item} d'ici"),
        ("it''s {item}", ["c'est l'", 0], "c''est l''{item}"),
        ("{n, plural, other {words}}", ["#1 {a} d'"], "{n, plural, other {＃1 ｛a｝ d’}}"),
        ("words", ['"a" \\ #1'], '"a" \\ #1'),
    ],
)
def test_a_translation_never_becomes_syntax(message, template, expected):
    assert translated(message, saying(*template)) == expected


def test_what_cannot_be_done_is_flagged():
    assert [line for line, _ in flags("json", '[\n"{n, plural, one {a file}"]')] == [2]
    assert "by position" in flags("json", '"%s has %d"', saying(1, " hat ", 0))[0][1]
    plural = '"{n, plural, one {a file} other {files}}"'
    assert "3 plural forms" in flags("json", plural, target="ru")[0][1]
    assert not flags("json", plural, target="fr")


@pytest.mark.parametrize("source", ['{\n"a": "b",}', '{\n// note\n"a": "b"}', '[\n"open'])
def test_broken_json_is_refused_with_its_line(source):
    with pytest.raises(InputError, match="line 2 is not valid JSON"):
        read("json", source)


PIECES = [
    "word ",
    "Two words.",
    "{name}",
    "\n",
    '"',
    "é",
    "<b>x</b>",
    "{n, plural, one {# cat} other {# cats}}",
]
values = st.recursive(
    st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.integers() | st.none(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("ab {", max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


def skeleton(value):
    if isinstance(value, str):
        return sorted(re.findall(r"\{name\}|\{n, plural,|one \{|other \{|[{}]|</?b>", value))
    if isinstance(value, dict):
        return [(key, skeleton(inner)) for key, inner in value.items()]
    return [skeleton(inner) for inner in value] if isinstance(value, list) else value


@settings(max_examples=100)
@given(values, st.booleans(), st.sampled_from([None, 2]), st.integers(0, 999))
def test_no_translation_changes_the_structure(value, ascii_only, indent, seed):
    source = json.dumps(value, ensure_ascii=ascii_only, indent=indent)
    document = read("json", source)
    assert render(document, identity).decode() == source
    assert skeleton(json.loads(render(document, unruly(seed)))) == skeleton(value)
