"""Exact matches that outrank the model.

The bundled ones are set phrases, such as those that open and close a letter. Their words say little, so
models misread them: t5-small turns "Kind regards" into a greeting to colleagues, and no check can tell.
"""

from collections.abc import Mapping
from typing import Self

from nmt_runtime.languages import Pattern, read_data
from nmt_runtime.languages.scripts import FULL_STOPS
from nmt_runtime.pipeline.placeholders import ATOMS
from nmt_runtime.pipeline.restore.casing import capitals, is_capitals

# What may follow a phrase: its mark, or a comma and the writer's name.
_ENDINGS = (
    Pattern(rf"(?P<mark>\s?[,:!{FULL_STOPS}]*)(?P<name>)\Z"),
    Pattern(rf"(?P<mark>,\s)(?P<name>[\p{{Lu}}{ATOMS}]\S*(?:\s[\p{{Lu}}{ATOMS}]\S*){{0,3}})\Z"),
)
_AS_DOTS = str.maketrans(dict.fromkeys(FULL_STOPS, "."))
_LONGEST_ENDING = 60  # characters


class Memory:
    """Case and spacing do not count. An entry that ends in a comma matches only with it."""

    def __init__(self, entries: Mapping[str, str], target: str) -> None:
        self._target = target
        self._entries = {_folded(source): translation for source, translation in entries.items()}
        self._starts = tuple({source.split()[0].rstrip(",") for source in self._entries})
        self._longest = max(map(len, entries), default=0) + _LONGEST_ENDING

    @classmethod
    def of_set_phrases(cls, source: str, target: str) -> Self:
        """Each language lists its phrases by their use, and the first of a use is the one that is written."""
        ours, theirs = read_data(source, "phrases"), read_data(target, "phrases")
        return cls({phrase: theirs[use][0] for use in ours if use in theirs for phrase in ours[use]}, target)

    def recall(self, sentence: str) -> tuple[str, str] | None:
        """If the sentence is an entry, its translation and the name that follows it, if any."""
        if len(sentence) > self._longest or not sentence.casefold().startswith(self._starts):
            return None
        for end in filter(None, (each.search(sentence) for each in _ENDINGS)):
            phrase = _folded(sentence[: end.start()])
            if written := self._entries.get(phrase) or self._entries.get(phrase + end[0]):
                written += end["mark"].lstrip().translate(_AS_DOTS)
                return capitals(written, self._target) if is_capitals(sentence) else written, end["name"]
        return None


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
