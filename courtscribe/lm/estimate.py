"""Estimating a case's n-gram models, all on one vocabulary."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from courtscribe.lm.arpa import write_arpa
from courtscribe.lm.counts import Vocabulary, count_ngrams
from courtscribe.lm.folder import WORDS_FILE, Manifest
from courtscribe.lm.forms import WrittenForms
from courtscribe.lm.model import History
from courtscribe.lm.phrases import join_phrases
from courtscribe.lm.smoothing import SMOOTHINGS
from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import Role, Transcript
from courtscribe.transcript.speakers import get_speaker_key

_MIN_SPEAKER_WORD_COUNT = 1000
# These labels refer to different people over time.
_GENERIC_SPEAKER_LABELS = ("THE WITNESS", "WITNESS", "COUNSEL")


class Utterance(NamedTuple):
    """A turn in the normalised form that language models use."""

    speaker: str
    role: Role
    words: History


Day = Sequence[Utterance]


@dataclass(frozen=True)
class NgramOptions:
    order: int = 4
    smoothing: str = "kneser-ney"
    phrases: int = 0
    """The number of word sequences to join into tokens. Requires `order` 2."""


def extract_utterances(transcript: Transcript) -> list[Utterance]:
    english_turns = (turn for turn in transcript.turns if not turn.language)
    candidates = (Utterance(t.speaker, t.role, tuple(normalise(t.text))) for t in english_turns)
    return [utterance for utterance in candidates if utterance.words]


def estimate_models(
    days: Sequence[Day],
    terms: Sequence[History],
    options: NgramOptions,
    directory: Path,
    forms: WrittenForms,
    only_speakers: Collection[str] | None = None,
) -> Manifest:
    """Write the ARPA files and word lists into `directory`, and return their manifest."""
    turns = [turn for day in days for turn in day]
    counts = Counter(word for words in (*(turn.words for turn in turns), *terms) for word in words)
    texts: Sequence[Sequence[str]] = [turn.words for turn in turns]
    if options.phrases:
        texts = join_phrases(texts, options.phrases)
    phrases = sorted({token for text in texts for token in text} - set(counts))
    vocabulary = Vocabulary([*counts, *phrases])

    def write_model(
        name: str, training_texts: Sequence[Sequence[str]], order: int = options.order
    ) -> None:
        orders = count_ngrams(training_texts, vocabulary, min(order, options.order), terms)
        estimates = SMOOTHINGS[options.smoothing](orders)
        write_arpa(directory / f"{name}.arpa", vocabulary, orders, estimates)

    by_role: dict[str, list[Sequence[str]]] = {"lawyer": [], "witness": []}
    by_speaker: defaultdict[str, list[Sequence[str]]] = defaultdict(list)
    for turn, text in zip(turns, texts, strict=True):
        by_role[turn.role.model].append(text)
        by_speaker[get_speaker_key(turn.speaker)].append(text)

    write_model("combined", texts)
    for role, training_texts in by_role.items():
        write_model(role, training_texts)
    if len(days) > 1:
        write_model("recent", texts[len(texts) - len(days[-1]) :], order=3)
    speakers: dict[str, str] = {}
    for key, training_texts in sorted(by_speaker.items()):
        is_eligible = key not in _GENERIC_SPEAKER_LABELS and (
            only_speakers is None or key in only_speakers
        )
        if is_eligible and sum(map(len, training_texts)) >= _MIN_SPEAKER_WORD_COUNT:
            speakers[key] = f"speaker-{len(speakers) + 1}"
            write_model(speakers[key], training_texts, order=3)
    (directory / WORDS_FILE).write_text(json.dumps({"counts": counts, "forms": vars(forms)}))
    return Manifest(speakers, len(days) > 1, phrases, novelty=_estimate_novelty(turns))


def _estimate_novelty(turns: Sequence[Utterance]) -> float:
    """The Good-Turing rate of unseen words, doubled because a new day brings new topics."""
    counts = Counter(word for turn in turns for word in turn.words)
    singleton_count = sum(count == 1 for count in counts.values())
    return min(0.98, 2 * (singleton_count + 50) / (counts.total() + 100))
