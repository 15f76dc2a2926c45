"""Which file is which in a folder of Marian's own files, as Firefox and translateLocally keep them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from msgspec import Struct

from nmt_export.readers.config_files import UnstatedLanguagesError, read_json
from nmt_runtime.errors import InputError, ModelError
from nmt_runtime.languages.tags import parse_language
from nmt_runtime.models.catalogue import Pair

# Of each kind, the first pattern that matches anything decides.
_MODELS = ("model*.alphas.bin", "model*.bin", "final.model*.npz", "model.npz.best-chrf.npz", "model*.npz")
_SHORTLISTS = ("lex*.bin",)


class _Metadata(Struct, rename="camel"):
    """Mozilla's metadata.json has the first two, and translateLocally's model_info.json the others."""

    source_language: str = ""
    target_language: str = ""
    src_tags: dict[str, str] = {}
    trg_tag: str = ""


@dataclass(frozen=True, slots=True)
class FirefoxFiles:
    model: Path
    source_vocabulary: Path
    target_vocabulary: Path
    shortlist: Path | None
    pairs: Sequence[Pair]


def holds_firefox_model(folder: Path) -> bool:
    return folder.is_dir() and any(_matching(folder, pattern) for pattern in _MODELS)


def find_files(folder: Path, pairs: Sequence[Pair]) -> FirefoxFiles:
    model = _only(folder, _MODELS)
    if model is None:
        raise ModelError(f"{folder} has no Marian model, such as model.ende.intgemm.alphas.bin")
    pairs = pairs or _stated_pairs(model)
    if len({pair.target for pair in pairs}) > 1 or any(pair.prefix for pair in pairs):
        raise InputError(f"{model.name} writes one language, so give one --to and no --prefix")
    source = _only(folder, ("srcvocab*.spm", "source*.spm", f"vocab.{pairs[0].source}.spm"))
    target = _only(folder, ("trgvocab*.spm", "target*.spm", f"vocab.{pairs[0].target}.spm"))
    if source is None and target is None:
        source = target = _only(folder, ("*.spm",))
    if source is None or target is None:
        raise ModelError(f"{folder} needs a vocab.*.spm, or both a srcvocab.*.spm and a trgvocab.*.spm")
    return FirefoxFiles(model, source, target, _only(folder, _SHORTLISTS), pairs)


def _matching(folder: Path, pattern: str) -> list[Path]:
    """A file that lies there both gzipped and unpacked counts once."""
    files = {path.name.removesuffix(".gz"): path for path in sorted(folder.glob("*"), reverse=True)}
    return sorted(path for name, path in files.items() if fnmatch(name, pattern) and "optimizer" not in name)


def _only(folder: Path, patterns: Sequence[str]) -> Path | None:
    found = next(filter(None, (_matching(folder, pattern) for pattern in patterns)), [])
    if len(found) > 1:
        raise ModelError(f"{folder} has both {found[0].name} and {found[1].name}: keep one model in a folder")
    return found[0] if found else None


def _stated_pairs(model: Path) -> list[Pair]:
    """A vocabulary's name is no guide, since both directions may share one."""
    mozilla, locally = (
        read_json(model.with_name(name), _Metadata, optional=True)
        for name in ("metadata.json", "model_info.json")
    )
    statements = [
        ([mozilla.source_language], mozilla.target_language),
        ([*locally.src_tags], locally.trg_tag),
    ]
    if named := re.match(
        r"model\.((?:[a-z]{2}|hbs)(?:_[a-z]{4})?)((?:[a-z]{2}|hbs)(?:_[a-z]{4})?)\.", model.name
    ):
        statements.append(([named[1]], named[2]))
    for sources, target in statements:
        with suppress(InputError):
            if sources:
                return [Pair(parse_language(source), parse_language(target)) for source in sources]
    raise UnstatedLanguagesError
