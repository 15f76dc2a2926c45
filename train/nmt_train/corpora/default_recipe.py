"""The recipe for corpus files that are given without one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nmt_runtime.languages.tags import parse_language
from nmt_train.corpora.reading import holds_pairs
from nmt_train.recipe.files import complete
from nmt_train.recipe.schema import Corpus, Recipe


def recipe_for(files: Sequence[Path], source: str, target: str, columns: Sequence[str] = ()) -> Recipe:
    direction = f"{parse_language(source)}-{parse_language(target)}"
    corpora = (
        Corpus(path=path, directions={direction: 1.0}, columns=tuple(columns)) for path in _group(files)
    )
    return complete(Recipe(corpus=tuple(corpora), name=f"model-{direction}"))


def _group(files: Sequence[Path]) -> Iterator[str | tuple[str, str]]:
    """Each file alone, or with the next where it holds one language only."""
    waiting = list(files)
    while waiting:
        path = waiting.pop(0)
        alone = holds_pairs(path) or not waiting or holds_pairs(waiting[0])
        yield str(path) if alone else (str(path), str(waiting.pop(0)))
