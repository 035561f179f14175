"""Connects a training run in C++ to Python: progress text, callbacks at each snapshot (periodic test), and Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from acerlab import _core
from acerlab._run import Snapshot

Callback = Callable[[Snapshot], object]


class Monitor:
    """Stores a callback's exception, or Ctrl-C, in `error` until the run reaches a point where it can stop."""

    def __init__(self, progress: bool, callbacks: Sequence[Callback], waits_for_snapshots: bool) -> None:
        self._stream = sys.stderr if progress else None
        self._callbacks = callbacks
        self._stopped = False
        self.terminal = self._stream is not None and self._stream.isatty()
        self.waits_for_snapshots = waits_for_snapshots  # needed if a callback may stop the run
        self.error: BaseException | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Defers the first Ctrl-C, unless the program has its own handler. A second Ctrl-C interrupts at once."""
        on_main_thread = threading.current_thread() is threading.main_thread()
        holds = on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if holds:
            signal.signal(signal.SIGINT, self._interrupt)
        try:
            yield
        finally:
            if holds:
                signal.signal(signal.SIGINT, signal.default_int_handler)

    def _interrupt(self, *_: object) -> None:
        self.error = KeyboardInterrupt()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def log(self, text: bytes) -> None:
        if self._stream is not None:
            print(text.decode(errors="replace"), end="", file=self._stream, flush=True)

    def on_snapshot(self, found: "_core._Snapshot", variant: str | None = None) -> None:
        snapshot = Snapshot._of(found, variant)
        try:
            for callback in self._callbacks:
                answer = callback(snapshot)
                self._stopped |= answer is False or answer is np.False_
        except BaseException as error:
            self.error = error

    def should_stop(self) -> bool:
        return self._stopped or self.error is not None
