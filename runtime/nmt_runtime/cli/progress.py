"""The progress bar of a translation, which is drawn only at a terminal."""

import sys

from nmt_runtime.console import printable

_LAYOUT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
_LONGEST_NAME = 36


class ProgressBar:
    def __init__(self, name: str, total: int | None) -> None:
        self._bar = None
        if total and sys.stderr is not None and sys.stderr.isatty():
            from tqdm import tqdm

            label = printable(name)[-_LONGEST_NAME:]
            # Batches finish unevenly, so the time left is judged by the average speed.
            self._bar = tqdm(
                desc=label, total=total, bar_format=_LAYOUT, leave=False, smoothing=0, dynamic_ncols=True
            )

    def advance(self, size: float) -> None:
        if self._bar is not None:
            self._bar.update(min(size, self._bar.total - self._bar.n))

    def clear(self) -> None:
        """Make room for output. The bar comes back when it next advances."""
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
