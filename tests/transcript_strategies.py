"""Hypothesis strategies that generate whole transcripts."""

from dataclasses import replace

from hypothesis import strategies as st
from msgspec import structs

from courtscribe.transcript.model import (
    Block,
    BlockKind,
    Role,
    Speaker,
    Status,
    Transcript,
    Turn,
    TurnKind,
)
from courtscribe.transcript.parsing.notes import create_parenthetical
from courtscribe.transcript.structure import complete_transcript
from courtscribe.transcript.tokens import Token, tokenise

LAWYERS = [Speaker(name, Role.LAWYER) for name in ("MS. N\u00da\u00d1EZ", "MR. O'NEIL")]
WITNESSES = [Speaker(name, Role.WITNESS) for name in ("JO PARK", "OREN TULL")]
OFFICERS = [Speaker("THE COURT", Role.JUDGE), Speaker("THE CLERK", Role.OTHER)]
WORDS = [
    *"the car was not on my road when we saw its well-known lights".split() * 3,
    *"Q. A. A Q THE COURT: BY MR. LEE: CERTIFICATE INDEX 1 12 10:15 -- (b) <b> \\par }".split(),
    *("$43,000", "pre-", "Nguy\u1ec5n", "\u5f20\u4f1f", "\U00020bb7"),
]
NOTES = ["(indicating)", "(Witness nods.)", "[inaudible]"]
PARENTHETICALS = [
    "(Exhibit 4(a) admitted.)",
    "(Recess taken at 10:45 a.m.)",
    "(Whereupon, the jury left the courtroom, and the following took place at the bench.)",
]
COVER = ["SUPERIOR COURT", "APPEARANCES:", "FOR THE PEOPLE: ANN LEE", "THE INTERPRETER: SAM HILL"]
CERTIFICATE = ["CERTIFICATE", "I certify that this is correct.", "B. Kay, CSR 1234"]


def start_paragraph(tokens):
    return (structs.replace(tokens[0], starts_paragraph=True), *tokens[1:])


def create_verbatim_block(lines):
    tokens = (token for line in lines for token in start_paragraph(tokenise(line)))
    return Block(BlockKind.VERBATIM, tuple(tokens))


@st.composite
def draw_speech(draw):
    """One to three paragraphs. Each ends a sentence, and may have a note inside it."""
    tokens = []
    for _ in range(draw(st.sampled_from([1, 1, 1, 2, 3]))):
        words = tokenise(" ".join(draw(st.lists(st.sampled_from(WORDS), max_size=25))))
        note = draw(st.sampled_from(["", "", "", *NOTES])).split()
        paragraph = (
            # A later paragraph that starts with "LEE:" cannot be told from a turn.
            *tokenise("Well, we saw it on the road and" if tokens else "Well,"),
            *words,
            *(Token(text, is_spoken=False) for text in note),
            Token(draw(st.sampled_from(["then.", "then?"]))),
        )
        tokens += start_paragraph(paragraph) if tokens else paragraph
    return tuple(tokens)


@st.composite
def draw_examination(draw):
    lawyer, witness = draw(st.sampled_from(LAWYERS)), draw(st.sampled_from(WITNESSES))
    examination = draw(st.sampled_from(["direct", "cross", "redirect"]))
    oath = f"{witness.label}, having been duly sworn, testified as follows:"
    heading = tokenise(f"{examination.upper()} EXAMINATION")
    elements = [
        Block(BlockKind.SWORN, tokenise(oath), speaker=witness.label),
        Block(BlockKind.HEADING, heading, examination=examination),
        Block(BlockKind.BY_LINE, tokenise(f"BY {lawyer.label}:"), speaker=lawyer.label),
    ]
    for kind in [TurnKind.QUESTION, *draw(st.lists(st.sampled_from(TurnKind), max_size=6))]:
        speaker = {TurnKind.QUESTION: lawyer, TurnKind.ANSWER: witness}.get(kind) or draw(
            st.sampled_from([*LAWYERS, *OFFICERS, witness])
        )
        elements.append(Turn(speaker, draw(draw_speech()), kind=kind, is_kind_fixed=True))
        notes = draw(st.lists(st.sampled_from(PARENTHETICALS), max_size=2))
        elements += (create_parenthetical(tokenise(note)) for note in notes)
    return elements


@st.composite
def draw_transcript(draw):
    """Each spoken word takes half a second, and 3 s separate the turns."""
    examinations = draw(st.lists(draw_examination(), min_size=1, max_size=3))
    elements, time = [], draw(st.sampled_from([0.0, 3599.5]))
    for element in (element for examination in examinations for element in examination):
        if isinstance(element, Turn):
            start, tokens = time, []
            for token in element.tokens:
                if token.is_spoken:
                    token, time = structs.replace(token, start=time, end=time + 0.5), time + 0.5
                tokens.append(token)
            element, time = replace(element, tokens=tuple(tokens), start=start, end=time), time + 3
        elements.append(element)
    if draw(st.booleans()):
        elements = [create_verbatim_block(COVER), *elements, create_verbatim_block(CERTIFICATE)]
    status = draw(st.sampled_from(Status))
    return complete_transcript(Transcript("day", tuple(elements), status=status))


@st.composite
def draw_edited_transcript(draw, transcript):
    """`transcript` after insertions, deletions, moves and changes of words, speakers and status."""
    elements = list(transcript.elements)
    for operation in draw(st.lists(st.integers(0, 5), max_size=6)):
        index = draw(st.integers(0, len(elements) - 1))
        element = elements[index]
        if operation == 0:
            elements[index:index] = draw(draw_examination())
        elif operation == 1 and len(elements) > 1:
            del elements[index]
        elif operation == 2:
            elements.insert(draw(st.integers(0, len(elements) - 1)), elements.pop(index))
        elif operation == 3:
            start, stop = sorted(draw(st.integers(0, len(element.tokens))) for _ in range(2))
            inserted = draw(st.just(()) | draw_speech())
            tokens = (*element.tokens[:start], *inserted, *element.tokens[stop:])
            elements[index] = replace(element, tokens=tokens)
        elif isinstance(element, Turn):
            speaker = draw(st.sampled_from([*LAWYERS, *WITNESSES, Speaker("X", Role.OTHER)]))
            elements = [
                replace(other, person=speaker)
                if other is element
                or (operation == 5 and isinstance(other, Turn) and other.person == element.person)
                else other
                for other in elements
            ]
    status = draw(st.sampled_from(Status))
    return complete_transcript(replace(transcript, elements=tuple(elements), status=status))
