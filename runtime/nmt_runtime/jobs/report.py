"""What became of each file, and what was flagged in it."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from nmt_runtime.passage import Flag

FORMAT_VERSION = 1
_EXAMPLES = 5


class FileEntry(msgspec.Struct, kw_only=True, omit_defaults=True):
    file: str
    output: str
    status: Literal["translated", "unchanged", "skipped", "failed", "checked"]
    source: str | None = None
    target: str | None = None
    models: tuple[str, ...] = ()
    error: str | None = None


class FlagEntry(msgspec.Struct, kw_only=True):
    file: str
    line: int
    kind: str
    message: str
    source: str


@dataclass(slots=True)
class Report:
    complete: bool = False  # otherwise only the first few flags are kept, and the rest are counted
    files: list[FileEntry] = field(default_factory=list)
    flags: list[FlagEntry] = field(default_factory=list)
    kinds: Counter[str] = field(default_factory=Counter)

    def add_flags(self, file: str, flags: Iterable[Flag]) -> None:
        for flag in sorted(flags, key=lambda flag: flag.line):
            self.kinds[flag.kind] += 1
            if self.complete or len(self.flags) < _EXAMPLES:
                self.flags.append(
                    FlagEntry(
                        file=file, line=flag.line, kind=flag.kind, message=flag.message, source=flag.source
                    )
                )

    def count(self, status: str) -> int:
        return sum(entry.status == status for entry in self.files)

    def flag_summary(self) -> list[str]:
        if not self.kinds:
            return []
        total = self.kinds.total()
        kinds = ", ".join(f"{kind} {count}" for kind, count in self.kinds.most_common())
        more = "; --report lists them all" if total > _EXAMPLES and not self.complete else ""
        examples = [f"  {flag.file}:{flag.line}: {flag.message}" for flag in self.flags[:_EXAMPLES]]
        return [
            f"{total} {'place' if total == 1 else 'places'} flagged for checking ({kinds}){more}:",
            *examples,
        ]

    def to_json(self) -> bytes:
        content = {"format_version": FORMAT_VERSION, "files": self.files, "flags": self.flags}
        text = json.dumps(msgspec.to_builtins(content), indent=2, ensure_ascii=False)
        # A file name need not be valid Unicode, and its stray bytes then become JSON escapes.
        return f"{text}\n".encode(errors="backslashreplace")
