"""Speaker labels, as against other text before a colon."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from courtscribe.transcript.parsing.names import PARTICLES, collapse_letters, has_title
from courtscribe.transcript.roles import infer_role_from_label
from courtscribe.transcript.speakers import get_speaker_key

_LABEL = re.compile(
    r"((?:[^\W_]|[+@])[^:;?!()\[\]]{0,79}?)((?:\s*+[(\[][^()\[\]]{1,60}[)\]]){0,2})"
    r"\s?[:\uff1a](?!(?<=\d.)\d|//)"
)
_MAX_LABEL_LENGTH = 200
_MAX_NAME_WORDS = 7
_NOT_A_SPEAKER = re.compile(
    r"(FOR|BEFORE|APPEARANCES?|QUESTION|ANSWER|RECORD|DATE|RE|ALSO PRESENT|BY)\b|.*\b(FOR THE|BY$)"
    r"|(CASE( NO\.?| NUMBER)?|TEL(EPHONE)?\.?|FAX|PHONE|E-?MAIL|TITLE|SUBJECT|TIME|PLACE)$"
    r"|(PAGE|LINE|CHANGE|REASON( FOR CHANGE)?|SHOULD READ|IN RE)$"
)
_INTRODUCES_QUOTATION = re.compile(
    r".*\b(say|says|said|saying|wrote|writes|reads|asks|asked|replied|responded|follows|following"
    r"|is|was|are|were|this|that|quote|you|me|it)$",
    re.I,
)

# A typing or OCR error can replace or omit a label's colon.
_DAMAGED_LABEL = re.compile(
    r"(?:(?:MRS?|MS|DR)\.? [A-Z'-]{2,30}|THE (?:COURT|WITNESS))[;.]? +(?:[A-Z][a-z]|I [a-z])"
)


class Label(NamedTuple):
    name: str
    note: str
    """Such as "(via Zoom)"."""
    end: int
    """The index after the colon."""


def match_label(text: str) -> Label | None:
    head = text[:_MAX_LABEL_LENGTH]
    if (":" not in head and "\uff1a" not in head) or not (match := _LABEL.match(head)):
        return None
    name = collapse_letters(match[1])
    if len(name.split()) > _MAX_NAME_WORDS:
        return None
    # Meeting software numbers participants who have the same name.
    if (note := match[2].strip())[1:-1].isdecimal():
        return Label(f"{name} {note}", "", match.end())
    return Label(name, note, match.end())


def is_courtroom_label(name: str) -> bool:
    return len(name.split()) <= 6 and bool(infer_role_from_label(name) or has_title(name))


def is_capitals(name: str) -> bool:
    """True of "MR. McBRIDE" and "MS. van der BERG", and of scripts without case."""
    text = " ".join(word for word in name.split() if word not in PARTICLES)
    return any(map(str.isalpha, text)) and sum(map(str.islower, text)) <= len(text) / 4


def resembles_name(name: str) -> bool:
    """Whether a person could take `name` before a colon for a speaker."""
    words = [word for word in name.split() if word not in PARTICLES]
    return (
        any(map(str.isalpha, name))
        and all(not word[0].islower() for word in words)
        and not _NOT_A_SPEAKER.match(name.upper())
        and not _INTRODUCES_QUOTATION.match(name)
    )


def resembles_label(text: str, is_paged: bool) -> bool:
    """Whether a person could take the start of `text` for a speaker label."""
    if not (label := match_label(text)):
        return bool(_DAMAGED_LABEL.match(text))
    if is_paged:
        return resembles_name(label.name.removeprefix("FOR "))
    return len(label.name.split()) <= 3 or not _INTRODUCES_QUOTATION.match(label.name)


def find_speaker_names(texts: Iterable[str], is_paged: bool = False) -> Counter[str]:
    """The names before a colon in `texts` that are speakers, each with its count."""
    texts = list(texts)
    counts = Counter(label.name for label in map(match_label, texts) if label)
    capital_keys = {get_speaker_key(name) for name in counts if is_capitals(name)}
    capital_count = sum(count for name, count in counts.items() if is_capitals(name))
    is_all_capitals = is_paged and sum(map(str.isupper, texts)) > max(len(texts) * 0.9, 20)
    # On pages, any word can start a line, so only labels with a title or an office are evidence.
    titled = [
        n for n in counts.elements() if is_paged and is_courtroom_label(n) and resembles_name(n)
    ]
    uses_capitals = capital_count > counts.total() / 2 or (
        is_paged and (counts.total() < 20 or sum(map(is_capitals, titled)) > len(titled) / 2)
    )
    # Meeting software labels every paragraph, with whatever name a participant typed.
    formal_count = sum(
        n for name, n in counts.items() if name.isupper() and is_courtroom_label(name)
    )
    labels_every_line = not is_paged and counts.total() > max(len(texts) * 0.6, 2 * formal_count)

    def is_speaker(name: str) -> bool:
        if _NOT_A_SPEAKER.match(name.upper()):
            return False
        # Not "I told the Court", which names an office too.
        is_named = resembles_name(name) or has_title(name) or name.lower().startswith("the ")
        is_known = is_named and is_courtroom_label(name) and len(name.split()) <= 5
        if _INTRODUCES_QUOTATION.match(name) and not (is_known and len(name.split()) <= 2):
            return is_capitals(name) and not is_all_capitals and len(name.split()) > 1
        if is_all_capitals:
            return is_known or counts[name] > 1
        if uses_capitals and is_paged:
            is_frequent = counts[name] > 2 or not capital_count
            is_variant = is_frequent or get_speaker_key(name) in capital_keys
            return is_capitals(name) or (is_known and resembles_name(name) and is_variant)
        if uses_capitals and not labels_every_line:
            is_variant = get_speaker_key(name) in capital_keys
            return is_capitals(name) or is_variant or (is_known and len(name.split()) <= 4)
        is_short = len(name.split()) <= 4
        return resembles_name(name) or (
            is_short and (is_known or labels_every_line or counts[name] > 2)
        )

    return Counter({name: count for name, count in counts.items() if is_speaker(name)})
