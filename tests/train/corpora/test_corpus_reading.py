import csv
import gzip
import io
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from nmt_train.corpora import columns, sources
from nmt_train.corpora.reading import read_pairs

PAIRS = [
    ("Where is the nearest railway station?", "Wo ist der nächste Bahnhof?"),
    ('She said "good morning", and left the house.', 'Sie sagte "guten Morgen" und verließ das Haus.'),
    ("I would like a cup of coffee; thank you.", "Ich hätte gern eine Tasse Kaffee; danke schön."),
    ('"The weather is lovely today, he wrote.', '"Das Wetter ist heute schön, schrieb er.'),
]
CREDIT = "CC-BY 2.0 (France) Attribution: tatoeba.org #1 (someone) & #2 (another)"


def lines(pattern, end="\n"):
    return "".join(pattern.format(en=en, de=de, n=n) + end for n, (en, de) in enumerate(PAIRS))


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_tmx(units, head=""):
    return f'<?xml version="1.0"?>{head}<tmx version="1.4"><header/><body>{units}</body></tmx>'


TSV = lines("{en}\t{de}")
UNIT = '<tu><tuv xml:lang="DE-de"><seg>{de}</seg></tuv><tuv lang="en-US"><seg>{en}</seg></tuv></tu>'
FORMS = {
    "plain.tsv": TSV,
    "swapped.tsv": lines("{de}\t{en}"),
    "anki.txt": lines("{en}\t{de}\t" + CREDIT),
    "tatoeba.tsv": "\ufeff" + lines("{n}\t{de}\t7{n}\t{en}", "\r\n"),
    "old-mac.tsv": lines("{en}\t{de}", "\r"),
    "gaps.tsv": "\n" + lines("{en}\t{de}", "\n\t\n\n"),
    "titled.tsv": "My corpus\n\nGerman\tEnglish\n" + lines("{de}\t{en}"),
    "generic-header.tsv": "source\ttarget\n" + lines("{de}\t{en}"),
    "excel.txt": as_csv(PAIRS, delimiter="\t").encode("utf-16"),
    "quoted.tsv": as_csv(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "windows.tsv": TSV.encode("cp1252"),
    "bare.csv": as_csv(PAIRS),
    "kaggle.csv": as_csv(
        [("", "english_sentence", "German words/sentences"), *(("1", *pair) for pair in PAIRS)]
    ),
    "semicolons.CSV": as_csv([("en", "de"), *PAIRS], delimiter=";"),
    "stated.csv": "sep=;\n" + as_csv(PAIRS, delimiter=";"),
    "memory.tmx": as_tmx(lines(UNIT)),
    "iitb.jsonl": "\n".join(json.dumps({"id": 1, "translation": {"de": de, "en": en}}) for en, de in PAIRS),
    "flat.json": "\n\n".join(json.dumps({"eng": en, "deu": de}) for en, de in PAIRS),
}


def save(path, contents):
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def read(*paths, **options):
    return list(read_pairs(paths, ("en", "de"), **options))


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_pairs_plain_or_gzipped(tmp_path, name):
    path = save(tmp_path / name, FORMS[name])
    assert read(path) == PAIRS
    assert read(save(tmp_path / f"{name}.gz", gzip.compress(path.read_bytes()))) == PAIRS


@pytest.mark.parametrize("names", [("c.en-de.de", "c.en-de.en"), ("one.txt", "two.txt")])
def test_aligned_files_are_told_apart_by_name_or_by_text(tmp_path, names):
    german, english = (
        save(tmp_path / names[0], lines("{de}") + "\n\n"),
        save(tmp_path / names[1], lines("{en}")),
    )
    assert read(german, english) == read(english, german) == PAIRS


def test_separators_inside_a_line_do_not_shift_the_alignment(tmp_path):
    english, german = save(tmp_path / "c.en", "a\u2028b\rc\x85d\ne\n"), save(tmp_path / "c.de", "x\ny\n")
    assert [pair[1] for pair in read(english, german)] == ["x", "y"]


def test_files_of_unequal_length_give_both_counts(tmp_path):
    with pytest.raises(InputError, match=r"c\.en has 3 lines and .*c\.de has 2"):
        read(save(tmp_path / "c.en", "a\nb\nc\n"), save(tmp_path / "c.de", "x\ny\n"))


def test_rows_with_a_stray_or_missing_tab_are_counted_not_misread(tmp_path):
    dropped = Counter()
    assert read(save(tmp_path / "c.tsv", TSV + "one\ttwo\teins zwei\nalone\n"), dropped=dropped) == PAIRS
    assert dropped == {"wrong number of columns": 2}


def test_tmx_keeps_text_and_drops_native_markup(tmp_path):
    unit = UNIT.format(
        en="<bpt i='1'>&lt;b&gt;</bpt>Tea<ept i='1'>&lt;/b&gt;</ept> &amp; <hi>cake</hi>", de="Tee"
    )
    path = save(tmp_path / "c.tmx", as_tmx(unit))
    assert read(path) == read(path) == [("Tea & cake", "Tee")]


def test_tmx_cannot_pull_in_another_file(tmp_path):
    head = f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "{save(tmp_path / "other", "private").as_uri()}">]>'
    with pytest.raises(InputError, match="not valid TMX"):
        read(save(tmp_path / "c.tmx", as_tmx(UNIT.format(en="&e;", de="x"), head)))


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("c.tsv", "", "has no sentences"),
        ("c.txt", lines("{en}"), "has one column"),
        ("c.tsv.gz", gzip.compress(TSV.encode())[:-20], "cut short"),
        ("c.xlsx", b"PK\x03\x04....", "unpack it"),
        ("c.csv", 'en,de\na,b\n"open,c\nd,e\n', "row at line 3"),
        ("c.jsonl", '{"en": "a", "de": "b"}\n[', "line 2"),
        ("c.jsonl", '{"translation": {"en": "a", "hi": "b"}}', "no en-de pairs; it has en, hi"),
        ("c.tmx", "<tmx><body>", "not valid TMX"),
        ("c.tsv", lines("{en}\t{de}\t{de}"), "cannot tell which columns"),
        (
            "c.tsv",
            lines("{en}\tOù est la gare la plus proche, s'il vous plaît ?"),
            "column 2 .* looks like French",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_bad_corpora_are_refused_with_the_cause(tmp_path, name, contents, message):
    with pytest.raises(InputError, match=message):
        read(save(tmp_path / name, contents))


def test_stated_columns_overrule_the_text(tmp_path):
    path = save(tmp_path / "c.tsv", lines("{n}\t{de}\t{en}"))
    assert read(path, columns=["id", "en", "de"]) == [pair[::-1] for pair in PAIRS]
    with pytest.raises(InputError, match="has 3 columns"):
        read(path, columns=["id", "en", "x", "de"])


def test_columns_that_look_alike_are_asked_about_or_taken_in_order_aloud(tmp_path, monkeypatch, capsys):
    path = save(tmp_path / "c.tsv", lines("{en}\t{en} Yes."))
    assert read(path)[0][1].endswith("Yes.")
    assert "first column is taken as English" in capsys.readouterr().err
    monkeypatch.setattr(columns, "can_ask", lambda: True)
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n"))
    assert read(path)[0][0].endswith("Yes.")


@given(
    st.lists(st.text("aé한 \t", max_size=6), max_size=8), st.sampled_from(["\n", "\r\n"]), st.integers(40, 60)
)
def test_lines_do_not_depend_on_where_chunks_end(tmp_path_factory, rows, end, chunk):
    rows = ["é", *rows, *rows, *rows]
    path = save(tmp_path_factory.getbasetemp() / "chunks.txt", "".join(row + end for row in rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "CHUNK_BYTES", chunk)
        assert list(sources.read_lines(path, "de")) == rows


@pytest.mark.parametrize(
    ("names", "language", "count", "first"),
    [
        (["anki-kor.txt"], "ko", 200, "Hi."),
        (["tatoeba-export.en-hi.tsv"], "hi", 200, "Muiriel is 20 now."),
        (["moses-cocoa.en-de.de", "moses-cocoa.en-de.en"], "de", 200, "It needs to be"),
        (["tico19.en-hi.tmx"], "hi", 32, "about how long"),
    ],
)
def test_real_downloads(shared, names, language, count, first):
    pairs = list(read_pairs([shared / "data/raw" / name for name in names], (language, "en")))
    assert len(pairs) == count
    assert pairs[0][1].startswith(first)
