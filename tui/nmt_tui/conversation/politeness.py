"""Whether a text addresses its reader formally, told from pronouns and verb endings."""

import unicodedata
from collections.abc import Callable

import regex

from nmt_tui.conversation.turns import Address, Register

_OPENING = r"(?<=(?:^|[.!?:\n])\W{0,4})"  # of a sentence
_CLAUSE = r"(?<=(?:^|[.!?:,\n])\W{0,4}|\b[Bb]itte )"


def _words(words: str) -> str:
    return rf"\b(?:{'|'.join(words.split())})\b"


_SIE = _words("Sie Ihnen Ihr(?:e[mnrs]?)?")
_GERMAN_FORMAL = regex.compile(rf"(?!{_OPENING}){_SIE}")
# At the start of a sentence, these also mean "she", "they", "her" and "their".
_GERMAN_FORMAL_OR_THIRD = regex.compile(rf"{_SIE}(?<!Sie(?= (?:ist|hat|war|kann|will|muss|wird|mag)\b))")
_GERMAN_INFORMAL = regex.compile(
    _words("du dich dir dein(?:e[mnrs]?|s)? euch euer eure[mnrs]? seid habt")
    + f"|{_CLAUSE}"
    + _words(
        "komm geh gib nimm sag mach warte setz hilf lass sei schau sieh zeig hör bleib bring ruf sprich iss "
        "trink lies schreib vergiss halt steh zieh atme öffne entschuldige erzähl versuch denk hol fahr"
    )
    + "(?! ich)",
    regex.IGNORECASE,
)
_FRENCH_FORMAL = regex.compile(
    r"(?<!rendez-)"
    + _words(r"vous votre vos vôtres? faites dites (?!(?:assez|chez|nez|rez|rendez-vous)\b)\w+ez"),
    regex.IGNORECASE,
)
_FRENCH_INFORMAL = regex.compile(
    _words(r"tu te toi ta tes (?<!\b(?:le|un|du|ce|au|son)\s)ton (?<=\bles?\s)tiens? tiennes?")
    + rf"|(?<![\w-])t['’]|{_CLAUSE}"
    + _words(
        "viens prends attends fais dis sois assieds écoute regarde mets bois reste arrête "
        r"(?:va|donne|aide|laisse|montre|excuse|appelle|parle|suis)(?=-(?:moi|y|nous|lui|le|la))"
    ),
    regex.IGNORECASE,
)
_HINDI_FORMAL = regex.compile(
    _words(
        r"(?<!अपने[\s-])आप(?:ने|को|का|की|के|से)? "  # but "by itself" is no address
        r"\w\w+(?:ि|इ)(?:ए|ये)(?:गा)? आइ(?:ए|ये) "  # requests such as बैठिए
        r"कृपया(?=[^।?!]{0,80}[ेए][ंँ](?:[।.?!]|$))"  # "please", with a verb such as करें
    )
    + r"(?<!चाहि(?:ए|ये)|\b(?:इस|किस|इसी)?लि(?:ए|ये)|\b[दकपज]ि(?:ए|ये)|ज़?रि(?:ए|ये))"  # these only look alike
)
_HINDI_INFORMAL = regex.compile(
    _words(
        r"तुम\w* तू तूने तुझ\w* तेर[ाीे] \w+ओ(?:गे|गी)? \w+ोग[ेी](?<![रयभह]ोगी) "
        "करो डालो देखो सुनो बैठो रुको बोलो रहो रखो लो"
    )
)
_KOREAN_LAST_WORD = regex.compile(
    r"(?<!\p{Hangul})(\p{Hangul}++)(?:[^\w.!?\n]*+(?:[.!?\n]|$)|(?<=요|죠|니다),)"
)
# A word's ending, and its speech level. The first that matches counts. U+11B8 is the final ㅂ of 합 and 습.
_KOREAN_LEVELS: tuple[tuple[str, Register, str], ...] = (
    ("\u11b8니다|\u11b8니까|\u11b8시다|시오", "formal", "합쇼체"),
    ("(?<!필|중)요|죠|^네|^예", "formal", "해요체"),
    (
        "어|아|야|지|다|니|냐|자|래|까|네|해|돼|와|워|줘|봐|게|라|마|려|겨|쳐|져|셔|써|파|빠",
        "informal",
        "반말",
    ),
    ("커|켜|떠|러|군|구나|거든|데|^가|^응|^안녕", "informal", "반말"),
)
_YOU = regex.compile(r"\b(?:you|your|yours|yourself|yourselves)\b", regex.IGNORECASE)

_Forms = dict[str, Register]


def _either(formal: regex.Pattern[str], informal: regex.Pattern[str], *forms: str) -> Callable[[str], _Forms]:
    def find(text: str) -> _Forms:
        found: _Forms = {forms[0]: "formal"} if formal.search(text) else {}
        return found | {forms[1]: "informal"} if informal.search(text) else found

    return find


def _korean(text: str) -> _Forms:
    found: _Forms = {}
    for word in _KOREAN_LAST_WORD.findall(text):
        letters = unicodedata.normalize("NFD", word)  # a syllable's last consonant is part of some endings
        for endings, register, form in _KOREAN_LEVELS:
            if regex.search(unicodedata.normalize("NFD", f"(?:{endings})$"), letters):
                found[form] = register
                break
    return found


_FINDERS = {
    "de": _either(_GERMAN_FORMAL, _GERMAN_INFORMAL, "Sie", "du"),
    "fr": _either(_FRENCH_FORMAL, _FRENCH_INFORMAL, "vous", "tu"),
    "hi": _either(_HINDI_FORMAL, _HINDI_INFORMAL, "आप", "तुम"),
    "ko": _korean,
}
_GERMAN_TO_THE_READER = _either(_GERMAN_FORMAL_OR_THIRD, _GERMAN_INFORMAL, "Sie", "du")
POLITE_LANGUAGES = frozenset(_FINDERS)


def speaks_to_reader(text: str, language: str) -> bool:
    """Whether there is a "you". A Korean sentence has a speech level whoever it is about."""
    if language == "en":
        return bool(_YOU.search(text))
    return language != "ko" and find_address(text, language) is not None


def find_address(text: str, language: str, *, to_reader: bool = False) -> Address | None:
    """None where the text has no form of address. `to_reader` says that its source has a "you"."""
    find = _GERMAN_TO_THE_READER if language == "de" and to_reader else _FINDERS.get(language)
    if not (forms := find(text) if find else {}):
        return None
    first, *rest = set(forms.values())
    return Address("mixed" if rest else first, "/".join(forms))
