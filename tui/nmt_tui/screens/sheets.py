"""Questions. Each rises from the bottom at full width, since a box would have an edge right of its text."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import OptionList, Static

from nmt_tui.conversation.phrases import both, each
from nmt_tui.widgets.editor import Editor
from nmt_tui.widgets.hints import Hints
from nmt_tui.widgets.prose import Paragraph, Prose

Answer = TypeVar("Answer")


def heading(languages: Sequence[str], key: str, *details: str, **values: object) -> Prose:
    lines = (Paragraph((phrase, "bold")) for phrase in each(languages, key, **values))
    return Prose(*lines, *(Paragraph((detail, "$quiet")) for detail in details))


def labels(languages: Sequence[str], *keys: str, **values: object) -> list[Prose]:
    return [Prose(Paragraph(both(languages, key, **values))) for key in keys]


class Sheet(ModalScreen[Answer | None]):
    """Escape answers None."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [("escape,ctrl+c", "close"), ("ctrl+q", "app.quit")]
    HINTS: ClassVar[tuple[str, ...]] = ("close",)

    def __init__(self, languages: Sequence[str], title: Prose, *body: Widget) -> None:
        super().__init__()
        self.heading = Static(title, id="title")
        self.hints = Hints(languages, self.HINTS)
        self._body = body

    def compose(self) -> ComposeResult:
        yield Vertical(self.heading, *self._body, self.hints, id="sheet")

    def answer(self, answer: Answer | None) -> None:
        if self.is_active:  # a second key may be on its way to a sheet that has closed
            self.dismiss(answer)

    def action_close(self) -> None:
        self.answer(None)


class Menu(Sheet[Answer]):
    HINTS = ("choose", "close")

    def __init__(
        self, languages: Sequence[str], title: Prose, options: Iterable[tuple[Answer, Prose]] = ()
    ) -> None:
        self.options = OptionList(markup=False)
        self._first_options = options
        self._answers: list[Answer] = []
        super().__init__(languages, title, self.options)

    def on_mount(self) -> None:
        self.fill(self._first_options)

    def fill(self, options: Iterable[tuple[Answer, Prose]], highlighted: int = 0) -> None:
        listed = list(options)
        self._answers = [answer for answer, _ in listed]
        self.options.set_options(prose for _, prose in listed)
        self.options.highlighted = highlighted if listed else None

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.chosen(self._answers[event.option_index])

    def chosen(self, answer: Answer) -> None:
        self.answer(answer)

    def action_choose(self) -> None:
        self.options.action_select()


def question(languages: Sequence[str], title: Prose, *keys: str, **values: object) -> Menu[str]:
    """Answers the key of the phrase that was chosen. Put the harmless one first."""
    return Menu(languages, title, zip(keys, labels(languages, *keys, **values), strict=True))


class Prompt(Sheet[str]):
    HINTS = ("choose", "close")

    def __init__(self, languages: Sequence[str], title: Prose, suggestion: str = "") -> None:
        self._editor = Editor(suggestion)
        super().__init__(languages, title, self._editor)

    def on_mount(self) -> None:
        self._editor.select_all()

    def action_send(self) -> None:
        if typed := " ".join(self._editor.text.split("\n")).strip():
            self.answer(typed)

    action_choose = action_send
