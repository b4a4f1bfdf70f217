"""Names for numbered speakers, from the way that others address them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from courtscribe.transcript.model import Role, Turn
from courtscribe.transcript.speakers import is_numbered_speaker

# A vocative is set off by punctuation on both sides, unlike the name in "Did you see Mr. Lee?"
_VOCATIVE = re.compile(
    r"(?:^|[,.?!] )(?P<title>Mr|Mrs|Ms|Miss|Dr)\.? (?P<name>[^\W\d_a-z][\w'\u2019-]+)(?=[,.?!]|$)"
)
_THANKS = re.compile(r"\b(thank you|thanks)( very much)?$", re.I)
_CONTEXT_WORD_COUNT = 12


def suggest_names(turns: Sequence[Turn]) -> dict[int, str]:
    """Turn index -> a name, at the turn where each numbered speaker was first addressed by it."""
    votes: Counter[tuple[str, str]] = Counter()
    first_indices: dict[tuple[str, str], int] = {}
    for index, name, weight in _find_addressees(turns):
        if is_numbered_speaker(label := turns[index].speaker):
            votes[label, name] += weight
            first_indices.setdefault((label, name), index)
    names_by_label: dict[str, str] = {}
    for (label, name), _ in votes.most_common():
        if name not in names_by_label.values():
            names_by_label.setdefault(label, name)
    return {first_indices[pair]: pair[1] for pair in names_by_label.items()}


def _find_addressees(turns: Sequence[Turn]) -> Iterator[tuple[int, str, int]]:
    """The index of the addressee's turn, the name, and the weight of this evidence."""
    for index, turn in enumerate(turns):
        for match in _VOCATIVE.finditer(turn.text):
            before, after = turn.text[: match.start()], turn.text[match.end() :]
            is_thanked = bool(_THANKS.search(before))
            other = index - 1 if is_thanked else index + 1
            is_near = len((before if is_thanked else after).split()) <= _CONTEXT_WORD_COUNT
            if is_near and 0 <= other < len(turns) and turns[other].speaker != turn.speaker:
                title = match["title"] + "." * (match["title"] != "Miss")
                yield other, f"{title} {match['name']}".upper(), 1 + (turn.role is Role.JUDGE)
