"""What all our commands share: messages on standard error, and failures as one line and an exit status."""

import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from nmt_runtime.errors import NmtError

FAILED = 1
INTERRUPTED = 130  # 128 and the signal's number, as a shell reports it

# Control codes, marks that reorder a line, and the stand-ins for a file name's undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` as one line that cannot command a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(message: str) -> None:
    """Print one line on standard error, above any progress bar."""
    if sys.stderr is not None and "tqdm" in sys.modules:
        sys.modules["tqdm"].tqdm.write(printable(message), file=sys.stderr)
    else:
        click.echo(printable(message), err=True)


def can_ask() -> bool:
    """Whether a person is there to answer a question."""
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def describe(error: NmtError | OSError) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    name = error.filename2 or error.filename
    return (
        f"{os.fsdecode(name)}: {error.strerror}"
        if isinstance(name, str | bytes | os.PathLike)
        else error.strerror
    )


def run(command: click.Command, arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command as the whole process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Unwinding, unlike dying at once, removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    status = exit_status(command, arguments)
    try:
        _flush_output()
    except OSError:
        # Python flushes again as it exits, and would print the same failure with a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def exit_status(command: click.Command, arguments: Sequence[str] | None = None) -> int:
    """Run a command, and say in one line what went wrong, if anything did."""
    try:
        status = command.main(arguments, standalone_mode=False)
        _flush_output()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(" ".join(error.format_message().split()), error.exit_code)
    except (click.Abort, KeyboardInterrupt) as error:
        if isinstance(error.__cause__, EOFError):  # click takes any early end of a file for a Ctrl-D
            return _fail(f"unexpected end of input: {error.__cause__}")
        say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:  # the reader has had enough; inside a command, click ends it just as quietly
        return FAILED
    except (NmtError, OSError) as error:
        return _fail(describe(error))
    except MemoryError:
        return _fail("out of memory")
    return status if isinstance(status, int) else 0


def _fail(message: str, status: int = FAILED) -> int:
    say(f"error: {message}")
    return status


def _flush_output() -> None:
    if sys.stdout is not None:
        sys.stdout.flush()
