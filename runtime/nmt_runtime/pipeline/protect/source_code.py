"""Finds the lines of a program, or of its log or stack trace, that are pasted with no markup round them.

Some lines can only be code. Others, such as `pass` or `host: localhost`, count as code beside one of those.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from nmt_runtime.languages import Pattern, Words
from nmt_runtime.languages.scripts import FULL_STOPS
from nmt_runtime.pipeline.protect.rules import ANY_LANGUAGE

_KEYWORDS = Words(
    """and as assert async auto await bool break case catch char class const continue def default del do done
    double elif else end enum except export extends extern fi final finally float fn for from func function
    global if implements import in inline int interface is lambda let long mut new not or pass private
    protected pub public raise return short static struct then throw throws try typedef typeof union unsigned
    var void volatile while with yield"""
)
_LONGEST_LINE = 400

_STRING = Pattern(r"""(?<!\w)[bfru]{0,2}(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)""")
_TRAILING_COMMENT = Pattern(r"\s(?:#\s|//|/\*).*")
_COMMENT = Pattern(r"\s*+(?:#|//|/\*)|\s++\*")
_WORDS_IN_A_ROW = Pattern(r"(?<![\w.])[^\W\d_]++(?: [^\W\d_]++(?![\w(]|\.\w))++")
_SENTENCE_START = Pattern(r"[A-Z][a-z]++(?: [a-z(]|:|\Z)")
_SENTENCE_END = re.compile(rf"[\w)\"'”][{FULL_STOPS}!?][\"'”)]?\s*\Z")
_COMMENT_SIGN = re.compile(r"[#/]")

_NAME = r"[A-Za-z_$][\w$]*+"
_CALL = rf"(?<=[A-Za-z_>])\((?!(?:{ANY_LANGUAGE.optional_ending})\))"  # but not "item(s)"
_SYNTAX = rf"(?:{_CALL}|[a-z]_[a-z]|\w\[|[=!<>]=|\s[-+*|&]?=\s|[a-z]\+\+|::|\w->\w|&&)"
_SIGN = rf"(?:{_SYNTAX}|[a-z]{{2}}\.[a-z]{{2}}|\s[+<>]\s)"  # prose has some of these too
_PLAIN = rf"\b(?!(?:{'|'.join(sorted(_KEYWORDS))})\b)"
_TWO_OPERANDS = rf".*?{_PLAIN}\w++\ (?:{_PLAIN}\w|\()"  # with no operator between them
# As in "edit notes_2;" or "Saturday = closed;", but not "String name = other;".
_LIST_ITEM = rf"{_PLAIN}[A-Za-z][a-z]*+,?\ [\w\"<](?!.*\ =\ )|[A-Z][a-z]++(?::\ |\ =)"
_LITERAL = r'-?\d[\d.]*+|""|[Tt]rue|[Ff]alse|None|null|[\[{].*'
_MODULES = "os|sys|re|io|json|math|numpy|torch"  # "import duties" is prose
_ONLY_CODE = Pattern(
    rf"""(?x) (?![-*+]\ |\d+[.)]\ ) (?:
    .*[\s)]\{{ | .*\{{.*;\s?\}}[);]* | try:
  | (?=.*?{_SYNTAX}) (?!{_LIST_ITEM}) [\w$}}*].*;
  | (?:async\ )?def\ {_NAME}\(.* | class\ [A-Z_]\w*+(?:\(.*\))?:
  | (?:if|elif|while|for\ .*\ in|with|except)\ (?!{_TWO_OPERANDS})(?=.*?{_SIGN}|\w+Error).*:
  | (?:if|for|while|switch)\ \((?=.*?{_SIGN}).*\)
  | return\ (?=\w*?{_SIGN}|_|"").*
  | from\ [a-z_.][\w.]*+\ import\ (?:[(*]|\w++(?:\ as\ \w++)?(?:,\ \w++)*+)
  | import\ (?: \w++(?:\.\w++)++ | [\w.]++\ as\ \w\w\w?+ | (?:.*\ from\ )?"" | {_MODULES} ) ;?
  | \#(?:include\ ?[<"]|(?:define|ifn?def)\ (?:[A-Z]|\w*_)|endif\b|pragma\ |!\ ?/).*
  | (?:export\ )?(?:const|let|var)\ (?:mut\ )?(?:{_NAME}|[{{\[].*[}}\]])(?::\ [^=]++)?\ ?=\ .*
  | [a-z_$][\w$.\[\]"]*+(?:,\ \w++)*+\ [-+*/|:]?=\ (?: {_LITERAL} | (?=.*?{_SIGN}).* )
  | (?:[A-Z]*+_|[a-z]++[._])[\w.\[\]"]++\ [-+*/|]?=\ .*
  | (?:await\ |raise\ |assert\ )? (?:[a-z_$]|\w++\.|\w+Error)[\w$.]*+{_CALL}(?:.*\))?
  | "":\ ?(?:{_LITERAL}),?
    )""",
)
_INDENTED_STATEMENT = Pattern(r"(?:\t|\ {4})\s*+(?:else:|finally:|pass|return(?: \w++)?;?)\s*+")
_TRACE = Pattern(
    r"""(?x) Traceback\ \(most\ recent\ call\ last\): | File\ "[^"]++",\ line\ \d++(?:,\ in\ \S++)?
      | at\ (?:[\w$.<>/]++\ ?\(\S*:\d++\)|\S+:\d++:\d++) | Exception\ in\ thread\ ".*""",
)
_LEVEL = "(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|CRITICAL)"
_LOG = Pattern(rf"\s*+(?:\[?(?:[\d/-]{{8,10}}[ T])?\d\d:\d\d:\d\d.{{1,60}}?\b{_LEVEL}\b|{_LEVEL}:[\w.]++:\S)")
_ERROR = Pattern(r"[\w.]+(?:Error|Exception)(?::.*)?")
_PUNCTUATED = Pattern(r"[=(){}\[\];<>_]|\w[.:]\w|\A(?:[a-z][\w-]*+:|[@.]\w|\"\"|\W*+\Z)|\A\w++,\Z")
_FENCE = Pattern(r"\s*+```(\w*+)\s*+")


def is_sentence(line: str) -> bool:
    """A quick look that most prose passes, and that no code, log line, command or list item does."""
    return bool(
        line[:1].isalpha()
        and not (line[0].islower() or line[1:2].isupper() or line[1:2] in ".)")
        and _SENTENCE_END.search(line, len(line) - 3)
        and not _COMMENT_SIGN.search(line)
    )


def is_code(text: str) -> bool:
    """Whether all of it is."""
    return not (is_sentence(text) and text.isprintable()) and all(code_lines(text.splitlines() or [""]))


def code_lines(lines: Sequence[str]) -> list[bool]:
    """Which of some neighbouring lines, with their indents, are code."""
    sure = [_is_only_code(line) or fenced for line, fenced in zip(lines, _fenced(lines), strict=True)]
    if not any(sure):
        return sure
    likely, body = [], None  # `body` is the indent of a line that opened a block which has not ended
    for line, is_sure in zip(lines, sure, strict=True):
        in_body = body is not None and _indent(line) > body
        likely.append(is_sure or in_body or _may_be_code(line))
        if not in_body:
            body = _indent(line) if is_sure and _bare(line).endswith(tuple(":{([")) else None
    found: list[bool] = []
    for is_likely, run in groupby(likely):
        start, stop = len(found), len(found) + len(list(run))
        counts = (
            is_likely and any(sure[start:stop]) and not (stop == start + 1 and _in_sentence(lines, start))
        )
        found += [counts] * (stop - start)
    return found


def _is_only_code(line: str) -> bool:
    if _LOG.match(line):
        return True
    if len(line) > _LONGEST_LINE or (_SENTENCE_END.search(line[-9:]) and not _TRAILING_COMMENT.search(line)):
        return False
    if _TRACE.fullmatch(line.strip()) or _INDENTED_STATEMENT.fullmatch(line):
        return True
    bare = _bare(line)
    return bare.isascii() and _plain_words(bare) < 3 and _ONLY_CODE.fullmatch(bare) is not None


def _may_be_code(line: str) -> bool:
    if _COMMENT.match(line) or _ERROR.fullmatch(line.strip()):
        return True
    bare = _bare(line)
    if len(line) > _LONGEST_LINE or not bare or not bare.isascii():
        return False
    most_words = 2 if bare.endswith(tuple(";,({")) else 1  # a declaration has a type and a name
    if _SENTENCE_START.match(bare) or _SENTENCE_END.search(bare) or _plain_words(bare) > most_words:
        return False
    return _PUNCTUATED.search(bare) is not None or bare.split()[0].rstrip(":") in _KEYWORDS


def _in_sentence(lines: Sequence[str], index: int) -> bool:
    """Whether wrapping alone gave the code a line of its own."""
    indent = _indent(lines[index])
    before, after = (
        lines[near].strip() if 0 <= near < len(lines) and _indent(lines[near]) == indent else ""
        for near in (index - 1, index + 1)
    )
    return (before[-1:].isalpha() and len(before.split()) > 3) or after[:1].islower()


def _fenced(lines: Sequence[str]) -> list[bool]:
    """A fence that names no language and has no partner may as well end code that began earlier."""
    inside, start = [False] * len(lines), None
    for index, fence in enumerate(map(_FENCE.fullmatch, lines)):
        if fence and start is None:
            start, named = index, bool(fence[1])
        elif fence and start is not None:
            inside[start : index + 1], start = [True] * (index + 1 - start), None
    if start is not None and named:
        inside[start:] = [True] * (len(lines) - start)
    return inside


def _bare(line: str) -> str:
    """With empty strings, plain spaces and no comment, since those may hold anything."""
    return " ".join(_TRAILING_COMMENT.sub("", _STRING.sub('""', line[:_LONGEST_LINE].strip())).split())


def _plain_words(bare: str) -> int:
    """The most words in a row that are no keywords. Code has two at most: a type and a name."""
    runs = (groupby(row.split(), _KEYWORDS.__contains__) for row in _WORDS_IN_A_ROW.findall(bare))
    return max((len(list(words)) for run in runs for is_keyword, words in run if not is_keyword), default=1)


def _indent(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())
