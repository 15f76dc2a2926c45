"""Whether a translation has its source's currencies and measures. Models like to turn dollars into euros."""

import re

import regex

_COUNTED = r"(?:(?<=[\d만천백억조])|(?<=[\d만천백억조]\s))"
# Signs, codes and the stems of names, in lower case, in every language together.
CURRENCIES = {
    "dollar": r"\$|usd\b|d[oó]ll?ar|dolár|долл?ар|डॉलर|डालर|달러"
    rf"|{_COUNTED}불|美元|ドル|دولار|đô la|bucks\b",
    "euro": r"€|eur\b|euro(?:s|n|ul|lor)?\b|[еє]вро\b|avro\b|यूरो(?!प)|유로|欧元|ユーロ|يورو",
    "pound": r"£|gbp\b|pounds?\b|pfund|livres?\b|lir[eaă]\b|libras?\b|sterlin|pond\b|pund|funt|фунт"
    r"|पाउंड|पौंड|पाउण्ड|파운드|英镑|ポンド|جنيه|bảng|quid\b|lbs?\b",
    "yen": r"¥|jpy\b|cny\b|[yi]en(?:e?s)?\b|yuan|иен|юан|येन|युआन"
    rf"|{_COUNTED}(?:엔|위안)|円|日元|人民币",
    "rupee": r"₹|inr\b|rs\b|rupee|rupi[ea]|roupie|рупи|रुप[यए]|रूपय|रु\b|루피|卢比|ルピー",
    "won": rf"₩|krw\b|{_COUNTED}원|वॉन|韩元|ウォン"
    r"|won(?:(?<=\d\swon)|(?<=illion\swon)|(?<=illions\swon)|(?<=(?:illionen|thousand)\swon))s?\b",
    "franc": r"chf\b|francs?\b|franken\b|फ़्रैंक|프랑(?!스)",
}
MEASURES = {
    "mile": r"miles?\b|mph\b|meilen?|milles\b|mila\b|मील|마일",
    "kilometre": r"km\b|kilom[eè]t|किलोमीटर|किमी|킬로미터",
    "foot": r"feet\b|foot\b|ft\b|fu(?:ß|ss)\b|pieds?\b|फ़?[ीु]ट|피트",
    "metre": r"m[eè]t(?:re|er)[sn]?\b|मीटर|(?<!킬로|센티)미터",
    "inch": r"inch(?:es)?\b|zoll\b|pouces?\b|इंच|인치",
    "centimetre": r"cm\b|[cz]entim[eè]t|सेंटीमीटर|सेमी|센티",
    "kilogram": r"kg\b|kilo(?:s|gramm?e?s?)?\b|किलो(?!मी)|킬로그램",
    "gallon": r"gallon|गैलन|갤런",
    "litre": r"lit(?:re|er)[sn]?\b|l(?<=\d\sl)(?![\w'’])|लीटर|리터",
    "cup": r"(?:cups?|tassen?|tasses)\b",
    "spoon": r"(?:table|tea)spoon|tb?sp\b|(?:ess|eß|tee)löffel|[et]l(?<=\d\s[et]l)\b|cuill[eè]r",
    "acre": r"acres?\b|एकड़|에이커",
    "hectare": r"he[ck]tar|हेक्टेयर|헥타르",
}
_FORMS = CURRENCIES | MEASURES
_UNIT = regex.compile(
    r"(?=\p{Sc}|(?<![\p{Latin}\p{Devanagari}])\p{L})(?:"
    + "|".join(f"(?P<{name}>{forms})" for name, forms in _FORMS.items())
    + ")"
)
# Without groups, `re` clears a sentence that names no unit several times faster.
_ANY_UNIT = re.compile(rf"(?<![a-z])(?:{'|'.join(_FORMS.values())})|[$€£¥₹₩]")
_SIGN = regex.compile(r"\p{Sc}")


def _units(text: str) -> set[str]:
    text = text.lower()
    return {str(match.lastgroup) for match in _UNIT.finditer(text)} if _ANY_UNIT.search(text) else set()


def units_changed(source: str, output: str, *, has_figures: bool) -> bool:
    theirs = _units(output)
    if not (theirs or _SIGN.search(source)):
        return False
    ours = _units(source)
    lost, added = ours - theirs, theirs - ours
    if lost and added:
        return True
    # Alone, a name proves little: "livre" is also a book, and "pound" a verb.
    if has_figures and lost & _units(" ".join(_SIGN.findall(source))):
        return True
    return bool(
        added & _units(" ".join(_SIGN.findall(output))) or (has_figures and added & {"dollar", "euro"})
    )
