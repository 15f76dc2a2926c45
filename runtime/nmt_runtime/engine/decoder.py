"""The contract that every network answers: `encode` once, then `step` many times."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import OrtValue

from nmt_runtime.engine.ancestry import Ancestry, chain, padded
from nmt_runtime.engine.search import DEAD, Ids, Scores
from nmt_runtime.engine.sessions import ChosenDevice, int8_saturates, open_session
from nmt_runtime.engine.shortlist import Shortlist
from nmt_runtime.engine.storage import HostStorage, Storage
from nmt_runtime.models.manifest import Graphs, State

_IMPOSSIBLE = -1e4  # a masked id's log-probability is far below this, even after int8's scales
_ENCODER_TOKENS = 384  # at once. More would take more memory, and no longer fit the processor's caches
_RESULTS = ("log_probs", "ids")
_ELEMENTS = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8}


class Network:
    """A pair of graphs. Threads may share it, each with a Decoder of its own."""

    def __init__(
        self, folder: Path, graphs: Graphs, states: Sequence[State], device: ChosenDevice, threads: int = 1
    ) -> None:
        saturates = graphs.saturation_probe is not None and int8_saturates(folder / graphs.saturation_probe)
        with ThreadPoolExecutor(2) as pool:
            self.decoder, self.encoder = pool.map(
                lambda name: open_session(folder / name, device, threads=threads, avoid_saturation=saturates),
                (graphs.decoder, graphs.encoder),
            )
        self.decoder_inputs = {value.name: value.type for value in self.decoder.get_inputs()}
        states = [state for state in states if state.name in self.decoder_inputs]  # some are for int8 alone
        self.constant = [state.name for state in states if state.kind == "constant"]
        self.per_batch = [state.name for state in states if state.kind == "per_batch"]
        self.per_hypothesis = [state.name for state in states if state.kind == "per_hypothesis"]
        self.append_only = {state.name: state.slot_shape for state in states if state.slot_shape}
        self.reads_at_once = bool(self.append_only) and not self.per_hypothesis  # no step waits for another
        self.shortlist = Shortlist.read(folder / graphs.shortlist) if graphs.shortlist else None
        self.aligns = any(value.name == "alignment" for value in self.decoder.get_outputs())
        self._equal_lengths = graphs.equal_lengths
        self.storage: Storage[Any] = HostStorage()
        if device != "cpu":
            from nmt_runtime.engine.device_storage import DeviceStorage

            self.storage = DeviceStorage(device)

    def encode(
        self, sources: Sequence[Sequence[int]], lanes: int, vocabulary_mask: Scores, *, greedy: bool = True
    ) -> "Decoder":
        """A single lane is taken to search, unless `greedy` is false."""
        lengths = np.array([len(source) for source in sources], np.int64)
        tokens = np.zeros((len(sources), padded(int(lengths.max()))), np.int64)
        for row, source in enumerate(sources):
            tokens[row, : len(source)] = source
        inputs: dict[str, NDArray[Any]] = {"tokens": tokens, "lengths": lengths}
        pooled = None
        if self.shortlist and self.per_batch:
            own_ids = self.shortlist.own_ids(tokens, lengths, vocabulary_mask)
            inputs |= (pooled := self.shortlist.pooled(own_ids, vocabulary_mask))
            del inputs["columns"]
        elif self.shortlist:  # all but greedy search score the whole vocabulary, and get empty lists
            inputs["listed_ids"] = self.shortlist.own_ids(
                tokens, lengths * (greedy and lanes == 1), vocabulary_mask
            )
        with self.storage.turn:
            whole = pooled or not isinstance(self.storage, HostStorage)
            state = self._run_encoder(inputs) if whole else self._encode_in_parts(inputs)
            return Decoder(self, state, len(sources), lanes, vocabulary_mask, pooled)

    def _encode_in_parts(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        count, width = inputs["tokens"].shape
        state: dict[str, NDArray[Any]] = {}
        for rows in _parts(inputs["lengths"].tolist() if self._equal_lengths else [width] * count):
            found = self._run_encoder({name: array[rows] for name, array in inputs.items()})
            if rows == slice(0, count):
                return found
            state = state or {
                name: np.empty((count, *part.shape[1:]), part.dtype) for name, part in found.items()
            }
            for name, part in found.items():
                state[name][rows] = part
        return state

    def _run_encoder(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
        binding = self.encoder.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        names = self.per_batch + self.constant + self.per_hypothesis
        for name in names:
            binding.bind_output(name, self.storage.device)
        self.encoder.run_with_iobinding(binding)
        return dict(zip(names, map(self.storage.adopt, binding.get_outputs()), strict=True))


def _parts(lengths: Sequence[int]) -> Iterator[slice]:
    """Runs of sentences of one length, each small enough to encode at once."""
    start = 0
    for length, run in groupby(lengths):
        end, size = start + len(list(run)), max(1, _ENCODER_TOKENS // length)
        yield from (slice(first, min(first + size, end)) for first in range(start, end, size))
        start = end


class Decoder:
    """The decoding state of one batch. It is the `StepDecoder` that search drives."""

    def __init__(
        self,
        network: Network,
        state: dict[str, Any],
        sentences: int,
        lanes: int,
        vocabulary_mask: Scores,
        pooled: Mapping[str, NDArray[Any]] | None,
    ) -> None:
        self._network, self._storage, self._state = network, network.storage, state
        self._binding = network.decoder.io_binding()
        self._position = 0
        self._pooled, self._sentences = pooled, np.arange(sentences)  # where each lay when the batch began
        self._live = np.zeros((sentences, lanes), bool)
        self._live[:, 0] = True
        self._ancestry = Ancestry(sentences, lanes)
        self._top_k = 0  # of the results that are bound; 0 once the rows have changed
        # Outputs come back in the order in which they were first bound.
        self._next_names = [f"next.{name}" for name in network.per_hypothesis]
        self._bind_fresh(_RESULTS, "cpu")
        self._bind_fresh(self._next_names, self._storage.device)
        self._bind_arrays(vocabulary_mask=vocabulary_mask)
        self._bind_rows()
        self._carried: list[Any] = []  # the last step's per-hypothesis outputs
        for name, value in state.items():
            self._set(name, value)
        for name, (heads, size) in network.append_only.items():
            element = _ELEMENTS[network.decoder_inputs[name]]
            self._set(name, self._storage.zeros((sentences, heads, self._ancestry.capacity, size), element))

    def step(self, tokens: Ids, top_k: int) -> tuple[Scores, Ids]:
        with self._storage.turn:
            if self._network.append_only:
                self._append()
            if top_k != self._top_k:  # otherwise the last step's results are written over
                self._top_k = top_k
                is_greedy = top_k == self._live.shape[1] == 1
                self._bind_arrays(top_k=np.array([top_k]), use_lists=np.array([is_greedy]))
                self._bind_fresh(_RESULTS, "cpu")
            self._position += 1
            return self._run(tokens, np.array([self._position - 1]))

    def read(self, tokens: Ids, lengths: Ids, top_k: int) -> tuple[Scores, Ids]:
        """All the steps through known texts in one, for a new decoder whose lanes stand for positions.

        `tokens` [rows] holds each sentence's in turn. The network must be one that `reads_at_once`.
        """
        with self._storage.turn:
            self._live = np.arange(self._live.shape[1]) < lengths[:, None]
            self._bind_rows()
            cells, distances = np.argwhere(self._live), chain(*self._live.shape, self._ancestry.capacity)
            self._bind_arrays(slots=cells, distances=distances, top_k=np.array([top_k]))
            self._bind_arrays(use_lists=np.array([False]))
            return self._run(tokens, cells[:, 1])

    def _run(self, tokens: Ids, positions: Ids) -> tuple[Scores, Ids]:
        self._bind_arrays(tokens=tokens, position=positions)
        self._bind_fresh(self._next_names, self._storage.device)
        self._network.decoder.run_with_iobinding(self._binding)
        outputs = self._binding.get_outputs_as_ortvaluevector()  # wrapping them all would be slow
        self._carried = [OrtValue(outputs[place]) for place, _ in enumerate(self._next_names, len(_RESULTS))]
        for name, value in zip(self._network.per_hypothesis, self._carried, strict=True):
            self._binding.bind_ortvalue_input(name, value)
        scores, best = outputs[0].numpy(), outputs[1].numpy()
        # With pooled lists, the graph gives places in each sentence's own.
        best = self._pooled["listed_ids"][self._owners[:, None], best] if self._pooled else best.copy()
        return np.where(scores > _IMPOSSIBLE, scores, -np.inf), best

    def watch_alignment(self) -> None:
        """Have the next step leave its `alignment`. The network must be one that `aligns`."""
        with self._storage.turn:
            self._binding.bind_output("alignment", "cpu")

    def alignment(self) -> Scores:
        """[rows, source_length]: where each row looked in the last step."""
        with self._storage.turn:
            weights: Scores = self._binding.get_outputs()[-1].numpy()
            return weights.copy()

    def select(self, sentences: Ids, parents: Ids) -> None:
        with self._storage.turn:
            live = parents != DEAD
            if self._network.per_hypothesis:
                parent_rows = self._grid[sentences[:, None], parents][live]
                for name, value in zip(self._network.per_hypothesis, self._carried, strict=True):
                    self._set(name, self._storage.gather(self._storage.adopt(value), parent_rows))
            if len(sentences) < len(self._live):
                names = (*self._network.constant, *self._network.append_only)
                kept = self._storage.keep([self._state[name] for name in names], sentences)
                for name, tensor in zip(names, kept, strict=True):
                    self._set(name, tensor)
            if self._network.append_only:
                self._ancestry.select(sentences, parents)
            self._live, self._sentences, self._top_k = live, self._sentences[sentences], 0
            self._bind_rows()

    def _append(self) -> None:
        """Give each row a slot of the append-only state."""
        capacity = self._ancestry.capacity
        slots = self._ancestry.append(self._live)
        if self._ancestry.capacity > capacity:
            for name in self._network.append_only:
                self._set(name, self._storage.grow(self._state[name], self._ancestry.capacity))
        self._bind_arrays(slots=slots, distances=self._ancestry.distances)

    def _bind_rows(self) -> None:
        """Tell the graph which hypothesis each row is."""
        # The row of each lane [sentences, lanes]. A dead lane borrows a row, whose result is not read.
        self._grid: Ids = np.maximum(self._live.cumsum().reshape(self._live.shape) - 1, 0)
        cells = np.argwhere(self._live)
        self._bind_arrays(cells=cells, grid=self._grid)
        if self._pooled:
            self._owners = self._sentences[cells[:, 0]]  # [rows]
            self._bind_arrays(columns=self._pooled["columns"][self._owners])

    def _set(self, name: str, tensor: Any) -> None:
        self._state[name] = tensor
        value = self._storage.bindable(tensor)
        self._binding.bind_ortvalue_input(name, value)
        if name in self._network.append_only:
            self._binding.bind_ortvalue_output(f"next.{name}", value)  # the same buffer: written in place

    def _bind_arrays(self, **arrays: NDArray[Any]) -> None:
        for name in self._network.decoder_inputs.keys() & arrays:  # a graph takes only what it needs
            self._binding.bind_cpu_input(name, np.ascontiguousarray(arrays[name]))

    def _bind_fresh(self, outputs: Sequence[str], device: str) -> None:
        for name in outputs:
            self._binding.bind_output(name, device)
