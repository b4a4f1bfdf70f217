"""Count the draft errors that the top-ranked error candidates cover. Run compare.py first."""

from dataclasses import dataclass
from pathlib import Path

import click
from recordings import GROUPS, BenchmarkRecording, prepare_recording

from courtscribe.eval.alignment import IndexedWord, align_words, extract_words, group_into_runs
from courtscribe.lm.folder import CaseModels
from courtscribe.review.error_candidates import find_error_candidates
from courtscribe.text.normalise import normalise, normalise_word
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.model import Transcript


@dataclass(frozen=True)
class ErrorRun:
    """A run of errors."""

    error_count: int
    word_indices: list[int]
    """Indices of the run's draft words or, for a deletion, of the two adjacent words."""


def find_error_runs(reference: Transcript, draft: Transcript) -> list[ErrorRun]:
    words = [word for turn in draft.turns for word in turn.words]
    hypothesis = [
        IndexedWord(part, word_index)
        for word_index, word in enumerate(words)
        for part in normalise_word(word.text)
    ]
    runs = list(group_into_runs(align_words(extract_words(reference, normalise), hypothesis)))
    error_runs = []
    for index, run in enumerate(runs):
        if not run.is_correct:
            before = runs[index - 1].hypothesis[-1:] if index else []
            adjacent_words = before + [
                word for next_run in runs[index + 1 : index + 2] for word in next_run.hypothesis[:1]
            ]
            word_indices = sorted(
                {word_index for _, word_index in run.hypothesis or adjacent_words}
            )
            error_count = max(len(run.reference), len(run.hypothesis))
            error_runs.append(ErrorRun(error_count, word_indices))
    return error_runs


def measure_coverage(
    recording: BenchmarkRecording, draft: Transcript, review_fraction: float
) -> dict[str, int]:
    lexicon, turns = CaseModels(recording.model_directory).lexicon, draft.turns
    words, candidates, offset = [word for turn in turns for word in turn.words], {}, 0
    for index, turn in enumerate(turns):
        turn_candidates = find_error_candidates(turn, turns[max(0, index - 1) : index + 2], lexicon)
        candidates |= {
            offset + candidate.word: candidate
            for candidate in turn_candidates
            if candidate.word is not None
        }
        offset += len(turn.words)
    error_runs = find_error_runs(recording.reference, draft)
    review_count = round(review_fraction * len(words))
    orders = {
        "queue": sorted(candidates, key=lambda word_index: -candidates[word_index].urgency),
        "confidence": sorted(
            range(len(words)), key=lambda word_index: words[word_index].confidence
        ),
    }
    counts = {"errors": sum(run.error_count for run in error_runs)}
    for name, order in orders.items():
        top_indices = set(order[:review_count])
        counts[name] = sum(
            run.error_count for run in error_runs if top_indices.intersection(run.word_indices)
        )
        counts[f"{name}, word by word"] = sum(
            round(
                run.error_count
                * len(top_indices.intersection(run.word_indices))
                / len(run.word_indices)
            )
            for run in error_runs
        )
    flagged_runs = [
        run
        for run in error_runs
        if set(orders["queue"][:review_count]).intersection(run.word_indices)
    ]
    reference = " ".join(word for word, _ in extract_words(recording.reference, normalise))

    def has_correct_alternative(word_index: int) -> bool:
        """Whether an alternative, with two words on each side, matches the reference."""
        for alternative in candidates[word_index].alternatives if word_index in candidates else ():
            sides = (
                words[max(0, word_index - 2) : word_index],
                words[word_index + alternative.length : word_index + alternative.length + 2],
            )
            before, after = (" ".join(word.text for word in side) for side in sides)
            if " ".join(normalise(f"{before} {alternative.text} {after}")) in reference:
                return True
        return False

    correctable_count = sum(
        any(map(has_correct_alternative, run.word_indices)) for run in flagged_runs
    )
    return counts | {
        "mistakes flagged": len(flagged_runs),
        "with the right alternative": correctable_count,
    }


@click.command(help=__doc__)
@click.argument("data_directory", metavar="DATA", type=click.Path(exists=True, path_type=Path))
@click.option(
    "-o", "--work", "work_directory", type=click.Path(path_type=Path), default="work/benchmark"
)
@click.option("--group", type=click.Choice(list(GROUPS)), default="test")
@click.option("--preset", default="standard")
@click.option("--share", default=0.1)
def main(data_directory: Path, work_directory: Path, group: str, preset: str, share: float) -> None:
    counts_by_recording = [
        measure_coverage(
            prepare_recording(name, data_directory, work_directory),
            read_transcript(work_directory / "runs" / f"{name}.{preset}.json"),
            share,
        )
        for name in GROUPS[group]
    ]
    for name in counts_by_recording[0]:
        click.echo(f"{name}: {sum(counts[name] for counts in counts_by_recording)}")


if __name__ == "__main__":
    main()
