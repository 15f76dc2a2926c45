"""How large and how deep a file may be. Each limit is far above any real document."""

from nmt_runtime.errors import InputError

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 100 * MEGABYTE  # a text format, or all the parts of a zipped one that hold prose
MAX_ZIPPED_BYTES = 1_000 * MEGABYTE
MAX_UNZIPPED_BYTES = 2_000 * MEGABYTE
MAX_MEMBERS = 50_000
MAX_DEPTH = 200


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise InputError(f"{what} is over the limit of {limit // MEGABYTE:,} MB; split it into smaller files")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"the file is nested more than {MAX_DEPTH} levels deep, which is the limit")
