"""Prefetching an iterator's items in a background thread."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor


def prefetch_items[Item](items: Iterable[Item], depth: int) -> Iterator[Item]:
    """Buffer up to `depth` of `items` in a background thread, which starts immediately."""
    iterator = iter(items)
    executor = ThreadPoolExecutor(1)
    pending = deque(executor.submit(next, iterator, None) for _ in range(depth))

    def iterate_results() -> Iterator[Item]:
        try:
            while (item := pending.popleft().result()) is not None:
                pending.append(executor.submit(next, iterator, None))
                yield item
        finally:
            executor.shutdown(cancel_futures=True)

    return iterate_results()
