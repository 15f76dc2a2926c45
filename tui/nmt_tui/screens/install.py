"""Downloading better models, with a progress bar."""

from dataclasses import dataclass
from threading import Event
from time import monotonic

from textual import work
from textual.message import Message
from textual.widgets import ProgressBar, Static

from nmt_runtime.models.routes import InstallEvent
from nmt_tui.conversation.backend import UnwantedError
from nmt_tui.conversation.interpreter import explain
from nmt_tui.conversation.lanes import Lane
from nmt_tui.conversation.library import Library
from nmt_tui.conversation.turns import Pair
from nmt_tui.screens.sheets import Sheet, heading
from nmt_tui.widgets.prose import Paragraph, Prose

_LOG_ROWS = 12
_REDRAW_SECONDS = 0.1


class Install(Sheet[None]):
    """Closing it stops the download, which a later one resumes."""

    HINTS = ("cancel",)

    @dataclass
    class Progressed(Message):
        event: InstallEvent

    def __init__(self, library: Library, pair: Pair) -> None:
        self._library, self._pair = library, pair
        self._bar, self._report = ProgressBar(show_eta=False), Static(Prose(), id="log")
        self._lines: list[str] = []
        self._drawn_at = 0.0
        super().__init__(pair, heading(pair, "installing"), self._bar, self._report)

    def on_mount(self) -> None:
        self._install()

    def action_cancel(self) -> None:
        self.action_close()

    @work
    async def _install(self) -> None:
        lane = Lane("install")

        def install(unwanted: Event) -> bool:
            def report(event: InstallEvent) -> None:
                if unwanted.is_set():
                    raise UnwantedError
                self.post_message(self.Progressed(event))

            self._library.install(self._pair, report)
            return not self._library.coverage(self._pair).download_mb

        try:
            complete = await lane.run(install)
        except Exception as error:
            complete = False
            self.post_message(self.Progressed(InstallEvent(explain(error))))
        finally:
            lane.close()
        self._bar.display = False
        self.heading.update(heading(self._pair, "installed" if complete else "not_installed"))
        self.hints.show(self._pair, ("close",))
        if complete:
            self.action_close()

    def on_install_progressed(self, progress: Progressed) -> None:
        event = progress.event
        if 0 < event.done < event.total and monotonic() < self._drawn_at + _REDRAW_SECONDS:
            return
        self._drawn_at = monotonic() if event.done else 0.0
        self._bar.update(total=event.total or None, progress=event.done)
        if not event.total:
            self._lines.append(event.message)
        now = [f"{event.message}: {event.done / 1e6:.0f} / {event.total / 1e6:.0f} MB"] if event.total else []
        self._report.update(
            Prose(*(Paragraph((line, "$quiet")) for line in self._lines + now), tail=_LOG_ROWS)
        )
