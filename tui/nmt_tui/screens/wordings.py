"""Other translations of a turn, each with its back-translation."""

from textual import work

from nmt_tui.conversation.interpreter import explain
from nmt_tui.conversation.phrases import say
from nmt_tui.conversation.session import Session
from nmt_tui.conversation.turns import Turn, Wording, other
from nmt_tui.screens.sheets import Menu
from nmt_tui.widgets import cards
from nmt_tui.widgets.prose import Paragraph, Part, Prose


class Wordings(Menu[Wording]):
    def __init__(self, session: Session, turn: Turn, *, romanised: bool) -> None:
        self._session, self._turn, self._romanised = session, turn, romanised
        super().__init__([turn.speaker], self._title((say(turn.speaker, "loading"), "$quiet")))
        self.add_class("whole")

    def on_mount(self) -> None:
        self._find()

    @work
    async def _find(self) -> None:
        try:
            wordings = await self._session.wordings(self._turn)
        except Exception as error:
            self.heading.update(self._title((explain(error), "$error")))
            return
        self.heading.update(self._title(*[say(self._turn.speaker, "no_others")] * (len(wordings) < 2)))
        for place, wording in enumerate(wordings):
            self._list(wordings)
            wordings[place] = await self._session.checked(self._turn, wording)
        self._list(wordings)

    def _title(self, *notes: Part) -> Prose:
        title = Paragraph((say(self._turn.speaker, "wordings"), "bold"))
        return Prose(title, Paragraph(_start(self._turn.text)), *map(Paragraph, notes))

    def _list(self, wordings: list[Wording]) -> None:
        options = ((each, self._option(each, current=place == 0)) for place, each in enumerate(wordings))
        self.fill(options, self.options.highlighted or 0)

    def _option(self, wording: Wording, *, current: bool) -> Prose:
        pair, turn = self._session.pair, self._turn
        two_way = other(pair, turn.speaker) in self._session.routes
        text = (wording.text, f"bold {cards.colour(pair, turn.speaker)}")
        return Prose(
            Paragraph(
                text, *cards.address(wording, turn.speaker), mark=("● " if current else "○ ", "$quiet")
            ),
            *cards.in_latin(wording.text, self._romanised, indent=2),
            *cards.checks(pair, turn, wording, two_way=two_way),
            Paragraph(),
        )


def _start(text: str, most: int = 16) -> str:
    words = text.split()
    return " ".join(words[:most]) + "…" * (len(words) > most)
