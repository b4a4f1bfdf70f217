"""Drafts with synthetic voice embeddings, so that diarization is tested without a model."""

import zlib

import numpy as np

from courtscribe.audio.channel_map import ChannelMap
from courtscribe.audio.segments import Segment
from courtscribe.audio.spectra import HOP
from courtscribe.diarization.diarizer import Diarizer
from courtscribe.diarization.draft_turns import build_draft_turns
from courtscribe.diarization.words import DraftSegment
from courtscribe.transcript.speakers import read_speakers
from courtscribe.transcript.tokens import Word

_DIMENSION_COUNT = 128
_WORD_FRAMES, _PAUSE_FRAMES = 4, 4


def draw_voice(name):
    """Two voices are about 3 apart, as real ones are. "A+B" lies midway between A and B."""
    generators = (np.random.default_rng(zlib.crc32(part.encode())) for part in name.split("+"))
    deviation = (1.5 / _DIMENSION_COUNT) ** 0.5
    return np.mean([rng.normal(0, deviation, _DIMENSION_COUNT) for rng in generators], 0)


def build_drafts(lines, start=0.0, lines_per_segment=3):
    """Each line is `VOICE: words`, or `VOICE@TRACK: words`. Segments hold several lines."""
    rng = np.random.default_rng(round(start))
    for first in range(0, len(lines), lines_per_segment):
        means, activity, words = [], [], []
        for line in lines[first : first + lines_per_segment]:
            speaker, _, text = line.partition(": ")
            voice, _, track = speaker.partition("@")
            for word in text.split():
                time = start + 0.08 * len(means)
                words.append(Word(word, time, time + 0.08 * (_WORD_FRAMES - 1), 1))
                means += [draw_voice(voice)] * _WORD_FRAMES
            activity += [1] * (len(means) - len(activity)) + [0] * _PAUSE_FRAMES
            means += [np.zeros(_DIMENSION_COUNT)] * _PAUSE_FRAMES
        features = means + rng.normal(0, 0.2, (len(means), _DIMENSION_COUNT))
        activity = np.repeat(activity, 4).astype(np.float32)
        samples = np.zeros(len(activity) * HOP, np.float32)
        segment = Segment(int(track or 1), start, samples, activity, np.zeros(len(activity), bool))
        yield DraftSegment(segment, words, features.astype(np.float16))
        start = segment.end + 0.08


def create_diarizer(tmp_path=None, rows=(), track_count=1, **options):
    """`rows` are those of a speaker list with the columns track, speaker, role and first words."""
    speakers = None
    if rows:
        path = tmp_path / "speakers.csv"
        path.write_text("\n".join(["track,speaker,role,first words", *rows]))
        speakers = read_speakers(path)
    return Diarizer(ChannelMap(speakers, track_count), **options)


def diarize_lines(lines, diarizer=None, lines_per_segment=3):
    drafts = build_drafts(lines, lines_per_segment=lines_per_segment)
    return build_draft_turns(drafts, diarizer or create_diarizer())
