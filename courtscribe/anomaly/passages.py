"""Splitting turns into passages for ranking, and into token chunks for GPT-2."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from courtscribe.transcript.model import Role, Turn
from courtscribe.transcript.tokens import SEALED

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Label turns by role, so that a new speaker name is not in itself an anomaly.
_ROLE_LABELS = {
    Role.LAWYER: "\nQ:",
    Role.WITNESS: "\nA:",
    Role.JUDGE: "\nJudge:",
    Role.OTHER: "\nClerk:",
}
_PASSAGE_WORDS = 60
NO_WORD = -1


@dataclass(frozen=True)
class Passage:
    turns: tuple[Turn, ...]
    """The first and the last may be parts of longer turns."""
    span: slice
    """The passage's range of indices among all words of the transcript."""

    @property
    def text(self) -> str:
        return " ".join(turn.text for turn in self.turns)


@dataclass(frozen=True)
class Chunk:
    passage: Passage
    tokens: tuple[int, ...]
    word_indices: tuple[int, ...]
    """Each token's word index in the transcript, or NO_WORD for a token of a role label."""


def split_at_redactions(turns: Sequence[Turn]) -> Iterator[Turn]:
    for turn in turns:
        words = turn.text.split()
        redacted_indices = [index for index, word in enumerate(words) if word == SEALED]
        for start, stop in zip(
            [-1, *redacted_indices], [*redacted_indices, len(words)], strict=True
        ):
            if stop > start + 1:
                yield turn.slice_words(start + 1, stop)


def split_into_passages(turns: Sequence[Turn]) -> Iterator[Passage]:
    """One passage for each non-empty turn. Long turns are split evenly at sentence boundaries."""
    offset = 0
    for turn in turns:
        word_count = len(turn.text.split())
        target_length, start = word_count / max(1, round(word_count / _PASSAGE_WORDS)), 0
        for sentence in _split_sentences(turn, _PASSAGE_WORDS):
            end = sentence.stop
            if end == word_count or min(end - start, 2 * (word_count - end)) >= 0.7 * target_length:
                yield Passage((turn.slice_words(start, end),), slice(offset + start, offset + end))
                start = end
        offset += word_count


def split_into_chunks(
    turns: Sequence[Turn], tokenizer: "Tokenizer", chunk_size: int
) -> Iterator[Chunk]:
    """Non-overlapping chunks of about `chunk_size` tokens that end at sentence boundaries."""
    sentences = [
        (turn_index, word_range)
        for turn_index, turn in enumerate(turns)
        for word_range in _split_sentences(turn, chunk_size // 2)
    ]
    words = [word for turn in turns for word in turn.text.split()]
    chunk_sentences: list[tuple[int, range]] = []
    tokens: list[int] = []
    word_indices: list[int] = []
    chunk_start = word_offset = 0
    for sentence_index, (turn_index, word_range) in enumerate(sentences):
        label = (
            ""
            if chunk_sentences and chunk_sentences[-1][0] == turn_index
            else _ROLE_LABELS[turns[turn_index].role]
        )
        prefixed_words = (" " + word for word in words[word_offset : word_offset + len(word_range)])
        encoding = tokenizer.encode([label, *prefixed_words], is_pretokenized=True)
        tokens += encoding.ids
        word_indices += (
            word_offset + word_id - 1 if word_id else NO_WORD for word_id in encoding.word_ids
        )
        word_offset += len(word_range)
        chunk_sentences.append((turn_index, word_range))
        # Keep a short remainder in this chunk: the perplexity of a few words has high variance.
        remaining_words = sum(
            len(later_range)
            for _, later_range in sentences[
                sentence_index + 1 : sentence_index + 1 + chunk_size // 8
            ]
        )
        if not remaining_words or (
            len(tokens) >= chunk_size * 0.9 and remaining_words >= chunk_size // 8
        ):
            passage = Passage(
                tuple(_extract_turn_parts(turns, chunk_sentences)), slice(chunk_start, word_offset)
            )
            yield Chunk(passage, tuple(tokens), tuple(word_indices))
            chunk_sentences, tokens, word_indices, chunk_start = [], [], [], word_offset


def _split_sentences(turn: Turn, max_words: int) -> Iterator[range]:
    words, start = turn.text.split(), 0
    for end, word in enumerate(words, 1):
        is_sentence_end = word.endswith((".", "?", "!")) and not (word.istitle() and len(word) <= 4)
        if is_sentence_end or end - start >= max_words or end == len(words):
            yield range(start, end)
            start = end


def _extract_turn_parts(
    turns: Sequence[Turn], chunk_sentences: list[tuple[int, range]]
) -> Iterator[Turn]:
    for turn_index, group in groupby(chunk_sentences, key=lambda entry: entry[0]):
        word_ranges = [word_range for _, word_range in group]
        yield turns[turn_index].slice_words(word_ranges[0].start, word_ranges[-1].stop)
