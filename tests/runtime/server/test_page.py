"""The page in headless Chromium. NMT_TEST_SCREENSHOTS names a folder for the layout test's views."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from nmt_runtime.models import store

expect.set_options(timeout=30_000)
MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser, client):
    """Every test also shows that nothing is loaded from elsewhere, and that no script fails."""
    page, addresses, failures = browser.new_page(), [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("pageerror", lambda error: failures.append(error))
    page.on("console", lambda message: "Content Security" in message.text and failures.append(message.text))
    page.goto(client.url)
    expect(page.locator("#target")).to_have_value("de")
    yield page
    page.close()
    assert failures == [] and all(address.startswith(f"{client.url}/") for address in addresses)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_whole_visit_by_keyboard(page):
    translation, text = page.locator("#translation"), page.locator("#text")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.keyboard.type("We like the old house.")
    expect(translation).to_have_text("We ekil eht dlo esuoh.")
    expect(page.locator("#source option").first).to_contain_text("English")

    press(page, "Tab", "Tab", "Tab", "Tab", "Enter")  # past Clear, the translation and Copy
    expect(translation).to_have_text("We ja ekil eht dlo esuoh.")
    expect(page.locator("#alternatives button").first).to_have_text("We ekil eht dlo esuoh.")
    press(page, "Shift+Tab", "Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "We ja ekil eht dlo esuoh."

    press(page, *["Shift+Tab"] * 5, "Enter")  # Swap
    expect(text).to_have_value("We ja ekil eht dlo esuoh.")
    expect(translation).to_have_text("We aj like the old house.")
    press(page, "Tab", "ArrowDown")
    expect(page.locator("#route")).to_contain_text("German to French through English")
    expect(page.locator("#swap")).to_have_attribute("aria-disabled", "true")

    press(page, "Tab", "Tab", "Enter")  # Clear
    expect(translation).to_be_empty()
    expect(text).to_be_focused()
    with page.expect_file_chooser():
        press(page, "Tab", "Tab", "Space")
    page.reload()
    expect(page.locator("#target")).to_have_value("fr")


def test_a_late_reply_never_replaces_a_newer_one(page, models):
    page.locator("#source").select_option("en")
    page.locator("#text").fill(" ".join(f"Please wait for bus {number}." for number in range(100)))
    models.await_held()
    page.locator("#text").fill("Good day.")
    expect(page.locator("#translation")).to_have_text("Good yad.")
    models.open.set()
    page.locator("#picker").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": b"See you."}
    )
    expect(page.locator("#files a")).to_be_visible()  # by now the late reply has had its chance
    expect(page.locator("#translation")).to_have_text("Good yad.")
    expect(page.locator("#error")).to_be_hidden()


def test_text_in_the_target_language_is_turned_round_and_errors_are_shown(page):
    page.locator("#text").fill("Die Kinder spielen heute im Garten hinter dem Haus.")
    expect(page.locator("#route")).to_contain_text("German to English")
    page.locator("#text").fill("The children are playing in the garden behind the house.")
    expect(page.locator("#route")).to_contain_text("English to German")
    page.locator("#text").fill("今日はとても良い天気ですね。")
    expect(page.get_by_role("alert")).to_contain_text("Japanese to German")
    expect(page.locator("#translation")).to_be_empty()


def test_dropped_files_and_markup_that_stays_text(page):
    page.locator("#source").select_option("en")
    page.locator("#text").fill(f"Good day {MARKUP} you.\n\nIt is mute {MARKUP} here.")
    expect(page.locator("#translation")).to_contain_text(MARKUP)
    expect(page.locator("#flags")).to_contain_text(f"Line 3: the model wrote nothing.It is mute {MARKUP}")
    files = {"편지.md": "# Good day.\n\nIt is mute here.\n", f"{MARKUP}.pdf": "%PDF-1.7"}
    dragged = page.evaluate_handle(
        """files => {
            const dragged = new DataTransfer();
            for (const [name, text] of Object.entries(files)) dragged.items.add(new File([text], name));
            return dragged;
        }""",
        files,
    )
    page.dispatch_event("#text", "drop", {"dataTransfer": dragged})
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text() == "# Good yad.\n\nIt is mute here.\n"
    assert download.value.url.endswith(".de.md")
    expect(page.locator("#files summary")).to_have_text("1 place worth checking")
    expect(page.locator("#files .failed")).to_contain_text(f"{MARKUP}.pdfPDF files cannot be translated")
    assert (page.locator("main img").count(), page.title()) == (0, "nmt-runtime")


def test_hindi_and_korean_at_each_width_and_in_each_scheme(page):
    views = [("hi", "मौसम अच्छा है।", "light"), ("ko", "파일을 보내 주세요.", "dark")]
    page.locator("#source").select_option("en")
    page.locator("#text").fill("Good weather.")
    backgrounds = set()
    for language, expected, scheme in views:
        page.emulate_media(color_scheme=scheme)
        page.locator("#target").select_option(language)
        expect(page.locator(f"#translation:lang({language})")).to_have_text(expected)
        expect(page.locator("#flags")).to_contain_text("phrasebook grade")
        long_name = {"name": f"{'long' * 30}.txt", "mimeType": "text/plain", "buffer": b"Good weather."}
        page.locator("#picker").set_input_files(long_name)
        expect(page.locator("#files > li").last).to_contain_text("--model starter")
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for width in (1200, 340):
            page.set_viewport_size({"width": width, "height": 700})
            left, right = (page.locator(name).bounding_box() for name in ("#text", "#translation"))
            assert (left["y"] == right["y"]) == (width == 1200)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            if folder := os.environ.get("NMT_TEST_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{scheme}-{width}.png"), full_page=True)
    assert len(backgrounds) == 2


def test_without_a_model_it_names_the_command(page, monkeypatch):
    monkeypatch.setattr("nmt_runtime.server.directory.FRESH_SECONDS", 1e-6)
    shutil.rmtree(store.home() / "models")
    shutil.rmtree(store.starters_folder())
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("nmt-runtime models install")
