from pathlib import Path

from courtscribe.cli.recipe import recipe
from courtscribe.study.plan import Session, Study


def build_harvard_study(data_directory: Path) -> Study:
    """SFFA v. Harvard (D. Mass., 2018)."""
    return Study(
        days=sorted(data_directory.glob("harvard-trial/day*.pdf")),
        # The test recording calls David Card THE WITNESS.
        experts=[
            "Richard Kahlenberg",
            "Peter Arcidiacono",
            "Ruth Simmons",
            "David Card",
            "The Witness",
        ],
        test=Session(data_directory / "recordings/harvard-test", earlier_days=12),
        tune=Session(data_directory / "recordings/harvard-tune", earlier_days=11),
    )


if __name__ == "__main__":
    recipe(build_harvard_study, "work/harvard")()
