"""Decode one lawyer's turn with the case's models inside openai-whisper.

python examples/with_openai_whisper.py MODELS AUDIO START END
"""

import sys

import whisper

from courtscribe.adapters.openai_whisper import OpenAIWhisperEngine, decode, load_model
from courtscribe.adapters.turns import Turns, read_samples

models, audio, start, end = sys.argv[1:]
model = load_model("openai/whisper-tiny")
turns = Turns(models, OpenAIWhisperEngine.traits.fusion)

samples = whisper.pad_or_trim(read_samples(audio, float(start), float(end)))
mel = whisper.log_mel_spectrogram(samples, device=model.device)
text = decode(model, mel, turns.begin("COUNSEL", "lawyer")).text
turns.end(text)
print(text)
