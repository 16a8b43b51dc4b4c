"""Open each report in headless Chromium: every figure must be drawn, and nothing fetched."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
MEASURE = """figures => figures.map(figure => {
    const svg = figure.querySelector('svg'), frame = svg.getBoundingClientRect();
    const marks = [...svg.querySelectorAll('path, circle, rect, text')]
        .map(mark => mark.getBoundingClientRect());
    const outside = box => box.left < frame.left - 2 || box.right > frame.right + 2
        || box.top < frame.top - 2 || box.bottom > frame.bottom + 2;
    const cut = marks.filter(outside).length;
    return {name: figure.id, width: frame.width, marks: marks.length, cut};
})"""


def check(page: Page, folder: Path) -> int:
    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: requests.append(message.text))
    address = (folder / "report.html").resolve().as_uri()
    page.goto(address, wait_until="networkidle")
    assert requests == [address], requests
    figures = page.eval_on_selector_all("figure", MEASURE)
    assert {figure["name"] for figure in figures} == {svg.stem for svg in folder.glob("*.svg")}
    assert figures, f"{folder} has no figure"
    for figure in figures:
        assert figure["width"] > 200 and figure["marks"] > 8 and not figure["cut"], (folder, figure)
    return len(figures)


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        drawn = sum(check(browser.new_page(), Path(folder)) for folder in sys.argv[1:])
    print(f"Browser: {drawn} passed, 0 failed")


if __name__ == "__main__":
    main()
