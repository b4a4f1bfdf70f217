"""End-to-end tests of the review page in Chromium, against `courtscribe review`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from case_helpers import read_words
from playwright.sync_api import expect, sync_playwright

from courtscribe.case.folder import Case

expect.set_options(timeout=15_000)
CHROMIUM_ARGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_ARGS)


@pytest.fixture
def start_review(browser, transcribed_case):
    """Yield a function that starts a server and returns its open page and its process."""
    servers, errors = [], []
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(15_000)

    def start_server():
        arguments = [
            Path(sys.executable).with_name("courtscribe"),
            "review",
            transcribed_case,
            "--no-browser",
        ]
        servers.append(subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True))
        url, page = servers[-1].stdout.readline().strip(), context.new_page()
        base_url = url.partition("?")[0]
        page.on("pageerror", errors.append)
        page.on(
            "request",
            lambda r: r.url.removeprefix("blob:").startswith(base_url) or errors.append(r),
        )
        page.goto(url)
        expect(page.locator("#heading")).to_contain_text("Doubts")
        return page, servers[-1]

    yield start_server
    context.close()
    for server in servers:
        server.kill()
        server.communicate()
    assert errors == []


def press_key(page, key, input_text=None):
    page.keyboard.press(key)
    if input_text is not None:
        page.locator("#editor:focus, dialog :focus").wait_for()
        page.keyboard.type(input_text)
        page.keyboard.press("Enter")


def press_and_wait_for_save(page, key, input_text=None):
    with page.expect_response(
        lambda r: r.request.method == "PUT" or r.url.endswith(("/edits", "/seals"))
    ):
        press_key(page, key, input_text)
    expect(page.locator("#status")).to_have_text("Saved")


def press_and_wait_for_panel(page, key, heading):
    """Key actions run serially, so all earlier ones have finished once `heading` is shown."""
    press_key(page, key)
    expect(page.locator("#heading")).to_contain_text(heading)


def download_export(page, extension):
    with page.expect_download() as download:
        press_key(page, "x", extension)
    return download.value.path().read_text()


def test_review_workflow_from_draft_to_export(start_review, transcribed_case):
    page, _ = start_review()
    draft = json.loads((transcribed_case / "drafts/day3/transcript.json").read_bytes())
    word, start, *_ = next(w for t in draft for w in t["word_details"] if w[0] == "compressor")
    page.locator(".word", has_text=word).first.click()
    page.wait_for_function(
        f"() => audio.played.length && audio.currentTime > {start} && audio.paused"
    )
    assert page.evaluate("audio.played.start(0)") == pytest.approx(start, abs=0.1)
    assert page.evaluate("audio.currentTime") < start + 2
    press_and_wait_for_save(page, "Enter", "<img/src=x>pump")

    press_and_wait_for_panel(page, "v", "History")
    press_and_wait_for_panel(page, "d", "Doubts")
    row = page.locator("#list li", has=page.locator("[data-action=accept1]")).first
    suggestion = row.locator("[data-action=accept1]").inner_text()[2:].partition(" (for")[0]
    row.locator("b").click()
    press_and_wait_for_save(page, "1")
    (change,) = Case(transcribed_case).day("day3").read_history()[-1]["changes"]
    accepted = change["after"][0]["text"]
    assert suggestion in accepted != change["before"][0]["text"]

    press_key(page, "/", "<img")
    expect(page.locator(".chosen")).to_have_text("<img/src=x>pump")
    press_and_wait_for_save(page, "W", "MR. NEWMAN")

    press_key(page, "a")
    press_key(page, "n")
    expect(page.locator("#heading")).to_have_text("Unusual passages")
    top_anomaly = page.locator("#list li").first.inner_text().splitlines()[0]
    press_and_wait_for_save(page, "i")

    page.reload()
    expect(page.locator(".word", has_text="<img/src=x>pump")).to_be_visible()
    assert page.locator("img").count() == 0
    press_key(page, "a")
    expect(page.locator("#list li").last).to_contain_text(top_anomaly)
    expect(page.locator("#list li small").last).to_contain_text("not relevant")
    turns = json.loads(download_export(page, "json"))
    assert accepted in [turn["words"] for turn in turns]
    assert next(t for t in turns if "<img/src=x>pump" in t["words"])["speaker"] == "MR. NEWMAN"


def test_keyboard_edits_persist_after_server_is_killed(start_review):
    page, server = start_review()
    press_key(page, "/", "compressor")
    expect(page.locator(".chosen")).to_contain_text("compressor")
    press_key(page, "Shift+ArrowLeft")
    press_and_wait_for_save(page, "Enter", "a zebra")
    press_and_wait_for_save(page, "p", "Exhibit 4 marked.")
    press_and_wait_for_save(page, "r", "Zebedee")
    press_and_wait_for_save(page, "s")
    press_and_wait_for_save(page, "u")
    press_key(page, "m")
    page.wait_for_function("() => audio.src.endsWith('/1.wav')")
    press_key(page, "F2")
    press_key(page, "F9")
    page.wait_for_function(
        "() => !audio.paused && audio.currentTime > 0.2 && audio.playbackRate < 1"
    )
    press_key(page, "F4")
    press_key(page, "l")
    press_key(page, "n")
    press_and_wait_for_save(page, "t", "cooling")
    expected_export = download_export(page, "txt")
    # The Enter that closed the dialog must not open the editor, which would capture "v".
    press_and_wait_for_panel(page, "v", "History")
    expect(page.locator("#editor")).to_have_count(0)
    server.kill()
    server.wait()
    press_key(page, "Delete")
    expect(page.locator("#status")).to_contain_text("nothing more is saved")

    page, _ = start_review()
    assert download_export(page, "txt") == expected_export
    assert "Zebedee zebra" in expected_export and "(Exhibit 4 marked.)" in expected_export


def test_a_seal_covers_the_matches_that_stay_ticked(start_review, transcribed_case):
    page, _ = start_review()
    press_key(page, "/", "solenoid")
    expect(page.locator(".chosen")).to_contain_text("solenoid")
    press_key(page, "X")
    page.locator("label.match", has_text="day3").locator("input").uncheck()
    with page.expect_response(lambda response: response.url.endswith("/seals")):
        page.get_by_role("button", name="Seal").click()
    expect(page.locator("#status")).to_have_text("Saved")
    counts = [read_words(transcribed_case, name).count("solenoid") for name in ("day2", "day3")]
    assert counts == [0, 1]
