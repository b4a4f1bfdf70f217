"""Seeded mutation fuzzing of the transcript parsers.

Each input is read, then written as text and as JSON. A failure is an exception other than
CourtscribeError, or CPU time or memory out of proportion to the input's size.
"""

import io
import random
import re
import resource
import signal
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import click

from courtscribe.errors import CourtscribeError
from courtscribe.transcript.formats import read_transcript, write_transcript
from courtscribe.transcript.layout.style import LAYOUTS, Layout, Style
from courtscribe.transcript.model import Status

# Parser name -> suffix, and the layouts in which its seed inputs are written.
PARSERS = {
    "pages": (".txt", [Layout(), Layout(margin_times=True), LAYOUTS["amicus"]]),
    "paragraphs": (".txt", [LAYOUTS["plain"]]),
    "rtf": (".rtf", [Layout()]),
    "docx": (".docx", [Layout()]),
    "srt": (".srt", [Layout()]),
    "vtt": (".vtt", [Layout()]),
    "stm": (".stm", [Layout()]),
    "ctm": (".ctm", [Layout()]),
    "seglst": (".json", [Layout()]),
}
_FRAGMENTS = [
    text.encode()
    for text in (
        *"\f\n\t\v\0()[]{}<>:;-|\\\"'\u00b7\u0663\u00b2\u2028\U00020bb7",
        *("Q. ", "A ", "BY MR. LEE:", "THE COURT: ", "(Pause.)", "[***]", "deliv-\n", " 1  "),
        *("JO PARK, having been duly sworn\n", "J O  P A R K", "CERTIFICATE\n", "Page 2"),
        *("0:00:01", "[00:01] ", "Dana Vane  0:01\n", " --> ", "<v Jo>", ">> ", ";; "),
        *("\\par ", "\\u-1?", "\\'ff", "\\bin9 ", "{\\*\\cxt 1:2:3:4}", "\\trowd", "\\cell "),
        *("<w:p/>", "<w:tab/>", "<w:br/>", "<w:vanish/>", "null", "[]", '""', "\\ud800"),
    )
]
_NUMBERS = [b"0", b"-1", b"1", b"25", b"999999999", b"9" * 400, b"1e308", b"1e-320", b"NaN"]
_MAX_INPUT_BYTES = 500_000
_BASE_SECONDS, _SECONDS_PER_MEGABYTE, _TIMEOUT_SECONDS = 1.0, 20.0, 30
_BASE_MEGABYTES, _MEMORY_FACTOR = 64, 400
_DOCX_BODY = "word/document.xml"
_METADATA_SUFFIX = ".meta.json"


def generate_seeds(suffix: str, layouts: list[Layout], directory: Path) -> Iterator[bytes]:
    """The demo's timed reference, and the same after a conversion to pages."""
    reference = read_transcript(str(files("courtscribe") / "case/demo_case/reference.json"))
    draft = replace(reference, elements=reference.elements[:14], status=Status.DRAFT)
    write_transcript(draft, directory / "pages.txt")
    for transcript in (draft, read_transcript(directory / "pages.txt")):
        for layout in layouts:
            # The timed formats refuse a transcript without times.
            with suppress(CourtscribeError):
                write_transcript(transcript, directory / f"seed{suffix}", Style(layout))
                yield (directory / f"seed{suffix}").read_bytes()


def mutate_bytes(data: bytes, generator: random.Random) -> bytes:
    for _ in range(generator.choice([1, 1, 2, 4, 12])):
        start = generator.randint(0, len(data))
        stop = start + generator.choice([0, 1, 8, 60, 600])
        match generator.randrange(7):
            case 0:
                replacement = generator.randbytes(generator.randint(0, 3))
            case 1:
                replacement = data[start:stop] * generator.choice([2, 5, 500])
            case 2:
                replacement, stop = generator.choice(_FRAGMENTS), start
            case 3:
                replacement, stop = generator.choice(_FRAGMENTS) * 3000, start
            case 4 if number := re.compile(rb"\d[\d.]*").search(data, start):
                replacement, (start, stop) = generator.choice(_NUMBERS), number.span()
            case 5 if lines := data.splitlines(keepends=True):
                start = stop = data.rfind(b"\n", 0, start) + 1
                replacement = generator.choice(lines)
            case _:
                replacement = b""
        data = (data[:start] + replacement + data[stop:])[:_MAX_INPUT_BYTES]
    return data


def mutate_docx(data: bytes, generator: random.Random) -> bytes:
    """Most mutations go to the XML, since a damaged archive is refused before it is parsed."""
    if generator.random() < 0.1:
        return mutate_bytes(data, generator)
    output = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as source, ZipFile(output, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(
                name, mutate_bytes(content, generator) if name == _DOCX_BODY else content
            )
    return output.getvalue()


def check_input(path: Path) -> str:
    """Returns "read", "refused", or a description of the failure."""
    megabytes = path.stat().st_size / 2**20
    start_time, start_memory = time.process_time(), _get_peak_megabytes()
    signal.setitimer(signal.ITIMER_PROF, _TIMEOUT_SECONDS)
    try:
        transcript = read_transcript(path)
        for name in ("output.txt", "output.json"):
            write_transcript(transcript, path.with_name(name))
        outcome = "read"
    except CourtscribeError:
        outcome = "refused"
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = [each for each in frames if "courtscribe" in each.filename][-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    if time.process_time() - start_time > _BASE_SECONDS + _SECONDS_PER_MEGABYTE * megabytes:
        return "slow"
    is_large = _get_peak_megabytes() - start_memory > _BASE_MEGABYTES + _MEMORY_FACTOR * megabytes
    return "large in memory" if is_large else outcome


def fuzz_parser(name: str, seconds: float, seed: int, failure_directory: Path) -> Counter[str]:
    """The count of each outcome. The first input of each failure is saved."""
    suffix, layouts = PARSERS[name]
    mutate: Callable[[bytes, random.Random], bytes] = (
        mutate_docx if name == "docx" else mutate_bytes
    )
    generator, outcomes = random.Random(f"{name} {seed}"), Counter[str]()
    with TemporaryDirectory() as directory:
        seeds = list(generate_seeds(suffix, layouts, Path(directory)))
        path, deadline = Path(directory) / f"input{suffix}", time.monotonic() + seconds
        while time.monotonic() < deadline:
            data = generator.choice(seeds)
            inputs = {suffix: mutate(data, generator)}
            if name == "seglst":
                metadata = (Path(directory) / "seed.meta.json").read_bytes()
                inputs[_METADATA_SUFFIX] = metadata
                if generator.random() < 0.3:
                    inputs = {suffix: data, _METADATA_SUFFIX: mutate(metadata, generator)}
            _write_inputs(path, inputs)
            outcomes[outcome := check_input(path)] += 1
            if outcome not in ("read", "refused") and outcomes[outcome] == 1:
                failure_path = failure_directory / f"{name}-{seed}-{outcomes.total()}{suffix}"
                _write_inputs(failure_path, inputs)
                click.echo(f"{failure_path}: {outcome}")
    return outcomes


def _write_inputs(path: Path, contents_by_suffix: dict[str, bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    for suffix, content in contents_by_suffix.items():
        path.with_suffix(suffix).write_bytes(content)


def _get_peak_megabytes() -> float:
    """On Linux, `ru_maxrss` is in kilobytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _raise_timeout(*_: object) -> None:
    # Not TimeoutError, which is an OSError that a reader could report as a damaged file.
    raise AssertionError(f"The input took more than {_TIMEOUT_SECONDS} s of CPU time.")


@click.command(help=__doc__)
@click.argument("parsers", type=click.Choice(list(PARSERS)), nargs=-1)
@click.option("--seconds", default=20.0, help="For each parser.")
@click.option("--seed", default=0)
@click.option("--failures", type=Path, default="fuzz-failures", help="Where failing inputs go.")
def main(parsers: tuple[str, ...], seconds: float, seed: int, failures: Path) -> None:
    signal.signal(signal.SIGPROF, _raise_timeout)
    failure_count = 0
    for name in parsers or PARSERS:
        outcomes = fuzz_parser(name, seconds, seed, failures)
        failure_count += outcomes.total() - outcomes["read"] - outcomes["refused"]
        click.echo(f"{name}: {outcomes.total():,} inputs, {dict(outcomes)}")
    raise SystemExit(bool(failure_count))


if __name__ == "__main__":
    main()
