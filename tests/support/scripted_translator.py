"""A Translator whose model is a Python function, and a short way to write passages."""

import io
import re
import string
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from sentencepiece import SentencePieceTrainer

from nmt_runtime import Markup, Passage, SearchOptions, Translator
from nmt_runtime.engine.model import Candidate
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.models.manifest import Decoding, Direction
from nmt_runtime.models.routes import Leg, Route

DEVANAGARI = "".join(map(chr, range(0x901, 0x970)))
ALPHABET = string.ascii_letters + string.digits + "!\"#$%&'()*+,-./:;=>?@[]_|€äöüÜßéè" + DEVANAGARI
ALPHABET += "가나는다도로를무게서세에열요을이입니주파일보내"


@cache
def vocabulary():
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(ALPHABET), model_writer=model, model_type="char", character_coverage=1.0,
        vocab_size=400, minloglevel=2, num_threads=1,
    )  # fmt: skip
    return Vocabulary.from_sentencepiece(model.getvalue())


class ScriptedModel:
    """Answers with `script(sentence)`: a text, or a beam of them. One that ends in "…" is unfinished."""

    precision = "int8"
    search = SearchOptions()

    def __init__(self, script, stops_at=None):
        self.script = script
        self.source_vocabulary = self.target_vocabulary = vocabulary()
        decoding = Decoding(max_source_tokens=200, max_target_tokens=200, stops_at=stops_at)
        self.manifest = SimpleNamespace(checksums={}, decoding=decoding)
        self.rounds = []
        self.narrow = []

    def token_limit(self, direction):
        return 100

    def stream(self, requests, direction, on_batch):
        while requests:
            self.rounds.append([request.text for request in requests])
            self.narrow += [request.text for request in requests if request.narrow]
            beams = ({request: self.beam(request.text, request.search)} for request in requests)
            requests = [more for beam in beams for more in on_batch(beam)]

    def beam(self, sentence, search):
        ids = vocabulary().encode(sentence)
        assert len(ids) <= 100 and vocabulary().unknown_id not in ids, sentence
        beam = self.script(sentence)
        texts = [beam] if isinstance(beam, str) else beam[: search.n_best]
        return [
            Candidate(text, tuple(vocabulary().encode(text)), (), -0.1 * rank, not text.endswith("…"))
            for rank, text in enumerate(texts, 1)
        ]


def scripted(*scripts, languages=("en", "de"), glossary=None, stops_at=None, **direction):
    """One script for each leg."""
    hops = pairwise(languages)
    legs = [Leg("scripted", Path(), Direction(source=a, target=b, start_id=0, **direction)) for a, b in hops]
    models = [ScriptedModel(script, stops_at) for script in scripts]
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
