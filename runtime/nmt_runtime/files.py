"""Writes that either finish or leave everything as it was."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from nmt_runtime.errors import InputError


def _sibling(path: Path, suffix: str) -> Path:
    # Beside the target, because a rename is atomic only within one file system.
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.{suffix}")


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `path`, replacing what is there, only once it is whole and on disk."""
    path = path.resolve()  # write through a link, and leave it a link
    partial = _sibling(path, "partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _occupied(path: Path) -> bool:
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


@contextmanager
def atomic_folder(path: Path, *, force: bool = False) -> Iterator[Path]:
    """An empty folder that takes the name `path` only if the block succeeds."""
    if _occupied(path) and not force:
        raise InputError(f"{path} already exists; --force replaces it")
    path = path.resolve()
    partial, replaced = _sibling(path, "partial"), _sibling(path, "replaced")
    partial.mkdir(parents=True)
    try:
        yield partial
        if force and path.is_dir():
            path.rename(replaced)
        elif path.is_dir():
            path.rmdir()
        partial.rename(path)
    finally:
        if replaced.exists() and not path.exists():
            replaced.rename(path)
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(replaced, ignore_errors=True)
