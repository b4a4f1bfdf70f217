"""Training a case's language models and style on earlier days."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from courtscribe.errors import CourtscribeError
from courtscribe.lm.estimate import NgramOptions, estimate_models, extract_utterances
from courtscribe.lm.folder import (
    ADAPTED_GPT2_FILE,
    EARLIER_DAYS_FILE,
    MANIFEST_FILE,
    USUAL_PASSAGES_FILE,
    CaseModels,
)
from courtscribe.lm.forms import learn_forms
from courtscribe.postprocessing.corrections import Correction
from courtscribe.postprocessing.style import learn_style, write_style
from courtscribe.switching.gate import fit_gate
from courtscribe.switching.held_out import observe_held_out
from courtscribe.switching.monitor import MonitorSettings
from courtscribe.text.normalise import normalise
from courtscribe.transcript.model import RedactedTranscript


def train(
    transcripts: Sequence[RedactedTranscript],
    output_directory: Path | str,
    terms: Sequence[str] = (),
    options: NgramOptions = NgramOptions(),
    monitor: MonitorSettings = MonitorSettings(),
    corrections: Sequence[Correction] = (),
) -> CaseModels:
    """Train on `transcripts`, oldest first. `output_directory` changes only after training."""
    output_directory = Path(output_directory)
    days = [day for transcript in transcripts if (day := extract_utterances(transcript))]
    if not days and not terms:
        raise CourtscribeError("There are no words to learn from. Give transcripts or --terms.")
    if options.phrases and options.order != 2:
        raise CourtscribeError("Phrases are joined for a bigram only. Add --order 2.")
    term_words = [tuple(normalise(term)) for term in terms]
    forms = learn_forms(
        (turn.text for transcript in transcripts for turn in transcript.turns), terms
    )
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(
        prefix=".training-", dir=output_directory.parent
    ) as temporary_directory:
        staging_directory = Path(temporary_directory)
        manifest = estimate_models(days, term_words, options, staging_directory, forms)
        if held_out := observe_held_out(
            days, term_words, options, monitor, staging_directory / "held-out"
        ):
            gate = fit_gate(held_out.observations).to_dict()
            manifest = replace(manifest, baseline=held_out.baseline, gate=gate)
        write_style(learn_style(transcripts, terms, corrections), staging_directory)
        manifest.write(staging_directory)
        texts = [
            [[turn.role, turn.text] for turn in transcript.turns] for transcript in transcripts
        ]
        (staging_directory / EARLIER_DAYS_FILE).write_text(json.dumps({"days": texts}))
        _publish_models(staging_directory, output_directory)
    return CaseModels(output_directory)


def _publish_models(staging_directory: Path, output_directory: Path) -> None:
    """Replace only generated files. The manifest moves last, so a partial update fails to load."""
    output_directory.mkdir(exist_ok=True)
    if (output_directory / MANIFEST_FILE).exists():
        generated_paths = [
            output_directory / name
            for name in (MANIFEST_FILE, ADAPTED_GPT2_FILE, USUAL_PASSAGES_FILE, "recent.arpa")
        ]
        for stale_path in (*generated_paths, *output_directory.glob("speaker-[0-9]*.arpa")):
            stale_path.unlink(missing_ok=True)
    for file in sorted(staging_directory.glob("*.*"), key=lambda file: file.name == MANIFEST_FILE):
        file.replace(output_directory / file.name)
