"""A transcript as one flat sequence of items, which is what the aligner and the merge work on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from msgspec import Struct, structs
from rapidfuzz.distance import Levenshtein

from courtscribe.text.normalise import normalise_word
from courtscribe.transcript.model import Block, BlockKind, Element, Transcript, Turn
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.structure import assign_ids, get_label, is_generated
from courtscribe.transcript.tokens import SEALED, Token, join_tokens

_MASK_KEY = "\0mask"


class Item(Struct, frozen=True, omit_defaults=True, gc=False):
    """A token, or the start of an element."""

    key: str
    """Two items with the same key print the same."""
    id: int
    token: Token | None = None
    turn: Turn | None = None
    block: Block | None = None
    last_id: int = 0
    """For a run of masks, which is one item: the ID of its last token."""

    @property
    def is_mask(self) -> bool:
        return self.key.startswith(_MASK_KEY)

    @property
    def loose_key(self) -> str:
        """The same whatever the punctuation, the capitals and the speaker."""
        if self.token is None:
            return "\0turn" if self.turn else "\0block"
        text = self.token.text
        return _MASK_KEY if self.is_mask else " ".join(normalise_word(text)) or text


def flatten_elements(elements: Iterable[Element], collapses_masks: bool = False) -> list[Item]:
    items: list[Item] = []
    for element in elements:
        if is_generated(element):
            continue
        items.append(_create_start_item(element))
        for index, token in enumerate(element.tokens):
            if collapses_masks and (token.text == SEALED or not token.text.strip("*")):
                run = items.pop() if items[-1].is_mask else Item(_MASK_KEY, token.id)
                # The length tells the masks of two seals apart.
                items.append(Item(run.key + token.text, run.id, token, last_id=token.id))
            else:
                flags = "\n" * (token.starts_paragraph and index > 0) + "\0" * (not token.is_spoken)
                items.append(Item(flags + token.text, token.id, token))
    return items


def assemble_elements(items: Sequence[Item]) -> Iterator[Element]:
    """The inverse of `flatten_elements`. An element whose tokens are unchanged is reused."""
    element: Element = Block(BlockKind.VERBATIM)
    tokens: list[Token] = []
    for item in (*items, Item("", 0)):
        if item.token:
            tokens.append(item.token)
            continue
        if tokens or isinstance(element, Turn):
            is_unchanged = tuple(tokens) == element.tokens
            yield element if is_unchanged else replace(element, tokens=tuple(tokens))
        element, tokens = item.turn or item.block or element, []


def diff_keys(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[bool, range, range]]:
    """Alternately equal and different regions, with their indices in both sequences."""
    # Unlike Indel, Levenshtein aligns two long days in linear memory.
    opcodes = Levenshtein.opcodes(first, second, score_hint=64)
    for is_equal, group in groupby(opcodes, lambda opcode: opcode.tag == "equal"):
        run = list(group)
        yield (
            is_equal,
            range(run[0].src_start, run[-1].src_end),
            range(run[0].dest_start, run[-1].dest_end),
        )


def align_items(first: Sequence[Item], second: Sequence[Item]) -> dict[int, int]:
    """Index in `first` -> index in `second`, for each item that both have."""
    regions = diff_keys(*([item.loose_key for item in items] for items in (first, second)))
    return {
        index: other_index
        for is_equal, indices, other_indices in regions
        if is_equal
        for index, other_index in zip(indices, other_indices, strict=True)
    }


def carry_ids(old: Transcript, new: Transcript, last_id: int) -> Transcript:
    """`new`, with the IDs of what it shares with `old`, and IDs above `last_id` for the rest."""
    old_items, new_items = flatten_elements(old.elements), flatten_elements(new.elements)
    ids = {new_items[i].id: old_items[j].id for i, j in align_items(new_items, old_items).items()}

    def renumber_tokens(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
        return tuple([structs.replace(token, id=ids.get(token.id, 0)) for token in tokens])

    def renumber_element(element: Element) -> Element:
        element = replace(
            element, id=ids.get(element.id, 0), tokens=renumber_tokens(element.tokens)
        )
        return (
            replace(element, label=renumber_tokens(element.label))
            if isinstance(element, Turn)
            else element
        )

    elements = tuple(renumber_element(e) for e in new.elements if not is_generated(e))
    return assign_ids(replace(new, elements=elements, last_id=last_id))


def measure_similarity(first: Transcript, second: Transcript) -> float:
    """The share of the shorter one's spoken words that the other has in the same order."""
    keys = [
        [normalise_word(token.text) for turn in each.turns for token in turn.spoken_tokens]
        for each in (first, second)
    ]
    shorter, longer = sorted(map(len, keys))
    return (longer - Levenshtein.distance(keys[0], keys[1], score_hint=64)) / max(shorter, 1)


def get_label_note(element: Element) -> str:
    """Such as "(via Zoom):"."""
    _, bracket, note = join_tokens(get_label(element)).partition("(")
    return bracket + note


def _create_start_item(element: Element) -> Item:
    if isinstance(element, Block):
        return Item(f"\0{element.kind}", element.id, block=element)
    kind = element.kind if element.is_kind_fixed else ""
    key = f"\0{get_speaker_key(element.speaker)} {kind} {get_label_note(element)}"
    return Item(key, element.id, turn=element)
