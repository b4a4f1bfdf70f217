"""The text that marks a transcript's structure: `Q.` and `A.`, by-lines, headings and oaths."""

import re

from courtscribe.transcript.parsing.labels import (
    is_capitals,
    is_courtroom_label,
    match_label,
    resembles_label,
)
from courtscribe.transcript.parsing.names import collapse_letters, has_title

QUESTION_OR_ANSWER = re.compile(r"([QA])(?:[.:](?=\s|$|[A-Z][a-z]|I[ ']|(?<=:)\d)|(?=\s\s|\t))")
BARE_QUESTION_OR_ANSWER = re.compile(r"([QA])(?= |$)")
OTHER_QUESTION_OR_ANSWER = re.compile(r"([qa](?=[.:])|(?i:question|answer)(?=:)).(?=\s|$)")
"""Next to `Q.`, "a." starts an item of a list and "Question:" a quotation."""
INLINE_BY_LINE = re.compile(
    r"\s*(?:\((?:By|BY) ([^)]{3,40}?):?\):?|BY ((?:MRS?|MS)\.? [^:]{2,30}):"
    r"|\(((?i:mrs?|ms)\.? [^),]{2,30}),? (?i:continuing)\))(?=\s|$)"
)
WITNESS_HEADING = re.compile(
    r"(?:OF )?([A-Z][^,a-z]{2,60}?)(?:,[^a-z]{0,60} (?:SWORN|AFFIRMED)| WAS READ INTO)[^a-z]{0,30}"
    r"|TESTIMONY OF ([^a-z]{1,80})"
    r"|([A-Z][A-Z.' -]{4,60}) \((?:[Ss]worn|[Aa]ffirmed|continued|(?:re)?called)\)"
)
_FULL_OATH = r"[^.?]{0,160}\bduly (?:sworn|affirmed)[^.?]{0,160}\b(?:as follows|deposes)"
OATH = re.compile(
    r"(?:(?:Where|There)upon,?(?: --)? )?"
    r"([^\W\da-z](?:[^,:a-z]|(?<=M)a?c){4,90}+"
    rf"|[A-Z][\w.'-]++(?: [A-Z][\w.'-]*+){{1,4}}(?=,{_FULL_OATH}))"
    r"(?:, ?(?:JR|SR|M\.D|PH\.D|III?)\.?)?,?\s*"
    r"(?:(?:herein|the defendant|the plaintiff), )?"
    r"(?:a witness|the witness|(?:re)?called|was (?:called|duly|sworn)|previously|sworn|affirmed"
    r"|(?:after )?having (?:been|first|duly)|being (?:first|duly)"
    r"|A WITNESS|(?:WAS |RE)?CALLED AS|WAS (?:FIRST )?DULY|HAVING BEEN|BEING (?:FIRST|DULY)"
    rf"|(?=[a-z]{_FULL_OATH}))"
)
"""The start of "JO PARK, having been sworn, testified as follows:", which may span lines."""
RULE = re.compile(r"(?:[-*_=] ?){3,}+|/{2,}+|-+ ?[oO0]{3} ?-+")
FRAMED_HEADING = re.compile(r"(?:[*=] ?){2,}+[A-Z][A-Z ]{3,60}+(?:[*=] ?){2,}+")
EXAMINATION_HEADING = re.compile(
    r"[A-Z. -]{0,30}(?:EXAMINATION|DEPOSITION)\b[A-Z -]{0,30}(\(.{0,30}\))?:?"
)
SECTION_HEADING = re.compile(
    r"(?:MORNING|AFTERNOON|EVENING)SESSION\.?|(?:REBUTTAL|ORAL|CLOSING|OPENING)(?:ARGUMENT|STATEMENT).*"
    r"|RECESS|ADJOURNMENT|DECISION"
)
"""Like END_MATTER, it is matched without spaces, since these headings are often letter-spaced."""
END_MATTER = re.compile(
    r"([A-Z]{1,20}'S?)?(CERTIFICAT(E|ION)|INDEX|APPEARANCES|ERRATA(SHEET)?)(OF[A-Z']{1,40})?:?"
    r"|(DECLARATIONUNDER)?PENALTYOFPERJURY(CERTIFICATE)?|ACKNOWLEDGE?MENTOF(DEPONENT|WITNESS)"
    r"|CHANGESANDSIGNATURE"
)
INDEX_ENTRY = re.compile(r"(?:\s\s|\.\. ?)\d{1,5}$")
"""The page number at the end of an entry of an index."""
_BY_LINE = re.compile(
    r"(?:[^:]{0,60}(?i:EXAMINATION|QUESTIONS|QUESTIONED|EXAMINED)[^:]{0,30})?\b(BY|[Bb]y) (?:BY )?"
    r"([^\W\d_][^:;(]{0,60}?)\s*([:;]?)\s*(?:\(.{0,30}\))?(:?)"
)
_INQUIRY_BY_LINE = re.compile(r"(?:Further q|Q)uestions from ([A-Z][A-Z.' -]{3,60})(?: \(\w+\))?")
_MAX_BY_LINE_LENGTH = 200


def starts_turn(text: str) -> bool:
    """Whether `text` starts with `Q.`, `A.` or a label that needs no other evidence."""
    if QUESTION_OR_ANSWER.match(text):
        return not re.match(r"A\. \S+ +- ", text)
    label = match_label(text)
    return bool(
        label
        and label.end < len(text)
        and is_capitals(label.name)
        and is_courtroom_label(label.name)
        and "REPORTER" not in label.name
    )


def find_examiner(text: str, ignore_case: bool = False) -> str | None:
    """The name in a by-line, such as `BY MR. LEE:` or `CROSS-EXAMINATION BY MR. LEE`."""
    if match := _INQUIRY_BY_LINE.fullmatch(text):
        return match[1]
    if len(text) > _MAX_BY_LINE_LENGTH or "by " not in text.lower():
        return None
    if not (match := _BY_LINE.fullmatch(text.upper() if ignore_case else text)):
        return None
    name, has_colon = collapse_letters(match[2]), bool(match[3] or match[4])
    is_complete = not name.endswith((".", "?", ","))
    if match[1] == "BY":
        return name if has_colon or (is_complete and is_courtroom_label(name)) else None
    # Speech can start a line with "by Mr. Lee:", so this form needs a capital and a title.
    is_heading = text[0].isupper() and (has_colon or match[1] == "by") and len(text.split()) <= 7
    is_short = len(name.split()) <= 3
    return name if is_heading and is_short and is_complete and has_title(name) else None


def resembles_marker(text: str) -> bool:
    """Whether a reader could take a line of speech that starts with `text` for something else."""
    label = match_label(text)
    return bool(
        (label and (is_capitals(label.name) or label.name.istitle()))
        or resembles_label(text, is_paged=True)
        or (text.isupper() and not text.endswith((".", "?", "--")))
        or text[0] in "([|"
        or re.match(r"[QA]\b", text)
        or OTHER_QUESTION_OR_ANSWER.match(text)
        or find_examiner(text)
        or OATH.match(text)
        or RULE.fullmatch(text)
        or EXAMINATION_HEADING.fullmatch(text)
        or WITNESS_HEADING.fullmatch(text)
    )


def add_style_marker(style: str, text: str) -> str:
    """Word processors may leave `Q.` and `A.` to a paragraph's style."""
    marker = {"q": "Q", "question": "Q", "a": "A", "answer": "A"}.get(style.lower())
    is_typed = re.fullmatch(rf"\s*{marker}([.:].*|\s\s.*|\t.*)?", text, re.S)
    return text if not marker or not text.strip() or is_typed else f"{marker}. {text.lstrip()}"
