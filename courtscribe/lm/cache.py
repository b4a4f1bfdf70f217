"""Cache models: counts of the words that followed each short context in earlier speech."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from courtscribe.lm.model import END, START, History


@dataclass(slots=True)
class Followers:
    counts: dict[str, float] = field(default_factory=dict)
    total: float = 0.0


NO_FOLLOWERS = Followers()


class Cache:
    """Counts of 1-grams up to `order`-grams, which halve every `half_life` words if that is set."""

    def __init__(self, order: int, half_life: float | None = None) -> None:
        self.order = order
        self._contexts: dict[History, Followers] = {}
        self._growth_factor = 2 ** (1 / half_life) if half_life else 1.0
        # The increment grows with each word, which avoids decaying every stored count.
        self.increment = 1.0

    def add(self, turn: Iterable[str]) -> None:
        tokens = (START, *turn, END)
        for end in range(1, len(tokens)):
            word = tokens[end]
            self.increment *= self._growth_factor
            for start in range(max(0, end - self.order + 1), end + 1):
                context = tokens[start:end]
                if (followers := self._contexts.get(context)) is None:
                    followers = self._contexts[context] = Followers()
                followers.counts[word] = followers.counts.get(word, 0.0) + self.increment
                followers.total += self.increment
            if self.increment > 1e100:
                self._rescale_counts()

    def lookup(self, history: History) -> Iterator[Followers]:
        """The followers of the last 0, 1, ... `order` - 1 words."""
        tokens = (START, *history[-self.order :])
        for length in range(self.order):
            has_context = length <= len(tokens)
            yield (
                self._contexts.get(tokens[len(tokens) - length :], NO_FOLLOWERS)
                if has_context
                else NO_FOLLOWERS
            )

    def _rescale_counts(self) -> None:
        for context, followers in list(self._contexts.items()):
            counts = {word: count / self.increment for word, count in followers.counts.items()}
            followers.counts = {word: count for word, count in counts.items() if count > 1e-9}
            followers.total = sum(followers.counts.values())
            if not followers.counts:
                del self._contexts[context]
        self.increment = 1.0


def count_turn_followers(history: History) -> tuple[Followers, Followers, Followers]:
    """The followers of the last 0, 1 and 2 words within `history`, which differs per beam."""
    history = history[-120:]
    bigram_followers, trigram_followers = [], []
    index = history.index(history[-1]) if history else 0
    while index < len(history) - 1:
        bigram_followers.append(history[index + 1])
        if index and history[index - 1] == history[-2]:
            trigram_followers.append(history[index + 1])
        index = history.index(history[-1], index + 1)
    return (
        _count_followers(history),
        _count_followers(bigram_followers),
        _count_followers(trigram_followers),
    )


def _count_followers(words: History | list[str]) -> Followers:
    return Followers(Counter(words), len(words)) if words else NO_FOLLOWERS  # type: ignore[arg-type]
