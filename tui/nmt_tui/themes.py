"""Colours. The two speakers are blue and amber, which colour-blind eyes also tell apart."""

from textual.theme import Theme

DARK = Theme(
    name="dark",
    dark=True,
    primary="#7cc4ff",
    secondary="#ffc266",
    warning="#ff9aa8",
    error="#ff9aa8",
    success="#8fd9a8",
    foreground="#e4e8f0",
    background="#12151c",
    surface="#1d222d",
    variables={"quiet": "#9aa4b8", "first-card": "#17222f", "second-card": "#26211b", "chosen": "#303a4e"},
)
LIGHT = Theme(
    name="light",
    dark=False,
    primary="#0b5cad",
    secondary="#8f4a00",
    warning="#b3203f",
    error="#b3203f",
    success="#1a6b3c",
    foreground="#1c2230",
    background="#fdfcfa",
    surface="#eceef2",
    variables={"quiet": "#555e70", "first-card": "#e8f1fb", "second-card": "#fbf0df", "chosen": "#d3dae8"},
)
SPEAKER_COLOURS = ("$primary", "$secondary")
CARD_COLOURS = ("$first-card", "$second-card")
