import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.format_fakes import flags, identity, prose, read, render, saying, translate, unruly
from support.format_samples import WORD, docx, docx_members, field, paragraph, run, unzipped, zipped

W = f"{{{WORD}}}"
BOLD = "<w:b/>"
LINK = f'<w:hyperlink w:anchor="top">{run("the guide", "<w:u/>")}</w:hyperlink>'
NOTE = '<w:r><w:footnoteReference w:id="1"/></w:r>'
BOOKMARK = '<w:bookmarkStart w:id="1" w:name="top"/><w:bookmarkEnd w:id="1"/>'
CHANGE = 'w:id="5" w:author="A"'
INSERTED = f"<w:ins {CHANGE}>{run('new')}</w:ins>"
DELETED = f"<w:del {CHANGE}><w:r><w:delText>old</w:delText></w:r></w:del>"
COMMENTED = (
    f'<w:commentRangeStart w:id="0"/>{run("this part")}<w:commentRangeEnd w:id="0"/>'
    '<w:r><w:commentReference w:id="0"/></w:r>'
)
TEXT_BOX = (
    '<w:r><w:pict><v:shape style="width:90pt;height:40pt"><v:textbox><w:txbxContent>'
    f"{paragraph('In a box')}</w:txbxContent></v:textbox></v:shape></w:pict></w:r>"
)
TAB, BREAK = "<w:r><w:tab/></w:r>", "<w:r><w:br/></w:r>"
WHOLE = docx(
    paragraph(BOOKMARK, "Read ", LINK, " and ", run("mind", BOLD), " ", COMMENTED, ".", NOTE, TEXT_BOX)
    + f"<w:tbl><w:tblGrid><w:gridCol/></w:tblGrid><w:tr><w:tc>{paragraph('In a cell')}</w:tc></w:tr></w:tbl>"
    + paragraph("The ", DELETED, INSERTED, " page ", field("PAGE", run("1")))
    + '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>',
    header=paragraph("In a header"),
    footnotes=f'<w:footnote w:id="1">{paragraph("<w:r><w:footnoteRef/></w:r>", " In a note")}</w:footnote>',
    comments=f'<w:comment w:id="0" w:author="A">{paragraph("In a comment")}</w:comment>',
    styles="",
)


def body_of(data):
    return ElementTree.fromstring(unzipped(data)["word/document.xml"])


def runs_of(data):
    """(text, names of its properties) for each run with text."""
    return [
        (element.findtext(f"{W}t"), [child.tag.removeprefix(W) for child in element.findall(f"{W}rPr/*")])
        for element in body_of(data).iter(f"{W}r")
        if element.findtext(f"{W}t")
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            [
                run("One sen", attributes=' w:rsidR="00A1"'),
                '<w:proofErr w:type="spellStart"/>',
                run("tence", '<w:noProof/><w:lang w:val="en-GB"/><w:rFonts w:hint="eastAsia"/>'),
                BOOKMARK,
                "<w:r><w:lastRenderedPageBreak/><w:t>.</w:t></w:r>",
            ],
            ["One sentence."],
        ),
        (
            ["A ", run("very ", BOLD), run("big", '<w:b w:val="1"/><w:bCs/>'), " one &amp; all"],
            ["A ‹very big› one & all"],
        ),
        ([run("All bold", BOLD)], ["All bold"]),
        (["Read ", LINK, " now"], ["Read ‹‹the guide›› now"]),
        (
            [
                "See ",
                field(' HYPERLINK "x" ', run("the site")),
                " on page ",
                field("PAGEREF a", run("iv")),
                ".",
            ],
            ["See ‹the site› on page ¤."],
        ),
        (
            [
                "Hid",
                '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>XE</w:instrText>'
                '<w:fldChar w:fldCharType="end"/></w:r>',
                "den",
            ],
            ["Hidden"],
        ),
        (["It fell.", NOTE, " It broke."], ["It fell. It broke."]),
        (["The ", DELETED, INSERTED, " house"], ["The ‹new› house"]),
        (["Mind ", COMMENTED, " well"], ["Mind ‹this part› well"]),
        (["Name", TAB, "Price", BREAK, "Total"], ["Name", "Price", "Total"]),
        (["Run ", run("make all", '<w:rStyle w:val="VerbatimChar"/>'), " now"], ["Run ¤ now"]),
        ([f"<w:sdt><w:sdtPr/><w:sdtContent>{run('Your name')}</w:sdtContent></w:sdt>"], ["Your name"]),
        (
            [
                '<w:r><w:drawing><wp:inline><wp:docPr id="1" name="Picture" descr="A cat"/>'
                "</wp:inline></w:drawing></w:r>"
            ],
            ["A cat"],
        ),
    ],
)
def test_passages(content, expected):
    assert prose("docx", docx(paragraph(*content))) == expected


def test_a_table_of_contents_is_translated_inside_its_field():
    start, end = field("TOC \\o", "|").split("|")
    source = docx(paragraph(start, "First", TAB, field("PAGEREF a", run("1"))) + paragraph("Second", end))
    assert [text for text, _ in runs_of(translate("docx", source))] == ["FIRST", "1", "SECOND"]


def test_formatting_follows_its_words():
    source = docx(paragraph("the ", run("red", BOLD + '<w:lang w:val="en-GB"/><w:rPrChange/>'), " car"))
    written = translate("docx", source, saying("la voiture ", 0, "rouge <&>", 1), target="fr")
    assert runs_of(written) == [("la voiture ", ["lang"]), ("rouge <&>", ["b", "lang", "rPrChange"])]
    assert {element.get(f"{W}val") for element in body_of(written).iter(f"{W}lang")} == {"fr-FR"}


def test_every_story_is_translated_and_all_else_is_kept():
    before, after = unzipped(WHOLE), unzipped(translate("docx", WHOLE))
    assert list(after) == list(before)
    changed = {name for name in before if after[name] != before[name]}
    assert changed == {f"word/{name}.xml" for name in ("document", "header", "footnotes", "comments")}
    text = "".join(
        element.text for name in changed for element in ElementTree.fromstring(after[name]).iter(f"{W}t")
    )
    assert text.isupper()
    assert all(f"IN A {place}" in text for place in ("BOX", "CELL", "HEADER", "NOTE", "COMMENT"))
    assert unzipped(translate("docx", WHOLE, identity)) == before


def test_direction_follows_the_target():
    source = docx(paragraph('<w:pPr><w:keepNext/><w:jc w:val="center"/></w:pPr>', run("Words", BOLD)))
    written = translate("docx", source, target="ar")
    assert runs_of(written) == [("WORDS", ["b", "rtl", "lang"])]
    properties = body_of(written).find(f".//{W}pPr")
    assert [child.tag.removeprefix(W) for child in properties] == ["keepNext", "bidi", "jc"]


def test_a_run_keeps_the_namespaces_that_it_declares():
    source = docx(paragraph(run("Words", "<x:glow/>", ' xmlns:x="urn:x"')))
    assert runs_of(translate("docx", source)) == [("WORDS", ["lang", "{urn:x}glow"])]


def test_prefixes_are_the_files_own():
    members = docx_members(paragraph("Words"))
    members["word/document.xml"] = members["word/document.xml"].replace("w:", "x:").replace(":w=", ":x=")
    assert runs_of(translate("docx", zipped(members))) == [("WORDS", ["lang"])]


def test_prose_that_is_left_is_flagged_with_its_paragraph():
    bound = f"<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr><w:sdtContent>{run('Title')}</w:sdtContent></w:sdt>"
    source = docx(paragraph("One") + paragraph("Two ", DELETED) + paragraph(bound), chart="")
    assert [line for line, _ in flags("docx", source)] == [2, 3, 1]


CONTENT = [
    "word ",
    "Two words.",
    run("bold ", BOLD),
    run("é", "<w:i/>"),
    LINK,
    NOTE,
    BOOKMARK,
    INSERTED,
    DELETED,
]
CONTENT += [COMMENTED, TEXT_BOX, TAB, BREAK, field("PAGE", run("1")), field("REF a", run("a title", BOLD))]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(CONTENT), max_size=8), st.integers(0, 999))
def test_no_translation_loses_or_adds_an_element(content, seed):
    source = docx(paragraph(*content))
    document = read("docx", source)
    assert unzipped(render(document, identity)) == unzipped(source)
    before, after = body_of(source), body_of(render(document, unruly(seed)))
    formatting = {W + name for name in ("r", "t", "rPr", "lang", "b", "i", "u")}
    kept = [
        Counter(element.tag for element in body.iter() if element.tag not in formatting)
        for body in (before, after)
    ]
    assert kept[0] == kept[1]
    signs = [element.get(f"{W}fldCharType") for element in after.iter(f"{W}fldChar")]
    assert signs == ["begin", "separate", "end"] * (len(signs) // 3)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_the_result(tmp_path):
    (tmp_path / "a.docx").write_bytes(translate("docx", WHOLE))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", "fodt", "a.docx"], cwd=tmp_path, check=True
    )
    text = "".join(ElementTree.parse(tmp_path / "a.fodt").getroot().itertext())
    assert all(f"IN A {place}" in text for place in ("BOX", "CELL", "HEADER", "NOTE", "COMMENT"))


def test_a_bold_figure_is_read_with_its_sentence_but_a_raised_one_is_not():
    raised = run("12", BOLD + '<w:vertAlign w:val="superscript"/>')
    source = docx(paragraph("Take ", run("2.5", BOLD), " ml, as shown ", raised, " before."))
    assert prose("docx", source) == ["Take ‹2.5› ml, as shown ¤ before."]
