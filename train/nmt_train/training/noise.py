"""Makes tidy training pairs look like what people type, and like what the runtime's stand-ins make of it."""

import string
from collections.abc import Sequence
from random import Random

import regex

from nmt_runtime.languages import read_data
from nmt_runtime.languages.scripts import FULL_STOPS
from nmt_train.corpora.cleaning import Pair
from nmt_train.corpora.dataset import PairSet
from nmt_train.recipe.schema import NoiseSettings
from nmt_train.training.lexicon import Lexicon, Link, Span

LEXICON_PAIRS = 4000  # from each corpus
LEXICON_CHARACTERS = 80  # the cost of a pair grows with the square of its length

_FINAL_STOP = regex.compile(rf" ?[{FULL_STOPS}!?]$")
_PUNCTUATION = regex.compile(rf"[,{FULL_STOPS}!?](?= |$)|{read_data('', 'corpus')['dropped_apostrophes']}")
_LONG_WORD = regex.compile(r"\p{L}[\p{Ll}\p{Lo}\p{M}]{3,}")
_NUMBER = regex.compile(r"[0-9]+")
_ONSETS = (
    "B",
    "Br",
    "D",
    "Dr",
    "F",
    "G",
    "H",
    "J",
    "K",
    "Kr",
    "L",
    "M",
    "N",
    "P",
    "Qu",
    "R",
    "S",
    "T",
    "V",
    "Z",
)
_CODAS = ("", "k", "l", "m", "n", "r", "s", "x")


class Noise:
    def __init__(self, settings: NoiseSettings, sets: Sequence[PairSet]) -> None:
        self._settings = settings
        samples: dict[str, list[Pair]] = {each.direction: [] for each in sets}
        for each in sets if settings.stand_ins else ():
            pairs = zip(each.sources[:LEXICON_PAIRS], each.targets[:LEXICON_PAIRS], strict=True)
            samples[each.direction] += (pair for pair in pairs if max(map(len, pair)) <= LEXICON_CHARACTERS)
        self._lexicons = {direction: Lexicon(pairs) for direction, pairs in samples.items()}

    def apply(self, pair: Pair, direction: str, random: Random) -> Pair:
        settings = self._settings
        if random.random() < settings.numbers:
            pair = change_numbers(pair, random)
        if random.random() < settings.stand_ins:
            # Nothing more is done to these: the runtime never lower-cases or mistypes a stand-in.
            return add_stand_ins(pair, self._lexicons[direction].links(*pair), random)
        source, target = pair
        if random.random() < settings.casual:
            source = casual(source, random)
        if random.random() < settings.typos:
            source = mistype(source, random)
        return source, target


def casual(text: str, random: Random) -> str:
    choice = random.random()
    if choice < 0.8:
        text = (_PUNCTUATION if choice < 0.4 else _FINAL_STOP).sub("", text).strip() or text
    return text.lower() if choice >= 0.8 or random.random() < 0.7 else text


def mistype(text: str, random: Random) -> str:
    """Drop, double or swap a letter inside one word."""
    if not (words := list(_LONG_WORD.finditer(text))):
        return text
    word = random.choice(words)
    at = random.randrange(word.start() + 1, word.end() - 1)
    first, second = text[at], text[at + 1]
    return text[:at] + random.choice((second, first + first + second, second + first)) + text[at + 2 :]


def change_numbers(pair: Pair, random: Random) -> Pair:
    """Give each number that both sides share new digits. Small ones stay, since grammar agrees with them."""
    shared = set(_NUMBER.findall(pair[0])) & set(_NUMBER.findall(pair[1]))
    new = {
        number: str(random.randrange(max(3, 10 ** (len(number) - 1)), 10 ** len(number)))
        for number in sorted(shared)
        if len(number) < 10 and not number.startswith("0") and int(number) > 2
    }
    source, target = (_NUMBER.sub(lambda found: new.get(found[0], found[0]), side) for side in pair)
    return source, target


def invented_name(random: Random) -> str:
    syllables = (random.choice(_ONSETS) + random.choice("aeiou") + random.choice(_CODAS) for _ in range(2))
    return "".join(syllables).capitalize()


def _stand_ins(random: Random) -> list[str]:
    """Three of one kind, as the runtime would use in one sentence."""
    first, kind = random.choice((1, 1, 1, 2, 3, 4, 7)), random.random()
    if kind < 0.3:
        return [invented_name(random) for _ in range(3)]
    if kind < 0.45:
        return [f"QZ{letter}" for letter in string.ascii_uppercase[first - 1 : first + 2]]
    if kind < 0.5:
        return ["".join(random.choices(string.ascii_uppercase, k=3)) for _ in range(3)]
    return [("X{}" if kind < 0.85 else "[{}]").format(first + n) for n in range(3)]


def add_stand_ins(pair: Pair, links: Sequence[Link], random: Random) -> Pair:
    """Replace words by stand-ins, put markers round one, or add a stand-in at an end, alike on both sides."""
    choice = random.random()
    if not links or choice < 0.1:
        token = _stand_ins(random)[0]
        pattern = random.choice(("{1} {0}", "{1} {0}", "{0} {1}", "X1 {1} X2"))
        return pattern.format(token, pair[0]), pattern.format(token, pair[1])
    if choice < 0.35:
        first = random.choice((1, 1, 1, 2, 3))
        return _rewrite(pair, [(random.choice(links), f"X{first} {{}} X{first + 1}")])
    nouns = [link for link in links if link.noun]
    chosen = sorted(random.sample(nouns, min(len(nouns), 3)) or [random.choice(links)])
    return _rewrite(pair, list(zip(chosen, _stand_ins(random), strict=False)))


def _rewrite(pair: Pair, edits: Sequence[tuple[Link, str]]) -> Pair:
    """Put each pattern in the place of its link's words, unless it overlaps an earlier edit."""
    kept: list[tuple[Link, str]] = []
    for link, pattern in edits:
        if all(link.source[0] != other.source[0] and link.target[0] != other.target[0] for other, _ in kept):
            kept.append((link, pattern))
    return (
        _replace(pair[0], [(link.source, pattern) for link, pattern in kept]),
        _replace(pair[1], [(link.target, pattern) for link, pattern in kept]),
    )


def _replace(text: str, edits: list[tuple[Span, str]]) -> str:
    for (start, stop), pattern in sorted(edits, reverse=True):
        text = text[:start] + pattern.format(text[start:stop]) + text[stop:]
    return text
