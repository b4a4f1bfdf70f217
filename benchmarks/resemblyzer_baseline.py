"""A conventional diarizer: Resemblyzer's embeddings of sliding windows, clustered by cosine."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np
import torch
from sklearn.cluster import AgglomerativeClustering

from courtscribe.audio import SAMPLE_RATE
from courtscribe.diarization.words import DraftSegment
from courtscribe.transcript.model import Role, Speaker, Turn
from courtscribe.transcript.tokens import convert_words

_WINDOW_FRAMES, _STEP_FRAMES, _FRAME_SECONDS = 160, 50, 0.01


@cache
def _load_encoder() -> torch.nn.Module:
    import resemblyzer

    # Its checkpoint predates torch 1.6, and torch 2.16 refuses to load it.
    return resemblyzer.VoiceEncoder("cpu", verbose=False)


def diarize_with_resemblyzer(drafts: Sequence[DraftSegment], speaker_count: int) -> list[Turn]:
    """It is given the true `speaker_count`. Each word goes to the window centred nearest it."""
    from resemblyzer.audio import normalize_volume, wav_to_mel_spectrogram

    embeddings, word_windows = [], []
    for draft in (draft for draft in drafts if draft.words):
        samples = normalize_volume(draft.segment.samples, -30)
        padding = round(_WINDOW_FRAMES * _FRAME_SECONDS * SAMPLE_RATE / 2)
        frames = wav_to_mel_spectrogram(np.pad(samples, padding, "reflect"))
        midpoints = np.array([(word.start + word.end) / 2 for word in draft.words])
        steps = np.round((midpoints - draft.segment.start) / _FRAME_SECONDS / _STEP_FRAMES)
        starts = np.minimum(steps.astype(int) * _STEP_FRAMES, len(frames) - _WINDOW_FRAMES)
        starts, indices = np.unique(starts, return_inverse=True)
        windows = np.stack([frames[start : start + _WINDOW_FRAMES] for start in starts])
        word_windows += (len(embeddings) + indices).tolist()
        with torch.inference_mode():
            embeddings += list(_load_encoder()(torch.from_numpy(windows)).numpy())
    # The embeddings have unit length, so Ward's criterion is one on cosines.
    labels = AgglomerativeClustering(speaker_count).fit_predict(embeddings)[word_windows]
    words = [word for draft in drafts for word in draft.words]
    turns = []
    for label, pairs in groupby(zip(labels, words, strict=True), key=lambda pair: pair[0]):
        tokens = convert_words(word for _, word in pairs)
        speaker = Speaker(f"SPEAKER {label + 1}", Role.OTHER)
        turns.append(Turn(speaker, tokens, tokens[0].start, tokens[-1].end))
    return turns
