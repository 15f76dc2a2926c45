"""The look of a run of text in DOCX: when two runs look alike, and how a translated one is written."""

import html
import re
from typing import NamedTuple

from nmt_runtime.formats.elements import Element, tag_name
from nmt_runtime.formats.locales import script_and_region
from nmt_runtime.formats.splice import Source

# Proofing marks, kerning, and the twins of properties that only matter to other scripts.
_UNSEEN = frozenset(
    f"w:{name}" for name in ("lang", "noProof", "kern", "spacing", "bCs", "iCs", "szCs", "webHidden")
)
_OTHER_SCRIPTS = frozenset(("w:hint", "w:cs", "w:cstheme", "w:eastAsia", "w:eastAsiaTheme"))
_AFTER_LANGUAGE = frozenset(("w:eastAsianLayout", "w:specVanish", "w:oMath", "w:rPrChange"))
_CODE_STYLE = re.compile(
    r"(?i:verbatim|preformatted|sourcecode|sourcetext|macrotext)|(?:\A[Cc]|[a-zL]C)ode(?![a-z])|Tok\Z"
)
_EAST_ASIAN = ("Kore", "Jpan", "Hans", "Hant")
_ALPHABETS = ("Latn", "Cyrl", "Grek")


class Style(NamedTuple):
    look: str  # equal for runs that a reader cannot tell apart
    properties: Element | None


PLAIN = Style("", None)


def style_of(run: Element) -> Style:
    properties = run.child("w:rPr")
    if properties is None:
        return PLAIN
    seen = []
    for element in properties.descendants():
        attributes = sorted(item for item in element.attributes.items() if item[0] not in _OTHER_SCRIPTS)
        if element.name not in _UNSEEN and (attributes or element.name != "w:rFonts"):
            seen.append(
                f"{element.name}{[item for item in attributes if item[1] not in ('1', 'true', 'on')]}"
            )
    return Style("".join(sorted(seen)), properties)


def is_code(properties: Element | None) -> bool:
    """Whether a run's or a paragraph's named style is one for code."""
    style = properties and (properties.child("w:rStyle") or properties.child("w:pStyle"))
    return style is not None and _CODE_STYLE.search(style.attributes.get("w:val", "")) is not None


class RunWriter:
    def __init__(self, source: Source, root: Element, target: str | None) -> None:
        self._text = source.text
        # Attributes need a prefix even where elements have none.
        prefix = tag_name(source.text, root.start)[1].rpartition(":")[0]
        self._w = f"{prefix}:" if prefix else ""
        self._language = _language_element(self._w, target) if target and prefix else ""

    def kept(self, content: str, style: Style) -> str:
        properties = style.properties
        raw = self._text[properties.start : properties.end] if properties else ""
        return f"<{self._w}r>{raw}{content}</{self._w}r>"

    def text_element(self, escaped: str) -> str:
        return f'<{self._w}t xml:space="preserve">{escaped}</{self._w}t>'

    def translated(self, text: str, style: Style) -> str:
        """The run is marked with the target language, or a spelling checker would underline every word."""
        w = self._w
        before: list[str] = []
        after: list[str] = []
        for element in style.properties.elements() if style.properties else ():
            if element.name != "w:lang":
                is_late = element.name in _AFTER_LANGUAGE or not element.name.startswith("w:")
                (after if is_late or after else before).append(self._text[element.start : element.end])
        properties = "".join([*before, self._language, *after])
        content = self.text_element(html.escape(text, quote=False))
        return f"<{w}r><{w}rPr>{properties}</{w}rPr>{content}</{w}r>"


def _language_element(w: str, target: str) -> str:
    script, region = script_and_region(target)
    tag = f"{target.split('-')[0]}-{region}" if region.isalpha() else target
    attribute = "val" if script in _ALPHABETS else "eastAsia" if script in _EAST_ASIAN else "bidi"
    return f'<{w}lang {w}{attribute}="{tag}"/>'
