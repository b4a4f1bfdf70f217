"""Text and time code extraction from RTF files that the tests build."""

import random
from contextlib import suppress

import pytest

from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.io.rtf_reader import extract_paragraphs

INDENT = " " * 20
FONTS = (
    r"{\fonttbl{\f0 Courier;}{\f1\fcharset204{\*\panose 02}Arial;}{\f2\fcharset128 Mincho;}"
    r"{\f3\fcharset2 Symbol;}}"
)
STYLES = r"{\stylesheet{\s1 Question;}{\s2 Answer;}{\s3\qc Title;}{\*\cs9 Answer;}}"
TEXT_CASES = [
    (r"I {\deleted did}{\revised never did} sign it{\v  check}.", "I never did sign it."),
    (r"a\v b\v0 c\deleted d\deleted0 e\v\deleted f\plain g", "aceg"),
    (r"a{\v b{\v0 c}d{\b e}}f{\deleted\v0 g}", "acf"),
    (r"a{\v b\par c\tab\u233?\'e9}d{\deleted\par}e", "ade"),
    (r"a\v b\pard c\plain d", "ad"),
    (r"a{\*\atnid JP}\chatn{\*\annotation\pard\plain note\par}{\annotation note}b", "ab"),
    (r"{\header\pard Day 2\par}{\footerf 7\par}{\info{\title T}}a{\footnote\plain n}", "a"),
    (r"a{\*\unknown x{\plain y}}{\pict\bin3 }{}}b{\*\cxs TPHO}{\cxp .}", "ab."),
    (r"{\field{\*\fldinst HYPERLINK x}{\fldrslt Exhibit 4}}", "Exhibit 4"),
    (r'9{\field{\*\fldinst SYMBOL 176 \\f "Symbol" \\s 12}{\fldrslt\f3}}C', "9°C"),
    (r'9{\field{\*\fldinst SYMBOL 176 \\f "Symbol"}{\fldrslt\f3\'b0}}C', "9°C"),
    (r"deliv\-ery, Uh\_huh, Mr.\~Lee \{\\\}", r"delivery, Uh-huh, Mr. Lee {\}"),
    (r"a\line b\page c\par\par\tab d\par  e", "a\nb\fc\n\n\td\n e"),
    ("a\\\nb\r\nc", "a\nbc"),
    (r"didn\rquote t\emdash no", "didn\u2019t\u2014no"),
    (r"Jos\'e9 \'a340", "José £40"),
    (r"\ansicpg1250 \'a3ukasz", "Łukasz"),
    (r"\mac Jos\'8e", "José"),
    (r"{\f1\'c4\'e0}\'e9{\f2\'95\\" + "\\'82\n\\'a0}", "Даé表あ"),
    (r"{\f3 p\u-3920?}", "π°"),
    ("José £40", "José £40"),
    (r"\u233?a{\uc2\u233\'65\'65b}\u233 ?c\uc0\u233 d", "éaébécéd"),
    (r"{\uc5\u233}a", "éa"),
    (r"\u-10174?\u-8265?\u-10174?a", "\U00020bb7\ufffda"),
    (r"{\upr{?}{\*\ud{\u321?}}}", "Ł"),
    (r"\qc DIRECT\line CROSS\par\par\pard Left", f"{INDENT}DIRECT\n{INDENT}CROSS\n\nLeft"),
    (r"{\s3 DIRECT\par}Left\par\pagebb Next", f"{INDENT}DIRECT\nLeft\n\fNext"),
    (r"\s1 Why?\par\s2 Work.\par\pard More.", "Q. Why?\nA. Work.\nMore."),
    (r"\s1{\cxa Q.\tab}Why?\par\pard{\listtext A.\tab}Work.", "Q.\tWhy?\nA.\tWork."),
    (
        r"\trowd\cellx9\cellx99\intbl\qc Q.\cell\ql Who?\par When?\cell\row"
        r"\trowd THE COURT:\cell Stop.\cell\row\pard End",
        "Q.  Who?\n  When?\nTHE COURT:  Stop.\nEnd",
    ),
    (
        r"\intbl A.\nestcell No.\nestcell{\*\nesttableprops\nestrow}{\nonesttables\par}\cell\row",
        "A.  No.\n",
    ),
    (r"{\footer Uncertified\~{\b draft}\par}A. No.", "UNCERTIFIED DRAFT\nA. No."),
    (r"{\header{\shp{\*\shpinst{\sp{\sv UNCERTIFIED DRAFT}}}}}a", "UNCERTIFIED DRAFT\na"),
    (r"{\header{\deleted UNCERTIFIED DRAFT}}a", "a"),
]


@pytest.fixture
def write_rtf(tmp_path):
    def write_document(body, encoding="utf-8"):
        path = tmp_path / "day.rtf"
        path.write_bytes(rf"{{\rtf1\ansi\deff0{FONTS}{STYLES}{body}}}".encode(encoding))
        return path

    return write_document


@pytest.mark.parametrize(("body", "expected"), TEXT_CASES)
def test_visible_text(write_rtf, body, expected):
    paragraphs = extract_paragraphs(write_rtf(body))
    assert "\n".join(paragraph.text for paragraph in paragraphs) == expected


def test_literal_bytes_use_the_declared_code_page(write_rtf):
    assert extract_paragraphs(write_rtf(r"\ansicpg1251 Да", "cp1251"))[0].text == "Да"


@pytest.mark.parametrize(
    ("header", "timecodes", "expected"),
    [
        ("", ["00:01:02:15", "1:2:3:6"], [62.5, 3723.2]),
        (r"{\*\cxframes25}", ["0:0:1:5"], [1.2]),
        (r"{\*\cxframes 25}", ["0:0:1:5"], [1.2]),
        (r"\cxframes100 ", ["0:0:1:50"], [1.5]),
        (r"{\*\cxframes0}", ["0:0:1:15"], [1.5]),
        ("", ["1:0:0:0", "2:3:0", "9:15", "6"], [3600, 3723, 3729.5, 3729.2]),
        ("", ["1:00:00", "1:00:05"], [3600, 3605]),
        ("", ["invalid", "0:0:1:0", ""], [None, 1, 1]),
    ],
)
def test_time_codes(write_rtf, header, timecodes, expected):
    body = "".join(rf"{{\*\cxt {timecode}}}No.\par" for timecode in timecodes)
    times = [paragraph.time for paragraph in extract_paragraphs(write_rtf(header + body))]
    assert times == pytest.approx(expected)


def test_paragraph_time_is_its_first_visible_time_code_or_the_previous_one(write_rtf):
    body = r"{\deleted{\*\cxt 0:0:1:0}x}{\*\cxt 0:0:2:0}a{\*\cxt 0:0:3:0}b\par c"
    assert extract_paragraphs(write_rtf(body)) == [("ab", 2), ("c", 3)]


def test_timed_table_gives_timed_turns(write_rtf):
    body = r"Q.\cell{\*\cxt 0:0:2:0}You?\cell\row A.\cell{\*\cxt 4:0}Uh\_huh.\cell\row"
    turns = read_transcript(write_rtf(body)).turns
    assert [(turn.text, turn.start) for turn in turns] == [("You?", 2), ("Uh-huh.", 4)]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (r"{\v A. No.", "ends before its closing brace"),
        (r"\bin9999999999 ", "ends before its closing brace"),
        (r"Q. You?}\par A. No.\par", "after the closing brace"),
        (r"\ansicpg9999 \'e9", "cp9999"),
    ],
)
def test_damaged_files_are_rejected(write_rtf, body, message):
    with pytest.raises(CourtscribeError, match=message):
        extract_paragraphs(write_rtf(body))


def test_deep_nesting(write_rtf):
    assert extract_paragraphs(write_rtf("{" * 100_000 + "a" + "}" * 100_000)) == [("a", None)]


def test_mutated_files_give_paragraphs_or_a_courtscribe_error(write_rtf):
    generator = random.Random(0)
    source = "".join(body for body, _ in TEXT_CASES)
    for _ in range(300):
        start, end = (generator.randrange(len(source)) for _ in range(2))
        with suppress(CourtscribeError):
            extract_paragraphs(write_rtf(source[:start] + source[end:]))
