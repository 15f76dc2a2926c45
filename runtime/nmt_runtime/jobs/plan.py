"""Which input goes to which output, settled before anything is read or written."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nmt_runtime.errors import InputError
from nmt_runtime.formats.foreign import name_by_extension
from nmt_runtime.formats.registry import format_for, has_known_extension
from nmt_runtime.jobs.output import Output
from nmt_runtime.jobs.sources import FileSource, Source, StreamSource

STANDARD = "-"
# In a folder these count as documents that failed, while pictures, styles and the like are only left out.
_OTHER_DOCUMENTS = {"PDF", "Word 97-2003", "RTF", "OpenDocument", "PowerPoint", "Apple iWork", "Kindle"}


@dataclass(frozen=True, slots=True)
class Task:
    path: Path | None  # None: standard input
    output: Output
    format_name: str | None = None

    @property
    def name(self) -> str:
        return "standard input" if self.path is None else str(self.path)

    def source(self) -> Source:
        regular = self.path is not None and stat.S_ISREG(self.path.stat().st_mode)
        format_ = format_for(self.path, self.format_name)
        if format_.zipped and self.output.is_terminal():
            raise InputError(f"{format_.name.upper()} cannot be shown in a terminal: name a file with -o")
        if self.path is not None and regular:
            return FileSource(self.path, format_)
        # Unbuffered, so that a read returns whatever has come.
        opener = partial(open, self.path or sys.stdin.fileno(), "rb", 0, closefd=self.path is not None)
        return StreamSource(self.name, format_, opener)  # type: ignore[arg-type]


@dataclass(slots=True)
class Plan:
    tasks: list[Task] = field(default_factory=list)
    to_folder: bool = False
    left_out: list[Path] = field(default_factory=list)  # in a folder, but not documents
    unreadable: list[OSError] = field(default_factory=list)  # folders


def make_plan(inputs: Sequence[str], output: str | None, *, force: bool, format_name: str | None) -> Plan:
    paths = [None if name == STANDARD else Path(name) for name in dict.fromkeys(inputs or [STANDARD])]
    if "" in (*inputs, output):
        raise InputError("a file name is empty")
    if None in paths and sys.stdin is None:
        raise InputError("standard input is closed: name a file")
    destination = None if output in (None, STANDARD) else Path(str(output))
    several = len(paths) > 1 or any(path and path.is_dir() for path in paths)
    names_folder = destination is not None and (destination.is_dir() or str(output).endswith(("/", os.sep)))
    if not several and not names_folder:
        return Plan([Task(paths[0], Output(destination, force), format_name)])
    if None in paths:
        raise InputError("standard input goes to one file, so it cannot be used with a folder or other files")
    if destination is None:
        raise InputError("several files or a folder need an output folder: name one with -o")
    if destination.exists() and not destination.is_dir():
        raise InputError(f"{destination} is not a folder, and several files need one")
    return _plan_folder([path for path in paths if path], destination, force, format_name)


def _plan_folder(paths: list[Path], folder: Path, force: bool, format_name: str | None) -> Plan:
    plan = Plan(to_folder=True)
    taken: dict[str, tuple[Path, Path]] = {}
    for path in paths:
        name = Path(os.path.abspath(path)).name  # noqa: PTH100  (resolve() would take a link's target)
        found = {path: Path(name)}
        if path.is_dir():
            under = Path(name if len(paths) > 1 else "")
            found = {file: under / file.relative_to(path) for file in _walk(path, folder, format_name, plan)}
        for file, relative in found.items():
            # Some disks take names that differ only in case for the same.
            rival, origin = taken.setdefault(str(relative).casefold(), (file, path))
            if origin != path:
                raise InputError(f"{rival} and {file} would both be written to {folder / relative}")
            plan.tasks.append(Task(file, Output(folder / relative, force, in_folder=True), format_name))
    if not plan.tasks and not plan.unreadable:
        raise InputError(f"{paths[0]} holds no file of a known format; --format takes the others too")
    return plan


def _walk(root: Path, output_folder: Path, format_name: str | None, plan: Plan) -> Iterator[Path]:
    """Documents, apart from hidden ones, Word's lock files and earlier output."""
    output = output_folder.resolve()
    for parent, folders, names in os.walk(root, onerror=plan.unreadable.append):
        here = Path(parent)
        folders[:] = sorted(name for name in folders if name[0] != "." and (here / name).resolve() != output)
        plan.left_out += [here / name for name in folders if (here / name).is_symlink()]
        for path in (here / name for name in sorted(names) if not name.startswith((".", "~$"))):
            other = name_by_extension(path.suffix.lower())
            wanted = has_known_extension(path) or other in _OTHER_DOCUMENTS or (format_name and not other)
            if wanted and (path.is_file() or not path.exists()):
                yield path
            else:
                plan.left_out.append(path)


def protect_inputs(plan: Plan, read: Iterable[Path], report: Output | None) -> None:
    """Refuse to write over anything that the job reads, under whatever name, or to write one file twice."""
    inputs = [*(task.path or sys.stdin.fileno() for task in plan.tasks), *read]
    protected = {_identity(each) for each in inputs} - {None}
    outputs = [task.output for task in plan.tasks]
    for output in [*outputs, report] if report else outputs:
        if _identity(output.file()) in protected:
            raise InputError(f"{output.name} is also an input, which is never replaced: choose another name")
    if report and any(_same_place(report, output) for output in outputs):
        raise InputError(f"the report and a translation cannot both go to {report.name}")


def _same_place(one: Output, other: Output) -> bool:
    if one.path is None or other.path is None:
        return one.path == other.path
    return one.is_file and os.path.realpath(one.path) == os.path.realpath(other.path)


def _identity(file: Path | int | None) -> tuple[int, int] | None:
    """What all the names of one regular file have in common."""
    try:
        status = None if file is None else os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status and stat.S_ISREG(status.st_mode) else None
