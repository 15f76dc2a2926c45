"""The keys that matter now, in a row for each person. Each can be clicked."""

from collections.abc import Sequence

from textual import events
from textual.content import Content
from textual.widget import Widget

from nmt_tui.commands import key_label, qualified
from nmt_tui.conversation.phrases import say
from nmt_tui.conversation.typography import width
from nmt_tui.themes import SPEAKER_COLOURS
from nmt_tui.widgets.prose import Rows

_GAP = "  "


class Hints(Widget):
    ALLOW_SELECT = False

    def __init__(self, languages: Sequence[str], actions: Sequence[str]) -> None:
        super().__init__()
        self.show(languages, actions)

    def show(self, languages: Sequence[str], actions: Sequence[str]) -> None:
        """The last action always shows, and as many of the first as there is room for."""
        self._languages = list({say(language, "help"): language for language in languages}.values())
        self._actions = actions
        self.styles.height = len(self._languages)
        self.refresh()

    def render(self) -> Rows:
        rows = (self._row(side, self._fitting()) for side in range(len(self._languages)))
        return Rows(Content(_GAP).join(row) for row in rows)

    async def on_click(self, event: events.Click) -> None:
        actions, edge = self._fitting(), self.gutter.left
        for action, hint in zip(actions, self._row(event.y, actions), strict=True):
            edge += width(hint.plain + _GAP)
            if event.x < edge:
                language = f"({self._languages[event.y]!r})" if action == "help" else ""
                await self.run_action(qualified(action) + language)
                return

    def _row(self, side: int, actions: Sequence[str]) -> list[Content]:
        language, style = self._languages[side], f"bold {SPEAKER_COLOURS[side]}"
        return [
            Content.assemble((key_label(action, language), style), " ", (say(language, action), "$quiet"))
            for action in actions
        ]

    def _fitting(self) -> list[str]:
        def fits(actions: list[str]) -> bool:
            rows = (self._row(side, actions) for side in range(len(self._languages)))
            return all(width(_GAP.join(hint.plain for hint in row)) <= self.size.width for row in rows)

        *optional, last = self._actions
        while optional and not fits([*optional, last]):
            optional.pop()
        return [*optional, last]
