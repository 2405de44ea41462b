"""Work on several photos at once."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from . import machine

_MOST_THREADS = 8  # each may hold a full-size photo


def in_parallel[Job, Outcome](work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> Iterator[Outcome]:
    """Like `map`, on every core. It reads only a little ahead, so memory stays flat."""
    threads = min(machine.cores(), _MOST_THREADS)
    pending: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            pending.append(pool.submit(work, job))
            while pending and (pending[0].done() or len(pending) > 2 * threads):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
