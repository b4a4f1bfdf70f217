"""Finding the version of a day from which a person's file was made."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from courtscribe.case.day_files import DayFiles
from courtscribe.case.storage.baselines import Baseline
from courtscribe.case.storage.history import format_merge_action
from courtscribe.case.storage.stored_day import Revision
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.io.docx_reader import read_export_id
from courtscribe.transcript.layout.style import Style
from courtscribe.transcript.model import Element, RedactedTranscript, Transcript, Turn
from courtscribe.transcript.speakers import get_speaker_key
from courtscribe.transcript.structure import is_generated

_MAX_RECENT_RENDERINGS, _MAX_EARLY_RENDERINGS = 4, 2
_EXPORT_ID_KEY = "export_id"


class Rendering(NamedTuple):
    baseline: Baseline
    reference: RedactedTranscript
    """The text that was written."""
    parsed: Transcript
    """The file that was written, as a reader finds it."""
    is_generated: bool = True
    """False for a person's earlier save, whose words may differ from those of `reference`."""
    is_identified: bool = False
    """Whether the file's own export ID names `baseline`."""


def add_export_id(changed: Transcript, path: Path) -> Transcript:
    """In its record, so that the ID is stored with a merged file. Only a DOCX has one."""
    if path.suffix != ".docx":
        return changed
    return replace(changed, record={**changed.record, _EXPORT_ID_KEY: read_export_id(path)})


def render_baseline(day: DayFiles, baseline: Baseline, suffix: str) -> Rendering:
    reference = day.read_masked_text(baseline)
    with day.case.create_temporary_directory() as directory:
        write_transcript(reference, path := directory / f"baseline{suffix}", baseline.style)
        return Rendering(baseline, reference, read_transcript(path, allow_empty=True))


def find_closest_rendering(day: DayFiles, changed: Transcript, suffix: str) -> Rendering:
    """An editor may have held the file open for hours, so any exported revision may be its own."""
    baselines = day.baselines.list_baselines() or [day.get_export_baseline()]
    changed_keys, export_id = _list_keys(changed.elements), changed.record.get(_EXPORT_ID_KEY)
    named = (b for b in baselines if export_id and b.get_writer_style().export_id == export_id)
    if baseline := next(named, None):
        renderings = [render_baseline(day, baseline, suffix)._replace(is_identified=True)]
    else:
        renderings = _render_closest_baselines(day, baselines, changed_keys, suffix)
    merged = day.baselines.find_merged_file(suffix)
    if merged and (not baseline or merged[1].record.get(_EXPORT_ID_KEY) == export_id):
        renderings.append(Rendering(merged[0], day.read_masked_text(merged[0]), merged[1], False))
    renderings = renderings or [render_baseline(day, day.get_export_baseline(), suffix)]
    return _choose_rendering(day, renderings, changed_keys, format_merge_action(suffix))


def _render_closest_baselines(
    day: DayFiles, baselines: list[Baseline], changed_keys: list[str], suffix: str
) -> list[Rendering]:
    # `convert` can also write a source as it stands.
    source_id = day.stored.get_revision().source_id
    baselines = [*baselines, Baseline(Revision(source_id, source_id), (), Style(), day.name)]
    distances = dict(_measure_revisions(day, baselines, changed_keys))
    min_distance = min(distances.values())
    closest = [each for each in baselines if distances[each.revision] == min_distance]
    # Masks and layouts show only in a rendering, which is too slow to make of every baseline.
    shortlist = [baselines[0], *closest[:_MAX_RECENT_RENDERINGS], *closest[-_MAX_EARLY_RENDERINGS:]]
    renderings = []
    for baseline in dict.fromkeys(shortlist):
        # A timed format cannot be written from a version that had no times.
        with suppress(CourtscribeError):
            renderings.append(render_baseline(day, baseline, suffix))
    return renderings


def _choose_rendering(
    day: DayFiles, renderings: list[Rendering], changed_keys: list[str], own_action: str
) -> Rendering:
    """Of two that are equally close, the earlier turns a doubt into a conflict."""
    distances = [_measure_distance(_list_keys(r.parsed.elements), changed_keys) for r in renderings]
    latest, *others = (r for r, d in zip(renderings, distances, strict=True) if d == min(distances))
    for other in reversed(others):
        revisions = other.baseline.revision, latest.baseline.revision
        if other.is_generated and day.stored.has_other_edits(*revisions, own_action):
            return other
    return latest


def _measure_revisions(
    day: DayFiles, baselines: list[Baseline], changed_keys: list[str]
) -> Iterator[tuple[Revision, int]]:
    revisions = {baseline.revision for baseline in baselines}
    for source_id in {revision.source_id for revision in revisions}:
        # An edit keeps most elements. Each entry references its element, so no id is reused.
        cache: dict[int, tuple[Element, list[str]]] = {}
        for revision, text in day.stored.iterate_texts(source_id):
            if revision in revisions:
                cache = {id(e): cache.get(id(e)) or (e, _list_keys([e])) for e in text.elements}
                keys = list(chain.from_iterable(keys for _, keys in cache.values()))
                yield revision, _measure_distance(keys, changed_keys)


def _list_keys(elements: Iterable[Element]) -> list[str]:
    keys = []
    for element in elements:
        if not is_generated(element):
            keys.append(get_speaker_key(element.speaker) if isinstance(element, Turn) else "")
            keys += [
                "\n" * (token.starts_paragraph and i > 0) + token.text
                for i, token in enumerate(element.tokens)
            ]
    return keys


def _measure_distance(first: list[str], second: list[str]) -> int:
    return Levenshtein.distance(first, second, score_hint=256)
