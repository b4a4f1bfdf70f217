"""Batch processing of multiple cases or transcripts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from courtscribe.anomaly.findings import Ranking
from courtscribe.anomaly.settings import AnomalySettings
from courtscribe.case.batch import Cluster, Outcome, run_batch
from courtscribe.case.run import RunReport, run
from courtscribe.errors import CourtscribeError
from courtscribe.lm.folder import MANIFEST_FILE, CaseModels
from courtscribe.transcript.formats import read_transcript
from courtscribe.transcript.speakers import Speakers

if TYPE_CHECKING:
    from courtscribe.anomaly.ranking import Ranker


def run_cases(
    case_directories: Sequence[Path], keep_drafts: bool = False, cluster: Cluster | None = None
) -> Iterator[Outcome[Path, RunReport]]:
    paths = list(dict.fromkeys(directory.absolute() for directory in case_directories))
    return run_batch(partial(run, keep_drafts=keep_drafts), paths, cluster)


@dataclass(frozen=True)
class RankingJob:
    """Ranks one transcript when called. Only the selected findings stay in memory."""

    models_directory: Path
    settings: AnomalySettings = AnomalySettings()
    speakers: Speakers | None = None
    top: int | None = None
    threshold: float | None = None
    level: float | None = None
    clean_scores: Sequence[float] = ()
    marks: Mapping[str, str] = field(default_factory=dict)

    def __call__(self, path: Path) -> Ranking:
        transcript = read_transcript(path, self.speakers)
        ranking = self.get_ranker().rank_transcript(transcript)
        if self.clean_scores:
            ranking = ranking.compute_p_values(self.clean_scores)
        ranking = Ranking(path.name, ranking.findings, ranking.vectors).apply_feedback(self.marks)
        return ranking.select_findings(self.top, self.threshold, self.level)

    def get_ranker(self) -> "Ranker":
        manifest_path = self.models_directory / MANIFEST_FILE
        return _load_ranker(
            self.models_directory,
            self.settings,
            manifest_path.exists() and manifest_path.stat().st_mtime_ns,
        )


def rank_transcripts(
    job: RankingJob, paths: Sequence[Path], cluster: Cluster | None = None
) -> Iterator[Outcome[Path, Ranking]]:
    # Build any missing files of the models directory once here, instead of in every worker.
    if len(paths) > 1:
        job.get_ranker()
    return run_batch(job, [path.absolute() for path in paths], cluster)


def score_clean_transcripts(
    job: RankingJob, paths: Sequence[Path], cluster: Cluster | None
) -> list[float]:
    scores = []
    for outcome in rank_transcripts(
        RankingJob(job.models_directory, job.settings, job.speakers), paths, cluster
    ):
        if outcome.result is None:
            raise CourtscribeError(outcome.failure)
        scores += [finding.score for finding in outcome.result.findings]
    return scores


@lru_cache(maxsize=1)
def _load_ranker(
    models_directory: Path, settings: AnomalySettings, _manifest_mtime: int
) -> "Ranker":
    # Load the models first, so that an invalid path is reported before torch is imported.
    case_models = CaseModels(models_directory)
    from courtscribe.anomaly.ranking import Ranker

    return Ranker(case_models, settings)
