"""Helpers for tests of a case's storage."""

import json
import zipfile

import pypdfium2

from courtscribe.case.audit import compute_turns_digest
from courtscribe.case.exports import refresh_exports, write_export
from courtscribe.case.folder import Case
from courtscribe.case.run import get_status, run
from courtscribe.review.server import create_app
from courtscribe.transcript.formats import write_transcript
from courtscribe.transcript.model import NO_TEXT, Role, Status, Transcript, create_turn
from courtscribe.transcript.tokens import Word

SECRET_PASSAGE = "the zebra juggled marmalade"
DAY_TEXT = f"""THE COURT: Good morning to you all.
BY MS. LEE:
Q. What did you see on the morning of the flood, when you came down to the yard?
A. Well, I was standing by the gate and {SECRET_PASSAGE}, and then we all went home for the day.
Q. Did anybody else see it?
A. No.
"""


def get_day_states(case_directory):
    return {day.day: (day.state, day.pending) for day in get_status(case_directory)}


def find_files_containing(directory, word):
    """The relative paths of the files under `directory` whose text contains `word`."""

    def extract_text(path):
        if path.suffix == ".pdf":
            pages = pypdfium2.PdfDocument(path.read_bytes())
            return " ".join(page.get_textpage().get_text_range() for page in pages).encode()
        if path.suffix == ".docx":
            return zipfile.ZipFile(path).read("word/document.xml")
        return path.read_bytes()

    files = (path for path in directory.rglob("*") if path.is_file())
    return {
        path.relative_to(directory).as_posix()
        for path in files
        if word.encode() in extract_text(path).lower()
    }


BASE_URL = "http://127.0.0.1:8000"


class ApiClient:
    def __init__(self, app, day_name="day3"):
        self.day_name = day_name
        self.flask_client = app.test_client()
        self.flask_client.get("/?token=secret", base_url=BASE_URL)
        self.version = self.send_request("").json["version"]

    def send_request(self, path, body=None, method=None, **options):
        url = path if path.startswith("/api") else f"/api/days/{self.day_name}{path}"
        method = method or ("POST" if body else "GET")
        return self.flask_client.open(url, base_url=BASE_URL, method=method, json=body, **options)

    def post_edit(self, action, path="/edits", **fields):
        response = self.send_request(path, {"version": self.version, "action": action, **fields})
        self.version = response.json.get("version", self.version)
        return response

    def export_turns(self):
        return json.loads(self.send_request("/export.json").data)


def open_day(case_directory, day_name="day3"):
    return ApiClient(create_app(case_directory, "secret"), day_name)


def read_day(case_directory, day_name="day3"):
    return Case(case_directory).day(day_name).transcript()


def read_words(case_directory, day_name="day3"):
    """All of the day's elements, as one line."""
    elements = read_day(case_directory, day_name).elements
    return " ".join(token.text for element in elements for token in element.tokens)


def find_word(case_directory, word, day_name="day3"):
    """The `turn` and `word` of the first token that starts with `word`."""
    return next(
        {"turn": turn_index, "word": word_index}
        for turn_index, turn in enumerate(read_day(case_directory, day_name).turns)
        for word_index, text in enumerate(turn.text.split())
        if text.startswith(word)
    )


def replace_in_file(path, old, new, count=1):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, count))


def run_case(case_directory):
    """Run it, require success, and return what it logged."""
    messages = []
    assert run(case_directory, log=messages.append).failures == []
    return "\n".join(messages)


def find_public_files_containing(case_directory, word):
    """Outside the sealed store and the user's own files."""
    paths = find_files_containing(case_directory, word)
    return {path for path in paths if path.split("/")[0] not in ("sealed", "days")}


def set_settings(case_directory, settings):
    (case_directory / "case.toml").write_text(f'preset = "fast"\n{settings}')


def create_draft_case(directory, settings=""):
    """A case whose only day, day3, is a timed machine draft. No engine runs."""
    lee, witness = ("MS. LEE", Role.LAWYER), ("ILSE VORNBROCK", Role.WITNESS)
    utterances = [
        (("THE COURT", Role.JUDGE), "Good morning. Please be seated."),
        (("SPEAKER 4", Role.OTHER), ""),
        (lee, "What did you see, Ms. Vornbrock?"),
        (
            witness,
            f"I saw a lorry by the gate. Then {SECRET_PASSAGE}, and we all went home.",
        ),
        (lee, "May I approach you with this?"),
        (witness, "One moment."),
        (lee, "And the gate?"),
        (witness, "I locked it."),
    ]
    turns = []
    for index, (speaker, text) in enumerate(utterances):
        start = 30.0 * index
        turn = create_turn(*speaker, "", start, start + 29, flags=() if text else (NO_TEXT,))
        words = (Word(word, start + i, start + i + 1, 0.6) for i, word in enumerate(text.split()))
        turns.append(turn.replace_words(words))
    digests = {"turns": compute_turns_digest(turns), "audio": [], "models": {}, "weights": {}}
    draft = Transcript("day3", tuple(turns), {"sha256": digests}, Status.DRAFT)
    write_transcript(draft, directory / "drafts/day3/transcript.json")
    (directory / "days/day3").mkdir(parents=True)
    (directory / "case.toml").write_text(f"anomalies = false\n{settings}")
    (day := Case(directory).day("day3")).synchronise()
    write_export(day, f".{day.case.settings.exports[0]}")
    refresh_exports(day)
    return directory
