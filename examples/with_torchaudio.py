"""Decode one lawyer's turn with the case's models inside torchaudio.

python examples/with_torchaudio.py MODELS AUDIO START END
"""

import sys

import torch

from courtscribe.adapters.torchaudio import TorchaudioEngine, guided_decoder
from courtscribe.adapters.turns import Turns, read_samples

models, audio, start, end = sys.argv[1:]
engine = TorchaudioEngine()
decoder, language_model = guided_decoder(engine.labels)
turns = Turns(models, engine.traits.fusion)

(emissions,) = engine.encode([torch.from_numpy(read_samples(audio, float(start), float(end)))])
language_model.scorer = turns.begin("COUNSEL", "lawyer")
best = decoder(emissions[None])[0][0]
text = "".join(decoder.idxs_to_tokens(best.tokens)).replace("|", " ").strip().lower()
turns.end(text)
print(text)
