"""Control codes are no prose, in any format, so they come back as they were."""

import pytest

from support.format_fakes import translate

FRAMES = {
    "markdown": "{}\n",
    "html": "<p>{}</p>",
    "srt": "1\n00:00:01,000 --> 00:00:03,000\n{}\n",
    "vtt": "WEBVTT\n\n00:00:01.000 --> 00:00:03.000\n{}\n",
}


@pytest.mark.parametrize("name", FRAMES)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("\x1b[32mWe are closed.\x1b[0m", "\x1b[32mWE ARE CLOSED.\x1b[0m"),
        ("We are \x1b[1;31mnot\x1b[22m open.", "WE ARE \x1b[1;31mNOT\x1b[22m OPEN."),
        ("Ring \x07 the bell.\x7f", "RING \x07 THE BELL.\x7f"),
    ],
)
def test_colours_and_other_codes_survive(name, line, expected):
    assert translate(name, FRAMES[name].format(line)) == FRAMES[name].format(expected)
