"""How turns, models and the greeting are put into words and colours."""

from collections.abc import Iterable, Iterator, Mapping

from textual.content import Content

from nmt_runtime.languages.tags import native_name
from nmt_runtime.models.routes import Route
from nmt_tui.conversation.phrases import both, say
from nmt_tui.conversation.romanisation import romanise
from nmt_tui.conversation.turns import Pair, Turn, Wording, other
from nmt_tui.themes import CARD_COLOURS, SPEAKER_COLOURS
from nmt_tui.widgets.prose import Paragraph, Part

DOT = (" · ", "$quiet")
BACK, DOUBT, GUESS, RESTORED = "↩", "⚠", "?", "≈"
_BARS = ("▌", "║")  # the speakers differ without colour too
_ROOMY = 56  # columns


def colour(pair: Pair, language: str) -> str:
    return SPEAKER_COLOURS[pair.index(language)]


def name(pair: Pair, language: str) -> Part:
    return native_name(language), f"bold {colour(pair, language)}"


def direction(pair: Pair, speaker: str, *, sure: bool) -> list[Part]:
    parts = [name(pair, speaker), (f" → {native_name(other(pair, speaker))}", "$quiet")]
    return parts if sure else [*parts, DOT, (f"{GUESS} {say(speaker, 'guessed')} (Tab)", "$warning")]


def address(wording: Wording, reader: str) -> list[Part]:
    if wording.address is None:
        return []
    register, form = say(reader, wording.address.register), wording.address.form
    return [DOT, (register if register == form else f"{register} ({form})", "$quiet")]


def models(pair: Pair, routes: Mapping[str, Route]) -> str:
    """In the first person's language, and only once where both directions use the same."""

    def describe(route: Route | None) -> str:
        if route is None:
            return say(pair[0], "no_model")
        keys = (
            ["pivot"] * route.pivot
            + ["phrasebook"] * route.phrasebook
            + ["varieties"] * bool(route.legs[-1].mixed_varieties())
        )
        notes = [say(pair[0], key) for key in keys]
        names = " + ".join(sorted({leg.name for leg in route.legs}))
        return f"{names} ({', '.join(notes)})" if notes else names

    there, back = (describe(routes.get(source)) for source in pair)
    return there if there == back else f"{pair[0]}→{pair[1]} {there} · {pair[1]}→{pair[0]} {back}"


def greeting(pair: Pair, routes: Mapping[str, Route], language: str, columns: int) -> Iterator[Paragraph]:
    yield Paragraph(name(pair, language))
    yield Paragraph(say(language, "welcome" if language in routes else "one_way"))
    if columns >= _ROOMY and language in routes:
        keys = ["keep_short"] * routes[language].phrasebook + ["private"]
        yield from (Paragraph((say(language, key), "$quiet")) for key in keys)


def in_latin(text: str, wanted: bool, indent: int = 0) -> Iterator[Paragraph]:
    if wanted and (latin := romanise(text)):
        yield Paragraph((latin, "italic"), mark=(" " * indent, ""))


def checks(pair: Pair, turn: Turn, wording: Wording, *, two_way: bool) -> Iterator[Paragraph]:
    """What helps the sender to judge a wording."""
    if wording.understood:
        understood = f"{say(turn.speaker, 'understood')} {wording.understood}"
        yield Paragraph((understood, "$quiet"), mark=(f"{RESTORED} ", "$quiet"))
    if not two_way:
        yield Paragraph((say(turn.speaker, "no_way_back"), "$quiet"), mark=(f"{BACK} ", "$quiet"))
    elif wording.back or not wording.checked:
        yield Paragraph((wording.back or "…", "$quiet"), mark=(f"{BACK} ", "$quiet"))
    if wording.not_offered:
        yield Paragraph((say(turn.speaker, f"no_{wording.not_offered}"), "$quiet"), mark=("· ", "$quiet"))
    if wording.doubtful:
        reasons = "".join(f"\n{problem}" for problem in wording.problems)
        yield Paragraph((both(pair, "doubtful") + reasons, "$warning"), mark=(f"{DOUBT} ", "$warning"))


def original(pair: Pair, turn: Turn, *, romanised: bool) -> Iterator[Paragraph]:
    heading = direction(pair, turn.speaker, sure=turn.sure or turn.waiting)
    yield Paragraph(*heading, *(address(turn.wording, turn.speaker) if turn.wording else ()))
    yield Paragraph(turn.text)
    yield from in_latin(turn.text, romanised)


def translation(pair: Pair, turn: Turn, *, romanised: bool, two_way: bool) -> Iterator[Paragraph]:
    own = colour(pair, turn.speaker)
    if turn.wording:
        yield Paragraph((turn.wording.text, f"bold {own}"))
        yield from in_latin(turn.wording.text, romanised)
        yield from checks(pair, turn, turn.wording, two_way=two_way)
    elif turn.error:
        yield Paragraph((f"{both(pair, 'failed')}\n{turn.error}", "$error"), mark=("✗ ", "$error"))
    else:
        yield Paragraph(("…", own))


def card(paragraphs: Iterable[Paragraph], side: int, columns: int, *, chosen: bool = False) -> list[Content]:
    """Rows with the speaker's bar and tint. The second speaker's are set in, where there is room."""
    indent = 1 + 7 * side if columns >= _ROOMY else 0
    bar = Content.styled(f"{'█' if chosen else _BARS[side]} ", SPEAKER_COLOURS[side])
    tint = f"on {'$chosen' if chosen else CARD_COLOURS[side]}"
    rows = (bar + row for paragraph in paragraphs for row in paragraph.rows(columns - indent - 3))
    filled = (row.pad_right(columns - indent - row.cell_length).stylize_before(tint) for row in rows)
    return [row.pad_left(indent) for row in filled]
