"""The scorer that all searches share: shallow fusion of a word model into a subword search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from courtscribe.lm.folder import CaseModels
from courtscribe.lm.lexicon import Lexicon, load_english_lexicon
from courtscribe.lm.model import Distribution, History, WordModel
from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.text.numbers import NUMBER_WORDS
from courtscribe.text.polarity import ANSWERS, has_polarity

# Scored as their own group: with the score of "yes", "yep" would outrank a spoken "never".
_INFORMAL_ANSWERS = ("yep", "yup", "nope", "nah")
# Lower than the probability of any word in the English word list.
OOV_PROBABILITY = 1e-9


def is_protected(word: str) -> bool:
    """Whether the case's models may not insert or delete `word` in an engine's hypothesis."""
    return word in NUMBER_WORDS or has_polarity(word)


@dataclass(frozen=True)
class Fusion:
    """A word scores `weight` * (log P_case - `discount` * log P_English + `bonus`)."""

    weight: float
    discount: float
    """The engine already models English, so the case model mainly adds how this case differs."""
    bonus: float
    limit: float = 4.0
    """The maximum absolute score of one word, in nats. Clear acoustic evidence outweighs it."""


@dataclass(slots=True, eq=False)
class Prefix:
    """A hypothesis's text so far. One scorer returns the same object for equal texts."""

    history: History
    partial_word: str = ""
    """The text of the incomplete last word."""
    history_score: float = 0.0
    """The score of the words in `history`."""
    score: float = 0.0
    """`history_score`, plus a look-ahead estimate for `partial_word`."""
    children: dict[str, "Prefix"] = field(default_factory=dict)


@dataclass(frozen=True)
class FusionContext:
    """The language model, lexicon and fusion parameters for one turn."""

    model: WordModel
    lexicon: Lexicon
    novelty: float
    fusion: Fusion


def create_fusion_scorer(
    models: CaseModels, model: WordModel, fusion: Fusion, history: History = ()
) -> "Scorer":
    """Create the scorer for one turn, with the `model` that a strategy chose from `models`."""
    return Scorer(FusionContext(model, models.lexicon, models.manifest.novelty, fusion), history)


class Scorer:
    """Scores one segment. If `context` is None, every score is zero."""

    def __init__(self, context: FusionContext | None = None, history: History = ()) -> None:
        self.root = Prefix(history)
        self.context = context
        self._predictions: dict[History, Distribution] = {}

    def extend(self, prefix: Prefix, piece: str) -> Prefix:
        """A piece that starts with a space starts a new word."""
        if (child := prefix.children.get(piece)) is None:
            parent = self.close(prefix) if piece[:1] == " " else prefix
            letters = piece.strip()
            if letters and (child := parent.children.get(letters)) is None:
                partial_word = parent.partial_word + letters
                score = parent.history_score + self._score_word(
                    parent.history, partial_word, partial_word[-1].isalpha()
                )
                child = Prefix(parent.history, partial_word, parent.history_score, score)
                parent.children[letters] = child
            child = child or parent
        return child

    def extend_unscored(self, prefix: Prefix, text: str) -> Prefix:
        """Append `text` unscored. Only for a sole hypothesis, whose score affects no ranking."""
        if " " not in text:
            return self.extend(prefix, text)
        completed_text, _, partial_word = (prefix.partial_word + text).rpartition(" ")
        return self.extend(Prefix(prefix.history + tuple(normalise(completed_text))), partial_word)

    def close(self, prefix: Prefix) -> Prefix:
        """Complete `prefix.partial_word` and score it as a whole word."""
        if not prefix.partial_word:
            return prefix
        if (closed := prefix.children.get(" ")) is None:
            score = prefix.history_score + self._score_word(
                prefix.history, prefix.partial_word, False
            )
            history = prefix.history + normalise_word(prefix.partial_word)
            closed = prefix.children[" "] = Prefix(history, "", score, score)
        return closed

    def _score_word(self, history: History, text: str, is_incomplete: bool) -> float:
        if self.context is None:
            return 0.0
        total, fusion = 0.0, self.context.fusion
        words = normalise_word(text)
        for index, word in enumerate(words, 1):
            # Earlier days' testimony must not bias today's numbers or yes/no answers.
            if word in ANSWERS:
                answers = _INFORMAL_ANSWERS if word in _INFORMAL_ANSWERS else ("yes", "no")
                total += max(
                    self._compute_fusion_score(fusion, history, answer) for answer in answers
                )
            elif word not in NUMBER_WORDS:
                total += self._compute_fusion_score(
                    fusion, history, word, is_incomplete and index == len(words)
                )
            history += (word,)
        return total

    def compute_log_probability(self, history: History, words: Sequence[str]) -> float:
        """Score normalised `words` after `history`, interpolating the case model with English."""
        total = 0.0
        for word in words if self.context else ():
            total += math.log(self._get_probabilities(history, word)[0])
            history += (word,)
        return total

    def _compute_fusion_score(
        self, fusion: Fusion, history: History, word: str, is_incomplete: bool = False
    ) -> float:
        probability, english_probability = self._get_probabilities(history, word, is_incomplete)
        log_ratio = (
            math.log(probability) - fusion.discount * math.log(english_probability) + fusion.bonus
        )
        return max(-fusion.limit, min(fusion.limit, fusion.weight * log_ratio))

    def _get_probabilities(
        self, history: History, word: str, is_incomplete: bool = False
    ) -> tuple[float, float]:
        context, english = self.context, load_english_lexicon()
        assert context is not None
        if (predict := self._predictions.get(history)) is None:
            predict = self._predictions[history] = context.model.predict(history)
        case_probability = predict(word)
        english_probability = english.get_frequency(word) + OOV_PROBABILITY
        if is_incomplete:
            # The look-ahead keeps the first pieces of a rare name in the beam.
            case_probability += context.lexicon.get_prefix_frequency(word)
            english_probability += english.get_prefix_frequency(word)
        # Interpolate with English, so that a word outside the case's vocabulary stays possible.
        novelty = context.novelty
        probability = (1 - novelty) * case_probability + novelty * english_probability
        return probability, english_probability
