"""Set phrases, such as those that open and close a letter. Their words say little, so models misread them.

t5-small turns "Kind regards" into "Liebe Kolleginnen und Kollegen!", and no check can tell.
"""

import regex

from nmt_runtime.pipeline.placeholders import ATOMS, MARKER
from nmt_runtime.pipeline.restore.casing import capitals, is_capitals

# Phrases of one use, of which the first is written. One that has a comma here is a formula only with it.
_FORMULAS = (
    {
        "en": "Dear Sir or Madam|Dear Sir/Madam|Dear Madam or Sir|Dear Sirs|To whom it may concern",
        "de": "Sehr geehrte Damen und Herren",
        "fr": "Madame, Monsieur",
        "hi": "महोदय/महोदया",
        "ko": "담당자님께",
    },
    {
        "en": "Yours sincerely|Yours faithfully|Yours truly|Sincerely|Sincerely yours|Respectfully yours"
        "|Respectfully,|Yours,",
        "de": "Mit freundlichen Grüßen|Mit freundlichem Gruß|Hochachtungsvoll",
        "fr": "Sincères salutations|Salutations distinguées|Meilleures salutations",
        "hi": "भवदीय",
        "ko": "진심을 담아",
    },
    {
        "en": "Kind regards|Best regards|Regards|Kindest regards|With kind regards|With best regards"
        "|Best,|Cheers,",
        "de": "Freundliche Grüße|Viele Grüße|Beste Grüße|Schöne Grüße|Mit besten Grüßen",
        "fr": "Cordialement|Bien cordialement|Bien à vous",
        "hi": "सादर",
        "ko": "안부를 전하며",
    },
    {
        "en": "Warm regards|Warmest regards|With warm regards|Warmly,",
        "de": "Herzliche Grüße|Liebe Grüße|Mit herzlichen Grüßen",
        "fr": "Amicalement|Amitiés,",
        "hi": "सस्नेह",
        "ko": "따뜻한 마음을 담아",
    },
    {
        "en": "With love|Lots of love|Love,",
        "de": "Alles Liebe",
        "fr": "Affectueusement",
        "hi": "प्यार सहित",
        "ko": "사랑을 담아",
    },
    {"en": "OK", "de": "OK", "fr": "OK"},
)
# What may follow a formula: its mark, or a comma and the writer's name.
_ENDINGS = (
    regex.compile(r"(?P<mark>\s?[,:.!।]*)(?P<name>)\Z"),
    regex.compile(rf"(?P<mark>,\s)(?P<name>[\p{{Lu}}{ATOMS}]\S*(?:\s[\p{{Lu}}{ATOMS}]\S*){{0,3}})\Z"),
)
_LONGEST = 80  # characters


class Formulas:
    def __init__(self, source: str, target: str) -> None:
        self._target = target
        self._written = {
            phrase.casefold(): each[target].split("|")[0]
            for each in _FORMULAS
            if source in each and target in each
            for phrase in each[source].split("|")
        }

    def split(self, sentence: str) -> tuple[str, str] | None:
        """If the sentence is a formula, its translation and the name that follows it, if any."""
        if len(sentence) > _LONGEST or MARKER.search(sentence):
            return None
        for end in filter(None, (each.search(sentence) for each in _ENDINGS)):
            phrase = " ".join(sentence[: end.start()].casefold().split())
            if written := self._written.get(phrase) or self._written.get(phrase + end[0]):
                written += end["mark"].lstrip().replace("।", ".")
                return capitals(written, self._target) if is_capitals(sentence) else written, end["name"]
        return None
