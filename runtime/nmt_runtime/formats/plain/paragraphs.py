"""Which line breaks in plain text are only wrapping, and which the writer meant.

A wrapped line is full: the next word would not have fitted. Short lines are all about equally full, so there
the words must also read on. Lists, addresses, verse and signatures fail one test or the other.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nmt_runtime.formats.plain.lines import Line, display_width
from nmt_runtime.languages import Words, read_data
from nmt_runtime.languages.scripts import SCRIPT_STOPS

_PAGE_WIDTH = 45  # from here on, a full line is evidence by itself
_VERSE_WIDTH = 60
_WIDEST_PAGE = 132
_FULL = 0.85  # people and proportional fonts wrap unevenly
_LONGEST_RAGGED_SENTENCE = 8  # lines

_FIELD = re.compile(r"[^\W\d][\w.-]*+(?: [\w.-]++){0,2}+ ?:\s")  # "Subject: ...", "Anna: ..."
_ADDRESS = re.compile(r"@|://|^www\.")
_PAUSES = (",", ";", ":", "—", "–", "，", "、", "；", "：")
_LEADING_WORDS, _TITLES = (Words(read_data("", "layout")[key]) for key in ("leading_words", "titles"))


def group_lines(lines: Sequence[Line], tabular: Sequence[bool]) -> Iterator[range]:
    """The indices of each wrapped paragraph, and of each line that stands alone, in order."""
    for run in _runs(lines, tabular):
        start = run.start
        for index, wrapped in enumerate(_wraps(lines[run.start : run.stop]), run.start + 1):
            if not wrapped:
                yield range(start, index)
                start = index
        yield range(start, run.stop)


def _runs(lines: Sequence[Line], tabular: Sequence[bool]) -> Iterator[range]:
    """Stretches of lines whose margins and markers would allow them to be one paragraph."""
    start = 0
    for index, (line, following) in enumerate(pairwise(lines), 1):
        opens = index - 1 == start or lines[index - 2].ends_sentence
        if tabular[index - 1] or tabular[index] or not _may_continue(line, following, opens):
            yield range(start, index)
            start = index
    yield range(start, len(lines))


def _may_continue(line: Line, following: Line, opens_paragraph: bool) -> bool:
    if following.marker or not all(any(map(str.isalnum, each.body)) for each in (line, following)):
        return False
    if line.margin.split() != following.margin.split() or line.tail.strip(" \t\r\n"):
        return False
    if _FIELD.match(following.body) and _FIELD.match(line.body) and not following.body[0].islower():
        return False
    indent = display_width(following.margin) - display_width(line.margin)
    if indent == 0 or (line.marker and indent > 0):
        return True
    first_line_indent, hanging_indent = -8 <= indent < 0, indent > 0 and not line.ends_sentence
    return opens_paragraph and line.width >= _PAGE_WIDTH // 2 and (first_line_indent or hanging_indent)


def _wraps(run: Sequence[Line]) -> list[bool]:
    """For each break between the lines, whether it is a wrap."""
    if len(run) < 2:
        return []
    width = page_width(run)
    full = [_reach(line, following) > _FULL * width for line, following in pairwise(run)]
    paged = _is_paged(run, full, width)
    wraps: list[bool] = []
    for sentence in _sentences(run):
        lines, filled = run[sentence.start : sentence.stop], full[sentence.start : sentence.stop - 1]
        if len(lines) > 1 and not _is_verse(lines, width):
            wraps += _wraps_on_page(lines, filled) if paged else _wraps_by_wording(lines, filled)
        wraps += [False] * (sentence.stop - len(wraps))
    if any(wraps) and (paged or all(full)):  # then a full stop at the margin does not end the paragraph
        return [wraps[index] or (filled and run[index].ends_sentence) for index, filled in enumerate(full)]
    return wraps[:-1]


def _is_paged(run: Sequence[Line], full: Sequence[bool], width: int) -> bool:
    """Whether the lines keep to a right margin too well for chance."""
    inside = [filled for line, filled in zip(run, full, strict=False) if not line.ends_sentence]
    if width > _WIDEST_PAGE or (len(full) >= 4 and len(inside) < 0.35 * len(full)):
        return False
    if width >= _PAGE_WIDTH:
        return sum(inside) >= (0.5 if len(inside) < 6 else 0.7) * len(inside)
    exact = all(_reach(line, following) > width for line, following in pairwise(run))
    wordy = sum(len(line.words) for line in run[:-1]) >= 4 * len(full)
    return exact and wordy and width >= _PAGE_WIDTH // 2 and run[-1].ends_sentence


def page_width(lines: Sequence[Line]) -> int:
    """The margin that lines were wrapped at. One long word, such as an address, may stick out past it."""
    return max([line.width for line in lines if len(line.words) > 1] or [line.width for line in lines])


def _reach(line: Line, following: Line) -> int:
    """How wide the line would be with the next word on it."""
    return line.width + 1 + display_width(following.words[0])


def _sentences(run: Sequence[Line]) -> Iterator[range]:
    """Stretches that end where both a line and a sentence do."""
    start = 0
    for index, (line, following) in enumerate(pairwise(run), 1):
        abbreviated = _initial(following).islower() and not _initial(run[start]).islower()
        if line.ends_sentence and not (abbreviated or _ends_with_title(line)):
            yield range(start, index)
            start = index
    yield range(start, len(run))


def _is_verse(lines: Sequence[Line], width: int) -> bool:
    capitals = all(_initial(line).isupper() for line in lines) and not lines[0].body.isupper()
    return (
        capitals
        and width < (_VERSE_WIDTH if len(lines) > 2 else _PAGE_WIDTH)
        and not (len(lines) == 2 and _leads(lines[0]))
    )


def _wraps_on_page(lines: Sequence[Line], full: Sequence[bool]) -> list[bool]:
    """Full lines are wrapped, unless nothing at all shows them to be running text."""
    by_wording = _wraps_by_wording(lines, full)
    cased = _initial(lines[0]).isupper() and any(_initial(line).islower() for line in lines[1:])
    prose = _is_closed(lines) or cased or any(map(_leads, lines[:-1])) or _has_inner_stop(lines)
    return [worded or (prose and filled) for worded, filled in zip(by_wording, full, strict=True)]


def _wraps_by_wording(lines: Sequence[Line], full: Sequence[bool]) -> list[bool]:
    """Short or uneven lines are joined only if they make up a sentence, and it reads on over the break."""
    reads_on = [_reads_on(line, following) for line, following in pairwise(lines)]
    closed, leads = _is_closed(lines), any(map(_leads, lines[:-1]))
    begins = not _initial(lines[0]).islower() or _has_inner_stop(lines)
    wordy = all(len(line.words) > 1 or _is_unspaced(line) for line in lines[:-1])
    is_sentence = (leads and (closed or begins)) or (closed and begins and wordy)
    fits = (len(lines) <= _LONGEST_RAGGED_SENTENCE or all(full)) and page_width(lines) <= _WIDEST_PAGE
    if not (is_sentence and fits and any(reads_on)):
        return [False] * len(full)
    # Without capitals, a sentence that lacks its full stop looks just like one that goes on.
    may_be_ragged = closed and _initial(lines[0]).isupper()
    return [
        (onward or len(line.words) > 2) if filled else (onward and may_be_ragged)
        for line, filled, onward in zip(lines, full, reads_on, strict=False)
    ]


def _reads_on(line: Line, following: Line) -> bool:
    """Whether the words themselves suggest that the sentence goes on over the break."""
    if _leads(line):
        return True
    if line.body.endswith(_PAUSES) or (len(line.words) < 3 and line.width < 0.6 * following.width):
        return False
    if line.body.isupper() and following.body.isupper():
        return len(line.words) > 2
    initial = _initial(following)
    if initial.islower():
        return not _ADDRESS.search(following.words[0])
    return initial.isalpha() and not initial.isupper() and (len(line.words) > 2 or _is_unspaced(line))


def _is_closed(lines: Sequence[Line]) -> bool:
    return lines[-1].ends_sentence or lines[-1].body.endswith((":", ";", ","))


def _leads(line: Line) -> bool:
    return line.words[-1] in _LEADING_WORDS or _ends_with_title(line)


def _initial(line: Line) -> str:
    return next(filter(str.isalnum, line.body), "")


def _ends_with_title(line: Line) -> bool:
    return len(line.words) > 1 and line.words[-1] in _TITLES


def _has_inner_stop(lines: Sequence[Line]) -> bool:
    return any(re.search(rf"[^\W\dA-Z]{{4}}[.!?] +[^\W\da-z]|[{SCRIPT_STOPS}].", line.body) for line in lines)


def _is_unspaced(line: Line) -> bool:
    """Chinese and Japanese have a whole clause where other scripts have a word."""
    return len(line.body) > 12 * len(line.words) and not line.body.isascii()
