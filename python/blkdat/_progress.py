"""Progress of long jobs: a bar in a notebook, a line on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

type Watcher = Callable[[str, int, int], object]
type Progress = bool | Watcher | None

# A job that ends sooner shows nothing.
_QUIET_SECONDS = 0.5


@contextmanager
def watching(progress: Progress) -> Iterator[Watcher | None]:
    """What a native job should report to, given the `progress` argument of `open`."""
    if callable(progress):
        yield progress
        return
    bar = _choose_bar(progress)
    try:
        yield bar
    finally:
        if bar:
            bar.clear()


def _choose_bar(progress: bool | None) -> _Bar | None:
    if progress is False:
        return None
    # Only a notebook's shell has a kernel. Where IPython is not imported, there is none.
    if "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        return _NotebookBar()
    return _Bar() if sys.stderr and (progress or sys.stderr.isatty()) else None


class _Bar:
    """One line on standard error, rewritten in place."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if total and time.monotonic() - self._started >= _QUIET_SECONDS:
            self._show(f"{stage}: {done / total:.0%} of {total / 1e6:,.0f} MB", done / total)

    def _show(self, text: str, fraction: float) -> None:
        self._width = max(self._width, len(text))
        print(f"\r{text:{self._width}}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)


class _NotebookBar(_Bar):
    """A cell output that is updated in place. It needs no widgets."""

    _handle: Any = None

    def _show(self, text: str, fraction: float) -> None:
        html = f'<progress value="{fraction:.3f}"></progress> {text}'
        self._display({"text/html": html, "text/plain": text})

    def clear(self) -> None:
        if self._handle:
            self._display({"text/html": "", "text/plain": ""})

    def _display(self, bundle: dict[str, str]) -> None:
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)
