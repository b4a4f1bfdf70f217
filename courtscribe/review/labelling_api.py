"""HTTP endpoints for anomalies and for active learning."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from flask import Blueprint, request
from msgspec import Struct

from courtscribe.anomaly.findings import Finding, Ranking
from courtscribe.anomaly.learning.examples import Example, deduplicate_examples, extract_examples
from courtscribe.anomaly.learning.labels import NOT_RELEVANT, RELEVANT, LabelStore
from courtscribe.anomaly.learning.settings import CLASSIFIERS, STRATEGIES, UNITS, LearningSettings
from courtscribe.case.labels import LABELS_FILE, RELEVANCE_FILE
from courtscribe.review.open_day import OpenDay
from courtscribe.review.reading_api import Json, serialise_position
from courtscribe.review.search import search_text
from courtscribe.review.session import ReviewSession, parse_request_body
from courtscribe.runtime.settings import parse_choice

if TYPE_CHECKING:
    from courtscribe.anomaly.learning.learner import ActiveLearner

_MAX_LIST_ITEMS = 40


class _MarkBody(Struct, frozen=True):
    mark: str

    def __post_init__(self) -> None:
        if self.mark not in (RELEVANT, NOT_RELEVANT, ""):
            raise ValueError(f"mark must be {RELEVANT!r}, {NOT_RELEVANT!r} or empty")


class _LabelBody(Struct, frozen=True):
    label: str


class _PredictionBody(Struct, frozen=True):
    texts: list[str]


def create_labelling_api(session: ReviewSession) -> Blueprint:
    blueprint = Blueprint("labelling", __name__)
    case_directory = session.load_case().path
    relevance = LabelStore(case_directory / RELEVANCE_FILE)
    labels = LabelStore(case_directory / LABELS_FILE)

    @blueprint.get("/days/<day_name>/anomalies")
    def get_anomalies(day_name: str) -> Json:
        with session.lock_day(day_name) as open_day:
            if not (open_day.day.ranking_path.exists() and open_day.turns):
                return {"version": open_day.version, "places": []}
            marks = relevance.read_labels()
            other_rankings = (
                _load_ranking(day.ranking_path)
                for day in session.load_case().days
                if day.ranking_path.exists()
            )
            findings = (
                _load_ranking(open_day.day.ranking_path)
                .apply_feedback(marks, other_rankings)
                .findings
            )
            selected = [f for f in findings if f.key not in marks][:_MAX_LIST_ITEMS]
            selected += (f for f in findings if f.key in marks)
            items = [
                asdict(f) | _locate_finding(f, open_day) | {"key": f.key, "mark": marks.get(f.key)}
                for f in selected
            ]
            return {"version": open_day.version, "places": items}

    @blueprint.put("/anomalies/<key>")
    def put_mark(key: str) -> Json:
        mark = parse_request_body(_MarkBody).mark
        relevance.set_label(key, mark)
        return {"mark": mark}

    @lru_cache(maxsize=128)
    def load_day_examples(unit: str, day_name: str, _text_key: str) -> list[Example]:
        return list(
            extract_examples(session.load_case().day(day_name).transcript(), day_name, unit)
        )

    @lru_cache(maxsize=1)
    def build_pool(
        unit: str, settings: LearningSettings, versions: tuple[tuple[str, str], ...]
    ) -> tuple[list[Example], "ActiveLearner"]:
        from courtscribe.anomaly.learning.learner import ActiveLearner

        examples = deduplicate_examples(
            example for version in versions for example in load_day_examples(unit, *version)
        )
        return examples, ActiveLearner([example.text for example in examples], settings)

    def load_learning_state() -> tuple[list[Example], "ActiveLearner", dict[int, str]]:
        unit, classifier, strategy = (
            parse_choice(request.args.get(name, choices[0]), choices, name, "The request")
            for name, choices in (
                ("unit", UNITS),
                ("classifier", CLASSIFIERS),
                ("strategy", STRATEGIES),
            )
        )
        days = [day for day in session.load_case().days if day.has_text()]
        for day in days:
            day.synchronise()
        versions = tuple((day.name, day.compute_text_digest()) for day in days)
        examples, learner = build_pool(unit, LearningSettings(classifier, strategy), versions)
        return examples, learner, labels.read_labels_by_index([example.key for example in examples])

    @blueprint.get("/labels")
    def get_labels() -> Json:
        examples, learner, labels_by_index = load_learning_state()

        def serialise_example(index: int) -> Json:
            prediction = (
                learner.get_classifier(labels_by_index).predict(learner.feature_matrix[[index]])[0]
                if labels_by_index
                else None
            )
            example = examples[index]
            return example._asdict() | {
                "key": example.key,
                "label": labels_by_index.get(index),
                "guess": prediction,
            }

        return {
            "classes": sorted(set(labels_by_index.values())),
            "round": learner.count_rounds(labels_by_index),
            "stop": learner.get_stop_reason(labels_by_index),
            "asked": list(map(serialise_example, learner.select_queries(labels_by_index))),
            "labelled": list(map(serialise_example, list(labels_by_index)[::-1][:_MAX_LIST_ITEMS])),
        }

    @blueprint.put("/labels/<key>")
    def put_label(key: str) -> Json:
        labels.set_label(key, parse_request_body(_LabelBody).label)
        return {"label": labels.read_labels().get(key)}

    @blueprint.post("/labels/predict")
    def predict_labels() -> Json:
        _, learner, labels_by_index = load_learning_state()
        texts = parse_request_body(_PredictionBody).texts
        return {
            "predictions": learner.get_classifier(labels_by_index).predict(
                learner.vectoriser(texts)
            )
            if texts
            else []
        }

    return blueprint


def _load_ranking(path: Path) -> Ranking:
    return _load_cached_ranking(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=64)
def _load_cached_ranking(path: Path, _mtime_ns: int) -> Ranking:
    return Ranking.load(path)


def _locate_finding(finding: Finding, open_day: OpenDay) -> Json:
    """Find `finding` in the current text, which may have been edited since it was ranked."""
    hits = [(hit.turn, hit.word) for hit in search_text(open_day.turns, finding.text)]
    if finding.start_time is not None:
        nearest = open_day.find_word_at(finding.start_time + 0.005)
        hits = [hit for hit in hits if abs(hit[0] - nearest[0]) <= 2] or [nearest]
    return serialise_position(open_day, *hits[0]) if hits else {"page": None}
