"""The bottom of the chat: who is typing, what they have typed, and its draft translation."""

from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static

from nmt_tui.conversation.phrases import both, say
from nmt_tui.conversation.session import Session
from nmt_tui.conversation.turns import other
from nmt_tui.conversation.typography import as_message
from nmt_tui.widgets import cards
from nmt_tui.widgets.editor import Editor
from nmt_tui.widgets.prose import Paragraph, Part, Prose

_DRAFT_ROWS = 3


@dataclass(frozen=True, slots=True)
class _Edit:
    index: int  # of the turn
    set_aside: str  # what was being typed


class Desk(Vertical):
    def __init__(self, session: Session) -> None:
        super().__init__(id="desk")
        self.session = session
        self.editor = Editor(commands=True)
        self._speaker: str | None = None  # once someone has said who is typing
        self._edit: _Edit | None = None
        self._status, self._draft = Static(Prose()), Static(Prose(), id="draft")
        self._shown: object = None

    @property
    def message(self) -> str:
        return as_message(self.editor.text)

    @property
    def editing(self) -> int | None:
        """The index of the turn that the message will replace."""
        return self._edit.index if self._edit else None

    def compose(self) -> ComposeResult:
        yield from (self._status, self.editor, self._draft)

    def on_text_area_changed(self) -> None:
        if not self.message:
            self._speaker = None
        self.redraft()

    def redraft(self) -> None:
        self.session.type(self.message, self._speaker, replacing=self.editing)
        self.update()

    def send(self) -> None:
        self.session.send(self.message, self._speaker, replacing=self.editing)
        self.reset()

    def flip(self) -> None:
        self._speaker = other(self.session.pair, self._typist())
        self.redraft()

    def edit(self, index: int) -> None:
        turn = self.session.turns[index]
        self._edit = _Edit(index, self._edit.set_aside if self._edit else self.editor.text)
        self._speaker = turn.speaker if turn.flipped else None
        self.editor.put(turn.text)

    def reset(self) -> None:
        """Empty the editor or, after an edit, give back what that interrupted."""
        self.editor.put(self._edit.set_aside if self._edit else "")
        self._edit = self._speaker = None

    def clear(self) -> None:
        self._edit = None
        self.reset()

    def update(self) -> None:
        pair, draft, typist = self.session.pair, self.session.drafter.shown, self._typist()
        status = self._status_parts(typist)
        text = (draft.wording.text if draft.wording else draft.error) if draft else None
        if self._shown == (status, text):
            return  # most keys change neither, and an update lays out the whole screen
        self._shown = status, text
        self._status.update(Prose(Paragraph(*status)))
        style = "$error" if draft and draft.error else cards.colour(pair, typist)
        lines = [Paragraph((text, style), mark=("→ ", "$quiet"))] if text else []
        self._draft.update(Prose(*lines, tail=_DRAFT_ROWS))
        for side, language in zip(("first", "second"), pair, strict=True):
            self.editor.set_class(bool(self.message) and typist == language, side)

    def _typist(self) -> str:
        if self._speaker:
            return self._speaker
        if draft := self.session.drafter.shown:
            return draft.speaker
        return self.session.likely_speaker(
            self.message, self._edit.index if self._edit else len(self.session.turns)
        )

    def _status_parts(self, typist: str) -> list[Part]:
        pair, draft = self.session.pair, self.session.drafter.shown
        parts: list[Part]
        if self.message:
            parts = cards.direction(pair, typist, sure=bool(self._speaker) or draft is None or draft.sure)
        else:
            first, second = ((say(language, "prompt"), cards.colour(pair, language)) for language in pair)
            parts = [first] if first[0] == second[0] else [first, cards.DOT, second]
        if self._edit:
            parts += [cards.DOT, (say(typist, "editing"), "bold")]
        return [*parts, cards.DOT, (both(pair, "loading"), "$quiet")] if self.session.loading else parts
