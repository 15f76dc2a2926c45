"""Stand-ins: words that a model is shown in the place of atoms, and copies into its translation."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from nmt_runtime.engine.model import Model
from nmt_runtime.languages import Language, Pattern, get_language
from nmt_runtime.models.manifest import Direction, write_manifest
from nmt_runtime.options import EngineOptions, SearchOptions
from nmt_runtime.pipeline.placeholders import ATOM, ATOMS, COUNT, atom
from nmt_runtime.pipeline.remedies import remedies_for

_NAMES = ("Zorvak", "Kelmot", "Bruvik", "Tarnok", "Vexlin", "Dolmak", "Pirvot", "Nuzrak", "Galvok", "Fendok")
KINDS: dict[str, Callable[[], Iterator[str]]] = {
    "name": lambda: iter(_NAMES),
    "letters": lambda: (f"QZ{letter}" for letter in "ABCDEFGHJKLMNPRTUVWY"),
    "code": lambda: (f"X{number}" for number in count(1)),
    "bracket": lambda: (f"[{number}]" for number in count(1)),
}
_COUNTS = ["37", "42", "58", "63", "74", "86", "29", "91"]
_INSIDE_WORD = Pattern(r"(?<=[\p{Latin}\d])[\p{Latin}\d]|(?<=\d)[.,]\d|(?<=\d[.,])\d")
_TOUCHING = Pattern(rf"[\p{{L}}\p{{M}}\d{ATOMS}]")


class Disguise:
    """A masked sentence as a model is shown it, and the way back from what the model writes."""

    def __init__(self, text: str, kind: str, hints: Mapping[str, str], source: Language) -> None:
        self._text, self._source = text, source
        self._atoms: dict[str, list[str]] = defaultdict(list)  # those that each stand-in stands for, in order
        self._touching: dict[str, tuple[bool, bool]] = {}
        self._taken = " ".join([text, *hints.values()]).lower()
        self._fresh = (each for kinds in (kind, "code") for each in KINDS[kinds]() if self._is_free(each))
        self.shown = ATOM.sub(lambda place: self._show(place, hints.get(place[0], "")), text)

    def _is_free(self, stand_in: str) -> bool:
        return stand_in not in self._atoms and not list(_places(stand_in.lower(), self._taken))

    def _is_ambiguous(self, hint: str) -> bool:
        twins = (other != hint and other.lower() == hint.lower() for other in self._atoms)
        return any(twins) or bool(list(_places(hint, self._text)))

    def _show(self, place: re.Match[str], hint: str) -> str:
        if hint == COUNT:
            hint = next(filter(self._is_free, _COUNTS), "")
        elif hint and self._is_ambiguous(hint):
            hint = ""
        stand_in = hint or next(self._fresh)
        self._atoms[stand_in].append(place[0])
        left = bool(place.start() and _TOUCHING.match(self._text, place.start() - 1))
        right = bool(_TOUCHING.match(self._text, place.end()))
        if self._source.attaching and not ATOM.match(self._text, place.end()):
            return " " * (left and self._source.spaced) + stand_in
        self._touching[place[0]] = (left, right)
        return " " * left + stand_in + " " * right

    def restore(self, output: str) -> str:
        """Put the atoms back. One that the model lost is missing, and one that it repeated comes twice."""
        for stand_in in sorted(self._atoms, key=len, reverse=True):
            atoms = self._atoms[stand_in]
            genitive = any(f"{place}'s" in self._text.replace("’", "'") for place in atoms)
            for index, start in reversed(list(enumerate(_places(stand_in, output, genitive=genitive)))):
                output = output[:start] + atoms[min(index, len(atoms) - 1)] + output[start + len(stand_in) :]
        for place, (left, right) in self._touching.items():
            if left or right:
                output = re.sub(" *" * left + place + "[ -]*" * right, place, output)
        return output


def _places(stand_in: str, text: str, *, genitive: bool = False) -> Iterator[int]:
    """Where the stand-in is, but not inside a longer word or number. A long one may have changed case."""
    if len(stand_in) > 3 and len(text.lower()) == len(text) and len(stand_in.lower()) == len(stand_in):
        stand_in, text = stand_in.lower(), text.lower()
    start = text.find(stand_in)
    while start >= 0:
        end = start + len(stand_in)
        after = end + (genitive and text.startswith("s", end))
        is_whole = not (_INSIDE_WORD.match(text, start) or _INSIDE_WORD.match(text, after))
        if is_whole:
            yield start
        start = text.find(stand_in, end if is_whole else start + 1)


def calibrate(folder: Path) -> None:
    """Write into the manifest the kinds of stand-in that come through, best first, and its remedies."""
    model = Model(folder, EngineOptions(device="cpu"))
    directions = tuple(
        replace(each, stand_ins=_ranked_kinds(model, each), remedies=remedies_for(model.manifest, each))
        for each in model.manifest.directions
    )
    write_manifest(folder, replace(model.manifest, directions=directions))


def _ranked_kinds(model: Model, direction: Direction) -> tuple[str, ...]:
    source, passed = get_language(direction.source), dict.fromkeys(KINDS, 0)
    masked = [probe.replace("_", atom(0), 1).replace("_", atom(1)) for probe in source.probes]
    trials = [(kind, text, Disguise(text, kind, {}, source)) for kind in KINDS for text in masked]
    trials = [
        each
        for each in trials
        if model.source_vocabulary.count(each[2].shown) <= model.token_limit(direction)
    ]
    answers = model.translate(
        [disguise.shown for *_, disguise in trials], direction, SearchOptions(beam_size=1)
    )
    for (kind, text, disguise), (best,) in zip(trials, answers, strict=True):
        returned = sorted(ATOM.findall(disguise.restore(best.text)))
        passed[kind] += best.finished and returned == ATOM.findall(text)
    # Ties keep the order of KINDS, in which the earlier ones disturb a sentence's grammar less.
    return tuple(sorted(filter(passed.get, KINDS), key=lambda kind: -passed[kind]))
