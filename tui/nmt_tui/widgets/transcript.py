"""The conversation so far. It lays out only the turns on the screen, so its length costs nothing."""

from dataclasses import dataclass
from functools import lru_cache

from textual import events
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from nmt_tui.conversation.phrases import both
from nmt_tui.conversation.session import Session
from nmt_tui.conversation.turns import Turn, other
from nmt_tui.widgets import cards
from nmt_tui.widgets.prose import Paragraph, Rows

_GREETING = -1  # its place among the turns
_WHEEL_ROWS = 3


@dataclass(frozen=True, slots=True, order=True)
class _Place:
    index: int  # of a turn
    row: int


@dataclass(frozen=True, slots=True)
class _Card:
    rows: list[Content]
    translation_row: int = 0


class Transcript(Widget):
    ALLOW_SELECT = False

    @dataclass
    class Opened(Message):
        """A turn was clicked twice."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.romanised = False
        self._laid_out = lru_cache(128)(self._lay_out)
        self.show(session)

    def show(self, session: Session) -> None:
        self._session = session
        self._laid_out.cache_clear()
        self.follow()

    def follow(self) -> None:
        """Go to the latest turn, and stay with it."""
        self.selected: int | None = None
        self._top: _Place | None = None
        self.refresh()

    def select(self, step: int) -> None:
        count = len(self._session.turns)
        index = max((count if self.selected is None else self.selected) + step, 0)
        if index >= count:
            self.follow()
            return
        self.selected = index
        start, end = _Place(index, 0), _Place(index, len(self._rows(index)) - 1)
        self._settle(min(start, max(self._first_shown(), self._moved(end, 2 - self.size.height))))

    def scroll_rows(self, count: int) -> None:
        self._settle(self._moved(self._first_shown(), count))

    def render(self) -> Rows:
        rows = [row for _, row in self._visible()]
        if self._more_below():
            hint = Paragraph((both(self._session.pair, "more"), "$quiet"), mark=(" ↓ ", "bold"))
            rows[-1:] = [next(hint.rows(self.size.width - 1))]
        return Rows(rows)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(_WHEEL_ROWS)

    def on_click(self, event: events.Click) -> None:
        clicked = [index for index, _ in self._visible()[event.y : event.y + 1] if index != _GREETING]
        if self._more_below() and event.y == self.size.height - 1:
            self._settle(self._last_page())
            return
        self.selected = clicked[0] if clicked else None
        self.refresh()
        if clicked and event.chain == 2:
            self.post_message(self.Opened())

    def _settle(self, top: _Place) -> None:
        top = min(top, self._last_page())
        self._top = None if top == self._latest() else top
        self.refresh()

    def _more_below(self) -> bool:
        return self._first_shown() < self._last_page()

    def _first_shown(self) -> _Place:
        return min(self._top, self._last_page()) if self._top else self._latest()

    def _latest(self) -> _Place:
        """The last page, unless that would push the start of the last translation off the top."""
        last = len(self._session.turns) - 1
        return min(self._last_page(), _Place(last, self._card(last).translation_row))

    def _last_page(self) -> _Place:
        last = len(self._session.turns) - 1
        return self._moved(_Place(last, len(self._rows(last))), 1 - self.size.height)

    def _moved(self, place: _Place, count: int) -> _Place:
        index, row = place.index, place.row + count
        while row < 0 and index > _GREETING:
            index -= 1
            row += len(self._rows(index))
        while index < len(self._session.turns) - 1 and row >= len(self._rows(index)):
            row -= len(self._rows(index))
            index += 1
        return _Place(index, max(row, 0))

    def _visible(self) -> list[tuple[int, Content]]:
        """Each row on the screen, with the index of its turn."""
        top, height = self._first_shown(), self.size.height
        rows: list[tuple[int, Content]] = []
        for index in range(top.index, len(self._session.turns)):
            rows += [(index, row) for row in self._rows(index)]
            if len(rows) >= top.row + height:
                break
        return rows[top.row : top.row + height]

    def _rows(self, index: int) -> list[Content]:
        return self._card(index).rows

    def _card(self, index: int) -> _Card:
        turn = None if index == _GREETING else self._session.turns[index]
        return self._laid_out(turn, self.size.width, index == self.selected, self.romanised)

    def _lay_out(self, turn: Turn | None, columns: int, chosen: bool, romanised: bool) -> _Card:
        pair, routes, rows = self._session.pair, self._session.routes, [Content()]
        if turn is None:
            first, second = (
                cards.card(cards.greeting(pair, routes, language, columns), side, columns)
                for side, language in enumerate(pair)
            )
            return _Card([*rows, *first, *rows, *second], translation_row=1)
        side, two_way = pair.index(turn.speaker), other(pair, turn.speaker) in routes
        rows += cards.card(cards.original(pair, turn, romanised=romanised), side, columns, chosen=chosen)
        translation = cards.translation(pair, turn, romanised=romanised, two_way=two_way)
        return _Card(rows + cards.card(translation, side, columns, chosen=chosen), len(rows))
