"""The time that a student's code has taken, and how it is stopped when that time is up."""

import ctypes
import sys
import threading
from collections.abc import Callable
from time import process_time
from typing import TypeVar

T = TypeVar("T")

TICK = 0.1  # seconds between two looks at the clock
ASLEEP = 0.002  # seconds. Code that computes for less than this in a tick is waiting for something.


class OutOfTime(BaseException):
    """Not an Exception, so that a student's `except Exception` lets it through."""


class Clock:
    """Counts the seconds in which code computes or sleeps.

    It does not count those that other programs take, so a busy computer changes no mark.
    """

    slept = 0.0

    def now(self) -> float:
        return process_time() + self.slept

    def run_until(self, deadline: float, work: Callable[[], T]) -> T:
        """Call `work`. At the deadline, raise OutOfTime at whichever line it has reached.

        Under a debugger there is no deadline.
        """
        thread = ctypes.c_ulong(threading.get_ident())
        running = threading.Lock()
        # A debugger traces Python or, from 3.12, monitors it as tool 0. breakpoint() starts one
        # later, which shows in the f_trace of this frame. coverage.py traces too, but is none.
        debugger = sys.gettrace() or (hasattr(sys, "monitoring") and sys.monitoring.get_tool(0))
        frame = sys._getframe()

        def watch() -> None:
            before = process_time()
            # It tries again and again, as a bare `except:` may swallow the exception.
            while not running.acquire(timeout=TICK):
                if (debugger or frame.f_trace) and "coverage" not in sys.modules:
                    return
                if process_time() - before < ASLEEP:
                    self.slept += TICK
                before = process_time()
                if self.now() > deadline:
                    # Unlike an alarm this works on Windows. Unlike tracing it slows nothing down.
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(OutOfTime))

        watcher = threading.Thread(target=watch)
        try:
            with running:
                watcher.start()
                return work()
        finally:
            watcher.join()
