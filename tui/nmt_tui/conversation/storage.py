"""Conversations on disk. They get there only when someone asks."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from nmt_runtime.errors import InputError
from nmt_runtime.files import atomic_file
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.languages.tags import parse_tag
from nmt_runtime.models import store
from nmt_tui.conversation.turns import MAX_MESSAGE_CHARACTERS, Pair, Turn

FORMAT_VERSION = 1
SUFFIX = ".json"
MAX_FILE_BYTES = 64 * 2**20


class _Versioned(msgspec.Struct, frozen=True):
    format_version: int


class Conversation(_Versioned, frozen=True):
    languages: Pair
    turns: Sequence[Turn]


def folder() -> Path:
    return store.home() / "conversations"


def saved_files() -> list[Path]:
    """The latest first."""
    files = [path for path in folder().glob(f"*{SUFFIX}") if path.is_file()]
    return sorted(files, key=lambda path: path.stat().st_mtime, reverse=True)


def locate(typed: str, suffix: str, base: Path) -> Path:
    """The file that someone means by a name, which is in `base`, or by a path."""
    typed = typed.strip().strip("'\"")  # as a file manager pastes it
    try:
        path = Path(typed).expanduser()
    except RuntimeError:  # "~name" is no user
        path = Path(typed)
    if not path.name or path.name == ".." or typed.endswith("/"):
        raise InputError(f"{typed} is a folder: add a name for the file")
    path = base / path if str(path) == typed == path.name else path.absolute()
    return path if path.suffix.lower() == suffix else path.with_name(path.name + suffix)


def find(typed: str) -> Path:
    """The file that someone wants to open: the one at that path, or else a saved one of that name."""
    return Path(typed).absolute() if Path(typed).is_file() else locate(typed, SUFFIX, folder())


def encode(languages: Pair, turns: Sequence[Turn]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(Conversation(FORMAT_VERSION, languages, turns))) + b"\n"


def write_private(path: Path, data: bytes) -> None:
    """A file that only this user can read."""
    if path.parent == folder():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic_file(path) as file:
        Path(file.name).chmod(0o600)
        file.write(data)


def stamp(path: Path) -> tuple[Path, int, int]:
    """Changes when the file does."""
    status = path.stat()
    return path.resolve(), status.st_mtime_ns, status.st_size


def read(path: Path) -> Conversation:
    if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
        raise InputError(
            f"{path} is not a saved conversation: those are files of under {MAX_FILE_BYTES >> 20} MB"
        )
    try:
        return _parse(decode(path.read_bytes(), ReadOptions(source=None, target=None)))
    except (InputError, msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} cannot be opened as a conversation: {error}") from error


def _parse(text: str) -> Conversation:
    if (version := msgspec.json.decode(text, type=_Versioned).format_version) != FORMAT_VERSION:
        raise InputError(f"its format is {version}, and this release reads {FORMAT_VERSION}")
    conversation = msgspec.json.decode(text, type=Conversation)
    if len({parse_tag(code) for code in conversation.languages} & set(conversation.languages)) != 2:
        raise InputError("it does not name two languages by their codes")
    for number, turn in enumerate(conversation.turns, 1):
        if turn.speaker not in conversation.languages:
            raise InputError(f"turn {number} is in neither of its languages")
        if len(turn.text) > MAX_MESSAGE_CHARACTERS:
            raise InputError(f"turn {number} has over {MAX_MESSAGE_CHARACTERS:,} characters")
    return conversation
