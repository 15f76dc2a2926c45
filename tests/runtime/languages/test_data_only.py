"""A language is data: no Python file names one, and a new one needs only a folder."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nmt_runtime
from nmt_runtime.languages import known_tags

ROOT = Path(__file__).parents[3]
SOURCES = sorted(path for top in ("runtime", "export", "train", "tui") for path in (ROOT / top).rglob("*.py"))
# Strings that only look like a language's code, and English as the pivot.
ALLOWED = {
    "nmt_runtime/languages/language.py": {"en"},
    "nmt_runtime/formats/": {"id", "no", "th", "tr"},  # HTML's
    "restore/spelling.py": {"th"},  # for "þ"
    "protect/patterns.py": {"ツωᴗ"},  # the faces of emoticons
}
# Two letters in a row of a script other than Latin are a word of some language.
FOREIGN_WORD = re.compile(
    r"[^\W\d_\x00-\u02ff\u1e00-\u1eff\u2070-\u218f][^\W\d_\x00-\u02ff\u1e00-\u1eff\u2070-\u218f]+"
)


def named_languages(source):
    tree = ast.parse(source)
    comments = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in comments)
    found = set()
    for text in (node.value for node in constants if isinstance(node.value, str)):
        if len(text) > 1 and known_tags().issuperset(text.split(" ")):
            found.add(text)
        found.update(FOREIGN_WORD.findall(re.sub(r".-.", "", text)))
    return found


def test_the_search_finds_codes_lists_and_words():
    source = (
        '"""Such as "de"."""\nif a == "de" or a in "fi sv".split():\n    b = "(?:그리고|x)"\nc = "it is here"'
    )
    assert named_languages(source) == {"de", "fi sv", "그리고"}


def test_no_python_file_names_a_language():
    found = {
        path: named_languages(path.read_text("utf-8")).difference(
            *(names for place, names in ALLOWED.items() if place in path.as_posix())
        )
        for path in SOURCES
    }
    assert len(found) > 200
    assert {path: names for path, names in found.items() if names} == {}


NEW_LANGUAGE = {
    "language.toml": """
name = "Faraway"
native_name = "Farawayisch"
scripts = "Latin"
full_stop = "."
right_to_left = true
plural_rule = "nplurals=3; plural=n%3;"
""",
    "sentences.toml": 'abbreviations = "zorp blk"',
    "spelling.toml": 'in_full = { "blk." = "block" }',
}
USE = """
import json
from nmt_runtime.formats.locales import is_right_to_left
from nmt_runtime.languages.plurals import rule_for
from nmt_runtime.languages.tags import parse_tag
from support.scripted_translator import scripted

tag = parse_tag("Farawayisch")
translator = scripted(lambda sentence: sentence.replace("o", "u"), languages=(tag, "en"))
sentences = translator.translate_detailed("Go to zorp. Bob now. Look for blk. four.").sentences
print(json.dumps([tag, is_right_to_left(tag), len(rule_for(tag).counts), [each.text for each in sentences]]))
"""


def test_a_new_language_needs_only_a_folder(tmp_path):
    tag = "qaa"  # reserved for private use
    unneeded = shutil.ignore_patterns("__pycache__", "starters", "identifier")
    package = shutil.copytree(Path(nmt_runtime.__file__).parent, tmp_path / "nmt_runtime", ignore=unneeded)
    (folder := package / "languages/data" / tag).mkdir()
    for name, text in NEW_LANGUAGE.items():
        (folder / name).write_text(text, "utf-8")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "tests")])}
    output = subprocess.check_output([sys.executable, "-c", USE], env=environment, cwd=tmp_path)
    assert json.loads(output) == [tag, True, 3, ["Gu tu zurp. Bub nuw.", "Luuk fur bluck fuur."]]
