"""Writing a back-off model in ARPA format."""

from pathlib import Path

import numpy as np

from courtscribe.lm.counts import NgramCounts, Vocabulary
from courtscribe.lm.model import START
from courtscribe.lm.smoothing import Estimate, FloatArray


def write_arpa(
    path: Path, vocabulary: Vocabulary, orders: list[NgramCounts], estimates: list[Estimate]
) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n")
        file.writelines(
            f"ngram {order}={len(ngrams.word)}\n" for order, ngrams in enumerate(orders, 1)
        )
        words = ngram_texts = vocabulary.words
        for order, (ngrams, estimate) in enumerate(zip(orders, estimates, strict=True), 1):
            columns = [_format_logarithms(estimate.probability)]
            if order == 1:
                columns[0][vocabulary.ids[START]] = "-99"
            else:
                pairs = zip(ngrams.context.tolist(), ngrams.word.tolist(), strict=True)
                ngram_texts = [f"{ngram_texts[context]} {words[word]}" for context, word in pairs]
            columns.append(ngram_texts)
            if order < len(orders):
                columns.append(_format_logarithms(estimates[order].backoff))
            file.write(f"\n\\{order}-grams:\n")
            file.write("\n".join([*map("\t".join, zip(*columns, strict=True)), ""]))
        file.write("\n\\end\\\n")


def _format_logarithms(values: FloatArray) -> list[str]:
    """Many values recur, and formatting is the slow part, so each is formatted once."""
    unique_values, inverse = np.unique(np.log10(values).round(6), return_inverse=True)
    texts = np.array([f"{value:.6f}" for value in unique_values.tolist()], object)
    return list(texts[inverse])
