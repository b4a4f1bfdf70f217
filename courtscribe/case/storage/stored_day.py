"""A day's text in the database: its source, plus its edit steps, and nothing else."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, structs

from courtscribe.case.storage.carry_over import carry_edits, carry_errata, is_same_text
from courtscribe.case.storage.database import Database
from courtscribe.case.storage.encoding import (
    decode_transcript,
    decode_value,
    encode_transcript,
    encode_value,
)
from courtscribe.case.storage.history import CARRY_OVER, Edit, create_edit
from courtscribe.case.storage.items import (
    align_items,
    carry_ids,
    flatten_elements,
)
from courtscribe.case.storage.phrases import find_occurrences, is_distinctive
from courtscribe.case.storage.redactions import Redaction, RedactionStore, Span
from courtscribe.case.storage.spans import align_span, follow_span, list_token_ids
from courtscribe.transcript.model import Transcript
from courtscribe.transcript.steps import Step, apply_steps
from courtscribe.transcript.structure import assign_ids, infer_structure

_MAX_CACHED_TEXTS = 4
_texts_by_revision: dict[str, Transcript] = {}


class SourceKind(StrEnum):
    DRAFT = "draft"
    SUPPLIED = "supplied"
    CERTIFIED = "certified"


class Source(NamedTuple):
    id: str
    kind: SourceKind
    input_digest: str
    """Of the file and the speaker lists from which it was read."""


class Revision(Struct, frozen=True):
    source_id: str
    id: str
    """That of the last edit or, without one, of the source."""


class StoredDay:
    """The text that it returns holds sealed words. The caller of a change holds a transaction."""

    def __init__(self, database: Database, day_id: str) -> None:
        self._database, self.id = database, day_id
        self._redactions = RedactionStore(database)

    def get_source(self) -> Source | None:
        statement = (
            "SELECT sources.id, kind, input_digest FROM sources "
            "JOIN days ON source_id = sources.id WHERE days.id = ?"
        )
        rows = self._database.execute(statement, self.id)
        return Source(rows[0][0], SourceKind(rows[0][1]), rows[0][2]) if rows else None

    def find_last_source(self, kind: SourceKind) -> Source | None:
        statement = (
            "SELECT id, input_digest FROM sources WHERE day_id = ? AND kind = ? ORDER BY rowid DESC"
        )
        rows = self._database.execute(statement, self.id, kind)
        return Source(rows[0][0], kind, rows[0][1]) if rows else None

    def get_revision(self, source_id: str | None = None) -> Revision:
        """The latest of `source_id`, which is by default the current source."""
        source_id = source_id or self._database.query_value(
            "SELECT source_id FROM days WHERE id = ?", self.id
        )
        statement = "SELECT id FROM edits WHERE source_id = ? ORDER BY number DESC LIMIT 1"
        return Revision(source_id, self._database.query_value(statement, source_id) or source_id)

    def has_edits(self, source_id: str | None = None) -> bool:
        revision = self.get_revision(source_id)
        return revision.id != revision.source_id

    def has_other_edits(self, earlier: Revision, later: Revision, own_action: str) -> bool:
        """Whether an edit whose action is not `own_action` lies between two revisions."""
        rows = self._database.execute(
            "SELECT id, action FROM edits WHERE source_id = ? ORDER BY number", later.source_id
        )
        ids = [later.source_id, *(edit_id for edit_id, _ in rows)]
        start = ids.index(earlier.id) if earlier.id in ids else len(ids)
        return any(action != own_action for _, action in rows[start : ids.index(later.id)])

    def read_edits(self, include_earlier_sources: bool = False) -> list[Edit]:
        column, value = (
            ("day_id", self.id)
            if include_earlier_sources
            else ("source_id", self.get_revision().source_id)
        )
        rows = self._database.execute(
            f"SELECT edit FROM edits WHERE {column} = ? ORDER BY number", value
        )
        return [decode_value(stored, Edit) for (stored,) in rows]

    def read_text(self, revision: Revision | None = None) -> Transcript:
        revision = revision or self.get_revision()
        if (text := _texts_by_revision.get(revision.id)) is None:
            steps: list[Step] = []
            for edit_id, edit in (
                self._iterate_edits(revision.source_id) if revision.id != revision.source_id else ()
            ):
                steps += edit.steps
                if edit_id == revision.id:
                    break
            text = infer_structure(apply_steps(self.read_source(revision.source_id), steps))
            _cache_text(revision.id, text)
        return replace(text, last_id=self._get_last_id())

    def iterate_texts(self, source_id: str) -> Iterator[tuple[Revision, Transcript]]:
        """The text of `source_id` before its edits and after each, without generated blocks."""
        text = self.read_source(source_id)
        yield Revision(source_id, source_id), text
        for edit_id, edit in self._iterate_edits(source_id):
            text = apply_steps(text, edit.steps)
            yield Revision(source_id, edit_id), text

    def list_redactions(self) -> list[Redaction]:
        return [each for each in self._redactions.list_redactions() if each.covers_day(self.id)]

    def save_edit(self, edit: Edit) -> None:
        """A word that replaces a sealed word is sealed too."""
        old, source_id = self.read_text(), self.get_revision().source_id
        new = infer_structure(apply_steps(old, edit.steps))
        self._insert_edit(source_id, edit, new)
        self._pin_broken_phrases(old, new, source_id)
        spans = [pair for pair in self._list_spans() if pair[1].source_id == source_id]
        old_ids, new_ids = (list_token_ids(each.elements) if spans else [] for each in (old, new))
        for redaction, span in spans:
            if added := follow_span(span.token_ids, old_ids, new_ids):
                self._update_span(redaction.number, span, source_id, added)

    def set_source(self, transcript: Transcript, kind: SourceKind, input_digest: str) -> None:
        """The edits of the last source of the same kind are carried over, and so are all seals."""
        previous, current = self.find_last_source(kind), self.get_source()
        reference = (
            self.read_source(previous.id) if previous else self.read_text() if current else None
        )
        new = (
            carry_ids(reference, transcript, self._get_last_id())
            if reference
            else assign_ids(transcript)
        )
        if previous and reference and is_same_text(reference, new):
            statement = "UPDATE sources SET input_digest = ? WHERE id = ?"
            self._database.execute(statement, input_digest, previous.id)
            self.select_source(previous.id)
            return
        source_id = self._insert_source(new, kind, input_digest)
        if previous and reference and self.get_revision(previous.id).id != previous.id:
            self._carry_edits(reference, self.read_text(self.get_revision(previous.id)), source_id)
        self.select_source(source_id)

    def extend_source(self, source: Transcript, edited: Transcript, input_digest: str) -> None:
        """Select the draft `source`, whose IDs are final, with one edit that makes it `edited`."""
        source_id = self._insert_source(source, SourceKind.DRAFT, input_digest)
        self._insert_changes(source_id, source, edited)
        self.select_source(source_id)

    def freeze_source(self, frozen: Transcript, digest: str) -> str:
        """Select `frozen`, which has the current text's IDs, and return its source ID."""
        source_id = self._insert_source(frozen, SourceKind.CERTIFIED, digest)
        self._select_related_source(source_id)
        return source_id

    def thaw_source(self, source_id: str) -> None:
        """Select the source from which the current one was frozen, and apply the errata to it."""
        frozen, current = self.read_source(self.get_revision().source_id), self.read_text()
        target = self.read_text(self.get_revision(source_id))
        self._insert_changes(source_id, target, carry_errata(frozen, current, target), "errata")
        self._select_related_source(source_id)

    def select_source(self, source_id: str) -> None:
        """Make `source_id` current, and find each sealed span in it."""
        self._database.execute("UPDATE days SET source_id = ? WHERE id = ?", source_id, self.id)
        for redaction, span in self._list_spans():
            if span.source_id in (None, source_id):
                continue
            old, new = self.read_text(self.get_revision(span.source_id)), self.read_text()
            old_items, new_items = flatten_elements(old.elements), flatten_elements(new.elements)
            matches = {
                old_items[i].id: new_items[j].id
                for i, j in align_items(old_items, new_items).items()
            }
            ids = align_span(
                span.token_ids, list_token_ids(old.elements), list_token_ids(new.elements), matches
            )
            if ids is not None:
                # A passage that was moved is found by its words.
                matched = set(matches.values())
                for tokens in (
                    find_occurrences(new.elements, span.words) if is_distinctive(span.words) else ()
                ):
                    ids.update(
                        token.id for token in tokens if not matched >= {t.id for t in tokens}
                    )
                self._update_span(redaction.number, span, source_id, ids)

    def _carry_edits(self, old_source: Transcript, edited: Transcript, source_id: str) -> None:
        new_source = self.read_text(Revision(source_id, source_id))
        self._insert_changes(source_id, new_source, carry_edits(old_source, edited, new_source))

    def _select_related_source(self, source_id: str) -> None:
        """Unlike `select_source`, this needs no alignment, since the two share their IDs."""
        old_source_id, old_ids = (
            self.get_revision().source_id,
            list_token_ids(self.read_text().elements),
        )
        self._database.execute("UPDATE days SET source_id = ? WHERE id = ?", source_id, self.id)
        new_ids = list_token_ids(self.read_text().elements)
        for redaction, span in self._list_spans():
            if span.source_id == old_source_id:
                added = follow_span(span.token_ids, old_ids, new_ids)
                self._update_span(redaction.number, span, source_id, added)

    def _insert_source(self, transcript: Transcript, kind: SourceKind, input_digest: str) -> str:
        source_id = secrets.token_hex(8)
        statement = "INSERT INTO sources VALUES (?, ?, ?, ?, ?)"
        self._database.execute(
            statement, source_id, self.id, kind, input_digest, encode_transcript(transcript)
        )
        self._set_last_id(transcript.last_id)
        return source_id

    def _insert_changes(
        self, source_id: str, old: Transcript, new: Transcript, action: str = CARRY_OVER
    ) -> None:
        if (edit := create_edit(action, old, new)).steps:
            self._insert_edit(source_id, edit, infer_structure(apply_steps(old, edit.steps)))

    def _pin_broken_phrases(self, old: Transcript, new: Transcript, source_id: str) -> None:
        """A word that is put inside a sealed phrase must not make the phrase's words public."""
        for rule in self.list_redactions():
            if len(rule.phrase) < 2 or rule.day_id not in (None, self.id):
                continue
            old_ids, new_ids = (
                {
                    token.id
                    for tokens in find_occurrences(text.elements, rule.phrase)
                    for token in tokens
                }
                for text in (old, new)
            )
            known = (s.token_ids for s in (*rule.spans, *rule.declined) if s.day_id == self.id)
            if ids := frozenset(old_ids.difference(new_ids, *known)):
                span = Span(self.id, source_id, ids, rule.phrase)
                self._redactions.update_redaction(structs.replace(rule, spans=(*rule.spans, span)))

    def _insert_edit(self, source_id: str, edit: Edit, result: Transcript) -> None:
        edit_id = secrets.token_hex(8)
        statement = "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, ?)"
        self._database.execute(
            statement, edit_id, self.id, source_id, edit.action, encode_value(edit)
        )
        self._set_last_id(result.last_id)
        _cache_text(edit_id, result)

    def _iterate_edits(self, source_id: str) -> Iterator[tuple[str, Edit]]:
        statement = "SELECT id, edit FROM edits WHERE source_id = ? ORDER BY number"
        rows = self._database.execute(statement, source_id)
        return ((edit_id, decode_value(stored, Edit)) for edit_id, stored in rows)

    def read_source(self, source_id: str) -> Transcript:
        blob = self._database.query_value("SELECT transcript FROM sources WHERE id = ?", source_id)
        return decode_transcript(blob)

    def _list_spans(self) -> list[tuple[Redaction, Span]]:
        redactions = self._redactions.list_redactions()
        return [(r, span) for r in redactions for span in r.spans if span.day_id == self.id]

    def _update_span(self, number: int, span: Span, source_id: str, added_ids: set[int]) -> None:
        """Earlier IDs stay, since an undo or an earlier source can bring their tokens back."""
        (redaction,) = (r for r in self._redactions.list_redactions() if r.number == number)
        updated = structs.replace(span, source_id=source_id, token_ids=span.token_ids | added_ids)
        spans = tuple(updated if other == span else other for other in redaction.spans)
        self._redactions.update_redaction(structs.replace(redaction, spans=spans))

    def _get_last_id(self) -> int:
        return int(
            self._database.query_value("SELECT last_token_id FROM days WHERE id = ?", self.id)
        )

    def _set_last_id(self, last_id: int) -> None:
        statement = "UPDATE days SET last_token_id = max(last_token_id, ?) WHERE id = ?"
        self._database.execute(statement, last_id, self.id)


def _cache_text(revision_id: str, text: Transcript) -> None:
    """A revision's ID is random, so it stands for one text in any case and after any rollback."""
    _texts_by_revision[revision_id] = text
    for stale_id in list(_texts_by_revision)[:-_MAX_CACHED_TEXTS]:
        _texts_by_revision.pop(stale_id, None)
