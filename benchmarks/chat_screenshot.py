"""Holds a conversation with the real chat and models in tmux, and draws what the terminal then shows.

    python benchmarks/chat_screenshot.py docs/images/chat.png

Needs tmux, rsvg-convert, and the fonts DejaVu Sans Mono and Noto Sans Devanagari (in Debian: librsvg2-bin,
fonts-dejavu-core and fonts-noto-core). Textual's own screenshots squeeze Devanagari into too few cells.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path

from rich.console import Console
from rich.text import Text

from nmt_tui.conversation.typography import width
from nmt_tui.themes import DARK

COMMAND = [
    sys.executable,
    "-c",
    "from nmt_runtime.cli.main import main; main()",
    "chat",
    "--model",
    "starter",
]
MESSAGES = ["Hello, how can I help you?", "मेरी बेटी बीमार है।", "How old is she?", "वह पाँच साल की है।"]
STILL_TYPING = "Please wait here."
CELL, ROW, MARGIN = 9.633, 23, 14  # pixels, for a 16-pixel font
FONTS = "DejaVu Sans Mono, Noto Sans Devanagari, NanumGothicCoding, monospace"


def svg_row(line: Text, y: int, columns: int) -> Iterator[str]:
    """Backgrounds and bars go on the grid. Words flow, so that a font can shape them."""
    column, spans, indent = 0, [], 0
    for text, style, _ in line.render(Console()):
        colours = (style.color, style.bgcolor) if style else (None, None)
        ink, paper = (each.get_truecolor().hex if each else DARK.background for each in colours)
        box = f'x="{column * CELL:.1f}" y="{y}" height="{ROW}"'
        # To the edge, since a terminal's capture leaves out trailing blanks. What follows paints over it.
        yield f'<rect {box} width="{(columns - column) * CELL:.1f}" fill="{paper}"/>'
        if not spans and not text.strip(" ▌║█"):
            indent = column + len(text)
            if text.strip():
                yield f'<rect {box} width="4" fill="{ink}"/>'
        else:
            face = ' font-weight="bold"' * bool(style and style.bold) + ' font-style="italic"' * bool(
                style and style.italic
            )
            spans.append(f'<tspan fill="{ink}"{face}>{escape(text)}</tspan>')
        column = min(column + width(text), columns)
    yield f'<text x="{indent * CELL:.1f}" y="{y + 17}" xml:space="preserve">{"".join(spans)}</text>'


def draw(captured: str, columns: int, path: Path) -> None:
    lines = Text.from_ansi(captured.removesuffix("\n")).split(allow_blank=True)
    rows = "".join(part for number, line in enumerate(lines) for part in svg_row(line, number * ROW, columns))
    size = f'width="{columns * CELL + 2 * MARGIN:.0f}" height="{len(lines) * ROW + 2 * MARGIN}"'
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{FONTS}" font-size="16">'
        f'<rect {size} rx="10" fill="{DARK.background}"/>'
        f'<g transform="translate({MARGIN} {MARGIN})" shape-rendering="crispEdges">{rows}</g></svg>'
    )
    subprocess.run(["rsvg-convert", "--zoom", "1.5", "--output", path], input=svg.encode(), check=True)


def wait_until_still(tmux: Callable[..., str]) -> None:
    for _ in range(120):
        before = tmux("capture-pane", "-p")
        time.sleep(1.5)
        if "⇄" in before and "…" not in before and before == tmux("capture-pane", "-p"):
            return
    sys.exit(f"the chat did not settle:\n{before}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--say", nargs="+", default=MESSAGES, metavar="MESSAGE", help="in English or Hindi")
    parser.add_argument("--typing", default=STILL_TYPING, metavar="MESSAGE")
    parser.add_argument("--rows", type=int, default=32)
    arguments, columns = parser.parse_args(), 80
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | {"NMT_HOME": home, "COLORTERM": "truecolor"}

        def tmux(*words: str) -> str:
            command = ["tmux", "-u", "-f", os.devnull, "-S", f"{home}/tmux", *words]
            return subprocess.check_output(command, env=environment, encoding="utf-8")

        tmux("new-session", "-d", "-x", str(columns), "-y", str(arguments.rows), *COMMAND, "en", "hi")
        try:
            wait_until_still(tmux)
            tmux("send-keys", "-l", "\x12" + "\r".join([*arguments.say, arguments.typing]))  # Ctrl+R first
            wait_until_still(tmux)
            print(tmux("capture-pane", "-p"))
            draw(tmux("capture-pane", "-p", "-e", "-N"), columns, arguments.picture)
        finally:
            tmux("kill-server")


if __name__ == "__main__":
    main()
