"""A conversation as a Markdown document that both people can read."""

import re
from collections.abc import Iterator, Sequence

from nmt_runtime.languages.tags import native_name
from nmt_tui.conversation.phrases import both, say
from nmt_tui.conversation.turns import Pair, Turn, other
from nmt_tui.conversation.typography import clean

# What could begin markup, a table, a formula, an emoji code or a bare link.
_SPECIAL = re.compile(r"[\\`*_\[\]{}<>&|~#$@^]|^[-+=:]|(?<=\d)[.)](?=\s|$)|:(?=\S)(?!\d)|(?<=\bwww)\.", re.I)


def escape(text: str) -> str:
    """The text's lines, which any renderer shows as they were typed."""
    lines = (_SPECIAL.sub(r"\\\g<0>", line.strip()) for line in clean(text).split("\n"))
    return "\\\n".join(filter(None, lines))


def render(pair: Pair, turns: Sequence[Turn]) -> str:
    blocks = [f"# {' ⇄ '.join(map(native_name, pair))}", both(pair, "machine")]
    models = dict.fromkeys(turn.wording.model for turn in turns if turn.wording and turn.wording.model)
    blocks.append("\n".join(f"- {escape(' '.join(model.split()))}" for model in models))
    for number, turn in enumerate(turns, 1):
        blocks += _turn(number, turn, pair)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _turn(number: int, turn: Turn, pair: Pair) -> Iterator[str]:
    yield f"## {number}. {native_name(turn.speaker)} → {native_name(other(pair, turn.speaker))}"
    yield escape(turn.text)
    notes = [] if turn.sure else [say(turn.speaker, "guessed")]
    if wording := turn.wording:
        yield "> " + escape(wording.text).replace("\n", "\n> ")
        notes += [f"{say(turn.speaker, 'back')}: {wording.back}"] if wording.back else []
        if address := wording.address:
            notes.append(f"{say(turn.speaker, address.register)} ({address.form})")
        notes += [f"⚠ {both(pair, 'doubtful')}"] * wording.doubtful + list(wording.problems)
    else:
        notes += [both(pair, "failed"), *filter(None, [turn.error])]
    yield "\n".join("- " + escape(note).replace("\n", "\n  ") for note in notes)
