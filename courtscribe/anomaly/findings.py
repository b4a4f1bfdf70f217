"""A transcript's ranked passages, and re-ranking by relevance feedback."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from courtscribe.anomaly.learning.labels import NOT_RELEVANT, RELEVANT, compute_text_key
from courtscribe.runtime.arrays import open_arrays
from courtscribe.runtime.files import write_atomically
from courtscribe.runtime.validation import parse_json, validate_value
from courtscribe.transcript.model import format_location

VERSION = "1"
UNUSUAL, MISRECOGNISED = "unusual", "misheard"
_MARK_TARGETS = {RELEVANT: 1.0, NOT_RELEVANT: -1.0}
# The score shift of a passage with a marked passage's embedding, in standard deviations of scores.
_FEEDBACK_GAIN = 8.0


@dataclass(frozen=True)
class Finding:
    score: float
    text: str
    speaker: str
    start_time: float | None
    end_time: float | None
    page: int | None
    line: int | None
    first_word: int
    """The zero-based index among the transcript's unredacted written words."""
    kind: str = UNUSUAL
    reason: str = ""
    words: list[str] = field(default_factory=list)
    """The words that contributed most to `score`."""
    measures: dict[str, float] = field(default_factory=dict)
    p_value: float | None = None

    @property
    def key(self) -> str:
        return compute_text_key(self.text)

    @property
    def span(self) -> slice:
        return slice(self.first_word, self.first_word + len(self.text.split()))

    @property
    def location(self) -> str:
        return (
            format_location(self.start_time, self.page, self.line) or f"word {self.first_word + 1}"
        )


@dataclass(frozen=True)
class Ranking:
    session: str
    findings: list[Finding]
    """Highest score first."""
    vectors: NDArray[np.float32]
    """Each finding's sentence embedding."""

    def select_indices(self, indices: Iterable[int]) -> "Ranking":
        index_list = list(indices)
        return Ranking(
            self.session, [self.findings[i] for i in index_list], self.vectors[index_list]
        )

    def sort_by_score(self) -> "Ranking":
        return self.select_indices(
            sorted(range(len(self.findings)), key=lambda i: -self.findings[i].score)
        )

    def select_findings(
        self, max_count: int | None, threshold: float | None, max_p_value: float | None
    ) -> "Ranking":
        """Up to `max_count` findings of each kind that pass `threshold` and `max_p_value`."""
        passing_indices = [
            index
            for index, finding in enumerate(self.findings)
            if (threshold is None or finding.score >= threshold or finding.kind == MISRECOGNISED)
            and (max_p_value is None or (finding.p_value or 1) <= max_p_value)
        ]
        indices_by_kind = (
            [i for i in passing_indices if self.findings[i].kind == kind]
            for kind in (UNUSUAL, MISRECOGNISED)
        )
        return self.select_indices(
            sorted(index for indices in indices_by_kind for index in indices[:max_count])
        )

    def compute_p_values(self, clean_scores: Iterable[float]) -> "Ranking":
        """The out-of-distribution test: p is the fraction of `clean_scores` at least as high."""
        scores = np.sort(list(clean_scores))
        higher_counts = len(scores) - np.searchsorted(
            scores, [finding.score for finding in self.findings]
        )
        p_values = ((higher_counts + 1) / (len(scores) + 1)).tolist()
        findings = [
            replace(finding, p_value=p_value)
            for finding, p_value in zip(self.findings, p_values, strict=True)
        ]
        return replace(self, findings=findings)

    def apply_feedback(
        self, marks: Mapping[str, str], other_rankings: Iterable["Ranking"] = ()
    ) -> "Ranking":
        """Shift scores by kernel ridge regression on `marks`, here and in `other_rankings`."""
        vectors_by_key = {
            finding.key: vector
            for ranking in ((self, *other_rankings) if marks else ())
            for finding, vector in zip(ranking.findings, ranking.vectors, strict=True)
            if marks.get(finding.key) in _MARK_TARGETS
        }
        if not (vectors_by_key and self.findings):
            return self
        marked_vectors = np.stack(list(vectors_by_key.values()))
        targets = [_MARK_TARGETS[marks[key]] for key in vectors_by_key]
        # The kernel is cubic because any two passages of a case have some cosine similarity.
        weights = np.linalg.solve(
            (marked_vectors @ marked_vectors.T) ** 3 + 0.3 * np.eye(len(marked_vectors)), targets
        )
        scale = _FEEDBACK_GAIN * np.std([finding.score for finding in self.findings])
        shifts = (scale * (self.vectors @ marked_vectors.T) ** 3 @ weights).tolist()
        findings = [
            replace(finding, score=finding.score + shift)
            for finding, shift in zip(self.findings, shifts, strict=True)
        ]
        return replace(self, findings=findings).sort_by_score()

    def save(self, path: Path) -> None:
        findings = json.dumps(list(map(asdict, self.findings)), ensure_ascii=False)
        metadata = {"format_version": VERSION, "session": self.session, "findings": findings}
        with write_atomically(path) as temporary_path:
            save_file({"vectors": self.vectors.astype(np.float16)}, temporary_path, metadata)

    @classmethod
    def load(cls, path: Path) -> "Ranking":
        with open_arrays(path, VERSION, "run the case again") as file:
            metadata, vectors = file.metadata(), file.get_tensor("vectors")
        fix = "Delete it, and run the case again."
        session = validate_value(metadata.get("session"), str, path, fix, "session")
        findings = parse_json(metadata.get("findings", ""), list[Finding], path, fix, "findings")
        return cls(session, findings, vectors.astype(np.float32))
