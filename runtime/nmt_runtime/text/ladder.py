"""The work on one sentence for one model: try, check, retry another way, and at worst keep it and flag it.

The steps are the sentence whole, the sentence shown in other ways, its halves, and the prose between its
protected parts. Which one a sentence takes depends on that sentence alone.
"""

from collections.abc import Sequence
from dataclasses import replace

import regex

from nmt_runtime.text.alignment import MarkedSentence, Span, counterpart
from nmt_runtime.text.attempts import LITERAL_PROBLEMS, Attempt, Presenter
from nmt_runtime.text.casing import capitalised, capitals, is_capitals
from nmt_runtime.text.checks import Checker
from nmt_runtime.text.invention import least_gain
from nmt_runtime.text.outcome import Alternative, Outcome, joined
from nmt_runtime.text.quotations import QUOTATION, copied_stretches, trimmed
from nmt_runtime.text.sentences import any_cut, clause_cut
from nmt_runtime.text.slots import ATOM, MARKER, SLOT, SLOTS, Hider, Hints, closing, fill, opening
from nmt_runtime.text.work import Ask, Work, together
from nmt_runtime.text.writing import ATTACHING, UNSPACED, WORD, has_prose, own_letter, spoken_length

_SHOUTED = regex.compile(f"{opening(0)}(.*?){closing(0)}")
_BETWEEN_SLOTS = regex.compile(rf"([^\p{{L}}\d{SLOTS}]{{0,3}}[{SLOTS}](?:[^\p{{L}}\p{{M}}\d])*+)")
_CLAUSE_END = regex.compile(r"(?r)[,;:，、\s]*")
_SHORTEST_HALVED = 50  # letters; the halves of less have too little context to be translated
_LONGEST_PHRASE = 64  # in characters
_CLEARLY_FULLER = 1.12


class Ladder:
    def __init__(self, presenter: Presenter) -> None:
        self._presenter = presenter
        self._source, self._target = presenter.source, presenter.target

    def translate(self, text: str, hints: Hints) -> Work[Outcome]:
        alphabet, casing = self._presenter.alphabet, self._presenter.source_casing
        if not own_letter(self._source).search(text):
            is_sentence = spoken_length(text, "zh") > 12 and (
                len(WORD.findall(text)) > 2 or not text.isascii()
            )
            return Outcome(text, problems=("language",) * is_sentence, translated=False)
        shown = alphabet.fold(text)
        if shouted := is_capitals(shown):
            shown = capitalised(casing.from_capitals(shown))
        elif self._source == "en":
            shown = casing.from_titles(shown)
        hider = Hider(text, hints)
        shown, lost_words = alphabet.hide_unreadable(shown, hider)
        outcome = yield from self._marked(shown, hider.hints)
        outcome = outcome.flagged(*("spelling",) * lost_words)
        if not outcome.translated:
            return replace(outcome, text=text)
        outcome = outcome.edited(lambda text: fill(text, hider.contents))
        return outcome.edited(lambda text: capitals(text, self._target)) if shouted else outcome

    def _marked(self, text: str, hints: Hints) -> Work[Outcome]:
        if not MARKER.search(text):
            return (yield from self._unmarked(text, hints))
        outcome = yield from self._aligned(MarkedSentence(text, self._source), hints, thorough=True)
        return outcome or (yield from self._between_slots(text, hints)).flagged("markup")

    def _unmarked(self, text: str, hints: Hints) -> Work[Outcome]:
        """Words in capitals are translated in lower case, and found again as a pair would be."""
        casing = self._presenter.source_casing
        marked = text
        for start, end in reversed(casing.shouts(text)):
            words = casing.from_capitals(marked[start:end])
            marked = marked[:start] + opening(0) + words + closing(0) + marked[end:]
        marked = capitalised(marked) if marked != text else text
        if MARKER.sub("", marked) != text and (outcome := (yield from self._unpaired(marked, hints))):
            return outcome.edited(lambda text: _SHOUTED.sub(lambda run: capitals(run[1], self._target), text))
        return (yield from self._plain(text, hints))

    def _unpaired(self, marked: str, hints: Hints) -> Work[Outcome | None]:
        """For pairs of our own, whose place is not worth a flag."""
        outcome = yield from self._aligned(MarkedSentence(marked, self._source), hints, thorough=False)
        if outcome is None or not outcome.translated:
            return None
        return replace(outcome, problems=tuple(each for each in outcome.problems if each != "markup"))

    def _aligned(self, sentence: MarkedSentence, hints: Hints, *, thorough: bool) -> Work[Outcome | None]:
        """None if the translation has no room for the pairs."""
        spans = [span for span in sentence.spans if not sentence.is_whole(span)]
        works = [self._gloss(sentence.words(span), hints) for span in spans]
        outcome, *found = yield from together([self._unmarked(sentence.plain, hints), *works])
        if not outcome.translated:
            return outcome
        glosses = {span: _texts(gloss) for span, gloss in zip(spans, found, strict=True)}
        text, unsure = sentence.mark(outcome.text, glosses)
        doubted = [span for span in unsure if span in glosses]
        more = yield from together(
            [self._more_glosses(sentence, span, hints, outcome.text, thorough) for span in doubted]
        )
        for tier in zip(*more, strict=True):
            if unsure:
                glosses |= {span: glosses[span] + texts for span, texts in zip(doubted, tier, strict=True)}
                text, unsure = sentence.mark(outcome.text, glosses)
        if text is None:
            return None
        others = ((sentence.mark(each.text, glosses), each.score) for each in outcome.alternatives)
        alternatives = tuple(
            Alternative(other, score) for (other, doubts), score in others if other and not doubts
        )
        return replace(outcome, text=text, alternatives=alternatives).flagged(*("markup",) * bool(unsure))

    def _gloss(self, words: str, hints: Hints, *, wide: bool = False) -> Work[Outcome]:
        """Rough translations, unchecked: they are only compared with."""
        attempt = self._presenter.first(words, hints)
        if not has_prose(words) or not self._presenter.fits(attempt.disguise.shown):
            return (yield from self._plain(words, hints))
        (drafts,) = yield [Ask(attempt.disguise.shown, wide)]
        best, *rest = (Alternative(self._presenter.read(attempt, each.text), each.score) for each in drafts)
        return Outcome(best.text, alternatives=tuple(rest))

    def _more_glosses(
        self, sentence: MarkedSentence, span: Span, hints: Hints, translation: str, wide: bool
    ) -> Work[list[list[str]]]:
        """What the words become alone and in quotes and, less to be trusted, between two stand-ins."""
        start, end = sentence.bounds(span)
        text, hider = sentence.plain, Hider(sentence.plain, hints)
        left, right = hider.hide("", "X1"), hider.hide("", "X2")
        unquoted = regex.sub('["“”„«»]', " ", text)
        ways = [
            text[start:end],
            f'{unquoted[:start]}"{unquoted[start:end]}"{unquoted[end:]}',
            f"{text[:start]} {left} {text[start:end]} {right} {text[end:]}",
        ]
        if not all(
            self._presenter.fits(self._presenter.first(way, hider.hints).disguise.shown) for way in ways
        ):
            return [[], []]
        alone, quoted, flanked = map(
            _texts, (yield from together([self._gloss(way, hider.hints, wide=wide) for way in ways]))
        )
        tiers, longest = [], 2 * spoken_length(text[start:end], self._source) + 8
        for splits in (
            map(QUOTATION.split, quoted),
            (regex.split(f"[{left}{right}]", each) for each in flanked),
        ):
            found = [split for split in splits if len(split) == 3]
            glosses = [words for split in found for words in (split[1], counterpart(split, translation))]
            tiers.append([words for words in glosses if spoken_length(words, self._target) <= longest])
        return [alone + tiers[0], tiers[1]]

    def _plain(self, text: str, hints: Hints) -> Work[Outcome]:
        presenter = self._presenter
        if not has_prose(text):
            return Outcome(text, translated=False)
        first = presenter.first(text, hints)
        tokens = presenter.tokens(first.disguise.shown)
        if tokens > presenter.safe_limit and (cut := clause_cut(text)):
            return (yield from self._halves(text, hints, cut))
        if tokens > presenter.limit:
            return (yield from self._halves(text, hints, any_cut(text))).flagged("split")
        checker = presenter.checker(text)
        outcome = yield from self._try(text, [first], checker, least_gain(text), wide=False)
        if not outcome.translated:
            outcome = yield from self._retry(outcome, first, hints, checker)
        elif checker.is_scant(outcome.text):
            outcome = yield from self._fuller(outcome, text, first, hints, checker)
        return outcome if outcome.translated else (yield from self._in_pieces(outcome, hints))

    def _fuller(
        self, scant: Outcome, text: str, first: Attempt, hints: Hints, checker: Checker
    ) -> Work[Outcome]:
        """Shown the sentence another way, a model keeps a clause that it dropped, or is as brief again."""
        if not (ways := self._presenter.others(first, text, hints, "short")[:1]):
            return scant
        other = yield from self._try(text, ways, checker, least_gain(text, on_retry=True), wide=False)
        return other if other.translated and len(other.text) > _CLEARLY_FULLER * len(scant.text) else scant

    def _retry(self, failed: Outcome, first: Attempt, hints: Hints, checker: Checker) -> Work[Outcome]:
        text, problem = failed.text, failed.problems[0]
        if problem == "cut" and clause_cut(text):
            return failed  # shown another way, it would be just as long
        if problem == "copied":
            mended = yield from self._quoted_alone(text, first, hints, checker)
            if mended := mended or (yield from self._unquoted(text, hints)):
                return mended
        ways, gain = self._presenter.others(first, text, hints, problem), least_gain(text, on_retry=True)
        for attempts, wide in _tries(text, problem, first, ways):
            if (outcome := (yield from self._try(text, attempts, checker, gain, wide=wide))).translated:
                return outcome
        return failed

    def _try(
        self, text: str, attempts: Sequence[Attempt], checker: Checker, gain: float, *, wide: bool
    ) -> Work[Outcome]:
        """The first draft that passes every check, or else the source with the best draft's problem."""
        answers = yield [Ask(attempt.disguise.shown, wide) for attempt in attempts]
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
        found = yield from together([self._plain(copy.words, hints) for copy in copies])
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
        if not (yield from self._try(bare, [attempt], checker, least_gain(bare), wide=False)).translated:
            return None
        left, right = {"de": "„“", "fr": ("«\u00a0", "\u00a0»")}.get(self._target, '""')
        outcome = yield from self._unpaired(marked, hints)
        return outcome and outcome.edited(lambda text: fill(text, {opening(0): left, closing(0): right}))

    def _in_pieces(self, failed: Outcome, hints: Hints) -> Work[Outcome]:
        text, problem = failed.text, failed.problems[0]
        if cut := clause_cut(text):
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
        is_common = (
            word
            and word[0].istitle()
            and word[0] != "Sie"
            and self._presenter.target_casing.is_common(word[0])
        )
        return text[0].lower() + text[1:] if is_common else text


def _tries(
    text: str, problem: str, first: Attempt, ways: Sequence[Attempt]
) -> list[tuple[Sequence[Attempt], bool]]:
    """Each way's best output in turn, and then whole beams, unless there are clauses to try apart instead."""
    if len(text) <= _LONGEST_PHRASE and problem != "invented":
        # A lead can change how a few words are understood, and their beam costs little.
        ways = [first if way.lead else way for way in ways]
    tries: list[tuple[Sequence[Attempt], bool]] = [([way], way is first) for way in ways]
    if not clause_cut(text):
        return [*tries, ([first, *ways], True)]
    # What is copied twice is hardly ever translated whole.
    return tries[:1] if problem == "copied" and len(text) > _LONGEST_PHRASE else tries


def _texts(outcome: Outcome) -> list[str]:
    return [outcome.text, *(each.text for each in outcome.alternatives)]
