"""A Translator whose model is a Python function, and a short way to write passages."""

import re
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from nmt_runtime import Markup, Passage, Translator
from nmt_runtime.models.manifest import Direction
from nmt_runtime.models.routes import Leg, Route
from support.fake_model import FakeModel


def scripted(*scripts, languages=("en", "de"), glossary=None, stops_at=None, **direction):
    """One script for each leg."""
    hops = pairwise(languages)
    legs = [Leg("scripted", Path(), Direction(source=a, target=b, start_id=0, **direction)) for a, b in hops]
    models = [FakeModel(script, stops_at=stops_at) for script in scripts]
    with patch("nmt_runtime.translator.shared_model", side_effect=models):
        return Translator(Route(tuple(legs)), glossary=glossary)


def backwards(sentence):
    """A faithful model: it spells each lower-case word backwards, and copies all else."""
    return re.sub(r"\b[a-z]{2,}\b", lambda word: word[0][::-1], sentence)


def passage(text, line=1):
    """ "⟨" and "⟩" are the ends of a pair, and "◊" is an atom."""
    parts, still_open = [], []
    for key, piece in enumerate(filter(None, re.split("([⟨⟩◊])", text))):
        if piece == "⟨":
            still_open.append(key)
        marks = {"⟨": "open", "⟩": "close", "◊": "atom"}
        parts.append(
            Markup(marks[piece], still_open.pop() if piece == "⟩" else key) if piece in marks else piece
        )
    return Passage(tuple(parts), line)


def written(parts):
    signs = {"open": "⟨", "close": "⟩", "atom": "◊"}
    return "".join(part if isinstance(part, str) else signs[part.kind] for part in parts)


def translate(translator, text):
    """The translation in the same notation, and the kinds of its flags."""
    (result,) = translator.translate_passages([passage(text)])
    return written(result.parts), [flag.kind for flag in result.flags]
