"""A message in a locale file: ICU arguments, plurals and selects, and the placeholders of other libraries."""

import re

from nmt_runtime.formats.inline.splice import Source
from nmt_runtime.formats.inline.tokens import Token
from nmt_runtime.formats.limits import check_depth
from nmt_runtime.formats.messages import message

# A quoted '{name}' is literal in ICU and a placeholder in quotes elsewhere. Kept whole, it is right in both.
_SYNTAX = re.compile(r"''|(?<!\w)'[{}][^'\s]{0,100}'|[$%]\{[^{}]{0,100}\}|[{}]")
_CHOICE = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?")
_BRANCH = re.compile(r"\s*+(?:([^\s{}]++)\s*+\{|\})")
_BRACE = re.compile(r"[{}]")
_REFERENCE = r"\$t\([^()]{0,200}\)|@(?:\.\w+)?:[\w.]*\w"  # to another message, in i18next and vue-i18n
_ATOM = rf"{_REFERENCE}|{message.PRINTF}|{message.VARIABLE}|\b__\w{{1,80}}__|(?<![\w:]):[a-z_]+\b"
# " | " parts the plural forms of vue-i18n, Laravel and Symfony.
_KEPT = {
    in_plural: re.compile(
        rf"%%|(?P<cut>{message.LAYOUT}|\|+)|(?P<break>{message.LINE_BREAK})"
        rf"|(?P<atom>{'#|' if in_plural else ''}\ue000\ue001*|{_ATOM})|{message.TAGS}"
    )
    for in_plural in (False, True)
}
_LOOK_ALIKES = {"{": "｛", "}": "｝", "|": "¦", "<": "‹", "#": "＃", "'": "’"}


class BrokenMessageError(Exception):
    pass


class IcuMessage:
    """Each branch of a plural or select is a message, and the whole choice is one word in its parent."""

    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text
        self._doubles_apostrophes = "''" in self._text and "{" in self._text
        self._branches: list[tuple[list[Token], bool]] = []
        self.plural_selectors: list[set[str]] = []

    def read(self) -> None:
        self._read_message(0, 0, in_plural=False)
        for tokens, in_plural in sorted(self._branches, key=lambda branch: branch[0][0].start):
            message.translate_message(self._source, tokens, self._escaper(in_plural))

    def _read_message(self, start: int, depth: int, *, in_plural: bool) -> int:
        """Read up to the brace that ends a branch, or to the end of the text, and return that place."""
        check_depth(depth)
        arguments: list[Token] = []
        position = start
        end = None
        while end is None and (match := _SYNTAX.search(self._text, position)):
            position = match.end()
            if match[0] == "}" and depth:
                end = match.start()
            elif match[0] != "''":
                if match[0] == "{":
                    position = self._read_argument(match.start(), depth, in_plural)
                arguments.append(Token("atom", match.start(), position))
        if end is None and depth:
            raise BrokenMessageError
        end = len(self._text) if end is None else end
        if start < end:
            self._branches.append((self._tokens(start, end, arguments, in_plural), in_plural))
        return end

    def _read_argument(self, start: int, depth: int, in_plural: bool) -> int:
        choice = _CHOICE.match(self._text, start)
        if not choice:
            return self._matching_brace(start)
        selectors: set[str] = set()
        position = choice.end()
        while branch := _BRANCH.match(self._text, position):
            if not branch[1]:
                if choice[1] == "plural":
                    self.plural_selectors.append(selectors)
                return branch.end()
            selectors.add(branch[1])
            position = (
                self._read_message(branch.end(), depth + 1, in_plural=in_plural or choice[1] != "select") + 1
            )
        raise BrokenMessageError

    def _matching_brace(self, start: int) -> int:
        """The end of `{name}`, `{{name}}` or `{when, date, short}`. A brace on its own is just kept."""
        depth = 0
        for brace in _BRACE.finditer(self._text, start, start + 200):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return brace.end()
        return start + 1

    def _tokens(self, start: int, end: int, arguments: list[Token], in_plural: bool) -> list[Token]:
        # Arguments are blanked with private-use characters, so that a tag which holds one is seen whole.
        pieces, done = [], start
        for argument in arguments:
            pieces += [
                self._text[done : argument.start],
                "\ue000" + "\ue001" * (argument.end - argument.start - 1),
            ]
            done = argument.end
        text = "".join(pieces) + self._text[done:end]
        tokens = message.message_tokens(text, 0, len(text), _KEPT[in_plural], self._unescape)
        return [token._replace(start=token.start + start, end=token.end + start) for token in tokens]

    def _unescape(self, raw: str) -> str:
        return raw.replace("''", "'") if self._doubles_apostrophes else raw

    def _escaper(self, in_plural: bool) -> message.Escape:
        """Libraries disagree on escapes, so a sign that could be syntax is written as a look-alike."""
        # An apostrophe starts a quotation when syntax follows it, as in French "l'{item}".
        apostrophe = "" if self._doubles_apostrophes else r"|'(?=['<]|\Z)|\A'|(?<=')'"
        syntax = re.compile(rf"[{{}}|{'#' if in_plural else ''}]|<(?=[\w/]){apostrophe}")

        def escape(text: str) -> str:
            text = syntax.sub(lambda match: _LOOK_ALIKES[match[0]], text)
            return text.replace("'", "''") if self._doubles_apostrophes else text

        return escape
