import re
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from support.format_fakes import flags, identity, prose, read, render, saying, translate, unruly

DEFINITIONS = "\n\n[ref]: /target\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("---\ntitle: Keep me\n---\nGo on\n", "---\ntitle: Keep me\n---\nGO ON\n"),
        ("---\rtitle: Keep me\r---\rGo on\r", "---\rtitle: Keep me\r---\rGO ON\r"),
        ('+++\r\ntitle = "keep"\r\n+++\r\nGo on', '+++\r\ntitle = "keep"\r\n+++\r\nGO ON'),
        ("a\n\n---\nA title\n---\n", "A\n\n---\nA TITLE\n---\n"),
        ("```\nkeep\n```\n\n    keep\n\ngo `keep` $x_a$", "```\nkeep\n```\n\n    keep\n\nGO `keep` $x_a$"),
        (
            '[go](keep.md "keep") <http://keep> ![go *on*](k.png)',
            '[GO](keep.md "keep") <http://keep> ![GO *ON*](k.png)',
        ),
        (
            "see [ref], [ref][] or [it][ref]" + DEFINITIONS,
            "SEE [REF][ref], [REF][ref] OR [IT][ref]" + DEFINITIONS,
        ),
        ("![ref]" + DEFINITIONS, "![REF][ref]" + DEFINITIONS),
        ("| a \\| b | `c\\|d` e |\n|---|:-:|\n", "| A \\| B | `c\\|d` E |\n|---|:-:|\n"),
        ("- [x] done\n  1. größer é\n", "- [x] DONE\n  1. GRÖSSER É\n"),
        ("> one two\r\n> three four\r\n", "> ONE TWO\r\n> THREE FOUR\r\n"),
        ("> [!NOTE]\n> mind\n", "> [!NOTE]\n> MIND\n"),
        ("## 1. go {#keep}\n", "## 1. GO {#keep}\n"),
        ("go[^a]\n\n[^a]: note\n", "GO[^a]\n\n[^a]: NOTE\n"),
        (
            "go https://x.org/_a_/b?c=d&e. {{ my_var }} :smile: [[Page]]",
            "GO https://x.org/_a_/b?c=d&e. {{ my_var }} :smile: [[Page]]",
        ),
        ("pay $5 now and the rest in US$ or $5-$9", "PAY $5 NOW AND THE REST IN US$ OR $5-$9"),
        ("a snake_case [1] 2 * 3 \\*b\\* a&nbsp;b", "A SNAKE_CASE [1] 2 * 3 \\*B\\* A&nbsp;B"),
        (
            "run <file> <kbd>Esc</kbd> <b title='go'>now</b>",
            "RUN <file> <kbd>Esc</kbd> <b title='GO'>NOW</b>",
        ),
        (
            '> <p align="center">\n> one two\n> three four</p>',
            '> <p align="center">\n> ONE TWO\n> THREE FOUR</p>',
        ),
        ('<div translate="no">\n\nkeep\n\n</div>\n\ngo', '<div translate="no">\n\nkeep\n\n</div>\n\nGO'),
        ("go\na | b\n-|-\nc | d\n", "GO\nA | B\n-|-\nC | D\n"),
        (":::tip\ngo on\n:::\n", ":::tip\nGO ON\n:::\n"),
        ("\ufeffgo\n", "\ufeffGO\n"),
    ],
)
def test_only_prose_changes(source, expected):
    assert translate("markdown", source) == expected
    assert translate("markdown", source, identity) == source


def test_a_wrapped_sentence_with_markup_is_one_passage():
    source = "- Read **the\n  [short guide](a.md)** and run\n  `make`.\n"
    assert prose("markdown", source) == ["Read ‹the ‹short guide›› and run ¤."]


@pytest.mark.parametrize(
    ("source", "passage"),
    [
        ("Was $50, and is **$40** now", "Was $50, and is ‹$40› now"),
        ("Pay **$5** here or **$12** there", "Pay ‹$5› here or ‹$12› there"),
        ("Pay **5$** here or **12$** there", "Pay ‹5$› here or ‹12$› there"),
        ("Pay $5, or [$9 by air](u)", "Pay $5, or ‹$9 by air›"),
        ("Both $2x$ and $10^3$ count", "Both ¤ and ¤ count"),
        ("Take **2** of them at ***1,250.5*** m", "Take ‹2› of them at ‹‹1,250.5›› m"),
        ("Was ~~$50~~ **$35** in (*12,13*), <span>3</span> left", "Was ¤ ‹$35› in (¤), ¤ left"),
        ("**2.5** Hours at <b>$9</b><small>.99</small> each", "¤ Hours at ¤¤ each"),
        ("Take\xa0**2**\xa0pills", "Take\xa0‹2›\xa0pills"),
        ("Drink H<sub>2</sub>O and see [4](u) or x**2** there", "Drink H¤O and see ¤ or x¤ there"),
    ],
)
def test_prices_and_marked_figures_are_prose(source, passage):
    assert prose("markdown", source) == [passage]
    assert translate("markdown", source, identity) == source


def test_a_hard_break_cuts_only_where_the_sentence_ends():
    assert prose("markdown", "Dear all,  \nThe shop that we  \nlike is shut.") == [
        "Dear all,",
        "The shop that we like is shut.",
    ]


def test_one_sentence_to_a_line_stays_so():
    translator = saying("Ja. Das ist ein viel längerer Satz als vorher.")
    written = translate("markdown", "Yes, that is what I said.\nLonger now.\n", translator)
    assert written == "Ja.\nDas ist ein viel längerer Satz als vorher.\n"


@pytest.mark.parametrize(
    ("source", "template", "expected"),
    [
        ("May first", ["1. Mai"], "1\\. Mai"),
        ("a dash", ["- Strich"], "\\- Strich"),
        ("# sharp", ["Kreuz #"], "# Kreuz \\#"),
        ("|a|\n|-|", ["x|y"], "|x\\|y|\n|-|"),
        ("an *old* house", ["ein", 0, " altes ", 1, "Haus"], "ein *altes* Haus"),
        ("the _house_ here", [0, "집", 1, "은 여기"], "*집*은 여기"),
        ("the **house** here", [0, '"집"', 1, "은"], '<strong>"집"</strong>은'),
        ("use **`ls`** here", [0, "를 쓰세요"], "<strong>`ls`</strong>를 쓰세요"),
        ("an ~~old~~ one", ["ein", 0, "„alt“", 1], "ein<del>„alt“</del>"),
        ("go [there](u)", ["Los!", 0, "dort", 1], "Los\\![dort](u)"),
        ("go [ref]" + DEFINITIONS, ["Los!", 0, "ref", 1], "Los\\![ref][ref]" + DEFINITIONS),
        ("a *b* and `c`", [2, " und ", 0, "B", 1], "`c` und *B*"),
        ("words" + DEFINITIONS, ["[ref] <b> &amp;"], "\\[ref\\] &lt;b> &amp;amp;" + DEFINITIONS),
    ],
)
def test_a_translation_stays_text(source, template, expected):
    assert translate("markdown", source, saying(*template)) == expected


def test_links_to_a_heading_still_lead_to_it():
    written = translate("markdown", "# First steps\n\n# Other\n\n[1](#first-steps)\n", saying("Anfang"))
    assert written == '# Anfang <a id="first-steps"></a>\n\n# Anfang\n\n[1](#first-steps)\n'


def test_what_cannot_be_written_safely_is_kept_and_flagged():
    source = "\n[one](a) and [two](b)\n"
    nested = saying(0, "eins ", 2, "zwei", 3, 1)
    assert translate("markdown", source, nested) == source
    assert [line for line, _ in flags("markdown", source, nested)] == [2]


@pytest.mark.parametrize("source", ["!!! note\n\n    Mind the gap.\n", "<pre>\n\nAll the rest.\n"])
def test_prose_that_reads_as_code_is_flagged(source):
    assert len(flags("markdown", source)) == 1


INLINE = [
    "word",
    "two words",
    "*em*",
    "**strong one**",
    "_a **b** c_",
    "`co de`",
    "[text](u)",
    "[ref]",
    "![alt](i)",
]
INLINE += ["~~old~~", "<b>tag</b>", "é\\*", "&amp;", "end.", "a\nb", "A  \nB", "**`x`**"]
FRAMES = [
    "{}",
    "> {}",
    "- {}",
    "1. {}",
    "## {}",
    "{}\n===",
    "| {} | x |\n|-|-|",
    "x | y\n-|-\n{} | z",
    "```\n{}\n```",
]
blocks = st.builds(
    str.format,
    st.sampled_from(FRAMES),
    st.lists(st.sampled_from(INLINE), min_size=1, max_size=6).map(" ".join),
)


def structure(text):
    """As another parser sees it: the blocks, and what markup each holds."""
    found = []
    for block in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text):
        tags = Counter(
            re.sub("^del$", "s", child.tag or child.content.strip("<>"))
            for child in block.children or ()
            if child.type not in ("text", "softbreak")
            and child.nesting >= 0
            and not child.content.startswith("</")
        )
        found.append((block.type, block.tag, block.type == "fence" and block.content, tags))
    return found


@settings(max_examples=120)
@given(st.lists(blocks, min_size=1, max_size=3), st.sampled_from(["\n", "\r\n"]), st.integers(0, 999))
def test_no_translation_changes_the_structure(parts, newline, seed):
    assume(not any("|" in part and ("a\nb" in part or "  \n" in part) for part in parts))
    source = ("\n\n".join(parts) + DEFINITIONS).replace("\n", newline)
    document = read("markdown", source)
    assert render(document, identity).decode() == source
    assert structure(render(document, unruly(seed)).decode()) == structure(source)


@settings(max_examples=150)
@given(st.text("ab \n*_[]()<>`|-#\\!&;:$~é\t", max_size=40), st.integers(0, 999))
def test_any_text_comes_back(source, seed):
    document = read("markdown", source)
    assert render(document, identity).decode() == source
    render(document, unruly(seed))
