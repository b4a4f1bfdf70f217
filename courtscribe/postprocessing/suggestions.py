"""Changes that are offered to the reporter, and made only when they are accepted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from courtscribe.postprocessing.corrections import CorrectionMemory
from courtscribe.postprocessing.events import find_events
from courtscribe.transcript.model import Block, Element, Transcript
from courtscribe.transcript.rewriting import rewrite_tokens
from courtscribe.transcript.structure import is_generated
from courtscribe.transcript.tokens import SEALED, join_tokens


@dataclass(frozen=True)
class Suggestion:
    id: str
    """It stays the same when other suggestions are accepted."""
    turn_index: int
    text: str
    reason: str
    span: slice | None = None
    """The spoken tokens that `text` replaces. None if `blocks` are inserted instead."""
    blocks: tuple[Block, ...] = ()
    precedes_turn: bool = False


def find_suggestions(
    transcript: Transcript, memory: CorrectionMemory, examples: Iterable[Block] = ()
) -> list[Suggestion]:
    """In the order of the transcript. `examples` are blocks that the reporter has typed."""
    events = (
        Suggestion(
            f"{event.name}-{transcript.turns[event.turn_index].id}",
            event.turn_index,
            " ".join(block.text for block in event.blocks),
            event.reason,
            blocks=event.blocks,
            precedes_turn=event.precedes_turn,
        )
        for event in find_events(transcript, examples)
    )
    suggestions = (*events, *_find_repeated_mishearings(transcript, memory))
    return sorted((s for s in suggestions if SEALED not in s.text), key=lambda s: s.turn_index)


def accept_suggestion(transcript: Transcript, suggestion: Suggestion) -> Transcript:
    """`suggestion` may have been found in a masked copy of `transcript`."""
    turn = transcript.turns[suggestion.turn_index]
    elements: list[Element] = [each for each in transcript.elements if not is_generated(each)]
    index = next(index for index, element in enumerate(elements) if element is turn)
    if suggestion.span:
        tokens = rewrite_tokens(turn.tokens, suggestion.text.split(), suggestion.span)
        elements[index] = replace(turn, tokens=tokens)
    else:
        index += not suggestion.precedes_turn
        elements[index:index] = suggestion.blocks
    return replace(transcript, elements=tuple(elements))


def _find_repeated_mishearings(
    transcript: Transcript, memory: CorrectionMemory
) -> Iterator[Suggestion]:
    for index, turn in enumerate(transcript.turns):
        for span, text, _ in memory.find_matches(turn.words):
            if SEALED not in (heard := join_tokens(turn.spoken_tokens[span])):
                reason = f'instead of "{heard}", as you corrected it elsewhere'
                yield Suggestion(
                    f"word-{turn.spoken_tokens[span.start].id}", index, text, reason, span
                )
