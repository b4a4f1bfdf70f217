"""Decode one lawyer's turn with the case's models inside pyctcdecode.

python examples/with_pyctcdecode.py MODELS AUDIO START END
"""

import sys

import torch

from courtscribe.adapters.pyctcdecode import PyctcSearch
from courtscribe.adapters.turns import Turns, read_samples
from courtscribe.asr.parakeet import CtcEngine

models, audio, start, end = sys.argv[1:]
engine = CtcEngine()
search = PyctcSearch(engine.search.pieces, engine.search.blank)
turns = Turns(models, engine.traits.fusion)

(emissions,) = engine.encode([torch.from_numpy(read_samples(audio, float(start), float(end)))])
search.model.scorer = turns.begin("COUNSEL", "lawyer")
text = search.decoder.decode(emissions.numpy())
turns.end(text)
print(text)
