"""A reporter's notes in brackets: telling them from speech, and what they mean."""

import re
from collections.abc import Sequence

from msgspec import structs

from courtscribe.transcript.model import Block, BlockKind
from courtscribe.transcript.parsing.lines import ends_sentence
from courtscribe.transcript.tokens import Token, join_tokens, tokenise

_MAX_NOTE_TOKENS = 60
_CONVENTIONAL_NOTE = re.compile(
    r"(?:sic|ph|phonetic|sp|\?|unclear|inaudible|indiscernible|unintelligible|cross-?talk|laughter"
    r"|laugh(?:s|ing)|(?:\w+ )?pause|(?:indicat|point)ing\b.*"
    r"|demonstrating|gesturing|nod(?:s|ding)\b.*|reading"
    r"|shak(?:es|ing) .*|as read|music|applause|coughs?|noise|silence"
    r"|no (?:audible |verbal )?response"
    r"|(?:the )?witness [a-z]+(?:s|ed|ing)\b.*|(?:through|via) (?:the |an? )?interpreter"
    r"|in english|(?:speech not transcribed|check the yes, no or not) at [\d:]+)[.:]?",
    re.I,
)
_ACTION = re.compile(r"[A-Z][a-z]{3,}ing(?:$| [a-z])|To the ")
"""The start of a note such as "(Whispering to the Court)"."""
_NAME = r"([A-Z][\w.'-]*(?: [A-Z][\w.'-]*){1,4})"
_WITNESS = re.compile(
    rf"[Tt]he witness, {_NAME},"
    rf"|{_NAME},? (?:was |having (?:been )?)?(?:previously |duly |first |been ){{0,4}}"
    r"(?:sworn|affirmed|resume[sd])\b"
)
_EXHIBIT = re.compile(
    r"\bExhibits? (?:No\. |Number )?([A-Z]{0,3}-?\d[\w-]*(?:\(\w\))?|[A-Z]{1,2}\b)"
)
_CLOCK_TIME = re.compile(r"\b\d\d?:\d\d(?: ?(?i:[ap]\.?m\b\.?))?")


def is_note(text: str, follows_sentence: bool) -> bool:
    """Whether the bracketed `text` is a note. Other brackets, such as "(Ann Lee)", are speech."""
    inner = text[1:].rstrip(".,;:?!")[:-1]
    has_full_stop = inner.endswith((".", ":")) or text.endswith(".")
    is_sentence = (
        inner[:1].isupper() and len(inner) > 4 and (has_full_stop or bool(_ACTION.match(inner)))
    )
    return bool(_CONVENTIONAL_NOTE.fullmatch(inner)) or (follows_sentence and is_sentence)


def mark_notes(tokens: Sequence[Token]) -> tuple[Token, ...]:
    """Set `is_spoken` to False on each note among a turn's `tokens`."""
    result = list(tokens)
    for start in [i for i, token in enumerate(tokens) if token.text[0] in "(["]:
        depth = 0
        for stop, token in enumerate(tokens[start : start + _MAX_NOTE_TOKENS], start + 1):
            depth += count_open_brackets(token.text)
            if depth > 0:
                continue
            follows_sentence = not start or ends_sentence(tokens[start - 1].text)
            if is_note(join_tokens(tokens[start:stop]), follows_sentence):
                result[start:stop] = mark_unspoken(tokens[start:stop])
            break
    return tuple(result)


def mark_unspoken(tokens: Sequence[Token]) -> list[Token]:
    return [structs.replace(token, is_spoken=False) for token in tokens]


def count_open_brackets(text: str) -> int:
    return text.count("(") + text.count("[") - text.count(")") - text.count("]")


def create_parenthetical(tokens: Sequence[Token], block_id: int = 0) -> Block:
    text = join_tokens(tokens)[:500]
    witness, exhibit, time = (each.search(text) for each in (_WITNESS, _EXHIBIT, _CLOCK_TIME))
    name = (witness[1] or witness[2]).upper() if witness else ""
    return Block(
        BlockKind.PARENTHETICAL,
        tuple(tokens),
        block_id,
        speaker=None if re.search("WITNESS|JUR|INTERPRETER", name) else name or None,
        exhibit=exhibit[1] if exhibit else None,
        clock_time=time[0] if time else None,
    )


def parse_note(note: str) -> Block:
    """The parenthetical for `note`, which has no brackets of its own."""
    return create_parenthetical(tokenise(f"({note})"))


def format_note(block: Block) -> str:
    return re.sub(r"^[(\[](.*)[)\]]$", r"\1", block.text)
