"""What is tried next, for each problem that the checks can find in a translation."""

from collections.abc import Callable

from msgspec.structs import replace

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.scripts import WORD
from nmt_runtime.pipeline.amounts import hide_amounts, in_plain_figures
from nmt_runtime.pipeline.attempts import Attempt, Trial
from nmt_runtime.pipeline.checks.checker import SYMBOL
from nmt_runtime.pipeline.driver import Work
from nmt_runtime.pipeline.outcome import Outcome
from nmt_runtime.pipeline.placeholders import ATOM, COUNT, Segment
from nmt_runtime.pipeline.remedies import Remedy
from nmt_runtime.pipeline.remedies.leads import LEADS
from nmt_runtime.pipeline.restore.casing import capitalised
from nmt_runtime.pipeline.segment.sentences import clause_cut

LONGEST_PHRASE = 64  # in characters
_LEAST_SOUND_SCORE = -0.7
_SYMBOLS = Pattern(rf"(?:{SYMBOL.pattern})++|\p{{Sc}}")

Strategy = Callable[[Trial], list[Attempt]]


def other_stand_ins(trial: Trial) -> list[Attempt]:
    """Each of the best kinds, and no hints."""
    kinds = trial.presenter.kinds[:3] if ATOM.search(trial.text) else ()
    return [trial.presenter.attempt(trial.segment, kind=kind, unhinted=trial.text) for kind in kinds]


def leads(trial: Trial) -> list[Attempt]:
    wanted = LEADS if Remedy.LEADS in trial.presenter.remedies else ()
    return [trial.presenter.attempt(trial.segment, lead=lead) for lead in wanted]


def beam_or_lead(trial: Trial) -> list[Attempt]:
    """A lead can change how a few words are understood, and their whole beam costs little."""
    return [trial.first] if len(trial.text) <= LONGEST_PHRASE else leads(trial)[:1]


def tidied(trial: Trial) -> list[Attempt]:
    """As an ordinary sentence: capitals only where they belong, and a stop."""
    text = capitalised(trial.presenter.source_casing.lowered(trial.text))
    attempt = trial.reworded(text + "." * (trial.first.open_ended and " " in text))
    return [replace(attempt, open_ended=trial.first.open_ended)]


def plain_figures(trial: Trial) -> list[Attempt]:
    plain = in_plain_figures(trial.text, trial.presenter.source)
    return beam_or_lead(trial) if plain == trial.text else [trial.reworded(plain)]


def hidden_literals(trial: Trial, text: str = "") -> list[Attempt]:
    """With easy numbers in the place of figures and symbols, and then with stand-ins."""
    hidden = hide_literals(trial, trial.segment.with_text(text or trial.text))
    literals = hidden.hidden_since(trial.segment)
    attempts = (trial.presenter.attempt(hidden, unhinted=atoms) for atoms in ("", "".join(literals)))
    return [replace(attempt, literals=literals) for attempt in attempts]


def hidden_plain_figures(trial: Trial) -> list[Attempt]:
    return hidden_literals(trial, in_plain_figures(trial.text, trial.presenter.source))


def easy_numbers(trial: Trial) -> list[Attempt]:
    return hidden_literals(trial)[:1]


# The likeliest to help comes first.
STRATEGIES: dict[str, tuple[Strategy, ...]] = {
    "protected": (other_stand_ins,),
    "copied": (tidied, beam_or_lead, other_stand_ins),
    "invented": (leads,),
    "numbers": (plain_figures, hidden_plain_figures),
    "units": (hidden_literals, beam_or_lead),
    "symbols": (hidden_literals, beam_or_lead),
    "unknown": (beam_or_lead, easy_numbers, other_stand_ins),  # it may be a piece of a figure
}
_OTHERWISE = (beam_or_lead, other_stand_ins)


def retry(trial: Trial, failed: Outcome) -> Work[Outcome]:
    """Each strategy's best output in turn, and then whole beams, unless there are clauses to try apart."""
    problem, first = failed.problems[0], trial.first
    has_clauses = clause_cut(trial.text, trial.presenter.source) is not None
    if problem == "cut" and has_clauses:
        return failed  # shown another way, it would be just as long
    found = (each for strategy in STRATEGIES.get(problem, _OTHERWISE) for each in strategy(trial))
    distinct = {each.shown: each for each in found if each is first or each.shown != first.shown}
    attempts = list(filter(trial.presenter.fits, distinct.values()))
    if problem == "copied" and has_clauses and len(trial.text) > LONGEST_PHRASE:
        del attempts[1:]  # what is copied twice is hardly ever translated whole
    for attempt in attempts:
        if (outcome := (yield from trial.run([attempt], wide=attempt is first))).translated:
            return outcome
    outcome = failed if has_clauses else (yield from trial.run([first, *attempts], wide=True))
    return outcome if outcome.translated else failed


def hide_literals(trial: Trial, copy: Segment) -> Segment:
    """Hide the figures and symbols in a copy of the segment, for a model that has changed one."""
    source, target = trial.presenter.source, trial.presenter.target
    text = hide_amounts(copy.text, source, target, lambda amount: copy.hide(amount, COUNT))
    copy.text = _SYMBOLS.sub(lambda symbols: copy.hide(symbols[0]), text)
    return copy


def first_word_too(trial: Trial, outcome: Outcome) -> Work[Outcome]:
    """A model takes "Summary" or the "Room" of "Room 12" for a name. In lower case it translates them.

    Some words are the same in both languages, so the first translation stands unless the second is sound.
    """
    text, words = trial.text, WORD.findall(outcome.text)
    word = text.startswith(tuple(words)) and trial.presenter.source_casing.common_first_word(text)
    if not word or word not in words:
        return outcome
    if not trial.presenter.fits(attempt := trial.reworded(text[0].lower() + text[1:])):
        return outcome
    other = yield from trial.run([attempt])
    others = WORD.findall(other.text)
    names = {each for each in WORD.findall(text)[1:] if each[0].isupper() and each in words}
    is_sound = other.translated and other.score > _LEAST_SOUND_SCORE and other.text[0].isalnum()
    is_mended = word.lower() not in map(str.lower, others) and names <= set(others)
    return other.edited(capitalised) if is_sound and is_mended and len(others) <= len(words) + 1 else outcome
