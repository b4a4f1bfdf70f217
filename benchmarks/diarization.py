"""Diarization of recordings whose tracks are summed, beside a Resemblyzer baseline.

python benchmarks/diarization.py DATA [--baseline] [NAME...]

Every system labels the same words, Granite's greedy draft. `--baseline` needs `pip install librosa
webrtcvad-wheels` and `pip install --no-deps resemblyzer`. NAME may also be `tune`, `lawyers`,
`eight-hours` or `fit`, which prints `dialogue.CHANGE_WEIGHTS` as fitted on the tuning recordings.
"""

import csv
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import click
import numpy as np
from diarization_drafts import load_drafts
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from recordings import data_argument, prepare_recording, work_option
from resemblyzer_baseline import diarize_with_resemblyzer
from sklearn.linear_model import LogisticRegression

from courtscribe.audio.channel_map import ChannelMap
from courtscribe.diarization.dialogue import compute_change_features
from courtscribe.diarization.diarizer import Diarizer
from courtscribe.diarization.draft_turns import build_draft_turns
from courtscribe.diarization.profiles import build_profiles
from courtscribe.diarization.words import DraftSegment, embed_words
from courtscribe.eval.wer import compute_wer
from courtscribe.lm.folder import CaseModels
from courtscribe.text.alignment import align_words
from courtscribe.transcript.model import Role, Transcript, Turn, create_turn
from courtscribe.transcript.speakers import SpeakerAssignment, Speakers

TEST_NAMES = (
    *("call-test-1", "call-test-2", "call-test-3", "real-voices", "harvard-test"),
    *("town-hall", "meeting", "meeting-test", "examinations-test", "lawyers", "eight-hours"),
)
TUNE_NAMES = ("call-1", "call-2", "call-3", "harvard-tune", "town-hall", "meeting")
_COLLAR_SECONDS = 0.25

type System = Callable[[Sequence[DraftSegment], int], list[Turn]]


class Benchmark:
    def __init__(self, data_directory: Path, work_directory: Path, has_baseline: bool) -> None:
        self._data_directory, self._work_directory = data_directory, work_directory
        self._has_baseline = has_baseline

    def report_recording(self, name: str) -> None:
        recording, drafts = self._prepare(name), self._load_summed(name)
        reference = recording.reference
        for label, system in self._list_systems(recording.models).items():
            started = time.process_time()
            turns = system(drafts, len(reference.speakers))
            seconds = time.process_time() - started
            click.echo(
                f"{name:14} {label:14} {_format_accuracy(reference, turns)}, "
                f"DER {_compute_der(reference.turns, turns):.1%}, "
                f"{len({turn.speaker for turn in turns})} of {len(reference.speakers)} speakers, "
                f"{seconds / drafts[-1].segment.end * 3600:.0f} CPU s per hour"
            )

    def report_examinations(self, name: str) -> None:
        """The WER of the speaker who best matches the witness. The models are another trial's."""
        directory = self._data_directory / "real-hearings" / name
        with (directory / "answers.tsv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        systems = self._list_systems(self._prepare("harvard-test").models)
        systems["one speaker"] = lambda drafts, _: _diarize(drafts, speaker_count=1)
        for label, system in systems.items():
            error_count = word_count = 0
            for row in rows:
                paths = [directory / row["file"]]
                drafts = load_drafts(f"{name}-{paths[0].stem}", paths, [[0]], self._work_directory)
                turns = system(drafts, 2)
                texts = (
                    " ".join(turn.text for turn in turns if turn.speaker == speaker)
                    for speaker in {turn.speaker for turn in turns}
                )
                reference = _create_monologue(row["text"])
                reports = [compute_wer(reference, _create_monologue(t), "whisper") for t in texts]
                error_count += min(report.total.errors for report in reports)
                word_count += reports[0].total.words
            click.echo(f"{name} {label:14} witness WER {error_count / word_count:.1%}")

    def report_lawyers(self) -> None:
        """Voices are learned from separate tracks in the first half, and named in the second."""
        recording = self._prepare("real-voices")
        assignments, reference = recording.speakers.assignments, recording.reference
        middle = reference.turns[len(reference.turns) // 2].start
        lawyers = [each for each in assignments if each.role is Role.LAWYER]
        others = [each for each in assignments if each not in lawyers]
        drafts = self._load("real-voices", [[each.track - 1] for each in assignments])
        diarizer = Diarizer(ChannelMap(recording.speakers, len(assignments)))
        turns = build_draft_turns([d for d in drafts if d.segment.end < middle], diarizer)
        click.echo(f"separate tracks, listed: {len(diarizer.notes)} false notes of another voice")
        unlisted = build_draft_turns(drafts, Diarizer(ChannelMap(None, len(assignments))))
        click.echo(f"separate tracks, unlisted: {_format_accuracy(reference, unlisted)}")
        profiles = build_profiles(diarizer.spans, turns)
        groups = [[each.track - 1 for each in lawyers], *([each.track - 1] for each in others)]
        drafts = [d for d in self._load("real-voices", groups) if d.segment.end >= middle]
        own_tracks = [replace(each, track=track) for track, each in enumerate(others, 2)]
        shared: list[SpeakerAssignment] = [replace(each, track=1) for each in lawyers]
        lawyer_turns = [t for t in reference.turns if t.role is Role.LAWYER and t.end > middle]
        for label, listed in (("listed", shared), ("unlisted", [])):
            channel_map = ChannelMap(Speakers(Path(), (*own_tracks, *listed)), len(groups))
            turns = build_draft_turns(drafts, Diarizer(channel_map, None, profiles))
            words = [(word.text, turn.speaker) for turn in turns for word in turn.words]
            names = _align_speakers([text for text, _ in words], lawyer_turns)
            counts = Counter(n == s for n, (_, s) in zip(names, words, strict=True) if n)
            click.echo(f"lawyers merged, {label}: {counts[True]} of {counts.total()} right names")

    def report_memory(self) -> None:
        """One recording's drafts, repeated. Each is copied, so a retained one would show."""
        drafts = self._load_summed("town-hall")
        diarizer, period = Diarizer(ChannelMap(None, 1)), np.ceil(drafts[-1].segment.end)

        def repeat_drafts() -> Iterator[DraftSegment]:
            for shift in np.arange(0, 8 * 3600, period).tolist():
                for d in drafts:
                    start, samples = d.segment.start + shift, d.segment.samples.copy()
                    words = [replace(w, start=w.start + shift, end=w.end + shift) for w in d.words]
                    segment = replace(d.segment, start=start, samples=samples)
                    yield DraftSegment(segment, words, d.features.copy())

        tracemalloc.start()
        peaks = {}
        for pieces in diarizer.split_segments(repeat_drafts()):
            peaks[int(pieces[0].start // 3600) + 1] = round(
                tracemalloc.get_traced_memory()[1] / 1e6
            )
        tracemalloc.stop()
        voice_count = len({span.voice for span in diarizer.spans})
        click.echo(f"peak MB by hour: {peaks}; {voice_count} voices of 3")

    def fit_change_weights(self) -> None:
        rows, targets = [], []
        for name in TUNE_NAMES:
            recording = self._prepare(name)
            words = [w for d in self._load_summed(name) for w in embed_words(d, d.features)]
            speakers = _align_speakers([word.text for word in words], recording.reference.turns)
            features = compute_change_features(words, recording.models)
            for index, (previous, speaker) in enumerate(pairwise(speakers), 1):
                if previous and speaker:
                    rows.append([values[index] for values in features.values()])
                    targets.append(previous != speaker)
        weights = LogisticRegression(alpha=0.1, fit_intercept=False).fit(rows, targets).coef_[0]
        click.echo(dict(zip(features, weights.round(1).tolist(), strict=True)))

    def _list_systems(self, models: CaseModels) -> dict[str, System]:
        systems: dict[str, System] = {
            "no models": lambda drafts, _: _diarize(drafts),
            "role models": lambda drafts, _: _diarize(drafts, models),
            "count given": lambda drafts, count: _diarize(drafts, models, count),
        }
        return systems | ({"Resemblyzer": diarize_with_resemblyzer} if self._has_baseline else {})

    def _prepare(self, name: str):
        return prepare_recording(name, self._data_directory, self._work_directory)

    def _load_summed(self, name: str) -> list[DraftSegment]:
        return self._load(name, [range(len(self._prepare(name).tracks))])

    def _load(self, name: str, groups: Sequence[Sequence[int]]) -> list[DraftSegment]:
        key = "-".join([name, *("".join(map(str, group)) for group in groups)])
        return load_drafts(key, self._prepare(name).tracks, groups, self._work_directory)


def _diarize(
    drafts: Sequence[DraftSegment],
    models: CaseModels | None = None,
    speaker_count: int | None = None,
) -> list[Turn]:
    return build_draft_turns(drafts, Diarizer(ChannelMap(None, 1), models, (), speaker_count))


def _create_monologue(text: str) -> Transcript:
    return Transcript("", (create_turn("WITNESS", Role.WITNESS, text),))


def _align_speakers(texts: Sequence[str], reference: Sequence[Turn]) -> list[str | None]:
    """The reference's speaker for each correct word of `texts`."""
    words = [(token.text, turn.speaker) for turn in reference for token in turn.spoken_tokens]
    speakers: list[str | None] = [None] * len(texts)
    for region in align_words(texts, [text for text, _ in words]):
        if region.is_equal:
            speakers[region.first] = [speaker for _, speaker in words[region.second]]
    return speakers


def _format_accuracy(reference: Transcript, turns: Sequence[Turn]) -> str:
    report = compute_wer(reference, Transcript("", tuple(turns)), "whisper")
    correct_count = report.total.words - report.total.substitutions - report.total.deletions
    return f"{1 - report.wrong_speaker_words / correct_count:6.1%} of {correct_count} words"


def _compute_der(reference: Sequence[Turn], hypothesis: Sequence[Turn]) -> float:
    annotations = Annotation(), Annotation()
    for annotation, turns in zip(annotations, (reference, hypothesis), strict=True):
        for index, turn in enumerate(turns):
            annotation[Segment(turn.start, turn.end), index] = turn.speaker
    scored = Timeline([annotations[0].get_timeline().extent()])
    return DiarizationErrorRate(collar=2 * _COLLAR_SECONDS)(*annotations, uem=scored)


@click.command(help=__doc__)
@data_argument
@click.argument("names", nargs=-1)
@work_option
@click.option("--baseline", is_flag=True, help="Also run Resemblyzer, given the speaker count.")
def main(data_directory: Path, names: Sequence[str], work_directory: Path, baseline: bool) -> None:
    benchmark = Benchmark(data_directory, work_directory, baseline)
    reports = {
        "lawyers": benchmark.report_lawyers,
        "eight-hours": benchmark.report_memory,
        "fit": benchmark.fit_change_weights,
    }
    for name in (*TUNE_NAMES, "examinations") if names == ("tune",) else names or TEST_NAMES:
        if name in reports:
            reports[name]()
        elif name.startswith("examinations"):
            benchmark.report_examinations(name)
        else:
            benchmark.report_recording(name)


if __name__ == "__main__":
    main()
