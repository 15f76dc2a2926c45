import io
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nmt_runtime.errors import InputError
from support.format_fakes import flags, identity, prose, read, translate, unruly
from support.format_samples import epub, epub_members, unzipped, zipped

CHAPTER = (
    '<h1>The lamp</h1><p>It was <em>very</em> dark<span epub:type="pagebreak" id="p4" title="iv"/> there.'
    '<a epub:type="noteref" href="#n">1</a> She <a href="#n">lit it</a>.</p>'
    '<img src="../dot.png" alt="A lamp"/>'
    '<aside epub:type="footnote" id="n"><p>At night.</p></aside>'
)
BOOK = epub(CHAPTER)


def test_passages_follow_the_spine():
    assert prose("epub", BOOK) == [
        *(
            "Bread & water",
            "The lamp",
            "The lamp",
            "It was ‹very› dark there. She ‹lit it›.",
            "A lamp",
            "At night.",
        ),
        *("Contents", "The lamp", "Bread & water", "The lamp"),
    ]


def test_title_language_and_navigation_are_translated():
    members = {name: content.decode("latin-1") for name, content in unzipped(translate("epub", BOOK)).items()}
    for name, expected in {
        "book/content.opf": [
            "<dc:title>BREAD &amp; WATER<",
            "<dc:language>de<",
            'xml:lang="de"',
            ">Anonymous<",
        ],
        "book/toc.ncx": ["<text>THE LAMP<", 'xml:lang="de"', ">Anonymous<"],
        "book/nav.xhtml": ['.xhtml">THE LAMP</a>', 'lang="de" xml:lang="de"'],
    }.items():
        assert [text for text in expected if text not in members[name]] == []


def test_nothing_changes_but_the_language():
    assert unzipped(translate("epub", BOOK, identity, target="en")) == unzipped(BOOK)


def test_mimetype_comes_first_and_is_not_compressed():
    untidy = zipped(dict(reversed(epub_members(CHAPTER).items())))
    first = zipfile.ZipFile(io.BytesIO(translate("epub", untidy))).infolist()[0]
    assert (first.filename, first.compress_type, first.extra) == ("mimetype", zipfile.ZIP_STORED, b"")


def test_a_missing_chapter_is_flagged():
    members = epub_members(CHAPTER)
    del members["book/nav.xhtml"]
    assert "book/nav.xhtml is listed" in flags("epub", zipped(members))[0][1]


def test_an_encrypted_chapter_is_refused_but_an_obfuscated_font_is_not():
    def book(name):
        listed = {"META-INF/encryption.xml": f'<encryption><CipherReference URI="{name}"/></encryption>'}
        return zipped(epub_members(CHAPTER) | listed)

    assert read("epub", book("book/font.otf")).passages
    with pytest.raises(InputError, match="DRM"):
        read("epub", book("book/nav.xhtml"))


@settings(max_examples=25)
@given(st.integers(0, 999))
def test_any_translation_leaves_well_formed_xml_with_the_same_elements(seed):
    before, after = unzipped(BOOK), unzipped(translate("epub", BOOK, unruly(seed)))
    for name in before:
        if name.endswith((".xhtml", ".opf", ".ncx")):
            tags = [
                sorted(element.tag for element in ElementTree.fromstring(side[name]).iter())
                for side in (before, after)
            ]
            assert tags[0] == tags[1]
        else:
            assert after[name] == before[name]


@pytest.mark.skipif(not shutil.which("epubcheck"), reason="needs epubcheck")
def test_epubcheck_accepts_the_result(tmp_path):
    (tmp_path / "a.epub").write_bytes(translate("epub", BOOK, unruly(1)))
    program = shutil.which("epubcheck")
    launcher = ["java", "-jar"] if zipfile.is_zipfile(program) else []  # Debian links the name to a jar
    result = subprocess.run([*launcher, program, tmp_path / "a.epub"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
