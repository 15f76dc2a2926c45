"""Photographs the page of a real `nmt-runtime serve` in headless Chromium, after a real translation.

    python benchmarks/serve_screenshot.py --model t5-small

It needs Playwright from the test extra, and `chromium` on PATH.
"""

import argparse
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from serve import serving

ROOT = Path(__file__).resolve().parents[1]
TEXT = "Good morning! Our train arrives at 9:40. Could you tell me where we can buy tickets for the museum?"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "docs" / "images" / "serve.png")
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--to", dest="target", default="de")
    parser.add_argument("--text", default=TEXT)
    parser.add_argument("--file", type=Path, default=ROOT / "examples" / "letter.txt")
    parser.add_argument("--width", type=int, default=1080)
    parser.add_argument("--scheme", choices=["light", "dark"], default="light")
    given = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")

    with serving(given.model) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        viewport = {"width": given.width, "height": 600}
        page = browser.new_page(viewport=viewport, color_scheme=given.scheme, device_scale_factor=1.5)
        page.goto(server.url)
        page.get_by_label("Translate into").select_option(given.target)
        page.get_by_label("Choose files").set_input_files(given.file)
        page.get_by_label("Text to translate").fill(given.text)
        expect(page.get_by_role("button", name="Copy")).to_be_visible(timeout=120_000)
        expect(page.locator("#files > li")).to_have_attribute("aria-busy", "false", timeout=120_000)
        page.get_by_label("Text to translate").blur()
        page.screenshot(path=given.output, full_page=True)
        browser.close()


if __name__ == "__main__":
    main()
