"""The work on one segment for one model: try, check, retry another way, and at worst keep it and flag it.

The steps are the segment whole, the segment shown in other ways, its halves, and the prose between its
placeholders. Which one a segment takes depends on that segment alone.
"""

from functools import partial

from msgspec.structs import replace

from nmt_runtime.languages import Pattern
from nmt_runtime.languages.scripts import IDEOGRAPHS, STOPS, WORD, has_prose
from nmt_runtime.pipeline import retries
from nmt_runtime.pipeline.amounts import half_hours_in_figures, with_multipliers_in_full
from nmt_runtime.pipeline.attempts import Presenter, Searches, Trial
from nmt_runtime.pipeline.driver import Work, together
from nmt_runtime.pipeline.judging import likelihoods
from nmt_runtime.pipeline.markup.pairs import PairCarrier
from nmt_runtime.pipeline.markup.terms import agreeing, fits_terms, terms_of
from nmt_runtime.pipeline.outcome import Outcome, joined
from nmt_runtime.pipeline.placeholders import ATOM, CLOSE, OPEN, PLACEHOLDER, PLACEHOLDERS, TAG, Segment, fill
from nmt_runtime.pipeline.remedies import Remedy
from nmt_runtime.pipeline.remedies.quotations import copied_stretches, trimmed
from nmt_runtime.pipeline.restore.abbreviations import spelt_out
from nmt_runtime.pipeline.restore.casing import capitalised, capitals, is_capitals
from nmt_runtime.pipeline.second_look import lost_a_clause, second_look
from nmt_runtime.pipeline.segment.punctuation import punctuated
from nmt_runtime.pipeline.segment.sentences import any_cut, clause_cut

_SHOUTED = Pattern(f"{OPEN}(.*?){CLOSE}")
_BETWEEN = Pattern(rf"([^\p{{L}}\d{PLACEHOLDERS}]{{0,3}}[{PLACEHOLDERS}](?:[^\p{{L}}\p{{M}}\d])*+)")
_TRAILING_OFF = Pattern(r"(?r)\s?(?:\. \. \.|[.…\s]*(?:…|\.\.\.))")
_CLAUSE_END = Pattern(r"(?r)[,;:，、\s]*")
_STOP = Pattern(f"(?!…)[{STOPS}:]")
_SYLLABLE = Pattern(rf"[{IDEOGRAPHS}\p{{Hangul}}]")  # each is worth a few letters
_NARROW_MARKS = str.maketrans("，、；：", ",,;:")
_SHORTEST_HALVED = 50  # letters; the halves of less have too little context to be translated
_LONGEST_NAME = 12  # letters


class Ladder:
    def __init__(self, presenter: Presenter, searches: Searches) -> None:
        self._presenter, self._searches = presenter, searches
        self._source, self._target = presenter.languages
        self._needs_spaces = self._source.attaching and self._target.spaced

    def translate(self, segment: Segment) -> Work[Outcome]:
        presenter, text = self._presenter, segment.text
        if not self._source.letter.search(text):
            return Outcome(text, problems=("language",) * _is_sentence(text), translated=False)
        # Models invent what was left unsaid. The layout leaves these dots on, since set phrases have them.
        if text.endswith(("…", "..", " .")) and (dots := _TRAILING_OFF.match(text)):
            said = yield from self.translate(segment.with_text(text[: dots.start()]))
            return replace(
                said.edited(lambda text: text + dots[0]),
                understood=said.understood and said.understood + dots[0],
            )
        is_casual = presenter.restorer.may_be_casual(text)
        return (yield from (self._casual if is_casual else self._tidy)(segment))

    def _casual(self, segment: Segment) -> Work[Outcome]:
        presenter = self._presenter
        judge = partial(likelihoods, presenter, self._searches, segment)
        restored = yield from presenter.restorer.restore(segment.text, judge)
        outcome = yield from self._tidy(segment.with_text(restored.text))
        if not outcome.translated:
            return replace(outcome, text=segment.text)
        if restored.added_stop:
            outcome = outcome.edited(presenter.without_stop)
        if restored.stays_small:
            outcome = outcome.edited(presenter.target_casing.uncapitalised)
        return replace(outcome, understood=restored.text) if restored.is_reworded else outcome

    def _tidy(self, segment: Segment) -> Work[Outcome]:
        presenter, text = self._presenter, segment.text
        alphabet, casing, source = presenter.alphabet, presenter.source_casing, presenter.source
        shown = half_hours_in_figures(spelt_out(alphabet.fold(text), source), source)
        if shouted := is_capitals(shown):
            shown = capitalised(casing.from_capitals(shown))
            shouted = not is_capitals(shown)  # or else it is an abbreviation
        else:
            shown = casing.from_titles(shown)
        readable = segment.with_text(with_multipliers_in_full(shown, source))
        readable.text, lost_words = alphabet.hide_unreadable(readable.text, readable)
        has_tags = segment.placeholders and TAG.search(text)
        outcome = yield from (self._tagged if has_tags else self._untagged)(readable)
        if lost_words:
            outcome = outcome.flagged("spelling")
        if not outcome.translated:
            return replace(outcome, text=text)
        if self._target.wide_marks:
            outcome = outcome.edited(lambda text: punctuated(text, presenter.target))
        if readable.text[:1].islower() and text[0].isupper():  # the model could not read the capital
            outcome = outcome.edited(capitalised)
        if readable.placeholders is not segment.placeholders:
            outcome = outcome.edited(lambda text: fill(text, readable.hidden_since(segment)))
        return outcome.edited(lambda text: capitals(text, presenter.target)) if shouted else outcome

    def _carry_pairs(self, segment: Segment, *, thorough: bool) -> Work[Outcome | None]:
        carrier = PairCarrier(self._presenter, self._searches, segment, thorough=thorough)
        return carrier.translate(self._untagged, self._plain)

    def _tagged(self, segment: Segment) -> Work[Outcome]:
        outcome = yield from self._carry_pairs(segment, thorough=True)
        return outcome or (yield from self._between_placeholders(segment)).flagged("markup")

    def _untagged(self, segment: Segment) -> Work[Outcome]:
        has_terms = segment.placeholders and self._presenter.model.aligns and terms_of(segment)
        return self._with_terms(segment) if has_terms else self._cased(segment)

    def _with_terms(self, segment: Segment) -> Work[Outcome]:
        first = yield from self._cased(segment)
        if (yield from fits_terms(self._presenter, segment, first)):
            return first
        searches = replace(self._searches, usual=self._searches.wide)
        beam = yield from Ladder(self._presenter, searches)._cased(segment)
        best = yield from agreeing(self._presenter, segment, beam, partial(self._carry_pairs, thorough=True))
        return replace(best, alternatives=best.alternatives[: self._searches.usual.n_best - 1])

    def _cased(self, segment: Segment) -> Work[Outcome]:
        shouts = self._presenter.source_casing.shouts(segment.text)
        return self._with_shouts(segment, shouts) if shouts else self._plain(segment)

    def _with_shouts(self, segment: Segment, shouts: list[tuple[int, int]]) -> Work[Outcome]:
        """Words in capitals are translated in lower case, and found again as a pair would be."""
        text, casing, target = segment.text, self._presenter.source_casing, self._presenter.target
        for start, end in reversed(shouts):
            text = text[:start] + OPEN + casing.from_capitals(text[start:end]) + CLOSE + text[end:]
        if TAG.sub("", text := capitalised(text)) != segment.text:
            outcome = yield from self._carry_pairs(segment.with_text(text), thorough=False)
            if outcome and outcome.translated:
                return outcome.edited(lambda text: _SHOUTED.sub(lambda run: capitals(run[1], target), text))
        return (yield from self._plain(segment))

    def _plain(self, segment: Segment) -> Work[Outcome]:
        presenter, text = self._presenter, segment.text
        if not has_prose(text):
            return Outcome(text, translated=False)
        if text[-1].isalpha() and text in presenter.names.people(text):
            return Outcome(text)
        trial = Trial(presenter, self._searches, segment)
        if len(trial.first.ids) > presenter.safe_limit and (cut := clause_cut(text, presenter.source)):
            return (yield from self._halves(segment, cut))
        if not presenter.fits(trial.first):
            return (yield from self._halves(segment, any_cut(text))).flagged("split")
        outcome = yield from trial.run([trial.first], narrow=False)
        if not outcome.translated:
            # From here on, even a first try at a piece is a retry.
            return (yield from Ladder(presenter, replace(self._searches, narrow=True))._mend(trial, outcome))
        may_be_copied = len(text) <= retries.LONGEST_PHRASE and text[:3] in outcome.text
        if may_be_copied and Remedy.FIRST_WORD in presenter.remedies:
            outcome = yield from retries.first_word_too(trial, outcome)
        if not (yield from lost_a_clause(trial, outcome)):
            return (yield from second_look(trial, outcome))
        cut = clause_cut(text, presenter.source)
        halves = cut and (yield from self._halves(segment, cut))
        is_mended = halves and not halves.problems and len(halves.text) > len(outcome.text)
        return halves if halves and is_mended else outcome.flagged("omitted")

    def _mend(self, trial: Trial, failed: Outcome) -> Work[Outcome]:
        segment, text, problem = trial.segment, trial.text, failed.problems[0]
        may_be_quoted = problem == "copied" and Remedy.QUOTATIONS in self._presenter.remedies
        if may_be_quoted and (mended := (yield from self._quotations_alone(trial))):
            return mended
        if (outcome := (yield from retries.retry(trial, failed))).translated:
            return (yield from second_look(trial, outcome))
        if cut := clause_cut(text, self._presenter.source):
            return (yield from self._halves(segment, cut))
        if self._source.spoken_length(text) > 2 * _SHORTEST_HALVED:
            return (yield from self._halves(segment, any_cut(text))).flagged(problem)
        is_literal = problem in ("numbers", "units", "symbols")
        hidden = retries.hide_literals(trial, segment.with_text(text)) if is_literal else segment
        if not ATOM.search(hidden.text):
            return failed
        outcome = yield from self._between_placeholders(hidden)
        return outcome.edited(lambda text: fill(text, hidden.hidden_since(segment))).flagged(problem)

    def _quotations_alone(self, trial: Trial) -> Work[Outcome | None]:
        """Keep the first translation, and translate only the quotations that it copied."""
        presenter = self._presenter
        ((best, *_),) = yield [trial.searches.request(trial.first)]
        output = presenter.read(trial.first, best.text)
        copies = copied_stretches(
            trial.text, output, lambda ours, theirs: presenter.checker(ours).copied(theirs)
        )
        if not copies:
            return None
        found = yield from self._pieces(trial.segment, [copy.words for copy in copies])
        for copy, each in reversed(list(zip(copies, found, strict=True))):
            words = presenter.continuing(each.text) if copy.words[0].islower() else each.text
            output = output[: copy.start] + trimmed(words) + output[copy.end :]
        output, flags = trial.checker.mend(output), joined(found).problems
        # What a quotation left untranslated has been flagged, and must not hide another fault.
        return (
            None
            if trial.checker.problem(output, may_copy=bool(flags))
            else Outcome(output, best.score, flags)
        )

    def _pieces(self, segment: Segment, texts: list[str]) -> Work[list[Outcome]]:
        return together([self._plain(segment.with_text(text)) for text in texts])

    def _halves(self, segment: Segment, cut: tuple[int, int]) -> Work[Outcome]:
        text = segment.text
        end = _CLAUSE_END.match(text, 0, cut[0]).start()
        between = text[end : cut[1]]
        if self._needs_spaces:
            between = between.translate(_NARROW_MARKS).rstrip() + " "
        left, right = yield from self._pieces(segment, [text[:end], text[cut[1] :]])
        if not _STOP.search(text[max(end - 2, 0) : cut[1]]):
            left = left.edited(self._presenter.without_stop)
            right = right if text[cut[1] :][:1].isupper() else right.edited(self._presenter.continuing)
        return joined([left, Outcome(between, translated=False), right])

    def _between_placeholders(self, segment: Segment) -> Work[Outcome]:
        """Translate each stretch of prose alone. The grammar suffers, but no placeholder can be lost."""
        pieces = _BETWEEN.split(segment.text)
        first, *rest = yield from self._pieces(segment, pieces[::2])
        outcomes = [first]
        for between, outcome in zip(pieces[1::2], rest, strict=True):
            space = " " * bool(self._needs_spaces and PLACEHOLDER.match(between[-1]) and outcome.text)
            outcomes += [
                Outcome(between + space, translated=False),
                outcome.edited(self._presenter.continuing),
            ]
        return joined(outcomes)


def _is_sentence(text: str) -> bool:
    """Whether text in a script that is not the source's is more than a name or a term."""
    words = WORD.findall(text)
    letters = sum(map(len, words)) + 2 * len(_SYLLABLE.findall(text))
    return letters > _LONGEST_NAME and (len(words) > 2 or not text.isascii())
