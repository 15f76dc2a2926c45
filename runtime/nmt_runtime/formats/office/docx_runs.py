"""The look of a run of text in DOCX: when two runs look alike, and how a translated one is written."""

import html
import re
from typing import NamedTuple

from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.inline.splice import Source
from nmt_runtime.formats.locales import is_right_to_left, script_and_region
from nmt_runtime.formats.xml.elements import Element, tag_name
from nmt_runtime.languages import ENGLISH

# Proofing marks, kerning, and the twins of properties that only matter to other scripts.
_UNSEEN = frozenset(("w:lang", "w:noProof", "w:kern", "w:bCs", "w:iCs", "w:szCs", "w:webHidden"))
_SLIGHT_SPACING = re.compile(r"-?1?\d")  # under a point; files made from PDFs vary it for each word
_OTHER_SCRIPTS = frozenset(("w:hint", "w:cs", "w:cstheme", "w:eastAsia", "w:eastAsiaTheme"))
# Word insists on the order of properties: these are the ones that come after each that is set here.
_AFTER_LANGUAGE = "eastAsianLayout specVanish oMath rPrChange"
_FOLLOWERS = {
    "lang": _AFTER_LANGUAGE,
    "rtl": f"cs em lang {_AFTER_LANGUAGE}",
    "bidi": "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc "
    "textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange",
}
_CODE_STYLE = re.compile(
    r"(?i:verbatim|preformatted|sourcecode|sourcetext|macrotext)|(?:\A[Cc]|[a-zL]C)ode(?![a-z])|Tok\Z"
)
_EAST_ASIAN = ("Kore", "Jpan", "Hans", "Hant")
_ALPHABETS = ("Latn", "Cyrl", "Grek", "Armn", "Geor")


class Style(NamedTuple):
    look: str  # equal for runs that a reader cannot tell apart
    run: Element


def style_of(run: Element) -> Style:
    properties = run.child("w:rPr")
    return Style("".join(sorted(map(_look, properties.descendants()))) if properties else "", run)


def _look(element: Element) -> str:
    attributes = sorted(item for item in element.attributes.items() if item[0] not in _OTHER_SCRIPTS)
    is_slight = element.name == "w:spacing" and _SLIGHT_SPACING.fullmatch(element.attributes.get("w:val", ""))
    if element.name in _UNSEEN or is_slight or (element.name == "w:rFonts" and not attributes):
        return ""
    return f"{element.name}{[item for item in attributes if item[1] not in ('1', 'true', 'on')]}"


def is_code(properties: Element | None) -> bool:
    """Whether a run's or a paragraph's named style is one for code."""
    style = properties and (properties.child("w:rStyle") or properties.child("w:pStyle"))
    return style is not None and _CODE_STYLE.search(style.attributes.get("w:val", "")) is not None


class RunWriter:
    """Translated runs are marked with their language, or a spelling checker would underline every word."""

    def __init__(self, source: Source, root: Element, options: ReadOptions) -> None:
        self._text = source.text
        prefix = tag_name(source.text, root.start)[1].rpartition(":")[0]
        self._w = w = f"{prefix}:" if prefix else ""
        self._run_settings: dict[str, str] = {}
        self._paragraph_settings: dict[str, str] = {}
        if options.target and prefix:  # without a prefix, no attribute can be written
            is_reversed = is_right_to_left(options.target)
            if is_reversed != is_right_to_left(options.source or ENGLISH):
                self._run_settings["rtl"] = self._paragraph_settings["bidi"] = f'{w}val="{int(is_reversed)}"'
            self._run_settings["lang"] = w + _language_attribute(options.target)

    def kept(self, content: str, style: Style) -> str:
        return self._run(style.run, self._properties("rPr", style.run, {}) + content)

    def translated(self, text: str, style: Style) -> str:
        content = self.text_element(html.escape(text, quote=False))
        return self._run(style.run, self._properties("rPr", style.run, self._run_settings) + content)

    def paragraph_properties(self, paragraph: Element) -> str:
        return self._properties("pPr", paragraph, self._paragraph_settings)

    def text_element(self, escaped: str) -> str:
        return f'<{self._w}t xml:space="preserve">{escaped}</{self._w}t>'

    def _run(self, original: Element, content: str) -> str:
        # The start tag is copied because it may declare namespaces.
        return f"{self._text[original.start : original.content_start]}{content}</{self._w}r>"

    def _properties(self, tag: str, owner: Element, settings: dict[str, str]) -> str:
        w, properties = self._w, owner.child(f"w:{tag}")
        if not settings:
            return self._text[properties.start : properties.end] if properties else ""
        children = list(properties.elements()) if properties else []
        entries = [(child.name, self._text[child.start : child.end]) for child in children]
        for name, attribute in settings.items():
            entries = [entry for entry in entries if entry[0] != f"w:{name}"]
            later = (
                index
                for index, (other, _) in enumerate(entries)
                if other[:2] != "w:" or other[2:] in _FOLLOWERS[name].split()
            )
            entries.insert(next(later, len(entries)), (f"w:{name}", f"<{w}{name} {attribute}/>"))
        start = (
            self._text[properties.start : properties.content_start]
            if properties and children
            else f"<{w}{tag}>"
        )
        return f"{start}{''.join(xml for _, xml in entries)}</{w}{tag}>"


def _language_attribute(target: str) -> str:
    script, region = script_and_region(target)
    tag = f"{target.split('-')[0]}-{region}" if region.isalpha() else target
    name = "val" if script in _ALPHABETS else "eastAsia" if script in _EAST_ASIAN else "bidi"
    return f'{name}="{tag}"'
