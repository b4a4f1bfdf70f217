"""Fit the weights that combine an engine's punctuation, pauses and the case's text models."""

import json
import re
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from courtscribe.lm.folder import CaseModels
from courtscribe.postprocessing import punctuation
from courtscribe.postprocessing.cues import list_engine_cues
from courtscribe.postprocessing.decisions import INNER, TERMINAL, TERMINAL_MARKS, Decision
from courtscribe.postprocessing.formatting import format_words
from courtscribe.postprocessing.style import CaseStyle, read_style
from courtscribe.postprocessing.word_table import Mark, WordTable, build_word_table
from courtscribe.text.alignment import align_words
from courtscribe.transcript.model import Transcript, Turn

type Weights = dict[str, list[float]]

_PENALTY = 0.5
# A text model, or the prior, knows the words already.
_WORD_CUE_PENALTY = 2.0
# The engine's marks also depend on the words, so the prior must not count in full.
_PRIOR_SHARE = 0.8
_ACOUSTIC_CUE = re.compile("bias|engine|pause|lengthening|interrupted")
_TEXT_SCALE_PENALTY = 20.0


@dataclass(frozen=True)
class Example:
    """An engine's words, with the reference's marks where the two agree on the words."""

    engine_table: WordTable
    table: WordTable
    is_aligned: np.ndarray
    style: CaseStyle
    weight: float


def create_example(
    turns: list[Turn], reference: Transcript, models: CaseModels | None, weight: float
) -> Example:
    engine_table, expected = format_words(turns, models), build_word_table(reference.turns)
    marks, is_aligned = engine_table.marks.copy(), np.zeros(len(engine_table.texts), bool)
    for is_equal, first, second in align_words(engine_table.texts, expected.texts):
        if is_equal:
            marks[first], is_aligned[first] = expected.marks[second], True
        elif first.stop > first.start and second.stop > second.start:
            marks[first.stop - 1] = expected.marks[second.stop - 1]
            is_aligned[first.stop - 1] = True
        elif first.start:
            # Beside a word that only one side has, it is unknown where the mark belongs.
            is_aligned[first.start - 1] = False
    table = replace(engine_table, marks=marks)
    return Example(engine_table, table, is_aligned, read_style(models), weight)


def fit_weights(examples: list[Example], court_turns: list[Turn]) -> dict[str, Weights]:
    """The recordings are too short for rare words, so `court_turns` give the built-in prior."""
    table = build_word_table(court_turns)
    table = replace(table, marks=np.where(table.marks == Mark.SEMICOLON, Mark.COMMA, table.marks))
    text = Example(table, table, np.ones(len(table.marks), bool), CaseStyle(), 1.0)
    weights = {}
    for decision in punctuation.CUE_FUNCTIONS:
        text_weights = _fit_variant([text], decision, False, False, {})
        prior = {
            name: [_PRIOR_SHARE * value for value in row]
            for name, row in text_weights.items()
            if not _ACOUSTIC_CUE.search(name)
        }
        for is_learned, punctuates in product((True, False), repeat=2):
            weights[punctuation.format_weights_key(decision, is_learned, punctuates)] = (
                _fit_variant(
                    examples, decision, is_learned, punctuates, {} if is_learned else prior
                )
            )
    return weights


def write_weights(weights: dict[str, Weights]) -> Path:
    sections = (
        f" {json.dumps(key)}: {{\n"
        + ",\n".join(f"  {json.dumps(cue)}: {json.dumps(row)}" for cue, row in rows.items())
        + "\n }"
        for key, rows in weights.items()
    )
    path = Path(punctuation.__file__).with_name(punctuation.WEIGHTS_FILE)
    path.write_text("{\n" + ",\n".join(sections) + "\n}\n")
    return path


def _fit_variant(
    examples: list[Example], decision: Decision, is_learned: bool, punctuates: bool, prior: Weights
) -> Weights:
    """A multinomial logit with scales for the text model, which scikit-learn cannot express."""
    parts = []
    for example in (each for each in examples if each.style.classifiers or not is_learned):
        table = example.table
        rows = decision.select_rows(table) & example.is_aligned
        if decision is TERMINAL:
            rows &= np.isin(table.marks, TERMINAL_MARKS)
        engine_cues = list_engine_cues(example.engine_table) if punctuates else {}
        cues = punctuation.list_cues(decision, table, engine_cues)
        style = example.style if is_learned else CaseStyle()
        parts.append(
            (
                np.stack(list(cues.values()), 1)[rows],
                punctuation.compute_text_scores(style, decision, table, rows),
                decision.get_labels(table)[rows].astype(int),
                np.full(rows.sum(), example.weight),
            )
        )
    values, text_scores, labels, row_weights = map(np.concatenate, zip(*parts, strict=True))
    targets = np.eye(text_scores.shape[1])[labels] * row_weights[:, None]

    class_count = targets.shape[1]
    # A row of parameters for the text model's scales, and then one for each cue.
    penalties = [_PENALTY if _ACOUSTIC_CUE.search(name) else _WORD_CUE_PENALTY for name in cues]
    strengths = np.array([_TEXT_SCALE_PENALTY, *penalties])[:, None]
    centre = np.array([[1] * class_count, *(prior.get(name, [0] * class_count) for name in cues)])
    # A semicolon and a colon sound like a comma, so they share its weights.
    ties = np.eye(class_count)[:, [0, 1, 2, 1, 1] if decision is INNER else slice(None)]

    def compute_loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = flat.reshape(centre.shape)
        scores = parameters[0] * text_scores + values @ parameters[1:] @ ties
        log_probabilities, offsets = log_softmax(scores, 1), parameters - centre
        errors = np.exp(log_probabilities) * row_weights[:, None] - targets
        gradient = np.vstack([(errors * text_scores).sum(0), values.T @ errors @ ties.T])
        loss = (strengths * offsets**2).sum() / 2 - (targets * log_probabilities).sum()
        return loss, (gradient + strengths * offsets).ravel()

    fitted = minimize(compute_loss, centre.ravel(), jac=True, method="L-BFGS-B").x
    scales, matrix = fitted[:class_count], fitted[class_count:].reshape(len(cues), -1) @ ties
    rows = np.vstack([scales, matrix - matrix[:, :1]]).round(2).tolist()
    return dict(zip((punctuation.TEXT_SCALE, *cues), rows, strict=True))
