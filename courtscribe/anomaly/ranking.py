"""Ranking a transcript's passages against a case."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from msgspec import Struct
from safetensors.numpy import save_file

from courtscribe.anomaly import combination, contrastive
from courtscribe.anomaly.embeddings import SentenceEncoder, Vectors
from courtscribe.anomaly.features import FloatArray, WordFeatures, compute_passage_features
from courtscribe.anomaly.findings import MISRECOGNISED, Finding, Ranking
from courtscribe.anomaly.gpt2 import Gpt2
from courtscribe.anomaly.passages import (
    Chunk,
    Passage,
    split_at_redactions,
    split_into_chunks,
    split_into_passages,
)
from courtscribe.anomaly.settings import AnomalySettings
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import (
    ADAPTED_GPT2_FILE,
    EARLIER_DAYS_FILE,
    USUAL_PASSAGES_FILE,
    CaseModels,
)
from courtscribe.lm.lexicon import Lexicon
from courtscribe.runtime.arrays import open_arrays
from courtscribe.runtime.files import write_atomically
from courtscribe.text.punctuation import split_punctuation
from courtscribe.transcript.model import Role, Transcript, Turn, create_turn

VERSION = "1"
_MAX_REFERENCE_PASSAGES = 6000
_MIN_TRAINING_WORDS = 512
_MAX_HIGHLIGHTED_WORDS = 4
_PUBLISHED_REASONS = {
    "contrastive": "it surprises the case's GPT-2 more than plain GPT-2",
    "adapted": "it surprises the case's GPT-2",
    "lda": "its mixture of topics is unusual",
}
_load_plain_gpt2, _load_encoder = cache(Gpt2), cache(SentenceEncoder)


class _EarlierDays(Struct, frozen=True):
    days: list[list[tuple[Role, str]]]
    """Each turn's role and text."""


def rank_anomalies(
    transcript: Transcript, models: CaseModels | None, settings: AnomalySettings = AnomalySettings()
) -> Ranking:
    return Ranker(models, settings).rank_transcript(transcript)


class Ranker:
    """Caches the earlier days' embeddings and the adapted GPT-2 in the models directory."""

    def __init__(self, models: CaseModels | None, settings: AnomalySettings = AnomalySettings()):
        self._settings = settings
        self._models = models if models and models.path.is_dir() else None
        self._plain_model, self._embed_texts = _load_plain_gpt2(settings.gpt2), _load_encoder()
        if settings.method == "default":
            self._reference_vectors = self._load_reference_vectors()
            return
        days = self._read_earlier_days()
        word_count = sum(len(turn.text.split()) for day in days for turn in day)
        if self._models is None or word_count < _MIN_TRAINING_WORDS:
            raise CourtscribeError(
                f"{models.path if models else 'The case'} holds too little text of earlier days "
                f"for method {settings.method!r}. Train it on transcripts of "
                f"{_MIN_TRAINING_WORDS} words or more."
            )
        if settings.method == "lda":
            from courtscribe.anomaly.baselines import TopicDistance

            self._topic_distance = TopicDistance(
                [chunk.passage.text for day in days for chunk in self._split_into_chunks(day)]
            )
            return
        if not (path := self._models.path / ADAPTED_GPT2_FILE).exists():
            contrastive.adapt_model(
                self._plain_model, settings.gpt2, days, path, settings.adaptation_seconds
            )
        fitted_beta = contrastive.read_fitted_beta(path, settings.gpt2)
        self._beta = fitted_beta if settings.beta is None else settings.beta
        self._adapted_model = Gpt2(settings.gpt2, path)

    def rank_transcript(self, transcript: Transcript) -> Ranking:
        turns = list(split_at_redactions(transcript.turns))
        if not (chunks := self._split_into_chunks(turns)):
            return Ranking(transcript.session, [], self._embed_texts([]))
        is_default = self._settings.method == "default"
        passages = (
            list(split_into_passages(turns)) if is_default else [chunk.passage for chunk in chunks]
        )
        vectors = self._embed_texts([passage.text for passage in passages])
        findings = (
            self._score_by_default_method(passages, chunks, vectors)
            if is_default
            else self._score_by_published_method(chunks)
        )
        return Ranking(transcript.session, list(findings), vectors).sort_by_score()

    def _score_by_default_method(
        self, passages: list[Passage], chunks: list[Chunk], vectors: Vectors
    ) -> Iterator[Finding]:
        lexicon = self._models.lexicon if self._models else Lexicon({})
        word_features = WordFeatures.from_passages(
            passages, contrastive.score_chunks(self._plain_model, chunks).word_surprisals, lexicon
        )
        features = compute_passage_features(
            passages, word_features, vectors, self._reference_vectors
        )
        garble_scores = (
            word_features.shock + combination.MISSPELLING_PENALTY * word_features.misspelt
        )
        for index, (score, is_misrecognised) in enumerate(
            zip(*combination.compute_scores(features), strict=True)
        ):
            measures = {name: float(values[index]) for name, values in features.items()}
            if is_misrecognised:
                reason = "words that fit neither English nor the case"
                yield replace(
                    _build_finding(passages[index], score, reason, measures, garble_scores),
                    kind=MISRECOGNISED,
                )
            else:
                reason = combination.explain_score(measures)
                yield _build_finding(
                    passages[index], score, reason, measures, word_features.salience
                )

    def _score_by_published_method(self, chunks: list[Chunk]) -> Iterator[Finding]:
        method, measures, word_weights = self._settings.method, {}, None
        if method == "lda":
            scores = self._topic_distance([chunk.passage.text for chunk in chunks])
        else:
            adapted = contrastive.score_chunks(self._adapted_model, chunks)
            scores = measures["adapted"] = adapted.chunk_perplexities
            word_weights = adapted.word_surprisals
        if method == "contrastive":
            plain = contrastive.score_chunks(self._plain_model, chunks)
            scores = contrastive.compute_contrastive_perplexity(adapted, plain, self._beta)
            measures["plain"] = plain.chunk_perplexities
            word_weights = adapted.word_surprisals - plain.word_surprisals
        for index, chunk in enumerate(chunks):
            chunk_measures = {name: float(values[index]) for name, values in measures.items()}
            yield _build_finding(
                chunk.passage,
                scores[index],
                _PUBLISHED_REASONS[method],
                chunk_measures,
                word_weights,
            )

    def _split_into_chunks(self, turns: Sequence[Turn]) -> list[Chunk]:
        return list(split_into_chunks(turns, self._plain_model.tokenizer, self._settings.chunk))

    def _read_earlier_days(self) -> list[list[Turn]]:
        stored_days = (
            self._models.read_json(EARLIER_DAYS_FILE, _EarlierDays).days if self._models else []
        )
        return [
            list(split_at_redactions([create_turn("", role, text) for role, text in day]))
            for day in stored_days
        ]

    def _load_reference_vectors(self) -> Vectors:
        """The embeddings of the last `_MAX_REFERENCE_PASSAGES` passages of the earlier days."""
        if self._models is None:
            return self._embed_texts([])
        if not (path := self._models.path / USUAL_PASSAGES_FILE).exists():
            texts = [
                passage.text
                for day in self._read_earlier_days()
                for passage in split_into_passages(day)
            ]
            vectors = self._embed_texts(texts[-_MAX_REFERENCE_PASSAGES:]).astype(np.float16)
            with write_atomically(path) as temporary_path:
                save_file({"vectors": vectors}, temporary_path, {"format_version": VERSION})
        with open_arrays(path, VERSION) as file:
            return np.asarray(file.get_tensor("vectors"), np.float32)


def _build_finding(
    passage: Passage,
    score: float,
    reason: str,
    measures: dict[str, float],
    word_weights: FloatArray | None,
) -> Finding:
    first_turn, words = passage.turns[0], passage.text.split()
    weights = np.zeros(len(words)) if word_weights is None else word_weights[passage.span]
    top_indices = sorted(
        index for index in np.argsort(-weights)[:_MAX_HIGHLIGHTED_WORDS] if weights[index] > 1
    )
    return Finding(
        float(score), passage.text, first_turn.speaker, first_turn.start, passage.turns[-1].end,
        first_turn.page, first_turn.line, passage.span.start, reason=reason, measures=measures,
        words=list(dict.fromkeys(split_punctuation(words[index])[1] for index in top_indices)),
    )  # fmt: skip
