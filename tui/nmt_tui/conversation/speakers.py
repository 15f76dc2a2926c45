"""Who is speaking: told by script where that settles it, and otherwise by the words."""

from collections.abc import Callable

from nmt_runtime.languages.detection import Guess
from nmt_runtime.languages.scripts import WORD, own_letter
from nmt_tui.conversation.turns import Pair, Turn, other

# A conversation is full of answers too short for a statistical identifier. Each of these is a word in only
# one of the three languages.
_EVERYDAY = {
    "en": "yes yeah no not nope hi hello thanks thank please sorry goodbye bye good morning evening see you "
    "soon sure right help what where when why who how much here there today tomorrow yesterday now "
    "maybe i it is the too welcome of course one two three left very well",
    "de": "ja nein nicht hallo danke bitte entschuldigung tschüss guten gut morgen abend bis genau klar "
    "hilfe wo wann warum wer wie viel heute gestern jetzt vielleicht ich ist das auch gern gerne "
    "natürlich doch eins zwei drei rechts sehr schön dank vielen",
    "fr": "oui non pas bonjour salut merci désolé désolée revoir au bonsoir bien bon bientôt accord "
    "quoi où quand pourquoi qui combien ici demain maintenant je est ça aussi voilà sûr vous "
    "plaît un deux trois gauche droite très beaucoup rien de",
}
_EVERYDAY_WORDS = {language: frozenset(words.split()) for language, words in _EVERYDAY.items()}
_ANY_LANGUAGE = {"ok", "okay", "hm", "hmm", "oh", "ah", "aha", "wow", "haha", "hey", "taxi", "hotel", "super"}
_SHORT = 3  # words


def same_script(pair: Pair) -> bool:
    """Whether letters cannot tell the two apart. A language of unknown script may have any letter."""
    first, second = (own_letter(language).pattern for language in pair)
    return first == second or own_letter("").pattern in (first, second)


def expected_speaker(pair: Pair, previous: Turn | None) -> str:
    """A question is answered by the other person. After anything else, the same one is taken to go on."""
    if previous is None:
        return pair[0]
    return other(pair, previous.speaker) if previous.text.endswith(("?", "？", "؟")) else previous.speaker


def guess_by_script(text: str, pair: Pair) -> Guess | None:
    if same_script(pair):
        return None
    words = WORD.findall(text)
    # Anyone can type Latin letters, and does for names and loan words, so the other script counts double.
    counts = {
        language: sum(bool(letter.search(word)) for word in words) * (1 if letter.match("a") else 2)
        for language, letter in zip(pair, map(own_letter, pair), strict=True)
    }
    fewer, more = sorted(pair, key=lambda language: (counts[language], not own_letter(language).match("a")))
    return Guess(more, sure=counts[more] >= 2 * counts[fewer]) if counts[more] else None


def guess_speaker(text: str, pair: Pair, expected: str, identify: Callable[[str, str], Guess]) -> Guess:
    if guess := guess_by_script(text, pair):
        return guess
    words = [word for word in WORD.findall(text.lower()) if word not in _ANY_LANGUAGE]
    if not words or not same_script(pair):
        return Guess(expected, sure=False)
    if len(words) <= _SHORT:
        known = [language for language in pair if _EVERYDAY_WORDS.get(language, frozenset()) >= set(words)]
        if known:
            # "no" is Spanish too: only a language with a list of its own is known not to share the word.
            return Guess(known[0], sure=other(pair, known[0]) in _EVERYDAY_WORDS)
    return identify(text, expected)
