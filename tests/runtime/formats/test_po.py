import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from nmt_runtime.formats.inline.splice import Prose, Source
from nmt_runtime.formats.messages.po_syntax import parse_entries, write_field
from nmt_runtime.languages.plurals import rule_for
from support.format_fakes import flags, identity, prose, read, render, saying, translate, unruly, upper

HEADER = (
    'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
    '"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n\n'
)
TEMPLATE = (
    '#, fuzzy\nmsgid ""\nmsgstr ""\n"Language: \\n"\n"Content-Type: text/plain; charset=CHARSET\\n"\n'
    '"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"\n\n'
)
FILES = '#, c-format\nmsgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def entry(msgid, flag=""):
    return (f"#, {flag}\n" if flag else "") + write_field("msgid", msgid, "\n") + '\nmsgstr ""\n\n'


def entries(text):
    return list(parse_entries(Source(text, Prose())))


def last_translations(text):
    return [found.value for found in entries(text)[-1].translations]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('#: a.c:1\nmsgid "go"\nmsgstr ""\n', '#: a.c:1\n#, fuzzy\nmsgid "go"\nmsgstr "GO"\n'),
        (
            '#, no-wrap\nmsgctxt "k"\nmsgid "g"\n"o"\nmsgstr ""',
            '#, fuzzy, no-wrap\nmsgctxt "k"\nmsgid "g"\n"o"\nmsgstr "GO"',
        ),
        ('#| msgid "old"\nmsgid "go"\nmsgstr ""\n', '#, fuzzy\n#| msgid "old"\nmsgid "go"\nmsgstr "GO"\n'),
        (
            '#, fuzzy\n#~ msgid "a"\n#~ msgstr ""\n\nmsgid "go"\nmsgstr ""\n',
            '#, fuzzy\n#~ msgid "a"\n#~ msgstr ""\n\n#, fuzzy\nmsgid "go"\nmsgstr "GO"\n',
        ),
        (
            'msgid "a"\nmsgid_plural "b"\nmsgstr[0] "kept"\nmsgstr[1] ""\n',
            '#, fuzzy\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] "kept"\nmsgstr[1] "B"\n',
        ),
        ('msgid "go"\nmsgstr ""\n  "los"\n\n#, fuzzy\nmsgid "stay"\nmsgstr "bleib"\n', None),
        ('msgid "translator-credits"\nmsgstr ""\n', None),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_empty_entries_are_filled_and_the_rest_is_kept(source, expected, newline):
    written = translate("po", (HEADER + source).replace("\n", newline))
    assert written == (HEADER + (expected or source)).replace("\n", newline)


@pytest.mark.parametrize(
    ("msgid", "flag", "template", "expected"),
    [
        ("\nSay it\n", "", ['Sag "es" \\'], '\nSag "es" \\\n'),
        ("%s has %d", "c-format", [1, " hat ", 0], "%2$d hat %1$s"),
        ("%(a)s has %(b)d", "python-format", [1, " hat ", 0], "%(b)d hat %(a)s"),
        ("%d percent", "c-format", [0, " %"], "%d %%"),
        ("A {thing}", "python-brace-format", ["{ein} ", 0], "{{ein}} {thing}"),
        ("Save _As", "", ["Speichern unter"], "_Speichern unter"),
        ("&Open", "", ["Ordner öffnen"], "&Ordner öffnen"),
        ("_Open...", "", ["열기..."], "열기(_O)..."),
        ("Be <b>bold</b>", "", [0, "Fett", 1, " sein"], "<b>Fett</b> sein"),
    ],
)
def test_messages(msgid, flag, template, expected):
    assert last_translations(translate("po", HEADER + entry(msgid, flag), saying(*template))) == [expected]


def test_help_text_keeps_its_columns_and_wrapped_sentences_are_whole():
    source = HEADER + entry(
        "Options:\n  -a    show all the files that\n        are hidden, 100%% of them\n", "c-format"
    )
    assert prose("po", source)[-1] == "show all the files that are hidden, 100% of them"


def test_an_entry_stays_open_if_its_arguments_cannot_be_reordered():
    source, swap = HEADER + entry("%s has %d", "python-format"), saying(1, " hat ", 0)
    assert translate("po", source, swap) == source
    assert [line for line, _ in flags("po", source, swap)] == [8]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("de", ["ONE FILE", "%d FILES"]),
        ("ko", ["%d FILES"]),
        ("fr", ["ONE FILE", "%d FILES"]),
        ("ru", ["%d FILES"] * 3),
    ],
)
@pytest.mark.parametrize("header", [TEMPLATE, HEADER, ""])
def test_plural_forms_are_the_targets(header, target, expected):
    written = translate("po", header + FILES, target=target)
    assert last_translations(written) == expected
    for line in (f"Language: {target}", "charset=UTF-8", rule_for(target).header):
        assert line in written


def test_each_russian_form_is_translated_with_a_number_that_takes_it():
    russian = {"21 files": "21 файл", "2 files": "2 файла", "5 files": "пять файлов"}
    written = translate(
        "po", FILES, lambda parts: (russian[parts[0]],) if len(parts) == 1 else upper(parts), target="ru"
    )
    assert last_translations(written) == ["%d файл", "%d файла", "%d FILES"]


def test_plurals_of_a_language_without_a_known_rule_are_flagged():
    assert "plural forms are unknown" in flags("po", TEMPLATE + FILES, target="tlh")[0][1]


def test_a_declared_charset_is_honoured_and_corrected():
    source = HEADER.replace("UTF-8", "ISO-8859-2") + 'msgid "Lodz"\nmsgstr "Łódź"\n'
    assert translate("po", source.encode("iso-8859-2")).decode() == source.replace("ISO-8859-2", "UTF-8")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('msgid "a"\nmsgstr "b\n', "line 2"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr ""', "line 3"),
        ('msgid "a"\n', "no msgstr"),
        (HEADER.replace("UTF-8", "ISO-8859-1") + 'msgid "café"\nmsgstr ""', "ISO-8859-1 but reads as UTF-8"),
        (HEADER.replace(": de", ": fr_FR") + 'msgid "a"\nmsgstr "b"\n', "translations into fr_FR"),
    ],
)
def test_broken_files_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        read("po", source)


WORDS = ["word", " ", "Two words.", "\n", "%s", "%5.2f", "%%", '"', "\\", "\t", "<b>x</b>", "é", "   "]
msgids = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8).map("".join)


@settings(max_examples=100)
@given(msgids)
def test_a_translator_that_changes_nothing_copies_each_msgid(msgid):
    written = translate("po", HEADER + entry(msgid, "c-format"), identity)
    assert last_translations(written) == [msgid]
    assert translate("po", written) == written


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs msgfmt, from gettext")
@settings(max_examples=15, deadline=None)
@given(
    st.sets(msgids, min_size=5, max_size=20),
    st.sampled_from(["de", "fr", "ko", "ru", "ar", "ro"]),
    st.integers(0, 999),
)
def test_msgfmt_accepts_any_translation(texts, target, seed):
    source = TEMPLATE + "".join(entry(text, "c-format") for text in sorted(texts)) + FILES
    written = render(read("po", source, target=target), unruly(seed))
    result = subprocess.run(
        ["msgfmt", "-c", "--use-fuzzy", "-o", "-", "-"], input=written, capture_output=True
    )
    assert result.returncode == 0, result.stderr.decode()
