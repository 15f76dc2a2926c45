"""The manifest: what a model folder holds and how to run it."""

import hashlib
import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct

from nmt_runtime.errors import ModelError
from nmt_runtime.models.cleanup import Cleanup
from nmt_runtime.options import DEFAULT_BEAM_SIZE, MAX_BEAM_SIZE, Precision

MANIFEST_NAME = "manifest.json"
FORMAT_VERSION = 2  # the first has no `equal_lengths`, and its graphs pool their shortlists

# A bare name, so that a manifest can never point outside its folder.
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*\Z")]
TokenId = Annotated[int, msgspec.Meta(ge=0)]


class Direction(Struct, frozen=True, kw_only=True, omit_defaults=True):
    source: str
    target: str
    start_id: TokenId  # the decoder's first input
    prefix_ids: tuple[TokenId, ...] = ()  # put before the source: a task prompt or a target token
    varieties: dict[str, tuple[TokenId, ...]] = {}  # the prefix_ids for a target such as "pt-BR"
    # [start, stop) runs of the ids that the softmax covers; empty means the whole vocabulary.
    output_ranges: tuple[tuple[TokenId, TokenId], ...] = ()
    stand_ins: tuple[str, ...] = ()  # kinds of stand-in that come through this model, best first
    remedies: tuple[str, ...] | None = None  # repairs for its quirks; None leaves them to the pipeline
    scores: dict[str, float] = {}  # measured, keyed like "flores200.chrf"
    phrasebook: bool = False  # good for short everyday sentences only
    doubt_limit: float | None = None  # above which the chat marks a turn; None leaves it to the chat


class VocabularyFiles(Struct, frozen=True, kw_only=True, omit_defaults=True):
    sentencepiece: FileName
    pieces: FileName  # a JSON array whose indices are the network's ids
    end_id: TokenId
    unknown_id: TokenId
    cleanup: Cleanup | None = None  # applied to text before it is cut into pieces


class Decoding(Struct, frozen=True, kw_only=True):
    max_source_tokens: Annotated[int, msgspec.Meta(ge=2)]  # prefix and end token included
    max_target_tokens: Annotated[int, msgspec.Meta(ge=1)]
    stops_at: Annotated[int, msgspec.Meta(ge=2)] | None = None  # where it ends any output, done or not
    banned_ids: tuple[TokenId, ...] = ()
    added_letters: str = ""  # those that it first learnt as its unknown piece, and may still mix up
    renormalize: bool = False  # whether the other ids share out the banned ids' probability
    beam_size: Annotated[int, msgspec.Meta(ge=1, le=MAX_BEAM_SIZE)] = DEFAULT_BEAM_SIZE  # if none is asked


class State(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    kind: Literal["per_batch", "constant", "append_only", "per_hypothesis"]
    slot_shape: tuple[int, int] | None = None  # append-only: the heads and head size of one token's entry


class Graphs(Struct, frozen=True, kw_only=True, omit_defaults=True):
    encoder: FileName
    decoder: FileName
    weights: tuple[FileName, ...]
    saturation_probe: FileName | None = None  # int8: a graph that tells whether this processor needs care
    shortlist: FileName | None = None  # for graphs that first score each sentence's likely ids
    equal_lengths: bool = False  # the encoder takes only sentences of one length at a time

    @property
    def files(self) -> tuple[str, ...]:
        optional = filter(None, [self.saturation_probe, self.shortlist])
        return (self.encoder, self.decoder, *self.weights, *optional)


class Provenance(Struct, frozen=True, kw_only=True):
    name: str
    licence: str = "unknown"
    credit: str = ""
    origin: str = ""  # a hub id, or what the model was trained from
    commit: str = ""  # the origin's revision


class Manifest(Struct, frozen=True, kw_only=True):
    format_version: int = FORMAT_VERSION
    provenance: Provenance
    directions: tuple[Direction, ...]
    network: dict[str, Any]  # for the exporter and trainer; the runtime never looks inside
    source_vocabulary: VocabularyFiles
    target_vocabulary: VocabularyFiles
    decoding: Decoding
    states: tuple[State, ...]
    graphs: dict[Precision, Graphs]
    checksums: dict[FileName, str]  # SHA-256 of every file that the fields above name

    def direction(self, source: str, target: str) -> Direction:
        for direction in self.directions:
            if (direction.source, direction.target) == (source, target):
                return direction
        served = ", ".join(f"{each.source}-{each.target}" for each in self.directions)
        raise ModelError(f"{self.provenance.name} does not translate {source}-{target}, only {served}")


class _Versioned(Struct):
    format_version: int


def read_manifest(folder: Path) -> Manifest:
    try:
        data = (folder / MANIFEST_NAME).read_bytes()
        version = msgspec.json.decode(data, type=_Versioned).format_version
        if not 1 <= version <= FORMAT_VERSION:
            raise ModelError(
                f"{folder} has model format {version} and this release reads up to {FORMAT_VERSION}: "
                "upgrade nmt-runtime"
            )
        return msgspec.json.decode(data, type=Manifest)
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(
            f"{folder} is not a model folder: it has no {MANIFEST_NAME} (nmt-export converts a checkpoint)"
        ) from None
    except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"the model in {folder} is damaged: {MANIFEST_NAME}: {error}") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")


def checksum(path: Path) -> str:
    """Hashed in one call, since a thread that reads piece by piece waits for the interpreter each time."""
    with path.open("rb") as file:
        if not path.stat().st_size:  # cannot be mapped
            return hashlib.sha256().hexdigest()
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return hashlib.sha256(content).hexdigest()


def verify_files(folder: Path, manifest: Manifest, names: Iterable[str] | None = None) -> None:
    """Raise ModelError unless the named files, by default all, are the ones that were exported."""
    vocabularies = (manifest.source_vocabulary, manifest.target_vocabulary)
    vocabulary_names = {name for files in vocabularies for name in (files.sentencepiece, files.pieces)}
    for name in dict.fromkeys(manifest.checksums if names is None else names):
        try:
            if checksum(folder / name) == manifest.checksums.get(name):
                continue
            cause = "is not this model's vocabulary" if name in vocabulary_names else "fails its checksum"
        except OSError as error:
            cause = f"cannot be read ({error.strerror})"
        raise ModelError(f"the model in {folder} is damaged: {name} {cause}; install or export it again")
