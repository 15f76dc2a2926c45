"""Sentences in the target language, or a third one, which a model would garble.

The identifier takes too long to see every sentence, so it sees those that the model had trouble with.
"""

from nmt_runtime.languages.foreign import other_language
from nmt_runtime.pipeline.attempts import Presenter
from nmt_runtime.pipeline.memory import set_phrases
from nmt_runtime.pipeline.outcome import Outcome

_LEAST_SCORE = -0.35
_MOST_COPIED, _MOST_COPIED_SMALL = 0.33, 0.15  # of the words: any, and those that cannot be names
_LEAST_LETTERS_A_TOKEN = 2.5


def unless_foreign(outcome: Outcome, text: str, presenter: Presenter, target: str) -> Outcome:
    """The first leg's outcome, or else the text as it was. `target` is the whole route's."""
    if not _is_suspect(outcome, text, presenter):
        return outcome
    # One word of a set phrase may belong to both languages, and mean something else in each.
    is_phrase = " " in text.rstrip(" !") and set_phrases(target, presenter.source).recall(text)
    if not (found := "target" if is_phrase else other_language(text, presenter.source, target)):
        return outcome
    return Outcome(text, problems=() if found == "target" else ("language",), translated=False)


def _is_suspect(outcome: Outcome, text: str, presenter: Presenter) -> bool:
    if outcome.problems or outcome.score < _LEAST_SCORE:
        return True
    source, target = presenter.languages
    if source.scripts.isdisjoint(target.scripts):  # then a model spells unknown words, and copies none
        tokens = presenter.model.source_vocabulary.count(text) - 1
        if source.spoken_length(text) < _LEAST_LETTERS_A_TOKEN * tokens:
            return True
    words = text.split()
    copied = set(words).intersection(outcome.text.split())
    if len(copied) >= max(_MOST_COPIED * len(words), 2):
        return True
    small = [word for word in copied if word.islower() and len(word) > 2]  # languages share the shortest
    return bool(small) and len(small) >= _MOST_COPIED_SMALL * len(words)
