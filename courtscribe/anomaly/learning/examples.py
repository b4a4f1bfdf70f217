"""The texts to label: from transcripts, or from a table that may have labels already."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from courtscribe.anomaly.learning.labels import compute_text_key
from courtscribe.anomaly.passages import split_into_passages
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.tables import read_table
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Transcript

_TABLE_SUFFIXES = (".csv", ".tsv")


class Example(NamedTuple):
    source: str
    text: str

    @property
    def key(self) -> str:
        return compute_text_key(self.text)


def deduplicate_examples(examples: Iterable[Example]) -> list[Example]:
    """One example for each text key, so that a repeated text is queried once."""
    return list({example.key: example for example in examples}.values())


def read_examples(paths: Sequence[Path], unit: str) -> list[Example]:
    examples: list[Example] = []
    for path in paths:
        if path.suffix.lower() in _TABLE_SUFFIXES:
            rows = read_table(path, ("text",), "text")
            examples += (
                Example(f"{path.name}, line {line_number}", row["text"])
                for line_number, row in rows
                if row["text"]
            )
        else:
            examples += extract_examples(read_transcript(path), path.name, unit)
    if not examples:
        raise CourtscribeError(
            f"{paths[0]} holds no text to label. Pass a file that contains text."
        )
    return examples


def extract_examples(transcript: Transcript, source_name: str, unit: str) -> Iterator[Example]:
    turns = [turn for turn in transcript.turns if turn.text]
    if unit == "documents":
        yield Example(source_name, " ".join(turn.text for turn in turns))
        return
    for turn in (
        turns if unit == "turns" else (passage.turns[0] for passage in split_into_passages(turns))
    ):
        yield Example(" ".join(filter(None, (source_name, turn.location, turn.speaker))), turn.text)


def read_labelled_texts(
    path: Path, text_column: str = "text", label_column: str = "label"
) -> tuple[list[str], list[str]]:
    """The texts in `text_column` and the labels in `label_column` of the table at `path`."""
    columns = text_column.lower(), label_column.lower()
    texts, labels = [], []
    spellings: dict[str, str] = {}
    for line_number, row in read_table(path, columns, ",".join(columns)):
        if not all(row[column] for column in columns):
            raise CourtscribeError(
                f"{path}, line {line_number}: fill in {text_column} and {label_column}, "
                "or delete the row."
            )
        texts.append(row[columns[0]])
        labels.append(spellings.setdefault(row[columns[1]].casefold(), row[columns[1]]))
    return texts, labels
