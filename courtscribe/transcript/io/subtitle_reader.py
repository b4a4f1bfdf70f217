"""Reading SRT and WebVTT: lines into cues, cues without their repeats, and those into turns."""

from collections import Counter
from pathlib import Path

from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import read_text
from courtscribe.transcript.io.subtitle_cues import ESCAPE, NOTICE, parse_cues
from courtscribe.transcript.io.subtitle_repeats import merge_highlighted_cues, remove_rolled_words
from courtscribe.transcript.io.subtitle_turns import CueParser
from courtscribe.transcript.model import (
    ReadReport,
    Status,
    Transcript,
)


def read(path: Path) -> Transcript:
    source = read_text(path)
    lines = [line.strip() for line in source.splitlines()]
    cues, preamble, is_draft = parse_cues(lines, path)
    if preamble and not cues:
        raise CourtscribeError(f"{path} has no cues with times. Export it again.")
    if cues and NOTICE.fullmatch(" ".join(row.text for row in cues[0].rows)):
        cues, is_draft = cues[1:], True
    # Our writer escapes every real repeat that could be taken for a rolling cue.
    if ESCAPE not in source:
        cues = remove_rolled_words(merge_highlighted_cues(cues))
    parser = CueParser(cues)
    for index in preamble:
        parser.add_verbatim_line(index + 1, lines[index])
    elements = parser.parse()
    line_counts = Counter(parser.line_kinds.values())
    line_counts["page furniture"] = sum(map(bool, lines)) - line_counts.total()
    return Transcript(
        path.stem,
        elements,
        status=Status.DRAFT if is_draft else Status.SUPPLIED,
        report=ReadReport(line_counts, tuple(parser.warnings)),
    )
