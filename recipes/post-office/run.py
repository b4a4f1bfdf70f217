from pathlib import Path

from courtscribe.cli.recipe import recipe
from courtscribe.study.plan import Session, Study


def build_post_office_study(data_directory: Path) -> Study:
    """The Post Office Horizon IT Inquiry."""
    return Study(
        days=sorted(data_directory.glob("post-office-inquiry/*.txt")),
        speakers=data_directory / "post-office-inquiry/speakers.csv",
        experts=["Charles Cipione"],
        test=Session(data_directory / "recordings/post-office-test", earlier_days=11),
        tune=Session(data_directory / "recordings/post-office-tune", earlier_days=10),
    )


if __name__ == "__main__":
    recipe(build_post_office_study, "work/post-office")()
