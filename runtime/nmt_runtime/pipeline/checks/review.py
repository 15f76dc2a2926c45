"""The checks on a translation that was made elsewhere."""

import unicodedata
from collections.abc import Iterator, Sequence

from nmt_runtime.languages import Pattern, get_language
from nmt_runtime.languages.scripts import has_prose
from nmt_runtime.passage import Flag, plain_text
from nmt_runtime.pipeline.checks.checker import PROBLEMS, Checker
from nmt_runtime.pipeline.checks.negation import negation_changed
from nmt_runtime.pipeline.placeholders import PLACEHOLDER, atom
from nmt_runtime.pipeline.protect.masking import mask

# A date or a fraction may be written another way, and brackets or stars round words are only punctuation.
_NOT_PROTECTED = Pattern(r"\d[\d\s/-]*|[\[\]*_~]+")
_RUNS_ON = Pattern(r"(?<=\d)\.?\d|(?<=/\S{0,200})[A-Za-z\d/]")  # as a longer number or address does
_PLACEHOLDER = Pattern(r"(?<![\w%]|\d\s)%(?:\d\$|\(\w+\))?[sd]\b|\{\w*\}|://")  # of the translation's own
_LONGEST_NAME = 24  # in letters; text in another script that is longer than this is a sentence


def review_lines(
    lines: Sequence[str], translations: Sequence[str], source: str, target: str
) -> Iterator[Flag]:
    for number, (line, translation) in enumerate(zip(lines, translations, strict=True), 1):
        for kind in review(line, translation, source, target):
            yield Flag(kind, PROBLEMS[kind].replace("the model", "the translator"), number, line.strip())


def review(text: str, translation: str, source: str, target: str) -> list[str]:
    """The kinds of flag for one line. What `translate` would protect must come through as it is."""
    text, translation = (unicodedata.normalize("NFC", each.strip()) for each in (text, translation))
    if not (text and translation):
        return ["empty"] if text else ["invented"] if translation else []
    segment = mask((text,), None, source)
    contents = [plain_text(each.source) for each in segment.placeholders]
    atoms = {each: atom(number) for number, each in enumerate(contents) if not _NOT_PROTECTED.fullmatch(each)}
    remaining = iter(contents)
    text = PLACEHOLDER.sub(lambda _: atoms.get(content := next(remaining), content), segment.text)
    for content in sorted(atoms, key=len, reverse=True):
        text, translation = (_hidden(each, content, atoms[content]) for each in (text, translation))
    checker = Checker(text, source, target, is_known=lambda _: True)
    problems = list(checker.problems(translation))
    if "numbers" not in problems and checker.afternoon_differs(translation):
        problems.append("numbers")
    if _PLACEHOLDER.search(translation) and not _PLACEHOLDER.search(text) and "protected" not in problems:
        problems.append("protected")
    if "protected" in problems:  # what is left of it is no new number or sign
        problems = [kind for kind in problems if kind not in ("numbers", "symbols")]
    if not has_prose(text):
        return [kind for kind in problems if kind in ("protected", "numbers", "units")]
    if not get_language(source).letter.search(text):
        return (
            ["language"]
            if sum(map(str.isalpha, text)) > _LONGEST_NAME
            else [kind for kind in problems if kind != "copied"]
        )
    if "copied" not in problems and negation_changed(text, translation, source, target):
        problems.append("negation")
    return problems[:1] if "empty" in problems else problems


def _hidden(text: str, content: str, character: str) -> str:
    first, *rest = text.split(content)
    return first + "".join(
        (content if _RUNS_ON.match(content + after[:2], len(content)) else character) + after
        for after in rest
    )
