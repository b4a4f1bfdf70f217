"""Grouping a day's files into sittings, and ordering those, from metadata, names and sound."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy

from courtscribe.audio.file_kinds import get_natural_sort_key
from courtscribe.audio.sittings.content import compare_envelopes, read_envelope
from courtscribe.audio.sittings.names import FileName, get_relative_names, parse_file_name
from courtscribe.audio.sittings.plan import PlannedFile, SittingPlan
from courtscribe.audio.sources import Source

# All scores are log odds that two files are simultaneous.
_PRIOR = 1.0
_CERTAIN, _CONFIDENT = 8.0, 3.0
_SCORE_BOUND = 100.0
_CLOCK_TOLERANCE = timedelta(seconds=2)
# A recorder is often started long before anyone speaks, so an unclear case is read further.
_EXCERPT_MINUTES = (3, 30)
# A shorter lag can be a loudspeaker's, which `LoudspeakerModel` handles.
_MIN_OFFSET_SECONDS = 0.6

type _Group = list[int]
"""Indices of simultaneous sources."""


class SittingDetector:
    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        names = get_relative_names([source.path for source in sources])
        self._names = [parse_file_name(names[source.path]) for source in sources]
        self._pairs = list(combinations(range(len(sources)), 2))
        self._lags: dict[tuple[int, int], float] = {}

    def detect_sittings(self, listed_track_count: int, reads_content: bool) -> SittingPlan:
        """`listed_track_count` is the highest track in speakers.csv, or 0."""
        scores = metadata_scores = np.array([self._score_metadata(*pair) for pair in self._pairs])
        groups, is_ambiguous = self._cluster_sources(scores)
        second_longest = sorted(source.seconds for source in self._sources)[-2:][0]
        for minutes in _EXCERPT_MINUTES if reads_content and (scores < _CERTAIN).any() else ():
            scores = metadata_scores + self._score_content(minutes)
            groups, is_ambiguous = self._cluster_sources(scores)
            if not is_ambiguous or 0 < second_longest <= minutes * 60:
                break
        # A person who numbered the tracks across the files has said that they are simultaneous.
        track_counts = [sum(sum(self._sources[i].channels) for i in group) for group in groups]
        needs_all_files = sum(track_counts) >= listed_track_count > max(track_counts)
        if needs_all_files and metadata_scores.min() > -_CONFIDENT - _PRIOR:
            groups, is_ambiguous = [list(range(len(self._sources)))], True
        elif len(groups) == 1 and listed_track_count == track_counts[0]:
            is_ambiguous = False
        return self.create_plan(groups, is_ambiguous)

    def create_plan(self, groups: list[_Group], is_ambiguous: bool = False) -> SittingPlan:
        """Order `groups`. Those that nothing orders stay as they are given."""
        timed_order = self._order_by_start_time(groups)
        named_order = self._order_by_name(groups)
        order = timed_order or named_order or self._order_by_creation_time(groups)
        is_contradicted = (
            timed_order
            and len({self._names[group[0]].period for group in groups}) > 1
            and named_order not in (None, timed_order)
        )
        sittings = (self._plan_group(group, bool(timed_order)) for group in order or groups)
        has_unknown_order = len(groups) > 1 and not order
        return SittingPlan(
            tuple(sittings), is_ambiguous or has_unknown_order or bool(is_contradicted)
        )

    def _score_metadata(self, first_index: int, second_index: int) -> float:
        first, second = self._sources[first_index], self._sources[second_index]
        score = _PRIOR + _score_names(self._names[first_index], self._names[second_index])
        if first.start_time and second.start_time:
            is_disjoint = _ends_before(first, second) or _ends_before(second, first)
            score += -9 if is_disjoint else 2
        if first.seconds and abs(first.seconds - second.seconds) < 0.1:
            score += 3
        # A multichannel file usually holds the whole room.
        if first.channels == second.channels and sum(first.channels) > 1:
            score -= 1.5
        return score - 3 * (first.path.absolute().parent != second.path.absolute().parent)

    def _score_content(self, minutes: int) -> NDArray[np.float64]:
        envelopes = [read_envelope(source, minutes) for source in self._sources]
        scores = []
        for first, second in self._pairs:
            score, lag = compare_envelopes(envelopes[first], envelopes[second])
            if lag is not None:
                self._lags |= {(first, second): lag, (second, first): -lag}
            scores.append(score)
        # Two files that each hear other microphones would hear each other if they were in one room.
        hears_others = {first for first, _ in self._lags}
        is_other_room = [hears_others >= {*pair} and pair not in self._lags for pair in self._pairs]
        return np.where(np.less_equal(scores, 0) & is_other_room, np.subtract(scores, 4), scores)

    def _cluster_sources(self, scores: NDArray[np.float64]) -> tuple[list[_Group], bool]:
        """Average linkage. It is ambiguous if any merge was narrowly made or narrowly refused."""
        if not len(scores):
            return [[0]], False
        linkage = hierarchy.linkage(_SCORE_BOUND - scores, "average")
        groups: dict[int, _Group] = {}
        for index, label in enumerate(hierarchy.fcluster(linkage, _SCORE_BOUND, "distance")):
            groups.setdefault(label, []).append(index)
        return list(groups.values()), bool((abs(_SCORE_BOUND - linkage[:, 2]) < _CONFIDENT).any())

    def _order_by_start_time(self, groups: list[_Group]) -> list[_Group] | None:
        """Start times that make sittings overlap are those of an export, and are not used."""
        members = ((self._sources[i], group) for group in groups for i in reversed(group))
        first_timed = {group[0]: source for source, group in members if source.start_time}
        if len(first_timed) < len(groups):
            return None
        ordered = sorted(groups, key=lambda group: first_timed[group[0]].start_time or datetime.min)
        sources = (first_timed[group[0]] for group in ordered)
        return ordered if all(_ends_before(*pair) for pair in pairwise(sources)) else None

    def _order_by_name(self, groups: list[_Group]) -> list[_Group] | None:
        def get_key(group: _Group) -> tuple[object, ...]:
            name = self._names[group[0]]
            return name.position, get_natural_sort_key(name.words)

        ordered = sorted(groups, key=get_key)
        is_conclusive = all(
            first.position != second.position
            or (first.without_numbers == second.without_numbers and first != second)
            for first, second in pairwise(self._names[group[0]] for group in ordered)
        )
        return ordered if is_conclusive else None

    def _order_by_creation_time(self, groups: list[_Group]) -> list[_Group] | None:
        by_time = {time: g for g in groups if (time := self._sources[g[0]].creation_time)}
        return [by_time[time] for time in sorted(by_time)] if len(by_time) == len(groups) else None

    def _plan_group(self, group: _Group, has_true_times: bool) -> tuple[PlannedFile, ...]:
        lags = [self._lags.get((group[0], index), 0.0) for index in group]
        timecodes = {self._sources[index].timecode for index in group}
        is_one_recorder = len(timecodes) == 1 and None not in timecodes
        lags = [0.0 if is_one_recorder or abs(lag) < _MIN_OFFSET_SECONDS else lag for lag in lags]
        return tuple(
            PlannedFile(
                file, source.clock_seconds if has_true_times else None, None, lag - min(lags)
            )
            for source, lag in zip((self._sources[index] for index in group), lags, strict=True)
            for file in source.files
        )


def _ends_before(first: Source, second: Source) -> bool:
    if not (first.start_time and second.start_time):
        return False
    length = timedelta(seconds=first.seconds)
    return second.start_time - first.start_time > max(length - _CLOCK_TOLERANCE, length / 2)


def _score_names(first: FileName, second: FileName) -> float:
    if None not in (first.period, second.period) and first.period != second.period:
        return -6 if first.is_abbreviated and second.is_abbreviated else -9
    if None not in (first.part, second.part) and first.part != second.part:
        return -6
    if first.position != second.position:
        return -3
    if first.microphone is None or second.microphone is None:
        return 0
    if first.microphone == second.microphone:
        return -3
    return 4 if first.without_microphone == second.without_microphone else 0
