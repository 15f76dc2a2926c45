"""Translators that need no model, for testing file formats."""

import random

from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.registry import format_for
from nmt_runtime.passage import Markup

SYNTAX = [
    *"\\`*_[]()<>&|#~$!{}\"'%:=+-.",
    *(
        "**",
        "```",
        "~~~",
        "---",
        "===",
        "1.",
        "2)",
        "[x]",
        "[^1]",
        "[ref]",
        "](u)",
        "![",
        "{#id}",
        "{{",
        "}}",
        "''",
    ),
    *("<b>", "</p>", "<!--", "-->", "]]>", "&amp;", "&#65;", "&lt", "%s", "%d", "{\\an8}", "\\n"),
    *("\n", "\n\n", "\r", "\t", "    ", "\x00", "\x0b", "\x1b", "\ufffe", "\ud800", "\u2028"),
    *(" ", " ", " ", " ", "Wort", "größer", "단어", "語"),
]


def identity(parts):
    return parts


def upper(parts):
    return tuple(part.upper() if isinstance(part, str) else part for part in parts)


def saying(*template):
    """Translates anything to the template, in which a number stands for that Markup of the source."""

    def translator(parts):
        markup = [part for part in parts if isinstance(part, Markup)]
        return tuple(markup[item] if isinstance(item, int) else item for item in template)

    return translator


def hostile(seed):
    """Writes the syntax of every format in place of each string."""
    chance = random.Random(seed)

    def noise():
        pieces = [*chance.choices(SYNTAX, k=chance.randint(0, 5)), "Text"]
        chance.shuffle(pieces)
        return "".join(pieces)

    return lambda parts: tuple(noise() if isinstance(part, str) else part for part in parts)


def reordering(seed):
    """Shuffles words, atoms and pairs at each level, and keeps the pairs nested."""
    chance = random.Random(seed)

    def shuffled(groups):
        chance.shuffle(groups)
        return [part for index, group in enumerate(groups) for part in [" "][:index] + group]

    def translator(parts):
        levels = [[]]
        openings = []
        for part in parts:
            if isinstance(part, str):
                levels[-1] += [[word] for word in part.split()]
            elif part.kind == "open":
                openings.append(part)
                levels.append([])
            elif part.kind == "close":
                inside = shuffled(levels.pop())
                levels[-1].append([openings.pop(), *inside, part])
            else:
                levels[-1].append([part])
        return tuple(shuffled(levels[0]))

    return translator


def unruly(seed):
    reorder, garble = reordering(seed), hostile(seed)
    return lambda parts: garble(reorder(parts))


def read(name, content, source="en", target="de", **options):
    data = content.encode() if isinstance(content, str) else content
    return format_for(None, name).read(data, ReadOptions(source=source, target=target, **options))


def render(document, translator):
    return document.render([translator(passage.parts) for passage in document.passages])


def translate(name, content, translator=upper, **options):
    """Text for text, and bytes for bytes."""
    data = render(read(name, content, **options), translator)
    return data.decode() if isinstance(content, str) else data


def prose(name, content, **options):
    """Each passage as a string, with ‹pairs› and ¤ for an atom."""
    signs = {"open": "‹", "close": "›", "atom": "¤"}
    return [
        "".join(part if isinstance(part, str) else signs[part.kind] for part in passage.parts)
        for passage in read(name, content, **options).passages
    ]


def flags(name, content, translator=upper, **options):
    document = read(name, content, **options)
    render(document, translator)
    return [(flag.line, flag.message) for flag in document.flags]
