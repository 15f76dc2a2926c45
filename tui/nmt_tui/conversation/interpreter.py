"""The slow steps of a turn: translating it, checking it, and finding other wordings. Each blocks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING

import regex
from msgspec.structs import replace

from nmt_runtime.console import describe
from nmt_runtime.errors import NmtError
from nmt_runtime.languages.tags import native_name
from nmt_runtime.models.routes import describe_languages
from nmt_tui.conversation import doubt
from nmt_tui.conversation.backend import Backend, UnwantedError
from nmt_tui.conversation.politeness import find_address, speaks_to_reader
from nmt_tui.conversation.romanisation import romanise
from nmt_tui.conversation.speakers import guess_speaker
from nmt_tui.conversation.turns import Address, Register, Turn, Wording, other

if TYPE_CHECKING:
    from nmt_runtime.translator import Sentence, Translation

BEAM = 4
WIDE_BEAM = 12  # for a politeness that the first beam lacks, and for the list of other wordings
MAX_WORDINGS = 5
# Further below the best than this, in log-probability a token, a wording has usually lost the meaning.
POLITENESS_COST = 0.5
_WORDS = regex.compile(r"[\w?]+")  # wordings that differ only in the rest are not worth a choice


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    text: str
    speaker: str  # only the likelier one, unless `known`
    known: bool = False
    politeness: Register | None = None


def explain(error: Exception) -> str:
    return describe(error) if isinstance(error, NmtError | OSError) else f"{type(error).__name__}: {error}"


class Interpreter:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def load(self) -> None:
        self.backend.load()
        # The libraries behind these two are slow to import.
        doubt.likeness("a", "b")
        romanise(" ".join(map(native_name, self.backend.pair)))

    def interpret(self, request: Request, unwanted: Event) -> Turn:
        """A turn with a wording, or with the reason why it has none."""
        turn = Turn(text=request.text, speaker=request.speaker, sure=request.known, flipped=request.known)
        try:
            if not request.known:
                guess = guess_speaker(turn.text, self.backend.pair, turn.speaker, self.backend.identify)
                turn = replace(turn, speaker=guess.language, sure=guess.sure)
            return replace(
                turn, wording=self._translate(turn.text, turn.speaker, request.politeness, unwanted)
            )
        except UnwantedError:
            raise
        except Exception as error:  # no fault in one translation may end a conversation that is not saved
            return replace(turn, error=explain(error))

    def check(self, turn: Turn, wording: Wording, unwanted: Event) -> Wording:
        """Add the back-translation, and whether the turn is in doubt."""
        listener, back, problems = other(self.backend.pair, turn.speaker), None, wording.problems
        # What came through untranslated would come back unchanged, and look like a perfect round trip.
        if listener in self.backend.routes and wording.text != turn.text:
            try:
                back = self.backend.translate(wording.text, listener, None, unwanted).text
            except UnwantedError:
                raise
            except Exception as error:
                problems += (f"it could not be translated back: {explain(error)}",)
        wording = replace(wording, checked=True, back=back, problems=problems)
        doubtful = bool(problems) or self.doubt(turn, wording) > self.backend.doubt_limit(turn.speaker)
        return replace(wording, doubtful=doubtful)

    def doubt(self, turn: Turn, wording: Wording) -> float:
        """Where the reverse model cannot score the message, its back-translation is compared with it."""
        text, lost = wording.understood or turn.text, None
        if wording.back is not None:
            lost = self.backend.unexplained(text, wording.text, turn.speaker)
            lost = 1 - doubt.likeness(wording.back, text) if lost is None else lost
        return doubt.doubt(wording.score / len(self.backend.routes[turn.speaker].legs), lost)

    def wordings(self, turn: Turn, unwanted: Event) -> list[Wording]:
        """The turn's own wording, then the beam's best others, with each politeness that it offers."""
        translation = self.backend.translate(turn.text, turn.speaker, WIDE_BEAM, unwanted)
        found = [self._wording(turn.text, turn.speaker, translation, None)]
        found += [
            replace(
                found[0],
                text=each.text,
                score=each.score,
                address=self._address(each.text, turn.text, turn.speaker),
            )
            for each in translation.alternatives
        ]
        registers: tuple[Register, ...] = ("formal", "informal")
        polite = [self._wording(turn.text, turn.speaker, translation, each) for each in registers]
        ranked = [turn.wording, found[0], *(each for each in polite if not each.not_offered), *found[1:]]
        distinct: dict[str, Wording] = {}
        for wording in filter(None, ranked):
            distinct.setdefault("".join(_WORDS.findall(wording.text)), wording)
        return list(distinct.values())[:MAX_WORDINGS]

    def _translate(self, text: str, source: str, politeness: Register | None, unwanted: Event) -> Wording:
        if source not in self.backend.routes:
            direction = describe_languages(source, other(self.backend.pair, source))
            raise NmtError(f"no model for {direction} is installed")
        wording = self._wording(
            text, source, self.backend.translate(text, source, BEAM, unwanted), politeness
        )
        if wording.not_offered:
            wider = self._wording(
                text, source, self.backend.translate(text, source, WIDE_BEAM, unwanted), politeness
            )
            return wording if wider.not_offered else wider
        return wording

    def _wording(
        self, text: str, source: str, translation: "Translation", politeness: Register | None
    ) -> Wording:
        """The translation, with each sentence of the wrong politeness changed for one that is right."""
        pieces, rest, score = [], translation.text, translation.score
        for sentence in translation.sentences if politeness else ():
            chosen, cost = self._polite(sentence, source, politeness)
            # The layout may have wrapped the sentence.
            if place := regex.search(r"\s+".join(map(regex.escape, sentence.text.split())), rest):
                pieces += [rest[: place.start()], place[0] if chosen == sentence.text else chosen]
                rest = rest[place.end() :]
                score -= cost * len(sentence.text) / max(len(translation.text), 1)
        worded = "".join(pieces) + rest
        address = self._address(worded, text, source)
        return Wording(
            text=worded,
            score=score,
            address=address,
            not_offered=politeness if address and address.register != politeness else None,
            problems=_distinct(flag.message for flag in translation.flags if flag.kind != "phrasebook"),
            model=self.backend.routes[source].describe(),
            understood=_understood(text, translation.sentences),
        )

    def _polite(self, sentence: "Sentence", source: str, politeness: Register | None) -> tuple[str, float]:
        """The sentence's best wording that has the politeness, and how much lower it scores."""
        first = self._address(sentence.text, sentence.source, source)
        if first and first.register != politeness:
            for each in sentence.alternatives:
                address, cost = self._address(each.text, sentence.source, source), sentence.score - each.score
                if address and address.register == politeness and cost <= POLITENESS_COST:
                    return each.text, cost
        return sentence.text, 0.0

    def _address(self, translated: str, original: str, source: str) -> Address | None:
        return find_address(
            translated, other(self.backend.pair, source), to_reader=speaks_to_reader(original, source)
        )


def _understood(text: str, sentences: Sequence["Sentence"]) -> str | None:
    if not any(sentence.understood for sentence in sentences):
        return None
    pieces, rest = [], " ".join(text.split())
    for sentence in sentences:
        before, typed, rest = rest.partition(" ".join(sentence.source.split()))
        pieces += [before, typed and (sentence.understood or typed)]
    return "".join(pieces) + rest


def _distinct(messages: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(messages))
