"""People's names, which a model may take for words, and the glosses that it may add to a name."""

import unicodedata

import msgspec

from nmt_runtime.languages import Pattern, Words, get_language, rules_from
from nmt_runtime.languages.scripts import WORD
from nmt_runtime.pipeline.restore.casing import Casing
from nmt_runtime.pipeline.restore.rules import spelling_rules

_PAIR = Pattern(r"(\p{Lu}\p{Ll}++)\.? (?=((?:\p{Lu}\. )?\p{Lu}\p{Ll}++(?:[ -]?\p{Lu}\p{Ll}++)?)(?!\w))")
_GLOSS = Pattern(r"(?<=\S) ?[(（][^()（）.!?。]*+[)）]?(?=\W*$)")
_MAY_BE_BRACKETED = Pattern(r"[(（\[]|[,，、:;/–—].| - ")
_STEM = 4  # letters that a case ending leaves alone


class _Rules(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`languages/data/names.toml` explains the fields."""

    given: Words
    titles: Words
    surnames: Words
    capital_nouns: bool
    respelt: bool


_rules = rules_from("names", _Rules)


class Names:
    """The names that must come through one direction as they are. Into another script, none must."""

    def __init__(self, source: str, target: str, casing: Casing) -> None:
        self._source, self._casing = source, casing
        same_script = get_language(source).scripts == get_language(target).scripts
        self.kept = same_script and not _rules(target).respelt

    def people(self, text: str) -> list[str]:
        """Each given name with its surname, and each surname after a title."""
        rules, found = _rules(self._source), []
        for first, rest in _PAIR.findall(text) if self.kept else ():
            if first in rules.titles and self._is_surname(rest):
                found.append(rest)
            elif first in rules.given and (name := f"{first} {rest}") in text:
                # "Mark Read" is an order, and where nouns have capitals, so may the word after any name.
                is_plain = not self._casing.is_known(first.lower()) and (
                    name == text or not rules.capital_nouns
                )
                is_grammar = rest.split()[0].lower() in spelling_rules(self._source).grammar_words
                if not is_grammar and (self._is_surname(rest) or (is_plain and name == text)):
                    found.append(name)
        return found

    def mistaken(self, text: str, output: str) -> list[str]:
        """Those with a word that the output lacks. A pope or a king may have a name of his own there."""
        first, _, rest = text.partition(" ")
        # Alone before a surname, a rare word that the model copies is a given name too.
        is_given = self.kept and rest in _rules(self._source).surnames and output.startswith(f"{first} ")
        is_rare = is_given and not any(map(self._casing.is_known, (first, first.lower())))
        names = [text] if is_rare else self.people(text)
        return [name for name in names if self._is_translated(name, output)]

    def is_lone(self, text: str) -> bool:
        """Whether it is only capitalised words that the model hardly knows in lower case."""
        words = text.split()
        return self.kept and all(WORD.fullmatch(word) and self._casing.is_name(word) for word in words)

    def _is_surname(self, words: str) -> bool:
        rules = _rules(self._source)
        return all(
            word in rules.surnames or (not rules.capital_nouns and self._casing.is_name(word))
            for word in WORD.findall(words)
            if len(word) > 1
        )

    def _is_translated(self, name: str, output: str) -> bool:
        surnames, written = _rules(self._source).surnames, _unaccented(output) if name not in output else ""
        return bool(written) and any(
            _unaccented(word[:_STEM]) not in written and (word in surnames or self._casing.is_common(word))
            for word in WORD.findall(name)
        )


def without_padding(text: str, output: str) -> str:
    """A model fills out a name or a label with a note in brackets, or says its one word twice."""
    if ("(" in output or "（" in output) and not _MAY_BE_BRACKETED.search(text):
        gloss = _GLOSS.search(output)
        if gloss and WORD.findall(output[: gloss.start()])[-1:] == WORD.findall(text)[-1:]:
            output = output[: gloss.start()] + output[gloss.end() :]
    if " " not in text and len(set(words := output.split())) == 1 and words[0].istitle():
        return words[0]
    return output


def _unaccented(text: str) -> str:
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
