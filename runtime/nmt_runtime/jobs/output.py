"""Where a result goes: standard output, a device or pipe, or a file that appears only once it is whole."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from nmt_runtime.errors import InputError
from nmt_runtime.files import atomic_file

_DESCRIPTOR = re.compile(r"/dev/(?:stdout|stderr|fd/\d+)|/proc/[^/]+/fd/\d+")


class Output:
    def __init__(self, path: Path | None, force: bool = False, *, in_folder: bool = False) -> None:
        self.path = None if path is None or _is_standard_output(path) else path
        self.name = "standard output" if path is None else str(path)
        self._force = force
        self._in_folder = in_folder

    @property
    def is_file(self) -> bool:
        """False for what must be written into, because a rename would destroy it."""
        if self.path is None or _DESCRIPTOR.fullmatch(self.path.absolute().as_posix()):
            return False
        return os.path.isfile(self.path) or not os.path.exists(self.path)  # noqa: PTH110, PTH113  (never raise)

    @property
    def is_taken(self) -> bool:
        return not self._force and self.is_file and os.path.exists(str(self.path))  # noqa: PTH110

    def is_terminal(self) -> bool:
        if self.path is None:
            return sys.stdout is not None and sys.stdout.isatty()
        if not self.path.is_char_device():
            return False
        with self.path.open("ab") as device:
            return device.isatty()

    def file(self) -> Path | int | None:
        """The path or descriptor that will be written, if there is one."""
        return self.path or _standard_output_descriptor()

    def check(self) -> None:
        """Refuse now what would otherwise fail only when the work is done."""
        if self.path is None:
            if sys.stdout is None:
                raise InputError("standard output is closed: name a file with -o")
        elif self.is_taken:
            raise InputError(f"{self.name} already exists; --force replaces it")
        elif self.path.is_dir():
            raise InputError(f"{self.name} is a folder")
        elif self.is_file and not self._in_folder:
            with self._named_errors():
                self._spool().close()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._named_errors():
            if self.path is None:
                yield sys.stdout.buffer
            elif not self.is_file:
                with self.path.open("ab") as stream:
                    yield stream
            else:
                with self._spool() as spool:
                    yield spool
                    self.check()  # the name may have been taken in the meantime
                    spool.seek(0)
                    with atomic_file(self.path) as file:
                        shutil.copyfileobj(spool, file)

    def _spool(self) -> IO[bytes]:
        """A file with no name, so that even a killed job leaves no half of its output behind."""
        folder = Path(os.path.realpath(str(self.path))).parent
        if self._in_folder:
            folder.mkdir(parents=True, exist_ok=True)
        try:
            return tempfile.TemporaryFile(dir=folder)
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.name) from error

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.filename = error.filename or self.name
            raise


def _standard_output_descriptor() -> int | None:
    with suppress(AttributeError, OSError):
        return sys.stdout.fileno()
    return None


def _is_standard_output(path: Path) -> bool:
    descriptor = _standard_output_descriptor()
    with suppress(OSError):
        status = path.stat()
        # Windows gives every device and pipe the number 0.
        return (
            descriptor is not None and status.st_ino != 0 and os.path.samestat(status, os.fstat(descriptor))
        )
    return False
