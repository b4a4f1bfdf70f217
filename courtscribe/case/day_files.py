"""A day's files, and its text as stored. Nothing here reads a person's latest changes."""

from dataclasses import asdict, replace
from pathlib import Path

from msgspec import Struct, structs

from courtscribe.audio.file_kinds import list_audio_files
from courtscribe.case.audit import compute_digest
from courtscribe.case.context import CaseContext
from courtscribe.case.day_styles import build_day_style
from courtscribe.case.sitting_speakers import add_sitting_speakers, find_sitting_speaker_lists
from courtscribe.case.storage.baselines import Baseline, BaselineStore
from courtscribe.case.storage.day_inputs import DayInputs
from courtscribe.case.storage.masking import Masker
from courtscribe.case.storage.spans import follow_span, list_token_ids
from courtscribe.case.storage.stored_day import Revision, SourceKind, StoredDay
from courtscribe.errors import CourtscribeError
from courtscribe.transcript.layout.style import Caption, Style
from courtscribe.transcript.model import RedactedTranscript, Status
from courtscribe.transcript.speakers import Speakers, read_speakers
from courtscribe.transcript.structure import get_label

DRAFT_FILE = "transcript.json"
STALE = "stale"
"""The build state of an export that must be written again, even if case.toml does not list it."""
_PUBLIC_NOTICE = "REDACTED - PUBLIC COPY"


class TextSummary(Struct, frozen=True):
    """What the build steps need to know of a day's text, so that they need not read it."""

    content_digest: str
    """Of the speakers and words that models learn from."""
    status: Status
    is_timed: bool
    has_masks: bool


class DayFiles:
    def __init__(self, case: CaseContext, inputs: DayInputs, day_id: str) -> None:
        self.case, self.inputs, self.id = case, inputs, day_id
        self.name, self.audio = inputs.name, inputs.audio
        self.stored = StoredDay(case.database, day_id)
        self.baselines = BaselineStore(case.database, day_id)
        self.models_directory = case.path / "models" / self.name
        self.ranking_path = case.path / "anomalies" / f"{self.name}.safetensors"
        self.sealed_directory = case.path / "sealed" / self.name
        self.public_draft_directory = case.path / "drafts" / self.name

    @property
    def draft_path(self) -> Path:
        """A draft is never masked, so it lies in the sealed store once any seal covers the day."""
        public_path, sealed_path = (
            d / DRAFT_FILE for d in (self.public_draft_directory, self.sealed_directory)
        )
        is_sealed = sealed_path.exists() or (
            not public_path.exists() and self.stored.list_redactions()
        )
        return sealed_path if is_sealed else public_path

    def get_export_path(self, suffix: str) -> Path:
        return self.case.path / "exports" / f"{self.name}{suffix}"

    def get_export_suffix(self, path: Path) -> str:
        """The inverse of `get_export_path`. A suffix may have two parts."""
        return path.name.removeprefix(self.name)

    def get_style(self) -> Style:
        style = build_day_style(self.case, self.id)
        caption = self.get_masker().mask_value(asdict(style.caption))
        return replace(style, caption=Caption(**caption))

    def get_masker(self) -> Masker:
        return Masker(self.stored.list_redactions(), self.id)

    def find_supplied_transcript(self) -> Path | None:
        return self._get_single_path(self.inputs.transcripts, "corrected transcripts")

    def find_track_speakers(self) -> Speakers | None:
        """The day's list, or else the case's, if it assigns tracks, plus each sitting's own."""
        lists = (s for s in self._read_speaker_lists() if any(a.track for a in s.assignments))
        speakers = next(lists, None)
        if sitting_lists := find_sitting_speaker_lists(self.inputs):
            return add_sitting_speakers(self.audio, speakers, sitting_lists)
        return speakers

    def merge_speaker_lists(self) -> Speakers:
        sitting_lists = map(read_speakers, find_sitting_speaker_lists(self.inputs))
        lists = (*sitting_lists, *self._read_speaker_lists())
        listed = (each for speakers in lists for each in speakers.assignments)
        return Speakers(self.case.path, (*listed, *self.case.settings.people))

    def has_text(self) -> bool:
        return bool(
            self.inputs.transcripts
            or self.draft_path.exists()
            or self.stored.find_last_source(SourceKind.DRAFT)
            or self.is_certified()
        )

    def is_certified(self) -> bool:
        source = self.stored.get_source()
        return source is not None and source.kind is SourceKind.CERTIFIED

    def compute_input_digests(self) -> dict[Path, str | None]:
        """Of the day's transcript in `days/` or, without one, of its audio files."""
        paths = self.inputs.transcripts or list_audio_files(self.audio)
        return {path: self.case.build_state.get_digest(path) for path in paths}

    def is_draft_edited(self) -> bool:
        """Whether a person has changed the draft, in the page, in an export or in its own file."""
        return self.stored.has_edits() or self.summarise_text().status is not Status.DRAFT

    def has_own_changes(self) -> bool:
        """Whether replacing the draft would move anything that a person did."""
        has_spans = any(s.day_id == self.id for r in self.stored.list_redactions() for s in r.spans)
        return has_spans or self.is_draft_edited()

    def find_untranscribed_directory(self) -> Path | None:
        """The day's own directory, if it has audio that is newer than any draft."""
        if self.inputs.transcripts or not self.audio or self.audio[0].parent.name != self.name:
            return None
        draft_time = self.draft_path.stat().st_mtime if self.draft_path.exists() else 0
        is_new = any(file.stat().st_ctime > draft_time for file in list_audio_files(self.audio))
        return self.audio[0].parent if is_new else None

    def get_baseline(self) -> Baseline:
        """The current text, with the current seals and style."""
        numbers = tuple(redaction.number for redaction in self.stored.list_redactions())
        return Baseline(self.stored.get_revision(), numbers, self.get_style(), self.name)

    def get_export_baseline(self) -> Baseline:
        """What an export is made from. For a certified day, that is the text without its errata."""
        baseline = self.get_baseline()
        if not self.is_certified():
            return baseline
        revision = Revision(baseline.revision.source_id, baseline.revision.source_id)
        sealed_ids = self._find_certified_seals(revision) if baseline.redaction_numbers else ()
        style = replace(baseline.style, notice=_PUBLIC_NOTICE if sealed_ids else "")
        return structs.replace(baseline, revision=revision, style=style, sealed_ids=sealed_ids)

    def record_export(self, suffix: str, baseline: Baseline | None) -> None:
        """Note that the file on disk holds no unmerged change, and `baseline` if that is given."""
        build_state = self.case.build_state
        build_state.set_value(
            self.id, f"merged {suffix}", build_state.get_digest(self.get_export_path(suffix))
        )
        digest = self._compute_export_digest(suffix, baseline) if baseline else None
        build_state.set_value(self.id, suffix, digest)

    def is_export_merged(self, suffix: str) -> bool:
        build_state = self.case.build_state
        return build_state.get_value(self.id, f"merged {suffix}") == build_state.get_digest(
            self.get_export_path(suffix)
        )

    def is_export_current(self, suffix: str, baseline: Baseline) -> bool:
        try:
            return self.case.build_state.get_value(self.id, suffix) == self._compute_export_digest(
                suffix, baseline
            )
        except PermissionError:
            return False

    def compute_text_digest(self) -> str:
        """A digest that changes whenever the result of `read_masked_text` would change."""
        numbers = [redaction.number for redaction in self.stored.list_redactions()]
        return compute_digest([self.stored.get_revision().id, numbers])

    def read_masked_text(self, baseline: Baseline | None = None) -> RedactedTranscript:
        """By default the current text. With an earlier `baseline`, it may hold sealed words."""
        if baseline is None:
            self.require_seals_apply()
            baseline = self.get_baseline()
        redactions = self.case.redactions.list_redactions(include_lifted=True)
        active = (r for r in redactions if r.number in baseline.redaction_numbers)
        masker = Masker(active, self.id, baseline.sealed_ids)
        text = replace(self.stored.read_text(baseline.revision), session=baseline.session)
        return masker.mask_transcript(text, baseline.style.layout)

    def summarise_text(self) -> TextSummary:
        self.require_seals_apply()

        def compute_summary() -> TextSummary:
            text = self.read_masked_text()
            return TextSummary(
                compute_digest([(turn.speaker, turn.role, turn.text) for turn in text.turns]),
                text.status,
                all(turn.start is not None for turn in text.turns),
                text.elements != self.stored.read_text().elements,
            )

        return self.case.build_state.get_cached(
            self.id, "summary", self.compute_text_digest(), TextSummary, compute_summary
        )

    def require_seals_apply(self) -> None:
        """Raise unless every sealed passage that could be in this day has been found."""
        source_id = self.stored.get_revision().source_id
        for redaction in self.case.redactions.list_redactions():
            lift = f"use `courtscribe seal CASE --lift {redaction.number}`"
            for span in redaction.spans:
                if span.day_id == self.id and span.source_id != source_id:
                    raise CourtscribeError(
                        f"The passage of seal {redaction.number} cannot be found in the new text "
                        f"of {self.name}, so nothing of that day is output. Put the earlier text "
                        f"back, or {lift} and seal the passage again."
                    )
                # The day may have come back under another name, with files that all differ.
                is_covered = redaction.is_case_wide and span.words == redaction.phrase
                if span.day_id not in self.case.day_ids and not is_covered:
                    raise CourtscribeError(
                        f"Seal {redaction.number} belongs to a day that is no longer in days, so "
                        f"nothing is output. Put that day back, or {lift}."
                    )

    def _find_certified_seals(self, revision: Revision) -> tuple[int, ...]:
        """A misheard name that an erratum corrects would give the sealed name away."""

        def compute_ids() -> tuple[int, ...]:
            masker = self.get_masker()
            certified, current = (self.stored.read_text(r).elements for r in (revision, None))
            sealed = masker.find_sealed_ids(current)
            sealed |= follow_span(sealed, list_token_ids(current), list_token_ids(certified))
            sealed |= masker.find_sealed_ids(certified)
            sealed |= masker.find_caption_ids(
                certified, build_day_style(self.case, self.id).caption
            )
            parts = (token for e in certified for token in (*get_label(e), *e.tokens))
            return tuple(token.id for token in parts if token.id in sealed)

        return self.case.build_state.get_cached(
            self.id, "certified seals", self.compute_text_digest(), tuple[int, ...], compute_ids
        )

    def _compute_export_digest(self, suffix: str, baseline: Baseline) -> str:
        return compute_digest(
            [repr(baseline), self.case.build_state.get_digest(self.get_export_path(suffix))]
        )

    def _read_speaker_lists(self) -> list[Speakers]:
        sitting_lists = find_sitting_speaker_lists(self.inputs)
        own_paths = [path for path in self.inputs.speaker_lists if path not in sitting_lists]
        own_path = self._get_single_path(own_paths, "speaker lists")
        paths = (own_path, self.case.path / "speakers.csv")
        return [read_speakers(path) for path in paths if path and path.exists()]

    def _get_single_path(self, paths: list[Path], description: str) -> Path | None:
        if len(paths) > 1:
            raise CourtscribeError(
                f"{paths[0]} and {paths[1].name} are both {description} of {self.name}. "
                "Move all but one out of the case."
            )
        return paths[0] if paths else None
