"""Looks again at a translation that has passed the checks, if its meaning seems to have changed.

The signs are cheap, and most are false alarms. So a suspect is only replaced by a translation that is clearly
better, and only flagged where several signs agree. A flagged one is kept, since it is often right.
"""

from msgspec.structs import replace

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.scripts import FULL_STOPS, STOPS, WORD
from nmt_runtime.pipeline.attempts import Attempt, Trial
from nmt_runtime.pipeline.checks.negation import negation_changed, negation_differs
from nmt_runtime.pipeline.driver import Work, together
from nmt_runtime.pipeline.outcome import Alternative, Outcome
from nmt_runtime.pipeline.placeholders import ATOM
from nmt_runtime.pipeline.restore.casing import capitalised

_LONGEST_SHORT, _LONGEST_LABEL, _LONGEST_PHRASE = 48, 28, 16  # in letters of English
_SCANT, _WORDY = 0.85, 1.6  # times the expected length
_SURE, _UNSURE = -0.12, -0.35  # mean log-probabilities of the output
# Log-probabilities of one source token under the reverse model. A fair paraphrase often falls below both.
_EXPLAINED, _UNEXPLAINED = -4.0, -7.0
_LEAST_GAIN = 5.0  # what a replacement must add to the two models' total log-probability
_ENDS_IN_STOP = Pattern(rf"(?r)[{STOPS}]\W{{0,2}}")


def second_look(trial: Trial, outcome: Outcome) -> Work[Outcome]:
    presenter, text = trial.presenter, trial.text
    if names := presenter.names.mistaken(text, outcome.text):
        outcome = yield from _with_names_hidden(trial, outcome, names)
        if outcome.problems:
            return outcome
    differs = negation_differs(text, outcome.text, presenter.source, presenter.target)
    if trial.checker.length <= _LONGEST_SHORT and (differs or _is_suspect(trial, outcome)):
        return (yield from _best_explained(trial, outcome))
    if differs and _negates(trial, outcome.text):
        others = yield from _others(trial, outcome, [trial.first])
        return _chosen(others) if others else outcome.flagged("negation")
    return outcome


def lost_a_clause(trial: Trial, outcome: Outcome) -> Work[bool]:
    length, presenter = trial.checker.length, trial.presenter
    if length <= _LONGEST_SHORT or presenter.languages[1].spoken_length(outcome.text) > _SCANT * length:
        return False
    return (yield from presenter.evidence.has_gap(trial.first.ids, _shown(outcome.text)))


def _with_names_hidden(trial: Trial, outcome: Outcome, names: list[str]) -> Work[Outcome]:
    if names == [trial.text]:
        return Outcome(trial.text)
    hidden = trial.segment.with_text(trial.text)
    for name in names:
        first, *rest = hidden.text.split(name)
        hidden.text = first + "".join(hidden.hide(name) + after for after in rest)
    attempt = replace(trial.presenter.attempt(hidden), literals=hidden.hidden_since(trial.segment))
    other = (yield from trial.run([attempt])) if trial.presenter.fits(attempt) else outcome
    is_mended = other.translated and all(name in other.text for name in names)
    return other if is_mended else outcome.flagged("name")


def _is_suspect(trial: Trial, outcome: Outcome) -> bool:
    length, output = trial.checker.length, outcome.text
    if outcome.score < _UNSURE or (trial.first.open_ended and length <= _LONGEST_LABEL):
        return output != trial.text
    if (is_wordy := _is_wordy(trial, output)) or outcome.score > _SURE:
        return is_wordy
    lost, adds = _table_faults(trial, output)
    return (lost or adds) if length <= _LONGEST_LABEL else (lost and adds)


def _best_explained(trial: Trial, first: Outcome) -> Work[Outcome]:
    """Try a wider beam, and then other spellings, until the reverse model finds the source in an output."""
    evidence, text = trial.presenter.evidence, _shown(trial.text)
    if not (scores := (yield from evidence.back_scores(text, [_shown(first.text)]))):
        return (yield from _without_reverse(trial, first))
    (back,), negates = scores, _negates(trial, first.text)
    if min(back) > (_EXPLAINED if negates else _UNEXPLAINED) and back[-1] > _EXPLAINED:
        return first
    (lost, adds), is_phrase = _table_faults(trial, first.text), trial.checker.length <= _LONGEST_PHRASE
    # Of a word that is cut into pieces, the table knows little.
    is_known = all(map(trial.presenter.source_casing.is_known, WORD.findall(trial.text)))
    is_padded = is_phrase and not trial.first.open_ended and _is_wordy(trial, first.text)  # labels often grow
    is_doubtful = negates or is_padded or (adds and is_known and (lost or is_phrase))
    may_be_rote = is_doubtful or (is_phrase and (lost or adds)) or trial.presenter.names.is_lone(trial.text)
    least = _merit(trial, first, back) + _LEAST_GAIN
    for attempts in ([trial.first], _respelt(trial) if may_be_rote else []):
        others = yield from _others(trial, first, attempts)
        scores = yield from evidence.back_scores(text, [_shown(each.text) for each in others])
        merits = {
            each: _merit(trial, each, own)
            for each, own in zip(others, scores or (), strict=False)
            if min(own) > (_UNEXPLAINED if is_doubtful else _EXPLAINED)
        }
        if better := [each for each in merits if negates or merits[each] > least]:
            return _chosen(sorted(better, key=merits.__getitem__, reverse=True))
    return first.flagged("negation" if negates else "meaning") if is_doubtful else first


def _merit(trial: Trial, output: Outcome | Alternative, back: list[float]) -> float:
    tokens = trial.presenter.model.target_vocabulary.count(_shown(output.text)) + 1
    return output.score * tokens + sum(back)


def _without_reverse(trial: Trial, first: Outcome) -> Work[Outcome]:
    """The table must find both a word lost and a word added. It is too loose to vouch for a replacement."""
    text, negates = trial.text, _negates(trial, first.text)
    is_unsound = all(_table_faults(trial, first.text))
    is_padded = trial.presenter.names.is_lone(text) and first.text.count(" ") > text.count(" ") + 1
    if not (negates or is_unsound or is_padded):
        return first
    others = yield from _others(trial, first, [trial.first, *_respelt(trial)])
    if is_padded and (copies := [each for each in others if each.text == text]):
        return _chosen(copies)
    if not (others := [each for each in others if not any(_table_faults(trial, each.text))]):
        return first.flagged("negation" if negates else "meaning")
    return _chosen(others) if negates else _chosen(others).flagged("meaning")


def _others(trial: Trial, first: Outcome, attempts: list[Attempt]) -> Work[list[Alternative]]:
    """The rest of their beams that pass every check, best first.

    A word that is merely copied explains its source perfectly, so only a name may be newly copied.
    """
    presenter, text, found = trial.presenter, trial.text, list[Alternative]()
    works = [trial.run([each], wide=True) for each in attempts if presenter.fits(each)]
    for outcome in (yield from together(works)):
        beam = (Alternative(outcome.text, outcome.score), *outcome.alternatives) if outcome.translated else ()
        found += [Alternative(_finished(trial, each.text), each.score) for each in beam]
    ordinary = {word.lower() for word in WORD.findall(text) if not presenter.source_casing.is_name(word)}
    translated = {word for word in ordinary.difference(WORD.findall(first.text.lower())) if len(word) > 3}
    sound: dict[str, Alternative] = {}
    for each in sorted(found, key=lambda each: -each.score):
        is_copy = not translated.isdisjoint(WORD.findall(each.text.lower()))
        if not (is_copy or _negates(trial, each.text) or presenter.names.mistaken(text, each.text)):
            sound.setdefault(each.text, each)
    return [each for each in sound.values() if each.text != first.text]


def _respelt(trial: Trial) -> list[Attempt]:
    """With and without the capital and the stop, since what a model has learnt by rote hangs on those."""
    text, first = trial.text, trial.first
    other = text + trial.presenter.languages[0].full_stop if first.open_ended else text.rstrip(FULL_STOPS)
    spellings = dict.fromkeys(each for way in (text, other) for each in (way, way[:1].lower() + way[1:]))
    return [replace(trial.reworded(each), open_ended=first.open_ended) for each in spellings if each != text]


def _finished(trial: Trial, output: str) -> str:
    """With the source's capital and stop."""
    if trial.text[-1] in FULL_STOPS and not _ENDS_IN_STOP.match(output):
        output += trial.presenter.languages[1].full_stop
    return capitalised(output) if trial.text[0].isupper() else output


def _chosen(ranked: list[Alternative]) -> Outcome:
    return Outcome(ranked[0].text, ranked[0].score, (), tuple(ranked[1:]))


def _table_faults(trial: Trial, output: str) -> tuple[bool, bool]:
    evidence, ids, output = trial.presenter.evidence, trial.first.ids, _shown(output)
    return bool(evidence.lost(ids, output)), evidence.adds(ids, output)


def _is_wordy(trial: Trial, output: str) -> bool:
    return trial.presenter.languages[1].spoken_length(output) > _WORDY * trial.checker.length


def _negates(trial: Trial, output: str) -> bool:
    return negation_changed(trial.text, output, trial.presenter.source, trial.presenter.target)


def _shown(text: str) -> str:
    """With a sign that every model can read in the place of each atom."""
    return ATOM.sub("X", text)
