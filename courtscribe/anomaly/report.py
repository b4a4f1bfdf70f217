"""Rankings as one self-contained HTML page, or as CSV."""

from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from courtscribe.anomaly.findings import MISRECOGNISED, UNUSUAL, Finding, Ranking
from courtscribe.errors import CourtscribeError
from courtscribe.runtime.files import write_csv, write_text
from courtscribe.text.punctuation import split_punctuation

_SECTIONS = {
    UNUSUAL: ("Unusual things said", "A high score is a reason to read a passage, not a finding."),
    MISRECOGNISED: ("Probably misheard", "For the reporter: check these against the recording."),
}
_HTML_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Passages for review</title>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 52em; margin: 2em auto; padding: 0 1em }
li { margin-bottom: 1em } small { display: block; color: #555 }
</style>
<h1>Passages for review</h1>"""


def pool_findings(rankings: Sequence[Ranking]) -> list[tuple[str, Finding]]:
    """Every finding with its transcript's name, highest score first."""
    named_findings = (
        (ranking.session, finding) for ranking in rankings for finding in ranking.findings
    )
    return sorted(named_findings, key=lambda entry: -entry[1].score)


def require_report_format(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".csv"):
        raise CourtscribeError(f"{path}: cannot write a report in this format. Use .html or .csv.")


def write_report(rankings: Sequence[Ranking], path: Path) -> None:
    require_report_format(path)
    if path.suffix.lower() == ".html":
        write_text(path, "\n".join(_render_html(pool_findings(rankings))) + "\n")
        return
    header = (
        "transcript",
        "kind",
        "score",
        "p value",
        "place",
        "speaker",
        "text",
        "words",
        "reason",
    )
    rows = (
        (
            transcript_name,
            finding.kind,
            round(finding.score, 3),
            finding.p_value,
            finding.location,
            finding.speaker,
            finding.text,
            " ".join(finding.words),
            finding.reason,
        )
        for transcript_name, finding in pool_findings(rankings)
    )
    write_csv(path, [header, *rows])


def _render_html(findings: list[tuple[str, Finding]]) -> Iterator[str]:
    yield _HTML_HEAD
    for kind, (heading, advice) in _SECTIONS.items():
        items = [
            _render_item(transcript_name, finding)
            for transcript_name, finding in findings
            if finding.kind == kind
        ]
        yield from (f"<h2>{heading}</h2><p>{advice}</p><ol>", *items, "</ol>") if items else ()
    if not findings:
        yield "<p>No passage stands out.</p>"


def _render_item(transcript_name: str, finding: Finding) -> str:
    words = (
        f"<mark>{escape(word)}</mark>"
        if split_punctuation(word)[1] in finding.words
        else escape(word)
        for word in finding.text.split()
    )
    p_value_text = f"p = {finding.p_value:.2g}" if finding.p_value else ""
    details = filter(
        None,
        (
            transcript_name,
            finding.location,
            f"score {finding.score:.1f}",
            p_value_text,
            finding.reason,
        ),
    )
    passage_html = f"<b>{escape(finding.speaker)}:</b> {' '.join(words)}"
    return f"<li>{passage_html}<small>{escape(' · '.join(details))}</small></li>"
