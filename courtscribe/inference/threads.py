"""Dividing the CPU cores between encoder threads and the main thread."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch

_CORE_COUNT = torch.get_num_threads()
# Two encoders on half the cores each keep every core busy while the search holds the GIL.
WORKER_COUNT = min(2, _CORE_COUNT)


def create_encoder_pool(worker_count: int = WORKER_COUNT) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(
        worker_count, initializer=_set_thread_count, initargs=(_CORE_COUNT // WORKER_COUNT,)
    )


@contextmanager
def limit_torch_threads() -> Iterator[None]:
    """Use fewer torch threads, whose busy-waiting would slow encoders or audio decoding."""
    previous_count = torch.get_num_threads()
    _set_thread_count(max(1, _CORE_COUNT // 4))
    try:
        yield
    finally:
        _set_thread_count(previous_count)


def _set_thread_count(count: int) -> None:
    # torch initialises each thread on first use, which would override `set_num_threads`.
    torch.get_num_threads()
    torch.set_num_threads(count)
