"""Sequences of edits, seals and accidents on a case, checked against a model in memory."""

import re
import shutil
import sqlite3
import tempfile
import zipfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from itertools import count
from pathlib import Path
from unittest.mock import patch

from builders import create_case_with_days
from case_helpers import find_public_files_containing
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from courtscribe.case import redact
from courtscribe.case.conflicts import list_conflicts
from courtscribe.case.exports import refresh_exports
from courtscribe.case.folder import Case
from courtscribe.case.run import run
from courtscribe.case.storage.database import Database
from courtscribe.case.storage.history import create_edit, create_undo_edit
from courtscribe.errors import CourtscribeError
from courtscribe.review.editing import rewrite_words

NAMES = ("vornbrock", "quillfeather")
INDICES = st.integers(0, 99)
# The kind of failure, and the number of writes that succeed before it.
FAULTS = st.none() | st.tuples(st.sampled_from(["kill", "full disk"]), st.integers(0, 24))
WRITES = [(Database, "_commit"), *((Path, name) for name in ("replace", "unlink", "write_text"))]


class Killed(BaseException):
    pass


@dataclass
class ModelDay:
    name: str
    turns: list
    undo_stack: list = field(default_factory=list)

    @property
    def words(self):
        return [word for turn in self.turns for word in turn]

    def locate_word(self, index):
        positions = [(t, w) for t, turn in enumerate(self.turns) for w in range(len(turn))]
        return positions[index % len(positions)]

    def replace_word(self, position, new_words):
        self.undo_stack.append([list(turn) for turn in self.turns])
        self.turns[position[0]][position[1] : position[1] + 1] = new_words


def read_file_text(content, suffix):
    if suffix == ".docx":
        return zipfile.ZipFile(BytesIO(content)).read("word/document.xml").decode()
    return content.decode()


def replace_file_text(content, suffix, old, new):
    if suffix != ".docx":
        return content.replace(old.encode(), new.encode())
    source, result = zipfile.ZipFile(BytesIO(content)), BytesIO()
    with zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old.encode(), new.encode()))
    return result.getvalue()


class CaseMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.counter = Path(tempfile.mkdtemp()), count(1)
        self.days, self.seals, self.open_files, self.saved_files = [], {}, [], {}
        self.fault_count = 0
        # A file may also correct a word that an undo restored, or that it changed before.
        self.replaceable_words = set()
        # An undo may put a word in place of a sealed one. As its misheard form, it stays sealed.
        self.maskable_words = set()

    def teardown(self):
        shutil.rmtree(self.root)

    @initialize(extra_format=st.sampled_from([None, "json", "rtf", "pdf", "docx"]))
    def create_case(self, extra_format):
        self.suffix = ".docx" if extra_format == "docx" else ".txt"
        settings = f"exports = {['txt', *filter(None, [extra_format])]}"
        self.path = create_case_with_days(self.root / "case", settings)
        self.add_day()
        self.edit_word(0, 0, None, None)

    @precondition(lambda self: len(self.days) < 3)
    @rule()
    def add_day(self):
        turns = [[self.create_word() for _ in range(3)] for _ in range(4)]
        turns[1][1], turns[2][2] = NAMES
        self.days.append(ModelDay(f"day{len(self.days) + 1}", turns))
        lines = (f"{'QA'[index % 2]}. {' '.join(turn)}" for index, turn in enumerate(turns))
        (self.path / f"days/{self.days[-1].name}.txt").write_text("\n".join(lines))

    @rule(day_index=INDICES)
    def rename_day(self, day_index):
        day = self.days[day_index % len(self.days)]
        old_name, day.name = day.name, day.name.replace("day", "day0")
        (self.path / f"days/{old_name}.txt").rename(self.path / f"days/{day.name}.txt")

    @rule(day_index=INDICES, index=INDICES, name=st.none() | st.sampled_from(NAMES), fault=FAULTS)
    def edit_word(self, day_index, index, name, fault):
        day = self.days[day_index % len(self.days)]
        turn, word = position = day.locate_word(index)
        # A replaced name stays sealed, so the model would have to follow each one.
        if day.turns[turn][word] in {*NAMES, *self.maskable_words}:
            return
        new_words = [self.create_word(), *filter(None, [name])]

        def build_edit(stored):
            text = stored.read_text()
            return create_edit(
                "rewrite", text, rewrite_words(text, turn, word, word + 1, " ".join(new_words))
            )

        if self.save_edit(day, build_edit, fault):
            day.replace_word(position, new_words)

    @rule(day_index=INDICES, fault=FAULTS)
    def undo_edit(self, day_index, fault):
        day = self.days[day_index % len(self.days)]
        if day.undo_stack and self.save_edit(
            day, lambda stored: create_undo_edit(stored.read_edits()), fault
        ):
            undone_words, day.turns = day.words, day.undo_stack.pop()
            restored_words = set(day.words).difference(undone_words)
            self.replaceable_words |= restored_words
            if any(
                undone_words.count(name) > day.words.count(name) for name in self.seals.values()
            ):
                self.maskable_words |= restored_words

    @rule(day_index=INDICES)
    def open_export(self, day_index):
        """As a word processor does, which saves the file much later."""
        day = self.days[day_index % len(self.days)]
        if (path := self.path / f"exports/{day.name}{self.suffix}").exists():
            self.open_files.append((day, path.read_bytes()))

    @rule(day_index=INDICES, index=st.none() | INDICES, fault=FAULTS)
    def save_export(self, day_index, index, fault):
        """With a correction or, if `index` is None, with other bytes and the same words."""
        if not self.open_files:
            self.open_export(day_index)
        if not self.open_files:
            return
        day, content = self.open_files.pop(0)
        words = re.findall(r"word[a-j]+x", read_file_text(content, self.suffix))
        old, new = (
            ("\n", "\r\n") if index is None else (words[index % len(words)], self.create_word())
        )
        if index is None and self.suffix == ".docx":
            old, new = "<w:body>", "<w:body>\n"
        name = f"exports/{day.name}{self.suffix}"
        edit_count = self.count_edits(day)
        self.saved_files[name] = replace_file_text(content, self.suffix, old, new)
        (self.path / name).write_bytes(self.saved_files[name])
        self.run_case(fault)
        if index is None:
            return
        words = self.read_words(day)
        if new in words or (old in self.maskable_words and self.count_edits(day) > edit_count):
            index = words.index(new) if new in words else day.words.index(old)
            assert day.words[index] in {old, *self.replaceable_words}
            self.replaceable_words.add(new)
            self.maskable_words |= {new} if day.words[index] in self.maskable_words else set()
            day.replace_word(day.locate_word(index), [new])
        else:
            self.replaceable_words.add(old)
            assert any(
                new in view.file_text or "[***]" in view.file_text
                for view in list_conflicts(Case(self.path))
            )

    @rule(name=st.sampled_from(NAMES), fault=FAULTS)
    def seal_name(self, name, fault):
        with self.inject_fault(fault) as outcome:
            redact.redact_passage(Case(self.path), name)
        numbers = {each.number for each in Case(self.path).redactions.list_redactions()}
        assert outcome.has_failed or len(numbers) == len(self.seals) + 1
        self.seals |= dict.fromkeys(numbers - self.seals.keys(), name)

    @precondition(lambda self: self.seals)
    @rule(index=INDICES, fault=FAULTS)
    def lift_seal(self, index, fault):
        number = list(self.seals)[index % len(self.seals)]
        with self.inject_fault(fault) as outcome:
            redact.remove_redaction(Case(self.path), number)
        numbers = {each.number for each in Case(self.path).redactions.list_redactions()}
        if not outcome.has_failed or number not in numbers:
            del self.seals[number]

    @rule(fault=FAULTS)
    def run_case(self, fault):
        with self.inject_fault(fault) as outcome:
            failures = run(self.path, log=lambda _: None).failures
        if not outcome.has_failed:
            assert not failures
            self.saved_files.clear()
            for day in self.days:
                if (path := self.path / f"exports/{day.name}.txt").exists():
                    exported = re.findall(r"word[a-j]+x", path.read_text())
                    assert exported == [w for w in self.read_words(day) if w.startswith("word")]

    @invariant()
    def check_text_and_files(self):
        sealed = set(self.seals.values())
        Case(self.path)
        for name in sealed:
            for path in find_public_files_containing(self.path, name):
                assert (self.path / path).read_bytes() in self.saved_files.values(), path
        for day in self.days:
            for actual, word in zip(self.read_words(day), day.words, strict=True):
                is_maskable = word in sealed or (sealed and word in self.maskable_words)
                assert is_maskable if actual == "[***]" else actual == word not in sealed

    def create_word(self):
        return f"word{''.join(chr(ord('a') + int(digit)) for digit in str(next(self.counter)))}x"

    def count_edits(self, day):
        return len(Case(self.path).day(day.name).stored.read_edits())

    def read_words(self, day):
        turns = Case(self.path).day(day.name).transcript().turns
        return [word for turn in turns for word in turn.text.split()]

    def save_edit(self, model_day, build_edit, fault):
        """Whether it was saved. One that was acknowledged must be."""
        day, is_acknowledged = Case(self.path).day(model_day.name), False
        day.synchronise()
        text_digest = day.compute_text_digest()
        with self.inject_fault(fault):
            day.save_edit(build_edit(day.stored), text_digest)
            is_acknowledged = True
            refresh_exports(day)
        return is_acknowledged or Case(self.path).day(day.name).compute_text_digest() != text_digest

    @contextmanager
    def inject_fault(self, fault):
        """A kill copies the case as it stands, since a killed process cleans nothing up."""
        outcome, write_counter = Outcome(), count()
        copy_path = self.root / f"copy{next(self.counter)}"

        def wrap_write(function):
            def write_or_fail(*arguments, **options):
                if next(write_counter) < fault[1] or (fault[0] == "kill" and outcome.has_failed):
                    return function(*arguments, **options)
                if fault[0] == "full disk" and function.__name__ == "unlink":
                    return function(*arguments, **options)
                self.fault_count += not outcome.has_failed
                outcome.has_failed = True
                if fault[0] == "kill":
                    shutil.copytree(self.path, copy_path)
                    raise Killed
                if function.__name__ == "_commit":
                    raise sqlite3.OperationalError("database or disk is full")
                raise OSError(28, "No space left on device")

            return write_or_fail

        with ExitStack() as stack:
            for owner, name in WRITES if fault else ():
                stack.enter_context(patch.object(owner, name, wrap_write(getattr(owner, name))))
            try:
                yield outcome
            except (Killed, OSError, CourtscribeError):
                if not outcome.has_failed:
                    raise
        if copy_path.exists():
            self.path = copy_path


@dataclass
class Outcome:
    has_failed: bool = False
