"""Damaged and unusual files. Apart from the shared samples, the inputs are synthetic."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from builders import write_wav
from test_audio_files import encode_file, find_onsets, generate_beep

from courtscribe.audio import SAMPLE_RATE
from courtscribe.audio.recording import Recording
from courtscribe.errors import CourtscribeError

FORMATS = {
    "mp3": ("libmp3lame", {}),
    "headerless.mp3": ("libmp3lame", {"write_xing": "0"}),
    "mp2": ("mp2", {}),
    "aac": ("aac", {}),
    "m4a": ("aac", {"movflags": "faststart"}),
    "flac": ("flac", {}),
    "mka": ("flac", {}),
    "ogg": ("flac", {"page_duration": "100000"}),
    "wav": ("pcm_s16le", {}),
}
LIST_CHUNK = b"LIST" + struct.pack("<I", 4000) + b"INFO" + b"\x7f" * 3996


@pytest.fixture(scope="module")
def encoded_files(tmp_path_factory):
    """Eight seconds of noise, with a beep at 7 s, in each of `FORMATS`."""
    directory = tmp_path_factory.mktemp("encoded")
    noise = np.random.default_rng(0).normal(0, 0.02, 8 * 32000).astype("f4")
    samples = generate_beep(7, 8, 32000) + noise
    return {
        suffix: encode_file(directory / f"a.{suffix}", codec, [samples], **options).read_bytes()
        for suffix, (codec, options) in FORMATS.items()
    }


def decode_file(path, content=None):
    """Return (seconds decoded, notes)."""
    if content is not None:
        path.write_bytes(content)
    recording = Recording([path])
    sample_count = sum(block.shape[1] for block in recording.read_blocks(60))
    return sample_count / SAMPLE_RATE, " ".join(recording.notes)


@pytest.mark.parametrize("suffix", FORMATS)
def test_only_a_truncated_file_has_a_note_with_its_end(tmp_path, encoded_files, suffix):
    path, content = tmp_path / f"a.{suffix}", encoded_files[suffix]
    assert decode_file(path, content) == (pytest.approx(8, abs=0.1), "")
    seconds, notes = decode_file(path, content[: len(content) * 9 // 16 + 7])
    assert seconds == pytest.approx(4.5, abs=0.5)
    assert "the audio stops" in notes and "at 0:00:04" in notes


@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(1).bytes])
@pytest.mark.parametrize("suffix", [suffix for suffix in FORMATS if suffix != "wav"])
def test_a_hole_is_reported_and_later_times_are_kept(tmp_path, encoded_files, suffix, filler):
    path, content = tmp_path / f"a.{suffix}", encoded_files[suffix]
    start, stop = len(content) * 5 // 16, len(content) * 9 // 16
    path.write_bytes(content[:start] + filler(stop - start) + content[stop:])
    recording = Recording([path])
    assert find_onsets(recording)[0][-1] == pytest.approx(7, abs=0.11)
    assert any("missing at 0:00:02" in note for note in recording.notes)
    excerpt = recording.read_excerpt([1], 6.5, SAMPLE_RATE)[0]
    assert np.argmax(np.abs(excerpt) > 0.2) / SAMPLE_RATE == pytest.approx(0.5, abs=0.11)


def test_an_mp3_header_gives_the_length_of_removed_bytes(tmp_path, encoded_files):
    path, content = tmp_path / "a.mp3", encoded_files["mp3"]
    path.write_bytes(content[:15_001] + content[27_050:])
    assert find_onsets(Recording([path]))[0][-1] == pytest.approx(7, abs=0.11)


@pytest.mark.parametrize("tag", [b"TAG" + bytes(125), b"APETAGEX" + bytes(600)])
def test_a_trailing_tag_is_not_damage(tmp_path, encoded_files, tag):
    assert decode_file(tmp_path / "a.mp3", encoded_files["mp3"] + tag)[1] == ""


@pytest.mark.parametrize("declared_seconds", [0, 1])
def test_a_stale_wav_header_is_ignored_with_a_note(tmp_path, declared_seconds):
    path = write_wav(tmp_path / "a.wav", generate_beep(5, 6))
    content, size = path.read_bytes(), declared_seconds * 2 * SAMPLE_RATE
    header = content[:4] + struct.pack("<I", size + 36) + content[8:40] + struct.pack("<I", size)
    seconds, notes = decode_file(path, header + content[44:])
    assert seconds == Recording([path]).seconds == 6
    assert f"a length of 0:00:0{declared_seconds}" in notes and "0:00:06" in notes


def test_a_stale_rf64_header_is_ignored(tmp_path):
    path = encode_file(tmp_path / "a.wav", "pcm_s16le", [generate_beep(1, 2, 32000)], rf64="always")
    assert decode_file(path, path.read_bytes() + bytes(3 * 64000))[0] == 5


def test_a_chunk_after_the_audio_is_not_audio(tmp_path):
    path = write_wav(tmp_path / "a.wav", generate_beep(1, 2))
    assert decode_file(path, path.read_bytes() + LIST_CHUNK) == (2, "")


@pytest.mark.parametrize("trailer", [b"", LIST_CHUNK])
def test_a_wav_whose_size_wrapped_at_4_gb_is_read_to_its_end(tmp_path, trailer):
    beep = write_wav(tmp_path / "beep.wav", [generate_beep(1, 3)] * 8).read_bytes()
    byte_rate, seconds = 16 * SAMPLE_RATE, 5 * 3600
    with (path := tmp_path / "long.wav").open("wb") as file:
        file.write(beep[:40] + struct.pack("<I", byte_rate * seconds % 2**32))
        file.seek(44 + byte_rate * (seconds - 3))
        file.write(beep[44:] + trailer)
    recording = Recording([path])
    assert recording.seconds == seconds
    (excerpt,) = np.abs(recording.read_excerpt([8], seconds - 3, 4 * SAMPLE_RATE)) > 0.2
    assert np.argmax(excerpt) / SAMPLE_RATE == pytest.approx(1, abs=0.01)


def test_an_mp4_without_its_index_is_refused_as_damaged(tmp_path):
    path = encode_file(tmp_path / "a.m4a", "aac", [generate_beep(1, 2, 32000)])
    with pytest.raises(CourtscribeError, match=r"a\.m4a is damaged"):
        decode_file(path, path.read_bytes().partition(b"moov")[0])


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_times_in_a_video_count_from_the_picture(tmp_path, suffix):
    with av.open(str(path := tmp_path / f"a.{suffix}"), "w") as container:
        video = container.add_stream("mpeg4", 5, width=32, height=32)
        audio = container.add_stream("aac", 32000, layout="mono")
        for index in range(35):
            picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), "u1"))
            picture.pts, picture.time_base = index, Fraction(1, 5)
            container.mux(video.encode(picture))
        sound = av.AudioFrame.from_ndarray(generate_beep(1, 3, 32000)[None], "flt", "mono")
        sound.sample_rate, sound.pts = 32000, 4 * 32000
        container.mux([*video.encode(None), *audio.encode(sound), *audio.encode(None)])
    recording = Recording([path])
    assert find_onsets(recording) == [[5]]
    assert [note.partition(" 0:")[0] for note in recording.notes] == [
        f"{path.name}: there is no sound before"
    ]
    for start in (0, 2, 4.5):
        excerpt = recording.read_excerpt([1], start, 6 * SAMPLE_RATE)[0]
        assert start + np.argmax(np.abs(excerpt) > 0.2) / SAMPLE_RATE == pytest.approx(5, abs=0.06)


@pytest.mark.parametrize(
    ("name", "seconds", "note"),
    [
        ("stale-header.wav", 12.7, "header"),
        ("garbage-tail.flac", 9.6, "stops at 0:00:09"),
        ("cut-short.mp3", 9.7, "stops at 0:00:09"),
        ("hole.mp3", 12.7, "missing at 0:00:03"),
    ],
)
def test_shared_damaged_files(shared_data_directory, name, seconds, note):
    actual_seconds, notes = decode_file(shared_data_directory / "failing-inputs" / name)
    assert actual_seconds == pytest.approx(seconds, abs=0.1) and note in notes
