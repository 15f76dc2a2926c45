"""One gettext message, read by the rules of the format flags that its entry carries."""

import re
from functools import cache

from nmt_runtime.formats.inline.splice import Output, Prose, Source
from nmt_runtime.formats.messages import message

_NUMBERED_FORMATS = {
    f"{language}-format" for language in ("c", "objc", "php", "awk", "perl", "tcl", "java-printf")
}
_PRINTF_FORMATS = _NUMBERED_FORMATS | {
    f"{language}-format"
    for language in ("python", "javascript", "ruby", "lua", "gcc-internal", "go", "elisp")
}
_BRACE_FORMATS = {"python-brace-format", "csharp-format", "c++-format", "rust-format"}
_FIELD = r"\{[^{}]{0,100}(?:\{[^{}]{0,100}\}[^{}]{0,100})?\}"
_COUNT = re.compile(
    r"%(?:\d\$)?'?(?:ll?|[zj])?[diun](?!\w)|%\(\w+\)d|%\((?:count|counter|num|n)\)s|\{(?:count|num|n)\}"
)


@cache
def _kept(printf: bool, braces: bool) -> re.Pattern[str]:
    doubled = r"%%|\{\{|\}\}|" if braces else "%%|"
    # "% d" is a directive only where the entry says so; elsewhere it is the middle of "100% done".
    directive = message.PRINTF.replace("[-+#0'I]", "[-+ #0'I]") if printf else message.PRINTF
    return re.compile(
        rf"{doubled}(?P<cut>{message.LAYOUT})|(?P<break>{message.LINE_BREAK})"
        rf"|(?P<atom>{directive}|{message.VARIABLE}|{_FIELD})|{message.TAGS}"
    )


class Message:
    def __init__(self, text: str, flags: set[str], prose: Prose, line: int) -> None:
        printf, braces = bool(flags & _PRINTF_FORMATS), bool(flags & _BRACE_FORMATS)
        doubled = ("%" if printf or "%%" in text else "") + ("{}" if braces else "")
        escapes = str.maketrans({sign: sign * 2 for sign in doubled})

        def unescape(raw: str) -> str:
            return re.sub(rf"([{doubled}])\1", r"\1", raw) if doubled else raw

        label, self._access_key = message.without_access_key(text)
        self._text = text
        self._source = Source(label, prose, line)
        tokens = list(message.message_tokens(label, 0, len(label), _kept(printf, braces), unescape))
        numbering = bool(flags & _NUMBERED_FORMATS)
        message.translate_message(
            self._source, tokens, lambda text: text.translate(escapes), numbering=numbering
        )

    def write(self, output: Output) -> str:
        """The translation; empty where there is no safe one, so that the entry stays open."""
        flagged = len(output.flags)
        written = self._source.copy(output)
        if len(output.flags) > flagged:
            return ""
        return (
            self._text if written == self._source.text else message.with_access_key(written, self._access_key)
        )


class CountedMessage:
    """A plural form with a real number in it: Russian has one noun form after 2 and another after 5."""

    def __init__(
        self, text: str, count: int, fallback: Message, flags: set[str], prose: Prose, line: int
    ) -> None:
        self._placeholder = _COUNT.findall(text)[0]
        self._number = re.compile(rf"(?<![\w.,%]){count}(?![.,]?\d)")
        self._message = Message(_COUNT.sub(str(count), text), flags, prose, line)
        self._fallback = fallback

    @staticmethod
    def suits(text: str) -> bool:
        """Other numbers could be mistaken for the count, and other unnamed directives could overtake it."""
        rest = _COUNT.sub("", text, count=1)
        return rest != text and not _COUNT.search(rest) and not re.search(r"\d|%[^(]|\{\}", rest)

    def write(self, output: Output) -> str:
        written, found = self._number.subn(self._placeholder, self._message.write(output))
        return written if found == 1 else self._fallback.write(output)


def placeholders(text: str) -> list[str]:
    return sorted(re.findall(rf"{message.PRINTF}|{_FIELD}", text))
