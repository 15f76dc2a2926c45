import subprocess
import sys
import zipfile

import pytest

from nmt_runtime.errors import InputError
from nmt_runtime.formats import limits
from nmt_runtime.formats.registry import FORMAT_NAMES, format_for
from support.format_fakes import prose, read, translate
from support.format_samples import docx, docx_members, epub, epub_members, paragraph, png, unzipped, zipped

DOCX = docx(paragraph("Words"))


@pytest.mark.parametrize(
    ("path", "name", "expected"),
    [
        ("A.MD", None, "markdown"),
        ("a.pot", None, "po"),
        ("news.en", None, "text"),
        (None, None, "text"),
        ("a.csv", "text", "text"),
    ],
)
def test_the_format_is_chosen_by_name_or_extension(path, name, expected):
    assert format_for(path, name).name == expected


@pytest.mark.parametrize(
    ("path", "name"), [("a.PDF", "PDF"), ("a.odt", "OpenDocument"), ("a.xlsx", "Excel"), ("a.yml", "YAML")]
)
def test_other_extensions_are_refused_by_name(path, name):
    with pytest.raises(InputError, match=f"^{name} files cannot be translated"):
        format_for(path)


@pytest.mark.parametrize("chosen", FORMAT_NAMES)
@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"%PDF-1.4\n1 0 obj", "PDF"),
        (b"{\\rtf1 Words}", "RTF"),
        (png(), "image"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Word 97"),
    ],
)
def test_other_content_is_refused_whatever_it_is_called(chosen, content, name):
    with pytest.raises(InputError, match=f"^{name}"):
        read(chosen, content)


@pytest.mark.parametrize(
    ("chosen", "content", "message"),
    [
        ("text", DOCX, "--format docx"),
        ("markdown", epub(""), "--format epub"),
        ("docx", epub(""), "--format epub"),
        ("epub", DOCX, "not an EPUB"),
        ("docx", zipped({"mimetype": "application/vnd.oasis.opendocument.text"}), "OpenDocument"),
        ("docx", zipped({"[Content_Types].xml": "<Types/>", "xl/workbook.xml": ""}), "Excel"),
        ("docx", DOCX[:-40], "damaged or cut short"),
        ("docx", b"", "damaged or cut short"),
        ("docx", zipped({"a": "one"}, zipfile.ZIP_STORED).replace(b"one", b"two"), "damaged"),
        ("docx", zipped({"a": "one"}, zipfile.ZIP_BZIP2), "compressed by a method"),
        ("docx", docx("<w:p>"), "word/document.xml: the XML is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_or_damaged_zips(chosen, content, message):
    with pytest.raises(InputError, match=message):
        read(chosen, content)


@pytest.mark.parametrize("name", ["../a", "word/../../a", "/a", "..\\a", "C:\\a"])
def test_member_names_stay_inside_the_file(name):
    with pytest.raises(InputError, match="points outside"):
        read("docx", zipped(docx_members("") | {name: ""}))


def test_entities_reach_nothing_outside_the_file(tmp_path):
    (tmp_path / "outside").write_text("Private words")
    doctype = (
        f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "outside").as_uri()}"><!ENTITY f "two > words">]>'
    )
    members = docx_members(paragraph("&e;"))
    members["word/document.xml"] = members["word/document.xml"].replace("\r\n", doctype)
    with pytest.raises(InputError, match="entities are never expanded"):
        read("docx", zipped(members))
    members = epub_members("<p>Read &e; now</p>")
    chapter = "book/text/café.xhtml"
    members[chapter] = members[chapter].replace("<!DOCTYPE html>", doctype)
    assert "Read ¤ now" in prose("epub", zipped(members))
    written = unzipped(translate("epub", zipped(members)))[chapter].decode()
    assert doctype in written
    assert "<p>READ &e; NOW</p>" in written


@pytest.mark.parametrize(
    ("limit", "chosen", "content", "message"),
    [
        ("MAX_TEXT_BYTES", "html", "words", "the file is over"),
        ("MAX_ZIPPED_BYTES", "docx", DOCX, "the file is over"),
        ("MAX_UNZIPPED_BYTES", "docx", DOCX, "the unzipped size is over"),
        ("MAX_TEXT_BYTES", "docx", DOCX, "the unzipped text is over"),
        ("MAX_MEMBERS", "docx", DOCX, "members"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_on_size(monkeypatch, limit, chosen, content, message):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=message):
        read(chosen, content)


@pytest.mark.parametrize(
    ("chosen", "nest"),
    [
        ("html", lambda depth: "<div>" * depth + "go"),
        ("markdown", lambda depth: ">" * depth + "go"),
        ("json", lambda depth: "[" * depth + '"go"' + "]" * depth),
        ("json", lambda depth: '"' + "{a, select, other {" * depth + "go" + "}}" * depth + '"'),
        (
            "docx",
            lambda depth: docx(
                paragraph("<w:ins>" * depth + "<w:r><w:t>go</w:t></w:r>" + "</w:ins>" * depth)
            ),
        ),
    ],
)
def test_limit_on_nesting(chosen, nest):
    deep = nest(limits.MAX_DEPTH - 10)
    written = translate(chosen, deep)
    assert "GO" in (unzipped(written)["word/document.xml"].decode() if chosen == "docx" else written)
    with pytest.raises(InputError, match="nested more than"):
        read(chosen, nest(5000))


def test_no_parser_is_imported_before_it_is_needed():
    code = "import sys, nmt_runtime.formats.registry; print({'pyromark', 'html.parser'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
