"""The text of a program's message, in a PO or JSON file: placeholders, tags, line ends and access keys."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from nmt_runtime.formats.inline.splice import Output, Slot, Source
from nmt_runtime.formats.inline.tokens import COLOUR_CODE, Token, text_tokens

_CONVERSION = r"(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?(?:(?:hh?|ll?|[Lqjzt])?[A-Za-z@]|<PRI\w+>)"
PRINTF = rf"%(?:\d+\$|\([^()]{{0,80}}\))?[-+#0'I]{{0,5}}{_CONVERSION}"
_UNNUMBERED = re.compile(rf"%[-+ #0'I]{{0,5}}{_CONVERSION}|\{{(?:[:!][^{{}}]*)?\}}")
_BLOCK_TAGS = r"p|div|li|ul|ol|h[1-6]|table|tr|td|th|hr|blockquote"
# Alternatives for a pattern that `text_tokens` takes. Runs of spaces line up columns in help texts.
LAYOUT = rf"</?(?:{_BLOCK_TAGS})\b[^<>]{{0,300}}>|\n\s*\n|\t|(?<![.!?\n ]) {{2,}}|(?<![\n ]) {{3,}}"
VARIABLE = (
    r"<(?P<code>code|tt|kbd)>[^<]{0,300}</(?P=code)>|<\w[^<>]{0,300}/>|&#?\w{1,30};"
    rf"|{COLOUR_CODE}|[\x00-\x08\x0b-\x1f]"
    r"|\$\{[^{}]{0,100}\}|%\{[^{}]{0,100}\}|\$\w+\$|\$\w+|%L?\d+(?![\w$.])"
)
TAGS = r"(?P<open><\w[^<>]{0,300}>)|(?P<close></\w+>)"
LINE_BREAK = r"\r?\n *|<br ?/?>"

# "_Open", "E&xit", "Save _As": neither "R&D" nor "file_name".
_ACCESS_KEY = re.compile(
    r"(?:(?<![^ ])|(?<=[A-Z])(?=.[a-z])|(?<=[A-Z][a-z])|(?<=[A-Z][a-z]{2}))[_&](?=[^\W\d_])(?!\w*[_;(])"
)

Escape = Callable[[str], str]


def message_tokens(
    text: str, start: int, end: int, kept: re.Pattern[str], unescape: Escape = str
) -> Iterator[Token]:
    """A tag that nothing closes, as in "copy <file> here", is a placeholder."""
    tokens = list(text_tokens(text, start, end, kept, unescape))
    names = {kind: {token.text for token in tokens if token.kind == kind} for kind in ("open", "close")}
    paired = names["open"] & names["close"]
    for token in tokens:
        is_lone = token.kind in names and token.text not in paired
        yield Token("atom", token.start, token.end) if is_lone else token


def translate_message(
    source: Source, tokens: Sequence[Token], escape: Escape, *, numbering: bool = False
) -> None:
    """With `numbering`, printf directives that change places are given their positions, as in `%2$s`."""
    tokens = [
        token._replace(text=source.text[token.start : token.end]) if token.kind == "atom" else token
        for token in tokens
    ]
    unnumbered = [token for token in tokens if token.kind == "atom" and _UNNUMBERED.fullmatch(token.text)]
    slots = source.slots(tokens)
    if slots:
        write = partial(_write, source, tokens, slots, escape, unnumbered, numbering)
        source.edit(tokens[0].start, tokens[-1].end, write)


def _write(
    source: Source,
    tokens: Sequence[Token],
    slots: Sequence[Slot],
    escape: Escape,
    unnumbered: Sequence[Token],
    numbering: bool,
    output: Output,
) -> str | None:
    items = output.rewrite(tokens, slots)
    if items is None:
        return None
    positions = {token: position for position, token in enumerate(unnumbered, 1)}
    order = [item for item in items if isinstance(item, Token) and item in positions]
    if order == sorted(order, key=positions.__getitem__):
        return source.join(output, items, escape)
    can_number = all(token.text[0] == "%" and "*" not in token.text for token in order)
    if numbering and can_number:
        return "".join(
            f"%{positions[item]}${item.text[1:]}"
            if isinstance(item, Token) and item in positions
            else source.join(output, [item], escape)
            for item in items
        )
    output.leave(slots[0], "the translation reorders placeholders that are filled in by position")
    return None


def without_access_key(label: str) -> tuple[str, str]:
    """A menu label without the sign that marks its access key, and that sign with its letter."""
    keys = list(_ACCESS_KEY.finditer(label)) if len(label) < 60 and label.lstrip("_&")[:1].isupper() else []
    if len(keys) != 1 or label.count(keys[0][0]) != 1:
        return label, ""
    at = keys[0].start()
    return label[:at] + label[at + 1 :], label[at : at + 2]


def with_access_key(label: str, key: str) -> str:
    """Mark the same letter if a plain word has it, else the first; other scripts add the key in brackets."""
    if not key:
        return label
    words = list(re.finditer(r"(?<![^ ])[^\W\d_]+", label))
    letters = [at for word in words for at in range(*word.span()) if label[at].isascii()]
    if not letters:
        stem = label.rstrip(".…: ")
        return f"{stem}({key.upper()}){label[len(stem) :]}"
    at = next(
        (at for letter in (key[1], key[1].swapcase()) for at in letters if label[at] == letter), letters[0]
    )
    return label[:at] + key[0] + label[at:]
