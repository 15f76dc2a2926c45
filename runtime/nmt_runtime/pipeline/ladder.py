"""The work on one sentence for one model: try, check, retry another way, and at worst keep it and flag it.

The steps are the sentence whole, the sentence shown in other ways, its halves, and the prose between its
protected parts. Which one a sentence takes depends on that sentence alone.
"""

from collections.abc import Sequence
from dataclasses import replace

import regex

from nmt_runtime.languages.scripts import ATTACHING, UNSPACED, WORD, has_prose, own_letter, spoken_length
from nmt_runtime.pipeline.amounts.halves import half_hours_in_figures
from nmt_runtime.pipeline.amounts.multipliers import with_multipliers_in_full
from nmt_runtime.pipeline.attempts import LITERAL_PROBLEMS, Attempt, Presenter
from nmt_runtime.pipeline.checks.checker import Checker
from nmt_runtime.pipeline.checks.hallucination import least_gain
from nmt_runtime.pipeline.driver import Ask, Width, Work, narrowed, together
from nmt_runtime.pipeline.markup.alignment import MarkedSentence
from nmt_runtime.pipeline.markup.pairs import PairCarrier
from nmt_runtime.pipeline.memory.formulas import Formulas
from nmt_runtime.pipeline.outcome import Alternative, Outcome, joined
from nmt_runtime.pipeline.placeholders import ATOM, MARKER, SLOT, SLOTS, Hider, Hints, closing, fill, opening
from nmt_runtime.pipeline.remedies.quotations import QUOTATION, copied_stretches, trimmed
from nmt_runtime.pipeline.restore.abbreviations import spelt_out
from nmt_runtime.pipeline.restore.casing import capitalised, capitals, is_capitals
from nmt_runtime.pipeline.segment.sentences import any_cut, clause_cut

_SHOUTED = regex.compile(f"{opening(0)}(.*?){closing(0)}")
_BETWEEN_SLOTS = regex.compile(rf"([^\p{{L}}\d{SLOTS}]{{0,3}}[{SLOTS}](?:[^\p{{L}}\p{{M}}\d])*+)")
_CLAUSE_END = regex.compile(r"(?r)[,;:，、\s]*")
_SHORTEST_HALVED = 50  # letters; the halves of less have too little context to be translated
_LONGEST_PHRASE = 64  # in characters
_CLEARLY_FULLER = 1.12
_LEAST_SOUND_SCORE = -0.7


class Ladder:
    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._source, self._target = presenter.source, presenter.target
        self._pairs = PairCarrier(presenter, self._unmarked, self._plain)
        self._formulas = Formulas(self._source, self._target)

    def translate(self, text: str, hints: Hints) -> Work[Outcome]:
        alphabet, casing = self._presenter.alphabet, self._presenter.source_casing
        if not own_letter(self._source).search(text):
            is_sentence = spoken_length(text, "zh") > 12 and (
                len(WORD.findall(text)) > 2 or not text.isascii()
            )
            return Outcome(text, problems=("language",) * is_sentence, translated=False)
        if formula := self._formulas.split(text):
            written, name = formula  # it may be "The Sales Team"
            return joined([Outcome(written), (yield from self.translate(name, hints))])
        shown = half_hours_in_figures(spelt_out(alphabet.fold(text), self._source), self._source)
        if shouted := is_capitals(shown):
            shown = capitalised(casing.from_capitals(shown))
            shouted = not is_capitals(shown)  # or else it is an abbreviation
        else:
            shown = casing.from_titles(shown)
        hider = Hider(text, hints)
        shown, lost_words = alphabet.hide_unreadable(with_multipliers_in_full(shown, self._source), hider)
        outcome = yield from self._marked(shown, hider.hints)
        outcome = outcome.flagged(*("spelling",) * lost_words)
        if not outcome.translated:
            return replace(outcome, text=text)
        outcome = outcome.edited(lambda text: fill(text, hider.contents))
        return outcome.edited(lambda text: capitals(text, self._target)) if shouted else outcome

    def _marked(self, text: str, hints: Hints) -> Work[Outcome]:
        if not MARKER.search(text):
            return (yield from self._unmarked(text, hints))
        outcome = yield from self._pairs.aligned(MarkedSentence(text, self._source), hints, thorough=True)
        return outcome or (yield from self._between_slots(text, hints)).flagged("markup")

    def _unmarked(self, text: str, hints: Hints) -> Work[Outcome]:
        """Words in capitals are translated in lower case, and found again as a pair would be."""
        casing = self._presenter.source_casing
        marked = text
        for start, end in reversed(casing.shouts(text)):
            words = casing.from_capitals(marked[start:end])
            marked = marked[:start] + opening(0) + words + closing(0) + marked[end:]
        marked = capitalised(marked) if marked != text else text
        if MARKER.sub("", marked) != text and (outcome := (yield from self._pairs.unflagged(marked, hints))):
            return outcome.edited(lambda text: _SHOUTED.sub(lambda run: capitals(run[1], self._target), text))
        return (yield from self._plain(text, hints))

    def _plain(self, text: str, hints: Hints) -> Work[Outcome]:
        presenter = self._presenter
        if not has_prose(text):
            return Outcome(text, translated=False)
        first = presenter.first(text, hints)
        tokens = presenter.tokens(first.disguise.shown)
        if tokens > presenter.safe_limit and (cut := clause_cut(text, self._source)):
            return (yield from self._halves(text, hints, cut))
        if tokens > presenter.limit:
            return (yield from self._halves(text, hints, any_cut(text))).flagged("split")
        checker = presenter.checker(text)
        outcome = yield from self._try(text, [first], checker, least_gain(text), "usual")
        if not outcome.translated:
            outcome = yield from self._retry(outcome, first, hints, checker)
        elif checker.is_scant(outcome.text):
            outcome = yield from self._fuller(outcome, text, first, hints, checker)
        elif self._source == "en" and len(text) <= _LONGEST_PHRASE:
            outcome = yield from self._first_word_too(outcome, text, hints, checker)
        return outcome if outcome.translated else (yield from narrowed(self._in_pieces(outcome, hints)))

    def _fuller(
        self, scant: Outcome, text: str, first: Attempt, hints: Hints, checker: Checker
    ) -> Work[Outcome]:
        """Shown the sentence another way, a model keeps a clause that it dropped, or is as brief again."""
        if not (ways := self._presenter.others(first, text, hints, "short")[:1]):
            return scant
        other = yield from self._try(text, ways, checker, least_gain(text, on_retry=True), "narrow")
        return other if other.translated and len(other.text) > _CLEARLY_FULLER * len(scant.text) else scant

    def _first_word_too(self, outcome: Outcome, text: str, hints: Hints, checker: Checker) -> Work[Outcome]:
        """A model takes "Summary" or the "Room" of "Room 12" for a name. In lower case it translates them.

        Some words are the same in both languages, so the first translation stands unless the second is sound.
        """
        words = WORD.findall(outcome.text)
        if not text.startswith(tuple(words)):  # spares most sentences the vocabulary's look-ups
            return outcome
        word = self._presenter.source_casing.common_first_word(text)
        if not word or word not in words:
            return outcome
        attempt = self._presenter.first(text[0].lower() + text[1:], hints)
        other = yield from self._try(text, [attempt], checker, least_gain(text, on_retry=True), "narrow")
        others = WORD.findall(other.text)
        names = {each for each in WORD.findall(text)[1:] if each[0].isupper() and each in words}
        is_sound = other.translated and other.score > _LEAST_SOUND_SCORE and other.text[0].isalnum()
        is_mended = word.lower() not in map(str.lower, others) and names <= set(others)
        return (
            other.edited(capitalised) if is_sound and is_mended and len(others) <= len(words) + 1 else outcome
        )

    def _retry(self, failed: Outcome, first: Attempt, hints: Hints, checker: Checker) -> Work[Outcome]:
        text, problem = failed.text, failed.problems[0]
        if problem == "cut" and clause_cut(text, self._source):
            return failed  # shown another way, it would be just as long
        if problem == "copied":
            mended = yield from self._quoted_alone(text, first, hints, checker)
            if mended := mended or (yield from narrowed(self._unquoted(text, hints))):
                return mended
        ways, gain = self._presenter.others(first, text, hints, problem), least_gain(text, on_retry=True)
        for attempts, width in _tries(text, self._source, problem, first, ways):
            if (outcome := (yield from self._try(text, attempts, checker, gain, width))).translated:
                return outcome
        return failed

    def _try(
        self, text: str, attempts: Sequence[Attempt], checker: Checker, gain: float, width: Width
    ) -> Work[Outcome]:
        """The first draft that passes every check, or else the source with the best draft's problem."""
        answers = yield [Ask(attempt.disguise.shown, width) for attempt in attempts]
        problems = []
        for attempt, drafts in zip(attempts, answers, strict=True):
            passed: dict[str, float] = {}
            for draft in drafts:
                output = checker.mend(self._presenter.read(attempt, draft.text))
                stopped = draft.tokens >= self._presenter.stops_at
                if problem := draft.fault(gain) or checker.problem(output, stopped=stopped):
                    problems.append(problem)
                else:
                    passed.setdefault(output, draft.score)
            if passed:
                best, *rest = (Alternative(*each) for each in passed.items())
                return Outcome(best.text, best.score, alternatives=tuple(rest))
        return Outcome(text, answers[0][0].score, (problems[0],), translated=False)

    def _quoted_alone(
        self, text: str, first: Attempt, hints: Hints, checker: Checker
    ) -> Work[Outcome | None]:
        """Keep the first draft, and translate only the quotations that it copied."""
        presenter = self._presenter
        ((draft, *_),) = yield [Ask(first.disguise.shown)]
        output = presenter.read(first, draft.text)
        copies = copied_stretches(text, output, lambda ours, theirs: presenter.checker(ours).copied(theirs))
        if not copies:
            return None
        found = yield from narrowed(together([self._plain(copy.words, hints) for copy in copies]))
        for copy, each in reversed(list(zip(copies, found, strict=True))):
            words = self._continuing(each.text) if copy.words[0].islower() else each.text
            output = output[: copy.start] + trimmed(words) + output[copy.end :]
        output, flags = checker.mend(output), joined(found).problems
        # What a quotation left untranslated has been flagged, and must not hide another fault.
        if checker.problem(output, may_copy=bool(flags)):
            return None
        return Outcome(output, draft.score, flags)

    def _unquoted(self, text: str, hints: Hints) -> Work[Outcome | None]:
        """The sentence without its quotation marks, which are carried as a pair instead, if that mends it."""
        marked = QUOTATION.sub(lambda quotation: opening(0) + quotation[1] + closing(0), text)
        if marked == text:
            return None
        bare, presenter = MarkedSentence(marked, self._source).plain, self._presenter
        attempt, checker = presenter.first(bare, hints), presenter.checker(bare)
        if not (yield from self._try(bare, [attempt], checker, least_gain(bare), "usual")).translated:
            return None
        left, right = {"de": "„“", "fr": ("«\u00a0", "\u00a0»")}.get(self._target, '""')
        outcome = yield from self._pairs.unflagged(marked, hints)
        return outcome and outcome.edited(lambda text: fill(text, {opening(0): left, closing(0): right}))

    def _in_pieces(self, failed: Outcome, hints: Hints) -> Work[Outcome]:
        text, problem = failed.text, failed.problems[0]
        if cut := clause_cut(text, self._source):
            return (yield from self._halves(text, hints, cut))
        if spoken_length(text, self._source) > 2 * _SHORTEST_HALVED:
            return (yield from self._halves(text, hints, any_cut(text))).flagged(problem)
        hider = Hider(text, hints)
        hidden = self._presenter.hide_literals(text, hider) if problem in LITERAL_PROBLEMS else text
        if not ATOM.search(hidden):
            return failed
        outcome = yield from self._between_slots(hidden, hints)
        return outcome.edited(lambda text: fill(text, hider.contents)).flagged(problem)

    def _halves(self, text: str, hints: Hints, cut: tuple[int, int]) -> Work[Outcome]:
        end = _CLAUSE_END.match(text, 0, cut[0]).start()
        between = text[end : cut[1]]
        if self._source in ATTACHING and self._target not in UNSPACED:
            between = between.translate(str.maketrans("，、；：", ",,;:")).rstrip() + " "
        works = [self._plain(piece, hints) for piece in (text[:end], text[cut[1] :])]
        left, right = yield from together(works)
        if not regex.search(r"[.!?:।。]", text[max(end - 2, 0) : cut[1]]):
            left = left.edited(self._presenter.without_stop)
            right = right if text[cut[1] :][:1].isupper() else right.edited(self._continuing)
        return joined([left, Outcome(between, translated=False), right])

    def _between_slots(self, text: str, hints: Hints) -> Work[Outcome]:
        """Translate each stretch of prose alone. The grammar suffers, but no slot can be lost."""
        pieces = _BETWEEN_SLOTS.split(text)
        found = yield from together([self._plain(piece, hints) for piece in pieces[::2]])
        outcomes = [found[0]]
        for between, outcome in zip(pieces[1::2], found[1:], strict=True):
            if self._source in ATTACHING and self._target not in UNSPACED and SLOT.match(between[-1]):
                between += " " * bool(outcome.text)
            outcomes += [Outcome(between, translated=False), outcome.edited(self._continuing)]
        return joined(outcomes)

    def _continuing(self, text: str) -> str:
        """Without the capital that a model gives to whatever it begins with."""
        text = text.removeprefix(", ")
        word = WORD.match(text)
        is_common = word and word[0].istitle() and self._presenter.target_casing.is_common(word[0])
        return text[0].lower() + text[1:] if is_common else text


def _tries(
    text: str, language: str, problem: str, first: Attempt, ways: Sequence[Attempt]
) -> list[tuple[Sequence[Attempt], Width]]:
    """Each way's best output in turn, and then whole beams, unless there are clauses to try apart instead."""
    if len(text) <= _LONGEST_PHRASE and problem != "invented":
        # A lead can change how a few words are understood, and their beam costs little.
        ways = [first if way.lead else way for way in ways]
    tries: list[tuple[Sequence[Attempt], Width]] = [
        ([way], "wide" if way is first else "narrow") for way in ways
    ]
    if not clause_cut(text, language):
        return [*tries, ([first, *ways], "wide")]
    # What is copied twice is hardly ever translated whole.
    return tries[:1] if problem == "copied" and len(text) > _LONGEST_PHRASE else tries
