"""How many threads the core may start, and keeping BLAS from starting more under them."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral

import scipy.linalg  # noqa: F401  loads the core's BLAS, which the controller must see
from threadpoolctl import ThreadpoolController




class _BlasLimit:
    """BLAS's limit is process-wide, so the first caller lowers it and the last restores it."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self.lock = threading.Lock()
        self.holders = 0
        self.saved: list[int] = []

    def current(self) -> int:
        with self.lock:
            limits = self.saved or [library.get_num_threads() for library in self.libraries]
        return max(1, min(limits)) if limits else _processors()

    def hold(self) -> None:
        with self.lock:
            self.holders += 1
            if self.holders == 1:
                self.saved = [library.get_num_threads() for library in self.libraries]
                for library in self.libraries:
                    library.set_num_threads(1)

    def release(self) -> None:
        with self.lock:
            self.holders -= 1
            if self.holders == 0:
                for library, limit in zip(self.libraries, self.saved, strict=True):
                    library.set_num_threads(limit)
                self.saved = []

    def after_fork(self) -> None:
        """The threads that held the limit, or the lock, do not exist in the child."""
        self.lock = threading.Lock()
        if self.saved:
            self.holders = 1
            self.release()


_limit = _BlasLimit()
os.register_at_fork(after_in_child=_limit.after_fork)


def _processors() -> int:
    from joblib import cpu_count  # slow to import, and seldom needed

    return int(cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """None follows the BLAS limit in force; -1 is every processor, -2 all but one, and so on."""
    if n_jobs is None:
        return _limit.current()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    return min(int(n_jobs), 1024) if n_jobs > 0 else max(1, _processors() + 1 + int(n_jobs))


@contextmanager
def training_threads(n_jobs: int | None) -> Iterator[int]:
    """The thread count for a call that uses BLAS, which is serial meanwhile."""
    threads = thread_count(n_jobs)
    _limit.hold()
    try:
        yield threads
    finally:
        _limit.release()
