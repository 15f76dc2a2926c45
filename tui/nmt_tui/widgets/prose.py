"""Styled text, wrapped by our own rules. It is never parsed as markup, and never holds a control code."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from rich.segment import Segment
from textual.content import Content
from textual.css.styles import RulesMap
from textual.strip import Strip
from textual.style import Style
from textual.visual import RenderOptions, Visual

from nmt_tui.conversation.typography import clean, line_breaks, width

Part = str | tuple[str, str]  # text, or text and its style


class Paragraph:
    """`mark` stands before the first row, and the other rows are indented to match."""

    def __init__(self, *parts: Part, mark: tuple[str, str] = ("", "")) -> None:
        styled = ((part, "") if isinstance(part, str) else part for part in parts)
        self._content = Content.assemble(*((clean(text), style) for text, style in styled))
        self._mark = mark

    def rows(self, columns: int) -> Iterator[Content]:
        indent = width(self._mark[0])
        margin = Content.styled(*self._mark)
        for line in self._content.split(allow_blank=True):
            breaks = line_breaks(line.plain, max(columns - indent, 2))
            for start, stop in pairwise([0, *breaks, len(line)]):
                yield margin + line[start : start + len(line.plain[start:stop].rstrip(" "))]
                margin = Content(" " * indent)


class Rows(Visual):
    """Rows that are already wrapped."""

    def __init__(self, rows: Iterable[Content] = ()) -> None:
        self._rows = list(rows)

    def rows(self, columns: int) -> list[Content]:
        return self._rows

    def render_strips(
        self, width: int, height: int | None, style: Style, options: RenderOptions
    ) -> list[Strip]:
        rendered = (
            row.render(style, end="", parse_style=options.get_style) for row in self.rows(width)[:height]
        )
        return [Strip([Segment(text, each.rich_style) for text, each in row]) for row in rendered]

    def get_optimal_width(self, rules: RulesMap, container_width: int) -> int:
        return container_width

    def get_height(self, rules: RulesMap, width: int) -> int:
        return len(self.rows(width))


class Prose(Rows):
    """Paragraphs that wrap to whatever width they get. With `tail`, only so many of the last rows show."""

    def __init__(self, *paragraphs: Paragraph, tail: int = 0) -> None:
        self._paragraphs, self._tail = paragraphs, tail

    def rows(self, columns: int) -> list[Content]:
        return [row for paragraph in self._paragraphs for row in paragraph.rows(columns)][-self._tail :]
