"""Choosing two languages, with what is installed for each pair."""

from collections.abc import Mapping

from nmt_runtime.languages.tags import language_name, native_name
from nmt_tui.conversation.library import Coverage
from nmt_tui.conversation.phrases import say
from nmt_tui.conversation.turns import Pair
from nmt_tui.screens.sheets import Menu, heading
from nmt_tui.widgets import cards
from nmt_tui.widgets.prose import Paragraph, Part, Prose


def _language(code: str, *notes: Part, ready: bool, colour: str) -> Paragraph:
    names: list[Part] = [(native_name(code), f"bold {colour}" if ready else "")]
    if native_name(code) != language_name(code):
        names.append((f"  {language_name(code)}", "$quiet"))
    return Paragraph(*names, *notes, mark=("● ", "$success") if ready else ("↓ ", "$quiet"))


def first_language(survey: Mapping[Pair, Coverage], reader: str) -> Menu[str]:
    """Languages that can be spoken now come first."""
    ready = {pair[0] for pair, coverage in survey.items() if pair[0] in coverage.routes}
    codes = sorted(
        {first for first, _ in survey},
        key=lambda code: (code not in ready, code != reader, language_name(code)),
    )
    options = [(code, Prose(_language(code, ready=code in ready, colour="$primary"))) for code in codes]
    return Menu([reader], heading([reader], "first_language"), options).add_class("whole")


def second_language(survey: Mapping[Pair, Coverage], first: str) -> Menu[Coverage]:
    partners = [coverage for pair, coverage in survey.items() if pair[0] == first]
    partners.sort(key=lambda each: (-len(each.routes), language_name(each.pair[1])))
    title = heading([first], "second_language", f"{native_name(first)} ⇄ …")
    return Menu([first], title, [(each, _partner(each)) for each in partners]).add_class("whole")


def _partner(coverage: Coverage) -> Prose:
    first, second = coverage.pair
    size = coverage.download_mb
    if not coverage.routes:
        return Prose(
            _language(second, cards.DOT, (say(first, "fetch", size=size), "$quiet"), ready=False, colour="")
        )
    notes = [cards.models(coverage.pair, coverage.routes), *[say(first, "offer", size=size)] * bool(size)]
    name = _language(second, ready=True, colour="$secondary")
    return Prose(name, *(Paragraph((note, "$quiet"), mark=("  ", "")) for note in notes))
