"""Fit the constants in courtscribe/runtime/fitted.json on the tuning recordings.

No `-test` recording is read. Encoder outputs are cached, so only the first run encodes. A real
hearing's reference leaves out false starts, so no fit is rewarded there for dropping a word.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import click
import numpy as np
from dispute_examples import Example, collect_examples
from error_candidates import find_error_runs
from recordings import GROUPS, BenchmarkRecording, data_argument, prepare_recording, work_option
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from sklearn.linear_model import LogisticRegression

from courtscribe.asr.registry import load_engine
from courtscribe.asr.scorer import Fusion
from courtscribe.case.transcribe import TranscribeOptions, transcribe_segments
from courtscribe.review.error_candidates import ERROR_FEATURES, compute_word_features
from courtscribe.runtime.fitted import FITTED_PATH, VERSION, get_fitted

_SECTIONS = ("fusion", "combination", "word_error")
_FUSION_STEPS = {"weight": 0.15, "discount": 0.25, "bonus": 1.0}
# A step of the coordinate search must remove this many errors, so that it does not fit noise.
_MIN_GAIN = 4
_L2_PENALTY = 1.0
_ENGINE_SETS = {
    "granite": {"engine": "granite"},
    "transducer": {"engine": "transducer"},
    "transducer+granite": {"preset": "standard"},
}


def fit_fusion(name: str, recordings: Sequence[BenchmarkRecording], options: TranscribeOptions):
    """One round of coordinate search, from the stored values."""
    engine = load_engine(name)

    def count_errors(fusion: Fusion) -> int:
        engine.traits = replace(engine.traits, fusion=fusion)
        counts = []
        for recording in recordings:
            draft = transcribe_segments(
                recording.segmenter, recording.models, replace(options, engine=engine)
            )
            errors = recording.score_transcript(draft).total
            counts.append(errors.errors - errors.insertions * recording.is_hearing)
        click.echo(f"{name} {fusion}: {sum(counts)} {counts}")
        return sum(counts)

    best = engine.traits.fusion
    best_count = count_errors(best)
    for field, step in _FUSION_STEPS.items():
        for value in (getattr(best, field) + step, getattr(best, field) - step):
            fusion = replace(best, **{field: round(value, 2)})
            if (count := count_errors(fusion)) <= best_count - _MIN_GAIN:
                best, best_count = fusion, count
                break
    engine.traits = replace(engine.traits, fusion=best)
    return asdict(best)


def compute_costs(example: Example, is_hearing: bool) -> np.ndarray:
    added = np.array(example.added)
    for index, features in enumerate(example.features):
        if is_hearing and "is_deletion" in features:
            added[index] = max(added[index], added[0])
    return example.missed + added


def fit_weights(examples: Sequence[tuple[Example, np.ndarray]]) -> dict[str, float]:
    """Maximise the probability of each dispute's lowest-cost candidates, in a conditional logit."""
    names = sorted({name for example, _ in examples for row in example.features for name in row})
    shape = (len(examples), max(len(costs) for _, costs in examples))
    features, padding, penalties = np.zeros((*shape, len(names))), *np.full((2, *shape), -np.inf)
    for index, (example, costs) in enumerate(examples):
        features[index, : len(costs)] = [[r.get(n, 0) for n in names] for r in example.features]
        padding[index, : len(costs)] = 0
        penalties[index, np.flatnonzero(costs == costs.min())] = 0

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, best_scores = features @ weights + padding, features @ weights + penalties
        loss = (logsumexp(scores, 1) - logsumexp(best_scores, 1)).sum()
        gradient = np.einsum("dc,dcf->f", softmax(scores, 1) - softmax(best_scores, 1), features)
        return loss + _L2_PENALTY * weights @ weights, gradient + 2 * _L2_PENALTY * weights

    weights = minimize(compute_loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def fit_combination(recordings: Sequence[BenchmarkRecording], options: TranscribeOptions):
    """Also prints each recording's change in errors, under weights fitted on the other ones."""
    examples = {
        recording.name: [
            (example, compute_costs(example, recording.is_hearing))
            for example in collect_examples(recording, options)
        ]
        for recording in recordings
    }
    for name, held_out in examples.items():
        weights = fit_weights([row for key in examples if key != name for row in examples[key]])
        changes = np.zeros((2, 2), int)
        for example, costs in held_out:
            scores = [sum(weights.get(k, 0) * v for k, v in r.items()) for r in example.features]
            errors = np.array([example.missed, example.added]).T
            changes += errors[[np.argmax(scores), costs.argmin()]] - errors[0]
        click.echo(f"  {name}: missed and added {changes[0]}; by an oracle {changes[1]}")
    return fit_weights([row for rows in examples.values() for row in rows])


def fit_word_error(recordings: Sequence[BenchmarkRecording], options: TranscribeOptions):
    """A logistic regression on verbatim references, in which every difference is an error."""
    rows, labels = [], []
    for recording in (recording for recording in recordings if not recording.is_hearing):
        draft = transcribe_segments(recording.segmenter, recording.models, options)
        runs = find_error_runs(recording.reference, draft)
        wrong_indices = {index for run in runs for index in run.word_indices}
        labels += (i in wrong_indices for i in range(sum(len(t.words) for t in draft.turns)))
        for turn in (turn for turn in draft.turns if turn.words):
            features = compute_word_features(turn, [], recording.models.lexicon)
            rows += np.array([features[name] for name in ERROR_FEATURES], float).T.tolist()
    model = LogisticRegression().fit(rows, labels)
    values = np.append(model.intercept_, model.coef_[0]).round(3).tolist()
    return dict(zip(("intercept", *ERROR_FEATURES), values, strict=True))


@click.command(help=__doc__)
@data_argument
@work_option
@click.option("--section", "sections", multiple=True, type=click.Choice(_SECTIONS))
def main(data_directory: Path, work_directory: Path, sections: Sequence[str]) -> None:
    names = GROUPS["tune"] + GROUPS["hearings-tune"]
    recordings = [prepare_recording(name, data_directory, work_directory) for name in names]
    options = TranscribeOptions(cache=work_directory / "encoded", detect_language=False)
    # These are the dictionaries that the product reads, so each fit uses the ones before it.
    constants = {section: get_fitted(section) for section in _SECTIONS}
    for section in sections or _SECTIONS:
        if section == "fusion":
            for name in constants[section]:
                constants[section][name] = fit_fusion(name, recordings, options)
        elif section == "combination":
            for key, settings in _ENGINE_SETS.items():
                click.echo(key)
                constants[section][key] = fit_combination(recordings, replace(options, **settings))
        else:
            constants[section].update(fit_word_error(recordings, options))
        FITTED_PATH.write_text(json.dumps({"format_version": VERSION} | constants, indent=2) + "\n")


if __name__ == "__main__":
    main()
