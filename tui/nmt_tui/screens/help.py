"""What the marks mean and what the keys do. Choosing a line runs its command."""

from collections.abc import Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType

from nmt_runtime.languages.tags import native_name
from nmt_tui.commands import KEYS, key_label
from nmt_tui.conversation.phrases import say
from nmt_tui.conversation.turns import Pair, other
from nmt_tui.screens.sheets import Menu
from nmt_tui.widgets import cards
from nmt_tui.widgets.prose import Paragraph, Prose

_MARKS = {"about_back": cards.BACK, "about_doubt": cards.DOUBT, "about_guess": cards.GUESS}


class Help(Menu[str]):
    """Answers an action, or nothing."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "switch"), Binding("f1,ctrl+g", "close")]

    def __init__(self, pair: Pair, language: str) -> None:
        self._pair, self._language = pair, language
        super().__init__([language], self._title(), self._lines())
        self.add_class("whole")

    def on_click(self) -> None:
        if self.heading.is_mouse_over:
            self.action_switch()

    def action_switch(self) -> None:
        self._language = other(self._pair, self._language)
        self.heading.update(self._title())
        self.hints.show([self._language], self.HINTS)
        self.fill(self._lines())

    def chosen(self, answer: str) -> None:
        self.answer(answer if answer in KEYS else None)

    def _title(self) -> Prose:
        listener = other(self._pair, self._language)
        switch = (f"Tab {native_name(listener)}", f"bold {cards.colour(self._pair, listener)}")
        return Prose(Paragraph((say(self._language, "help"), "bold"), cards.DOT, switch))

    def _lines(self) -> Iterator[tuple[str, Prose]]:
        language, style = self._language, f"bold {cards.colour(self._pair, self._language)}"
        for key, mark in _MARKS.items():
            yield key, Prose(Paragraph(say(language, key), mark=(f"{mark} ", "$warning")))
        for action in ("new_line", "select", *(action for action in KEYS if action != "help")):
            yield (
                action,
                Prose(Paragraph(say(language, action), mark=(f"{key_label(action, language):8}", style))),
            )
