"""The ways of showing one sentence to a model, and the reading of what comes back."""

import math
from dataclasses import dataclass, replace

import regex

from nmt_runtime.engine.protocol import TranslationModel
from nmt_runtime.models.manifest import Direction
from nmt_runtime.pipeline.amounts.number_repairs import in_plain_figures
from nmt_runtime.pipeline.amounts.numbers import FIGURE, localise
from nmt_runtime.pipeline.amounts.unit_symbols import COUNTRY_OF_DOLLAR, UNIT_SYMBOL
from nmt_runtime.pipeline.checks.checker import SYMBOL, Checker
from nmt_runtime.pipeline.placeholders import ATOM, COUNT, SLOT, Hider, Hints, fill
from nmt_runtime.pipeline.protect.stand_ins import KINDS, Disguise
from nmt_runtime.pipeline.remedies.leads import LEAD, LEADS
from nmt_runtime.pipeline.restore.casing import Casing, capitalised
from nmt_runtime.pipeline.restore.spelling import Alphabet
from nmt_runtime.pipeline.segment.sentences import is_abbreviation

# Models are trained on few sentences longer than this, and start to leave out clauses.
MAX_TOKENS = 120
_MOST_GROWTH = 1.6  # the most tokens that a translation usually takes for each of its source's
LITERAL_PROBLEMS = ("numbers", "units", "symbols")

_LITERAL = regex.compile(
    rf"(?P<figure>(?<!\p{{L}}-|\d)(?:(?<![^\s(])[-−+])?(?:(?:{COUNTRY_OF_DOLLAR})?\p{{Sc}}\s?)?"
    rf"(?P<digits>{FIGURE.pattern})(?:\s?\p{{Sc}}|%|\+(?!\s?\d)|{UNIT_SYMBOL})?)|(?:{SYMBOL.pattern})++|\p{{Sc}}"
)
_SPACE_BEFORE_STOP = regex.compile(r" (?=[.,](?: |$))|(?<=\d) (?=:\d)")  # French spacing would split 16:9
_ADDED_STOP = regex.compile(r"(?r)([\w.]*\p{L}|[^\w.]|\d{3})[.।。]")
_ADDED_MARK = regex.compile(r"\s?[!:]\Z")
_OPEN_ENDED = regex.compile(r"(?r)[^.!?।॥。！？۔\p{Pe}\p{Pf}\"']")


@dataclass(frozen=True, slots=True)
class Attempt:
    disguise: Disguise
    literals: dict[str, str]  # what this attempt alone has hidden
    open_ended: bool  # a heading or a label, which must gain no closing mark
    lead: str = ""  # put before the sentence, and taken off its translation


class Presenter:
    """Knows what one model, in one direction, can be shown."""

    def __init__(self, model: TranslationModel, direction: Direction) -> None:
        self.source, self.target = direction.source, direction.target
        decoding = model.manifest.decoding
        self.alphabet = Alphabet(
            model.source_vocabulary, model.target_vocabulary, direction, decoding.added_letters
        )
        self.source_casing, self.target_casing = (
            Casing(model.source_vocabulary, self.source),
            Casing(model.target_vocabulary, self.target),
        )
        self._vocabulary = model.source_vocabulary
        self.limit = min(decoding.max_source_tokens - len(direction.prefix_ids) - 1, MAX_TOKENS)
        self.stops_at = decoding.stops_at or math.inf
        self.safe_limit = min(self.limit, self.stops_at / _MOST_GROWTH)
        self._kinds = [kind for kind in direction.stand_ins if kind in KINDS] or list(KINDS)

    def tokens(self, shown: str) -> int:
        return self._vocabulary.count(shown)

    def fits(self, shown: str) -> bool:
        return self.tokens(shown) <= self.limit

    def checker(self, text: str) -> Checker:
        return Checker(text, self.source, self.target, self.source_casing.is_known)

    def first(self, text: str, hints: Hints) -> Attempt:
        return self._attempt(text, self._kinds[0], hints)

    def others(self, first: Attempt, text: str, hints: Hints, problem: str) -> list[Attempt]:
        """Other ways than the first to show a sentence that had this problem, likeliest first."""
        disguised = [self._attempt(text, kind, {}) for kind in self._kinds[:3]] if ATOM.search(text) else []
        led = [replace(self.first(lead + text, hints), lead=lead) for lead in LEADS]
        if problem == "protected":
            ways = disguised
        elif problem == "copied":
            tidied = capitalised(self.source_casing.lowered(text)) + "." * (first.open_ended and " " in text)
            ways = [replace(self.first(tidied, hints), open_ended=first.open_ended), led[0], *disguised]
        elif problem == "invented":
            ways = led
        elif problem == "numbers":
            plain = in_plain_figures(text, self.source)
            ways = [
                led[0] if plain == text else self.first(plain, hints),
                *self._without_literals(plain, hints),
            ]
        elif problem in LITERAL_PROBLEMS:
            ways = [*self._without_literals(text, hints), led[0]]
        elif problem == "unknown":  # it may be a piece of a figure
            ways = [led[0], *self._without_literals(text, hints)[:1], *disguised]
        else:
            ways = [led[0], *disguised]
        distinct = {way.disguise.shown: way for way in ways if way.disguise.shown != first.disguise.shown}
        return [way for shown, way in distinct.items() if self.fits(shown)]

    def _without_literals(self, text: str, hints: Hints) -> list[Attempt]:
        """With easy numbers in their place, and then with stand-ins."""
        hider = Hider(text, hints)
        hidden = self.hide_literals(text, hider)
        return [self._attempt(hidden, self._kinds[0], each, hider.contents) for each in (hider.hints, hints)]

    def hide_literals(self, text: str, hider: Hider) -> str:
        """Hide the figures and symbols, for a model that has changed one."""

        def hide(match: regex.Match[str]) -> str:
            if not match["figure"]:
                return hider.hide(match[0])
            return hider.hide(
                match[0].replace(match["digits"], localise(match["digits"], self.source, self.target)), COUNT
            )

        return str(_LITERAL.sub(hide, text))

    def _attempt(self, text: str, kind: str, hints: Hints, literals: dict[str, str] | None = None) -> Attempt:
        usable = {
            slot: hint
            for slot, hint in hints.items()
            if slot in text and (hint == COUNT or self.alphabet.can_copy(hint))
        }
        return Attempt(
            Disguise(text, kind, usable, self.source, self.target),
            literals or {},
            bool(_OPEN_ENDED.match(text)),
        )

    def read(self, attempt: Attempt, output: str) -> str:
        """The model's output as masked text."""
        shown = attempt.disguise.shown
        output = self.alphabet.repair(SLOT.sub("", output), shown)
        output = _SPACE_BEFORE_STOP.sub("", output)
        if attempt.lead:
            output = LEAD.sub("", output)
            output = output if shown.removeprefix(attempt.lead)[:1].islower() else capitalised(output)
        if attempt.open_ended:
            keeps_mark = shown.endswith((":", "：")) or "¡" in output
            output = self.without_stop(output if keeps_mark else _ADDED_MARK.sub("", output))
        return fill(attempt.disguise.restore(output), attempt.literals)

    def without_stop(self, output: str) -> str:
        stop = _ADDED_STOP.match(output)
        return output[:-1].rstrip() if stop and not is_abbreviation(stop[1], self.target) else output
