"""Querying an ARPA or KenLM binary file."""

from pathlib import Path

import kenlm

from courtscribe.errors import CourtscribeError
from courtscribe.lm.model import END, UNKNOWN, Distribution, History
from courtscribe.runtime.files import require_file


class NgramModel:
    """Takes words, not states: a KenLM state from another model silently gives wrong scores."""

    def __init__(self, path: Path) -> None:
        require_file(path)
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        try:
            self._model = kenlm.Model(str(path), config)
        except (OSError, UnicodeError) as error:
            raise CourtscribeError(
                f"{path} is damaged, or not an ARPA or KenLM file. Run `courtscribe train` again."
            ) from error
        self.order: int = self._model.order
        # Published models, such as LibriSpeech's, are often in upper case.
        self._is_uppercase = "THE" in self._model and "the" not in self._model

    def __contains__(self, word: str) -> bool:
        return self._match_case(word) in self._model

    def predict(self, history: History) -> Distribution:
        context = history[1 - self.order :]
        model, state, next_state = self._model, kenlm.State(), kenlm.State()
        match_case = self._match_case if self._is_uppercase else str
        if len(context) < self.order - 1:
            model.BeginSentenceWrite(state)
        else:
            model.NullContextWrite(state)
        for word in context:
            model.BaseScore(state, match_case(word), next_state)
            state, next_state = next_state, state

        def get_probability(word: str) -> float:
            word = match_case(word)
            in_vocabulary = word in model or word == UNKNOWN
            return 10.0 ** float(model.BaseScore(state, word, next_state)) if in_vocabulary else 0.0

        return get_probability

    def _match_case(self, word: str) -> str:
        return word.upper() if self._is_uppercase and word not in (END, UNKNOWN) else word
