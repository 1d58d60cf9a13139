"""Letting Ctrl-C and SIGTERM wait for a good moment."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def on_interrupt(action: Callable[[], None]) -> Iterator[None]:
    """Within the block, either signal calls `action` in place of ending the program."""
    earlier_handlers = {}
    if threading.current_thread() is threading.main_thread():  # no other may set handlers
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier_handlers[number] = signal.signal(number, lambda *_: action())
    try:
        yield
    finally:
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def signals_held(*numbers: int) -> Iterator[None]:
    """Run the Python handlers of these signals after the block, so that none raises inside it."""
    arrived: list[int] = []
    try:
        with contextlib.ExitStack() as restorations:
            is_main_thread = threading.current_thread() is threading.main_thread()
            for number in numbers:
                handler = signal.getsignal(number)
                if is_main_thread and callable(handler):  # handlers run in no other thread
                    restorations.callback(signal.signal, number, handler)
                    signal.signal(number, lambda number, _: arrived.append(number))
            yield
    finally:
        for number in arrived:
            signal.raise_signal(number)
