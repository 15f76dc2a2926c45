"""Real Firefox students, from the folder that NMT_TEST_FIREFOX names."""

import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from nmt_export.install.installer import export_model
from nmt_export.readers.firefox_folder import find_files, holds_firefox_model
from nmt_export.readers.registry import read_checkpoint
from nmt_runtime.models import store
from nmt_runtime.models.manifest import Provenance
from nmt_runtime.models.routes import split_direction


class Students:
    """Directions are written like "en-pt". Asking for one that is not there skips the test."""

    def __init__(self, root: Path, cache: Path):
        self._cache = cache
        self._files = {
            f"{pair.source}-{pair.target}": folder
            for folder in (root, *sorted(root.glob("*")))
            if holds_firefox_model(folder)
            for pair in find_files(folder, ()).pairs
        }
        if not self._files:
            pytest.fail(f"NMT_TEST_FIREFOX is {root}, which holds none of Mozilla's models")
        self.any = "en-pt" if "en-pt" in self._files else min(self._files)
        self.any_source, self.any_target = split_direction(self.any)

    def files(self, direction: str) -> Path:
        """Mozilla's own files."""
        if direction not in self._files:
            pytest.skip(f"needs a real {direction} student under NMT_TEST_FIREFOX")
        return self._files[direction]

    def folder(self, direction: str) -> Path:
        """The model folder that the catalogue would install, made once for all workers. Never change it."""
        files, name = self.files(direction), f"firefox-{direction}"
        folder = self._cache / name
        with FileLock(self._cache / f"{name}.lock"):
            if not folder.exists():
                provenance = Provenance(name=name, licence="MPL-2.0", origin=f"Mozilla/{name}")
                staged = self._cache / f"{name}.staged"
                shutil.rmtree(staged, ignore_errors=True)
                export_model(read_checkpoint(files, provenance=provenance), staged)
                staged.rename(folder)
        return folder

    def install(self, *directions: str) -> None:
        """Put copies into the current NMT_HOME, as firefox-en-pt and so on."""
        for direction in directions:
            shutil.copytree(self.folder(direction), store.model_folder(f"firefox-{direction}"))
