"""Sizes and load times of the heaviest page of each kind, served and from disk.

Usage: scripts/tool python benches/viewer.py WITNESS EVIDENCE "$(scripts/tool --path chromium)"
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

WITNESS, EVIDENCE, CHROMIUM = sys.argv[1:]
ROUNDS = 5
# Resolves once the frame after the load has been painted, with the time since navigation began.
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def load_milliseconds(browser: Browser, address: str) -> float:
    times = []
    for _ in range(ROUNDS):
        with browser.new_page() as page:
            page.goto(address)
            times.append(float(page.evaluate(PAINTED)))
    return statistics.median(times)


def heaviest_pages(site: Path) -> list[tuple[str, Path, str, str]]:
    """Each page's kind, its file, the anchor in it, and its route on the server."""

    def largest(pattern: str) -> tuple[Path, str, list[str]]:
        file = max(site.glob(f"witness-pages/*/{pattern}.html"), key=lambda file: file.stat().st_size)
        return file, file.parent.name.replace("~", "%"), file.stem.split("-")[1:]

    pages = [("Dashboard", site / "index.html", "", "/")]
    file, verdict, _ = largest("index")
    pages.append(("Verdict", file, "", f"/verdict/{verdict}"))
    file, verdict, numbers = largest("source-*")
    pages.append(("Source", file, "", f"/source/{verdict}/{'/'.join(numbers)}"))
    file, verdict, _ = largest("decisions-*")
    sheet = max(file.read_text().split("<article")[1:], key=len)
    decision = re.findall(r"id=d(\d+)", sheet)[0]
    pages.append(("Decision", file, f"#d{decision}c0", f"/gap/{verdict}/{decision}/0"))
    file, verdict, numbers = largest("untraced-*")
    pages.append(("Untraced", file, "", f"/verdict/{verdict}/untraced/{numbers[0]}"))
    file, verdict, numbers = largest("gaps-*")
    pages.append(("Gaps", file, "", f"/verdict/{verdict}/gaps/{numbers[0]}"))
    return [*pages, ("Matrix", site / "traceability-matrix.html", "", "/matrix")]


def measure(site: Path, url: str) -> None:
    print("\n| Page | Served | Load | On disk | Load |\n|---|--:|--:|--:|--:|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        for kind, file, anchor, route in heaviest_pages(site):
            with urllib.request.urlopen(url + route) as reply:
                served = f"{len(reply.read()) / 1000:,.0f} kB | {load_milliseconds(browser, url + route):.0f} ms"
            stored = (
                f"{file.stat().st_size / 1000:,.0f} kB | {load_milliseconds(browser, file.as_uri() + anchor):.0f} ms"
            )
            print(f"| {kind} | {served} | {stored} |")


def main(site: Path) -> None:
    began = time.monotonic()
    subprocess.run([WITNESS, "viz-export", "--reports-dir", EVIDENCE, "--out", site], check=True, capture_output=True)
    sizes = [file.stat().st_size for file in site.rglob("*.html")]
    print(f"viz-export: {len(sizes)} pages, {sum(sizes) / 1e6:.0f} MB, {time.monotonic() - began:.1f} s")

    began = time.monotonic()
    command = [WITNESS, "viz", "--reports-dir", EVIDENCE, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().split()[-1].rstrip("/")
            print(f"viz: listening after {time.monotonic() - began:.1f} s")
            measure(site, url)
        finally:
            server.terminate()


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder))
print(f"\nLoad average: {os.getloadavg()[0]:.1f}")
