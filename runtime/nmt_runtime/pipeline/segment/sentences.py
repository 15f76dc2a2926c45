"""Where masked text may be divided: between sentences, and inside one that is too much for a model."""

from collections.abc import Iterator

import regex
import sentencex

from nmt_runtime.languages.scripts import DOTTED_ORDINALS, IDEOGRAPHS, word_set
from nmt_runtime.pipeline.amounts.multipliers import CURRENCY
from nmt_runtime.pipeline.placeholders import ATOM, ATOMS, CLOSES, MARKER, SLOTS

# Those that sentencex misses, or ends a sentence at when a figure or a capital follows.
_ABBREVIATIONS = {
    "en": "approx appt apt assn ave blvd ca capt cf ch col dept e.g eq esp est excl ext fig figs gen gov i.e "
    "incl jan feb aug sept oct nov dec lt messrs mt pp prof ref rep rev rs sen sgt st tel viz vol vs",
    "de": "abb abs allg anm bd bes bspw bzgl bzw ca d.h dez dipl dr ehem evtl exkl fa fr frl geb gegr gem "
    "ggf hr ing inkl kap lt max mind nr okt prof rd sog st stellv str tel tsd u.a v.a vgl z.b z.t zzgl",
    "fr": "apr av bd boul cf chap dr env ex fig m mgr mlle mm mme p pp pr réf st ste tél vol",
    "hi": "डॉ डा प्रो पं श्री स्व कु मो रु सं पृ क्र ई पू कि मी ग्रा लि प्रा उदा ए बी सी डी एफ एच आई जे के एल एम "
    "एन ओ पी आर एस टी यू वी जी",
    "ru": "г гг д им ул т е п др см стр рис тыс руб проф",
    "es": "sr sra srta dr dra ud uds pág núm aprox",
}
_ABBREVIATED = {language: word_set(words) for language, words in _ABBREVIATIONS.items()}
# With their capital only, since "ms" and "me" may end a sentence. Titles travel between languages.
_BEFORE_A_NAME = word_set("Amb Atty Ft Me Mon Mr Mrs Ms Mx Tue Tues Thu Thur Thurs Fri Wed")
_BEFORE_A_FIGURE = word_set(
    "Art art No Nos min max p para Rm Sec sec Sect Ste Tab Sat Sun janv févr juil sept oct nov déc"
)
_MAY_END_GERMAN = word_set("Mio Mrd Tsd Std etc usw")
# After one of those or "20.", these begin a sentence, and any other word is what is counted.
_GERMAN_OPENERS = word_set(
    "Aber Alle Als Also Am An Auch Auf Aus Bei Bis Bitte Da Dabei Daher Damit Danach Dann Das Dazu Dem "
    "Den Denn Der Deshalb Die Dies Diese Dieser Dieses Doch Dort Du Ein Eine Er Es Für Heute Hier Ich Ihr "
    "Im In Jetzt Man Mein Meine Mit Nach Nun Nur Sein Seine Seit Sie So Und Von Vor Was Wenn Wer Wie Wir "
    "Wo Zum"
)

_CLOSERS = rf"""(?:["'”’“»«)\]」』）{CLOSES}]|\s[»›](?!\w))*+"""
_STOP = regex.compile(
    rf"""(?<![.!?…])(?P<stop>[.!?…]++)(?P<closers>{_CLOSERS})
        (?:[{SLOTS}]*+(?=\s)|(?<=\p{{Hangul}}.)(?=\p{{Hangul}})|[{ATOMS}]++(?=\p{{Lu}}))
      | (?P<sure>(?:[।॥。！？؟۔։።]|(?<=\p{{Devanagari}}\ ?)\|(?!\S))++{_CLOSERS}
        | [\t\v\f\x85\u2028\u2029]++ | \ {{3,}}+ | \s(?=[|·•]\s))""",
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(rf"(?r)[\w.{ATOMS}]{{0,30}}")
_NEXT_WORD = regex.compile(rf"[^\w{ATOMS}]{{0,20}}+([\w{ATOMS}]{{1,30}})")
_INSIDE_AMOUNT = regex.compile(rf"(?<=\d\s?(?:Bio|Mia|Mill|Mio|Mrd|Tsd|[bm]l?n))\.\s{CURRENCY}")
_QUOTATIVE = regex.compile(r"이?라고|하고|하며|라며|하는|라는")

_CONJUNCTIONS = (
    "and but or because while although which when then so that und aber oder weil dann et mais ou car puis "
    "और लेकिन क्योंकि परंतु तो कि 그리고 하지만 그러나"
)
# Places to cut, best first. Each matches what lies between the two pieces.
_CUTS = (
    regex.compile(r"(?<=[.!?…;:]['\"”’]?)\s+|(?<=[；：])|\s[-–—]+\s|—"),
    regex.compile(r"(?<=,['\"”’]?)\s+|(?<=[，、،])\s*"),
    regex.compile(
        r"(?<!\s)\s++(?=(?:\L<words>)\s)|(?<=\p{Hangul}(?:고|며|지만|는데|면서))\s+",
        words=_CONJUNCTIONS.split(),
    ),
)
_ANY_CUTS = (
    regex.compile(rf"(?<!\d)\s+|(?<=[{IDEOGRAPHS}])"),
    regex.compile(r"\s+"),
    regex.compile(r"(?=\P{M})"),
)


def sentence_ends(text: str, language: str) -> Iterator[int]:
    """The offset after each sentence but the last. Those inside a quotation count: models drop them."""
    for match in _STOP.finditer(text):
        if match["sure"] or _ends_sentence(match, language):
            yield match.end()


def _ends_sentence(match: regex.Match[str], language: str) -> bool:
    text = match.string
    following = _NEXT_WORD.match(MARKER.sub("", text[match.end() : match.end() + 60]))
    if not following or _INSIDE_AMOUNT.match(text, match.start()):
        return False
    after: str = following[1]
    before = _LAST_WORD.match(MARKER.sub("", text[max(match.start() - 40, 0) : match.start()]))[0]
    quoted = bool(MARKER.sub("", match["closers"]))
    if quoted and (after[0].islower() or _QUOTATIVE.match(after) or following[0].lstrip()[0] == ","):
        return False
    if match["stop"] == ".":
        return quoted or _is_full_stop(before, after, language)
    if match["stop"][-1] in "!?":
        return not (after[0].islower() and before[:1].isupper())  # as in "Yahoo! is"
    return after[0].isupper()


def _is_full_stop(before: str, after: str, language: str) -> bool:
    if language == "de" and before in _MAY_END_GERMAN and after in _GERMAN_OPENERS:
        return True
    if is_abbreviation(before, language) or (before in _BEFORE_A_FIGURE and after[0].isdigit()):
        return False
    if before in _BEFORE_A_NAME:
        return False
    if language in DOTTED_ORDINALS and regex.fullmatch(r"(?:\d\d?\.)?\d{1,3}|[IVX]+", before):
        return after in _GERMAN_OPENERS
    if (
        not before
        or ATOM.match(before[-1])
        or before.isdigit()
        or (language == "en" and before in ("I", "no"))
    ):
        return True
    return len(sentencex.segment(language, f"so {before}. {ATOM.sub('Name', after)} so")) > 1


def is_abbreviation(word: str, language: str) -> bool:
    return (
        word.lower().rpartition(".")[2] in (known := _ABBREVIATED.get(language, ())) or word.lower() in known
    )


def clause_cut(text: str) -> tuple[int, int] | None:
    """What lies between two clauses, as near the middle as the best kind of break allows."""
    return _middlemost(text, _CUTS, margin=max(len(text) // 6, 8))


def any_cut(text: str) -> tuple[int, int]:
    """A cut between words, or failing that between characters."""
    return _middlemost(text, _ANY_CUTS, margin=max(len(text) // 4, 1)) or (len(text) // 2,) * 2


def _middlemost(text: str, kinds: tuple[regex.Pattern[str], ...], margin: int) -> tuple[int, int] | None:
    for kind in kinds:
        cuts = [
            (cut.start(), cut.end())
            for cut in kind.finditer(text)
            if margin <= cut.start() <= len(text) - margin
        ]
        if kinds is _CUTS:  # never inside brackets
            cuts = [cut for cut in cuts if text.count("(", 0, cut[0]) <= text.count(")", 0, cut[0])]
        if cuts:
            return min(cuts, key=lambda cut: abs(2 * cut[0] - len(text)))
    return None
