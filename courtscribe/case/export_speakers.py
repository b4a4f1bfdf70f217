"""Who speaks a paragraph of an edited DOCX in which nothing names the speaker any more."""

from dataclasses import replace

from msgspec import structs

from courtscribe.case.storage.items import align_items, flatten_elements
from courtscribe.transcript.layout.paragraphs import format_turn_label
from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Element,
    Role,
    Transcript,
    Turn,
    TurnKind,
)
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.tokens import tokenise


def restore_speakers(changed: Transcript, baseline: Transcript) -> Transcript:
    """A turn keeps its speaker if it was restyled as colloquy, or its witness's heading is gone.

    Colloquy without a label that was no turn before is a new paragraph of the turn above it.
    """
    old, new = flatten_elements(baseline.elements), flatten_elements(changed.elements)
    originals = {new[i].id: old[j].turn for i, j in align_items(new, old).items() if new[i].turn}
    names_before, names_after = map(_list_named_witnesses, (baseline, changed))
    lost_names, new_names = names_before - names_after, names_after - names_before
    witness = next((s for s in baseline.speakers if s.role is Role.WITNESS), None)
    elements: list[Element] = []
    for element in changed.elements:
        original, previous = originals.get(element.id), next(reversed(elements), None)
        witness = original.person if original and original.role is Role.WITNESS else witness
        if isinstance(element, Turn) and _is_unlabelled(element):
            if not original and isinstance(previous, Turn):
                first = structs.replace(element.tokens[0], starts_paragraph=True)
                tokens = (*previous.tokens, first, *element.tokens[1:])
                elements[-1] = replace(previous, tokens=tokens)
                continue
            if original:
                element = replace(element, person=original.person)
                label = () if _is_unlabelled(original) else tokenise(format_turn_label(element))
                element = replace(element, label=label)
        elif isinstance(element, Turn) and witness and element.role is Role.WITNESS:
            name = get_speaker_key(element.speaker)
            lacks_heading = get_speaker_key(witness.label) in lost_names and name not in new_names
            element = replace(element, person=witness) if lacks_heading else element
        elements.append(element)
    return replace(changed, elements=tuple(elements))


def _list_named_witnesses(transcript: Transcript) -> set[str]:
    blocks = (
        e for e in transcript.elements if isinstance(e, Block) and e.kind is not BlockKind.BY_LINE
    )
    return {get_speaker_key(block.speaker) for block in blocks if block.speaker}


def _is_unlabelled(turn: Turn) -> bool:
    return turn.kind is TurnKind.COLLOQUY and turn.is_kind_fixed and not turn.label
