"""Shows one segment to a model, reads what comes back, and checks it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from nmt_runtime.engine.protocol import Request, TranslationModel
from nmt_runtime.languages import Pattern, get_language
from nmt_runtime.languages.scripts import FULL_STOPS, STOPS, WORD
from nmt_runtime.models.manifest import Direction
from nmt_runtime.options import SearchOptions
from nmt_runtime.pipeline.checks.checker import Checker
from nmt_runtime.pipeline.checks.evidence import Evidence, Reverse
from nmt_runtime.pipeline.checks.hallucination import first_hallucination
from nmt_runtime.pipeline.checks.names import Names, without_padding
from nmt_runtime.pipeline.driver import Work
from nmt_runtime.pipeline.outcome import Alternative, Outcome
from nmt_runtime.pipeline.placeholders import ATOM, COUNT, PLACEHOLDER, Segment, fill
from nmt_runtime.pipeline.protect.stand_ins import KINDS, Disguise
from nmt_runtime.pipeline.remedies import Remedy, remedies_for
from nmt_runtime.pipeline.remedies.leads import LEAD
from nmt_runtime.pipeline.restore.casing import Casing, capitalised
from nmt_runtime.pipeline.restore.casual import Restorer
from nmt_runtime.pipeline.restore.spelling import Alphabet
from nmt_runtime.pipeline.segment.sentences import is_abbreviation

# Models are trained on few sentences longer than this, and start to leave out clauses.
MAX_TOKENS = 120
RETRY_BEAM = 4
_MOST_GROWTH = 1.6  # the most tokens that a translation usually takes for each of its source's

_SPACE_BEFORE_STOP = Pattern(r" (?=[.,](?: |$))|(?<=\d) (?=:\d)")  # spacing that would split 16:9
_ADDED_STOP = Pattern(rf"(?r)([\w.]*\p{{L}}|[^\w.]|\d{{3}})[{FULL_STOPS}]")
_ADDED_MARK = Pattern(r"\s?[!:]\Z")
_CLOSING = Pattern(rf"(?!…)[{STOPS}\p{{Pe}}\p{{Pf}}\"']")


class Attempt(Struct):
    """One way of showing a segment."""

    shown: str
    ids: list[int]
    disguise: Disguise | None  # None: it has no atoms
    literals: dict[str, str]  # what this attempt alone has hidden
    open_ended: bool  # a heading or a label, which must gain no closing mark
    lead: str  # put before the sentence, and taken off its translation


class Presenter:
    """Knows what one model, in one direction, can be shown."""

    def __init__(
        self, model: TranslationModel, direction: Direction, reverse: Reverse = lambda: None
    ) -> None:
        self.model, self.direction = model, direction
        self.source, self.target = source, target = direction.source, direction.target
        self.languages = get_language(source), get_language(target)
        self.remedies = frozenset(remedies_for(model.manifest, direction))
        decoding, reads, writes = model.manifest.decoding, model.source_vocabulary, model.target_vocabulary
        self.alphabet = Alphabet(reads, writes, direction, decoding.added_letters)
        self.source_casing, self.target_casing = Casing(reads, source), Casing(writes, target)
        self.evidence, self.names = (
            Evidence(model, direction, reverse),
            Names(source, target, self.source_casing),
        )
        self.restorer = Restorer(reads, source)
        self.stops_at = decoding.stops_at or math.inf
        added = len(direction.prefix_ids) + 1
        self.limit = min(decoding.max_source_tokens, MAX_TOKENS + added)  # of a request's ids
        self.safe_limit = min(self.limit, self.stops_at / _MOST_GROWTH + added)
        self.kinds = [kind for kind in direction.stand_ins if kind in KINDS] or list(KINDS)

    def checker(self, text: str) -> Checker:
        return Checker(text, self.source, self.target, self.source_casing.is_known)

    def attempt(self, segment: Segment, *, kind: str = "", lead: str = "", unhinted: str = "") -> Attempt:
        """An atom is shown as its hint, or as a `kind` of stand-in if it has none or is `unhinted`."""
        shown, disguise = lead + segment.text, None
        if segment.placeholders and (atoms := ATOM.findall(shown)):
            hints = {
                atom: segment[atom].hint for atom in atoms if segment[atom].hint and atom not in unhinted
            }
            usable = {
                atom: hint for atom, hint in hints.items() if hint == COUNT or self.alphabet.can_copy(hint)
            }
            disguise = Disguise(shown, kind or self.kinds[0], usable, self.languages[0])
            shown = disguise.shown
        ids = self.model.source_ids(shown, self.direction)
        return Attempt(
            shown,
            ids,
            disguise,
            {},
            not (segment.text.endswith(".") or _CLOSING.match(segment.text[-1:])),
            lead,
        )

    def fits(self, attempt: Attempt) -> bool:
        return len(attempt.ids) <= self.limit

    def read(self, attempt: Attempt, output: str) -> str:
        """The model's output as masked text."""
        shown = attempt.shown
        output = output if output.isprintable() else PLACEHOLDER.sub("", output)
        output = self.alphabet.repair(output, shown)
        if Remedy.LETTERS in self.remedies:
            output = self.alphabet.fill_in_letters(output, shown)
        if " ." in output or " ," in output or " :" in output:
            output = _SPACE_BEFORE_STOP.sub("", output)
        if attempt.lead:
            output = LEAD.sub("", output)
            output = output if shown.removeprefix(attempt.lead)[:1].islower() else capitalised(output)
        output = without_padding(shown, output)
        if attempt.open_ended:
            keeps_mark = shown.endswith((":", "：")) or "¡" in output
            output = self.without_stop(output if keeps_mark else _ADDED_MARK.sub("", output))
        return fill(attempt.disguise.restore(output), attempt.literals) if attempt.disguise else output

    def without_stop(self, output: str) -> str:
        stop = _ADDED_STOP.match(output)
        return output[:-1].rstrip() if stop and not is_abbreviation(stop[1], self.target) else output

    def continuing(self, text: str) -> str:
        """Without the capital that a model gives to whatever it begins with."""
        text = text.removeprefix(", ")
        word = WORD.match(text)
        is_common = word and word[0].istitle() and self.target_casing.is_common(word[0])
        return text[0].lower() + text[1:] if is_common else text


class Searches(Struct, frozen=True):
    usual: SearchOptions
    wide: SearchOptions  # gives the whole of an unpruned beam
    narrow: bool = (
        False  # a narrow search mends a sentence as often as the usual one, with a third of the rows
    )

    @classmethod
    def around(cls, usual: SearchOptions) -> "Searches":
        width = max(usual.beam_size, RETRY_BEAM)
        return cls(usual, replace(usual, beam_size=width, n_best=width))

    def request(self, attempt: Attempt, *, wide: bool = False, narrow: bool = False) -> Request:
        if wide:
            return Request(attempt.shown, attempt.ids, self.wide)
        return Request(attempt.shown, attempt.ids, self.usual, narrow or self.narrow)


class Trial:
    """The tries at translating one segment whole."""

    def __init__(self, presenter: Presenter, searches: Searches, segment: Segment) -> None:
        self.presenter, self.searches, self.segment, self.text = presenter, searches, segment, segment.text
        self.first = presenter.attempt(segment)
        self.checker = presenter.checker(segment.text)

    def reworded(self, text: str) -> Attempt:
        return self.presenter.attempt(self.segment.with_text(text))

    def run(self, attempts: Sequence[Attempt], *, narrow: bool = True, wide: bool = False) -> Work[Outcome]:
        """The first hypothesis that passes every check, or else the source with the best one's problem."""
        answers = yield [self.searches.request(each, wide=wide, narrow=narrow) for each in attempts]
        presenter, checker, problems = self.presenter, self.checker, []
        for attempt, answer in zip(attempts, answers, strict=True):
            passed: dict[str, float] = {}
            sound = len(answer)
            if Remedy.HALLUCINATIONS in presenter.remedies:
                sound = yield from first_hallucination(
                    presenter.model, presenter.direction, self.text, attempt.shown, answer
                )
            for rank, hypothesis in enumerate(answer):
                output = checker.mend(presenter.read(attempt, hypothesis.text))
                if not hypothesis.finished:
                    problems.append("unfinished")
                elif rank >= sound:
                    problems.append("invented")
                elif problem := checker.problem(output, stopped=len(hypothesis.ids) >= presenter.stops_at):
                    problems.append(problem)
                else:
                    passed.setdefault(output, hypothesis.score)
            if passed:
                best, *rest = passed.items()
                return Outcome(*best, (), tuple(Alternative(*each) for each in rest) if rest else ())
        return Outcome(self.text, answers[0][0].score, (problems[0],), translated=False)
