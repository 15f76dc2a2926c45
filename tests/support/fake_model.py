"""The one fake model: it follows the model protocol, and translates with a Python function."""

import io
import string
from functools import cache
from types import SimpleNamespace

from sentencepiece import SentencePieceTrainer

from nmt_runtime.engine.protocol import Hypothesis, Reading
from nmt_runtime.engine.scheduler import schedule
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.models.manifest import Decoding
from nmt_runtime.options import SearchOptions

DEVANAGARI = "".join(map(chr, range(0x901, 0x970)))
ALPHABET = string.ascii_letters + string.digits + "!\"#$%&'()*+,-./:;=>?@[]_|€äöüÜßéè" + DEVANAGARI
ALPHABET += "가나는다도로를무게서세에열요을이입니주파일보내你好走吧。"


@cache
def vocabulary(more=""):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(ALPHABET + more), model_writer=model, model_type="char",
        character_coverage=1.0, vocab_size=600, minloglevel=2, num_threads=1,
    )  # fmt: skip
    return Vocabulary.from_sentencepiece(model.getvalue())


class FakeModel:
    """Answers with `script(sentence)`: a text, or a beam of them. One that ends in "…" is unfinished.

    `rounds` holds the sentences of each batch, and `before_batch` is called with them first. With `threads`
    the real scheduler makes the batches, and without, each round of requests is one.
    """

    precision, device, aligns = "int8", "cpu", False
    search = SearchOptions()

    def __init__(
        self,
        script,
        *,
        stops_at=None,
        directions=(),
        checksums=None,
        letters="",
        before_batch=None,
        threads=0,
    ):
        self.script, self._before_batch = script, before_batch
        self.source_vocabulary = self.target_vocabulary = vocabulary(letters)
        decoding = Decoding(max_source_tokens=101, max_target_tokens=200, stops_at=stops_at)
        self.manifest = SimpleNamespace(
            checksums=checksums or {}, decoding=decoding, directions=directions, network={}
        )
        self.threads, self.rounds = threads, []
        self.narrow = []

    def source_ids(self, sentence, direction):
        return [*self.source_vocabulary.encode(sentence), self.source_vocabulary.end_id]

    def stream(self, requests, direction, on_batch):
        if self.threads:
            key = self, direction
            return schedule(
                requests, key, lambda batch, _: [*self._beams(batch, direction)], on_batch, self.threads
            )
        while requests:
            beams = zip(requests, self._beams(requests, direction), strict=True)
            requests = [more for request, beam in beams for more in on_batch({request: beam})]
        return None

    def _beams(self, requests, direction):
        self.rounds.append([request.text for request in requests])
        self.narrow += [request.text for request in requests if request.narrow]
        if self._before_batch:
            self._before_batch(self.rounds[-1])
        for request in requests:
            assert request.ids == self.source_ids(request.text, direction), request.text
            assert request.tokens <= 101 and self.source_vocabulary.unknown_id not in request.ids, (
                request.text
            )
        return (self.beam(request.text, request.search) for request in requests)

    def read(self, pairs, direction):
        return [Reading([-0.1] * len(ids)) for _, ids in pairs]

    def suggestions(self, source_id):
        return None

    def beam(self, sentence, search):
        beam = self.script(sentence)
        texts = [beam] if isinstance(beam, str) else beam[: search.n_best]
        return [
            Hypothesis(
                tuple(self.source_vocabulary.encode(text)), (), -0.1 * rank, not text.endswith("…"), text
            )
            for rank, text in enumerate(texts, 1)
        ]
