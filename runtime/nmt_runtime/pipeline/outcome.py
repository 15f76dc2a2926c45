"""What became of one segment."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    score: float


class Outcome(Struct, frozen=True, gc=False):
    text: str  # holds each placeholder of the source once
    score: float = 0.0
    problems: tuple[str, ...] = ()  # kinds of flag
    alternatives: tuple[Alternative, ...] = ()
    translated: bool = True  # False where the text is the source's, all of it
    understood: str = ""  # the masked source as the model saw it, if casual typing was restored

    def edited(self, edit: Callable[[str], str]) -> "Outcome":
        alternatives = tuple(Alternative(edit(each.text), each.score) for each in self.alternatives)
        return Outcome(edit(self.text), self.score, self.problems, alternatives, self.translated)

    def flagged(self, *problems: str) -> "Outcome":
        return replace(self, problems=tuple(dict.fromkeys(self.problems + problems))) if problems else self

    def after(self, phrase: "Outcome") -> "Outcome":
        """With a set phrase before it, in each of that one's wordings."""
        others = tuple(Alternative(each.text + self.text, self.score) for each in phrase.alternatives)
        return Outcome(phrase.text + self.text, self.score, self.problems, others)

    def followed_by(self, later: "Outcome") -> "Outcome":
        """The outcome of a pivot whose first leg this was."""
        if not self.score and not self.problems:
            return later
        alternatives = tuple(Alternative(each.text, self.score + each.score) for each in later.alternatives)
        both = Outcome(later.text, self.score + later.score, self.problems, alternatives, later.translated)
        return replace(both, understood=self.understood).flagged(*later.problems)


def mean_score(outcomes: Iterable[Outcome]) -> float:
    """Weighted by length, over those that a model saw."""
    scored = [each for each in outcomes if each.score]
    return sum(each.score * len(each.text) for each in scored) / max(
        sum(len(each.text) for each in scored), 1
    )


def joined(pieces: Sequence[Outcome]) -> Outcome:
    text = "".join(piece.text for piece in pieces)
    whole = Outcome(text, mean_score(pieces), translated=any(piece.translated for piece in pieces))
    return whole.flagged(*(problem for piece in pieces for problem in piece.problems))
