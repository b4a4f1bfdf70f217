from pathlib import Path

from courtscribe.cli.recipe import recipe
from courtscribe.study.plan import Session, Study


def new_case(data: Path) -> Study:
    """A case whose transcripts are in DATA/days, with names that sort by date."""
    days = sorted(data.glob("days/*"))
    # A recording of the last day, or what `courtscribe simulate` made of it.
    recording = data / "recording"
    return Study(
        days=days,
        training_days=max(len(days) - 1, 1),
        test_days=1,
        test=Session(recording, earlier_days=len(days) - 1) if recording.exists() else None,
    )


if __name__ == "__main__":
    recipe(new_case, "work/new-case")()
