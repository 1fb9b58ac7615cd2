"""Make docs/board.png from `labboard demo`. It needs Chromium: python docs/screenshot.py"""

import io
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

ROWS = 10
WIDTH = 1152


def main() -> None:
    command = [str(Path(sys.executable).with_name("labboard")), "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            picture = photograph(*page_and_key(demo.stdout or ()))
        finally:
            demo.terminate()
    # A page has few colours, so a palette makes the file much smaller.
    small = Image.open(io.BytesIO(picture)).convert("RGB").quantize(128)
    small.save(Path(__file__).with_name("board.png"), optimize=True)


def page_and_key(lines: Iterable[str]) -> tuple[str, str]:
    for line in lines:
        if found := re.search(r"(http\S+/challenges/cv-lab)\S* .*\b(lb[0-9a-f]+)", line):
            return found[1], found[2]
    sys.exit("The demo ended without printing a key.")


def photograph(address: str, key: str) -> bytes:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": 900}, device_scale_factor=1.5)
        page.goto(f"{address}/group")
        page.get_by_label("Your group's key").fill(key)  # so that its row is marked
        page.get_by_role("button", name="Use this key").click()
        page.get_by_role("link", name="Leaderboard").click()
        page.wait_for_selector("tr.mine")
        last = page.locator(".board tbody tr").nth(ROWS - 1)
        height = last.evaluate("row => row.getBoundingClientRect().bottom")
        return page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main()
