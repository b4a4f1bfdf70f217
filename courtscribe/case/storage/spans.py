"""Following a set of tokens from one version of a text to the next."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from courtscribe.transcript.model import Element
from courtscribe.transcript.structure import is_generated

_CONTEXT_TOKENS = 8
_MAX_GROWTH, _GROWTH_ALLOWANCE = 3, 30


def list_token_ids(elements: Iterable[Element]) -> list[int]:
    return [t.id for element in elements if not is_generated(element) for t in element.tokens]


def follow_span(span: Collection[int], old: Sequence[int], new: Sequence[int]) -> set[int]:
    """The IDs in `new` that replaced a token of `span`, or were inserted between two of them.

    `old` and `new` are all token IDs in order. Tokens that were merely added beside it stay out.
    """
    new_indices = {token_id: index for index, token_id in enumerate(new)}
    old_ids, added = set(old), set[int]()
    start, is_replaced, follows_span = 0, False, False
    for token_id in (*old, None):
        index = len(new) if token_id is None else new_indices.get(token_id)
        if index is None:
            is_replaced |= token_id in span
            follows_span &= token_id in span
            continue
        if is_replaced or (follows_span and token_id in span):
            added.update(other for other in new[start:index] if other not in old_ids)
        start, is_replaced, follows_span = index + 1, False, token_id in span
    return added


def align_span(
    span: Collection[int], old: Sequence[int], new: Sequence[int], matches: Mapping[int, int]
) -> set[int] | None:
    """The IDs of `span` in another source, or None if it cannot be found there.

    `matches` maps the IDs of `old` to those of the same words in `new`.
    """
    # Negative IDs match nothing, whatever IDs the two sources share.
    mapped = [matches.get(token_id, -token_id) for token_id in old]
    indices = [index for index, token_id in enumerate(old) if token_id in span]
    own = {mapped[index] for index in indices}
    found = {token_id for token_id in own if token_id > 0}
    nearby = {
        i
        for index in indices
        for i in range(max(index - _CONTEXT_TOKENS, 0), index + _CONTEXT_TOKENS + 1)
    }
    context = [mapped[i] > 0 for i in nearby.difference(indices) if i < len(old)]
    if (
        len(found) < len(own)
        and 2 * sum(context) < max(len(context), 1)
        and len(found) < 0.7 * len(own)
    ):
        return None
    added = follow_span(own, mapped, new)
    return None if len(added) > _MAX_GROWTH * len(own) + _GROWTH_ALLOWANCE else found | added
