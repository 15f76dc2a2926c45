"""A recipe: everything that decides a training run."""

from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from nmt_export.networks.recurrent import Attention, Cell
from nmt_runtime.errors import InputError
from nmt_runtime.languages.tags import parse_language
from nmt_runtime.models.cleanup import Cleanup
from nmt_runtime.models.routes import split_direction

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Rate = Annotated[float, Meta(gt=0, le=1e30)]
Share = Annotated[float, Meta(ge=0, le=1)]
Fraction = Annotated[float, Meta(ge=0, lt=1)]


class Section(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Corpus(Section, frozen=True, kw_only=True):
    path: str | tuple[str, str]  # one file, or two aligned ones
    directions: Annotated[dict[str, Rate], Meta(min_length=1)]  # "en-de": times each pair is seen in an epoch
    columns: tuple[str, ...] = ()  # the language of each column or file; worked out when absent
    limit: Positive | None = None  # use a random sample of this many pairs
    dev: Count = 0  # pairs set aside to choose the model by
    test: Count = 0  # pairs set aside to score the finished model
    restyle: bool = False  # undo tokenised spacing and lower-casing
    synthesize: str | None = None  # "en-de": replace the other side by the starting model's translation
    credit: str = ""
    licence: str = ""


class Benchmark(Section, frozen=True, kw_only=True):
    """A dev or test set that has its own files."""

    path: str | tuple[str, str]
    directions: Annotated[tuple[str, ...], Meta(min_length=1)]
    name: str = ""
    columns: tuple[str, ...] = ()
    limit: Positive | None = None  # use only the first pairs
    phrasebook_below: Annotated[float, Meta(ge=0, le=100)] = 0.0  # a test set's chrF


class HoldBack(Section, frozen=True, kw_only=True):
    """Sources that every one of `paths` translates in several ways, kept out of training."""

    paths: Annotated[tuple[str, ...], Meta(min_length=1)]
    sources: Positive


class ModelSettings(Section, frozen=True, kw_only=True):
    fine_tune: str | None = None  # a T5 or Marian checkpoint, or a model folder
    encoder: str | None = None  # a multilingual MiniLM checkpoint
    width: Positive = 256
    encoder_layers: Positive = 3
    decoder_layers: Positive = 3
    heads: Positive = 4
    feed_forward_width: Positive = 1024
    decoder: Literal["attention", "ssru"] = "attention"
    teaching_only: tuple[str, ...] = ()  # directions that are trained but not offered


class RecurrentSettings(Section, frozen=True, kw_only=True):
    """A recurrent network, in place of the Transformer. The exporter's `Recurrent` explains the fields."""

    cell: Cell = "gru"
    width: Annotated[int, Meta(ge=2, multiple_of=2)] = 256
    embedding_width: Count = 256
    encoder_layers: Positive = 1
    decoder_layers: Count = 1
    bidirectional: bool = False
    attention: Attention = "none"
    readout_width: Positive = 256
    position_wise: bool = False


class VocabularySettings(Section, frozen=True, kw_only=True):
    kind: Literal["unigram", "bpe", "word", "char"] = "unigram"
    size: Positive | None = None  # pieces in all or, with an encoder, for each target language
    min_count: Positive = 1  # a recurrent network's rarer words are unknown, unless `size` is given
    target_sizes: dict[str, Positive] = {}  # with an encoder, exceptions to `size`
    trim_to: Positive | None = None  # pieces of a pretrained vocabulary that the exported model keeps


class NoiseSettings(Section, frozen=True, kw_only=True):
    """The share of training pairs that get each kind of noise."""

    casual: Share = 0.0  # lower case, no final stop, no punctuation
    typos: Share = 0.0
    stand_ins: Share = 0.0  # invented names, codes and paired markers
    numbers: Share = 0.0


class TrainingSettings(Section, frozen=True, kw_only=True):
    """Where the rate, the smoothing, dropout, `freeze` or `max_change` is None, `with_defaults` chooses."""

    minutes: Rate | None = None
    steps: Positive | None = None
    batch_tokens: Positive = 1000  # source and target together, padding included
    accumulate: Positive = 2
    max_tokens: Annotated[int, Meta(ge=4)] = 128  # longer sentences are passed over
    optimizer: Literal["muon", "adamw"] = "muon"  # for new matrices; everything else uses AdamW
    learning_rate: Rate = 1.5e-3  # for new weights
    pretrained_rate: Rate | None = None  # for pretrained weights, relative to each one's root mean square
    warm_up: Fraction = 0.03  # shares of the budget
    decay: Share = 0.6
    weight_decay: Share = 0.05
    clip: Rate = 1.0
    label_smoothing: Fraction | None = None
    dropout: Fraction | None = None
    teacher_forcing: Share = 1.0  # how often the decoder reads the reference's token, and not its own choice
    freeze: tuple[str, ...] | None = None  # patterns of weight names
    cache_megabytes: Count = 0  # for the output of frozen encoder layers
    softmax_pieces: Positive | None = None  # score a language's commonest pieces, and a sample of the rest
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    validations: Positive = 10
    patience: Positive = 4  # validations without a better dev chrF before stopping
    average: Positive = 3  # best checkpoints to average
    max_change: Annotated[float, Meta(gt=0)] | None = None  # of fine-tuned weights, relative to their size


class Recipe(Section, frozen=True, kw_only=True):
    corpus: Annotated[tuple[Corpus, ...], Meta(min_length=1)]
    name: str = ""
    licence: str = "unknown"
    credit: str = ""
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 1
    int8_only: bool | None = None  # None: as the starting model is stored
    dev: tuple[Benchmark, ...] = ()
    test: tuple[Benchmark, ...] = ()
    exclude: tuple[str, ...] = ()  # patterns of further files whose sentences stay out of training
    hold_back: HoldBack | None = None
    model: ModelSettings = field(default_factory=ModelSettings)
    recurrent: RecurrentSettings | None = None
    cleanup: Cleanup | None = None
    max_words: Positive | None = None  # longer pairs are left out, of dev and test sets too
    vocabulary: VocabularySettings = field(default_factory=VocabularySettings)
    noise: NoiseSettings = field(default_factory=NoiseSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)


@lru_cache(maxsize=256)
def language_of(label: str) -> str:
    """The code for "EN-us" or "German", or the label itself if it names no language."""
    try:
        return parse_language(label)
    except InputError:
        return label


def languages_of(direction: str) -> tuple[str, str]:
    source, target = split_direction(direction)
    return source, target
