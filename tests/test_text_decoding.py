"""Decoding of users' text files."""

import pytest

from courtscribe.runtime.files import read_text

SAMPLES = [
    "THE COURT: Call José Muñoz.\nQ. Was it £40, under § 12?\nA. I didn\u2019t say “no”.\n",
    "track,speaker,role\r\n1,Siobhán Ó Sé,witness\r\n2,Zoë O\u2019Brien,lawyer\r\n",
    "Renée Müller\n§ 1983\n£40\n",
]


@pytest.fixture
def decode_bytes(tmp_path):
    def write_and_read(data):
        (tmp_path / "input.txt").write_bytes(data)
        return read_text(tmp_path / "input.txt")

    return write_and_read


@pytest.mark.parametrize("text", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_common_encodings_are_decoded(decode_bytes, text, encoding):
    assert decode_bytes(text.encode(encoding)) == text


@pytest.mark.parametrize("text", [*SAMPLES, "Q. Сала Лусипо?\nA. 赋蓝腹轨, Łukasz.\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("invalid_byte", [b"\x92", b"\xe9", b"\xff"])
def test_one_invalid_byte_does_not_corrupt_utf8(decode_bytes, text, encoding, invalid_byte):
    data = text.encode(encoding) + "Zoë ".encode() + invalid_byte + " café".encode()
    assert decode_bytes(data) == f"{text}Zoë {invalid_byte.decode('cp1252')} café"


def test_decomposed_accents_are_composed(decode_bytes):
    assert decode_bytes("Jose\u0301".encode()) == "José"


def test_valid_utf8_is_not_repaired(decode_bytes):
    text = "It printed Ã© &amp; \ufb01 \uff21 “so”\r\n\x85\u2028"
    assert decode_bytes(text.encode()) == text


def test_vertical_tab_is_a_line_break_and_form_feed_is_kept(decode_bytes):
    assert decode_bytes(b"never\vdid\f1\tQ.") == "never\ndid\f1\tQ."


def test_terminal_escapes_and_padding_are_removed(decode_bytes):
    assert decode_bytes(b"\x1b[31mNo.\x1b[0m\x00\x00\n\x1a") == "No.\n"
