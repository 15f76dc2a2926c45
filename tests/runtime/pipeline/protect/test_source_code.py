import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nmt_runtime.pipeline.protect.source_code import code_lines
from support.format_fakes import translate as translate_document
from support.scripted_translator import backwards, scripted, translate

PROGRAMS = [
    'def load(path):\n    """Read all of the file."""\n    with open(path) as file:\n'
    "        return json.load(file)",
    "for (int i = 0; i < count; i++) {\n    total += values[i];\n}",
    "import time\nfrom pathlib import Path",
    "const name = user.name;\nif (name === undefined) return null;",
    "# give up after a while\ntimeout = 30\nhost: localhost",
    "class Dog(Animal):\n    pass",
    'Traceback (most recent call last):\n  File "main.py", line 3, in <module>\n    load(path)\n'
    "ValueError: the value is not a number",
    "TypeError: name is not defined\n    at greet (app.js:3:9)\n    at main.js:7:1",
    '{\n  "first name": "Anna",\n  "active": true\n}',
    "body { color: red; }",
    'String greeting = "good morning to you";',
    "#include <stdio.h>\nint main(void) {\n    return 0;\n}",
    "2026-03-01 12:00:01 ERROR [main] Connection refused by the host.\nWARNING:root:the disk is full",
    "```sh\nfrobnicate the widget\n```",
]


@pytest.mark.parametrize("margin", ["", "\t", "> "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_in_plain_text_comes_back_as_it_was(program, margin, line_end):
    text = f"We try this:\n{textwrap.indent(program, margin)}\nWe hope.\n".replace("\n", line_end)
    result = scripted(backwards).translate_detailed(text)
    assert result.text == text.replace("try this:", "yrt siht:").replace("hope", "epoh")
    assert not result.flags


@pytest.mark.parametrize("program", PROGRAMS[:4] + PROGRAMS[5:11])
def test_a_program_that_markdown_reads_as_a_paragraph_is_kept(program):
    assert translate_document("markdown", f"try this\n\n{program}\n") == f"TRY THIS\n\n{program}\n"


@pytest.mark.parametrize("text", ["total += values[i];", "⟨return⟩ count + extra;", "let items = ◊"])
def test_a_line_of_code_is_kept_in_any_format(text):
    assert translate(scripted(backwards), text) == (text, [])


@pytest.mark.parametrize(
    "text",
    [
        "import duties",
        "from China import goods",
        "return the goods;",
        "return books",
        "edit config.yaml;",
        "Call close();",
        "other item(s);",
        "[Install guide](start.md);",
        '"the talks have failed";',
        "name + address;",
        "Saturday = closed;",
        "Settings -> Privacy -> Delete account;",
        "Delivery: www.example.com, free shipping;",
        "Java, C++;",
        "if you use Node.js:",
        "for orders > 50 euros:",
        "if unsure, visit example.com:",
        "for Windows users (see setup.exe):\n    Close all programs before you start.",
        "12:00:01 we saw the error",
        "ERROR: the disk is full",
        "for example:",
        "class reunion:",
        "price = cost plus margin",
        "let us go",
        "host: localhost",
        "#include everyone",
        "at home (until 10:30)",
        "To read the file you can call\nload(path)\nand then wait.",
        "load(path)\nreads the whole file.",
    ],
)
def test_prose_is_no_code(text):
    assert not any(code_lines(text.split("\n")))


def test_short_prose_beside_code_is_no_code():
    lines = ["Example:", "total = 0", "print(total)", "Fresh bread", "red wine", "milk"]
    assert code_lines(lines) == [False, True, True, False, False, False]


PIECES = st.sampled_from([*"\n".join(PROGRAMS).split("\n"), "We go on and", "```", "", " ", "é;"])


@given(st.lists(PIECES, max_size=12))
def test_each_line_gets_one_answer_and_no_text_is_lost(lines):
    assert len(code_lines(lines)) == len(lines)
    text = "\n".join(lines)
    assert "".join(scripted(str.swapcase).translate(text).split()).lower() == "".join(text.split()).lower()
