"""Progress bars, on standard error."""

from collections.abc import Iterable, Iterator
from typing import Any

from tqdm import tqdm


def create_progress_bar(description: str, total: float | None) -> "tqdm[Any]":
    """Shown on a terminal only, so that logs and pipes stay clean."""
    bar_format = "{l_bar}{bar}| {elapsed}<{remaining}" if total else None
    return tqdm(desc=description, total=total, disable=None, leave=False, bar_format=bar_format)


def track_progress[Item](
    items: Iterable[Item], description: str, total: int | None
) -> Iterator[Item]:
    with create_progress_bar(description, total) as bar:
        for item in items:
            yield item
            bar.update()
