"""Who is speaking: told by script where that settles it, and otherwise by the words."""

from collections.abc import Callable

from nmt_runtime.languages import get_language
from nmt_runtime.languages.detection import Guess
from nmt_runtime.languages.scripts import QUESTION_MARKS, WORD
from nmt_tui.conversation.customs import customs
from nmt_tui.conversation.turns import Pair, Turn, other

_SHORT = 3  # words


def same_script(pair: Pair) -> bool:
    """Whether letters cannot tell the two apart. A language of unknown script may have any letter."""
    first, second = (get_language(language).scripts for language in pair)
    return not (first and second and first.isdisjoint(second))


def expected_speaker(pair: Pair, previous: Turn | None) -> str:
    """A question is answered by the other person. After anything else, the same one is taken to go on."""
    if previous is None:
        return pair[0]
    return (
        other(pair, previous.speaker) if previous.text.endswith(tuple(QUESTION_MARKS)) else previous.speaker
    )


def guess_by_script(text: str, pair: Pair) -> Guess | None:
    if same_script(pair):
        return None
    words = WORD.findall(text)
    letters = {language: get_language(language).letter for language in pair}
    # Anyone can type Latin letters, and does for names and loan words, so the other script counts double.
    counts = {
        language: sum(bool(letter.search(word)) for word in words) * (1 if letter.match("a") else 2)
        for language, letter in letters.items()
    }
    fewer, more = sorted(pair, key=lambda language: (counts[language], not letters[language].match("a")))
    return Guess(more, sure=counts[more] >= 2 * counts[fewer]) if counts[more] else None


def guess_speaker(text: str, pair: Pair, expected: str, identify: Callable[[str, str], Guess]) -> Guess:
    if guess := guess_by_script(text, pair):
        return guess
    words = [word for word in WORD.findall(text.lower()) if word not in customs(expected).international]
    if not words or not same_script(pair):
        return Guess(expected, sure=False)
    if len(words) <= _SHORT:
        known = [language for language in pair if customs(language).everyday >= set(words)]
        if known:
            # "no" is Spanish too: only a language with a list of its own is known not to share the word.
            return Guess(known[0], sure=bool(customs(other(pair, known[0])).everyday))
    return identify(text, expected)
