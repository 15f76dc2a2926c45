"""Keeps one loaded copy of a model for all who are using it."""

import threading
from pathlib import Path
from weakref import WeakValueDictionary

from nmt_runtime.engine.model import Model
from nmt_runtime.models.manifest import read_manifest
from nmt_runtime.options import EngineOptions

_loaded: WeakValueDictionary[tuple[Path, str, EngineOptions], Model] = WeakValueDictionary()
_loading = threading.Lock()


def shared_model(folder: Path, engine: EngineOptions) -> Model:
    """The same Model for as long as someone holds it, or until its files are replaced."""
    key = (folder.resolve(), repr(read_manifest(folder).checksums), engine)
    with _loading:
        model = _loaded.get(key) or Model(folder, engine)
        _loaded[key] = model
    return model
