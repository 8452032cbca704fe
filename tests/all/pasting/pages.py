"""Goes from gaps to tests, while the code changes, the build breaks and the server stops.

Usage: pages.py CHROMIUM WITNESS, in the project of pages.rs.
"""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

CHROMIUM, WITNESS = sys.argv[1:]
SOURCE = Path("m.rs")
ORIGINAL = SOURCE.read_text()
expect.set_options(timeout=120_000)


def open_gap(page: Page, url: str, name: str, verdict: str = "v") -> Locator:
    page.goto(f"{url}/verdict/{verdict}/gaps/0")
    page.get_by_role("link", name=name, exact=True).first.click()
    return page.locator(".panel.lit")


def find_input(panel: Locator) -> Locator:
    panel.get_by_role("button", name="Find an input").click(timeout=120_000)
    return panel.locator(".explored")


def measure(source: str) -> None:
    SOURCE.write_text(source)
    subprocess.run([WITNESS, "suite"], capture_output=True, check=True)


def ordinary_gaps_come_first(page: Page, url: str) -> None:
    page.goto(url)
    expect(page.get_by_role("list", name="Gaps that need a test")).not_to_contain_text("x != 213")
    page.goto(f"{url}/verdict/v/gaps/0")
    expect(page.locator("tbody tr").last).to_contain_text("x != 213")
    expect(page.locator("tbody tr").last).to_contain_text("its test must expect a panic")


def gaps_have_the_words_and_the_places_of_the_source(page: Page, url: str) -> None:
    for guarded in ("Some(y) if y > 50", "Some(y) if y > 20"):
        expect(open_gap(page, url, guarded)).to_contain_text(f"takes {guarded}.")
    expect(open_gap(page, url, "matches!(x, 1 | 2)")).to_contain_text("a test in which matches!(x, 1 | 2) is false.")
    page.goto(f"{url}/source/v/0/0")
    expect(page.locator("#L13 .mark")).to_have_count(0)
    expect(page.locator("#L14 .mark")).to_have_text(".checked_add(250)?")
    expect(page.locator("#L15 .mark")).to_have_text(".checked_sub(252)?")


def what_never_ran_has_a_stub_unless_only_the_compiler_calls_it(page: Page, url: str) -> None:
    page.goto(f"{url}/source/v/0/0")
    page.locator("#L19 summary").click()
    expect(page.locator("#L19 .stub pre")).to_be_visible()
    expect(page.locator("#L19 .stub pre")).to_contain_text('name = "idle_19_called_')
    expect(page.locator("#L21 details, #L21.missed")).to_have_count(0)


def next_gap_keeps_the_focus_and_comes_to_an_end(page: Page, url: str) -> None:
    page.goto(f"{url}/source/v/0/0")
    button = page.get_by_role("button", name="Next gap")
    button.focus()
    for line in (4, 5, 7, 8, 14, 15, 19):
        page.keyboard.press("Enter")
        expect(page.locator(f"#L{line}:target")).to_be_in_viewport()
        expect(button).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("No gap comes after this.")
    expect(page.locator("#L19:target")).to_be_in_viewport()


def inputs_are_found_for_an_assertion_and_a_switch(page: Page, url: str) -> None:
    expect(find_input(open_gap(page, url, "x != 213"))).to_contain_text('invoke = "grade:213", expect = "trap" },')
    expect(find_input(open_gap(page, url, "switch", "table"))).to_contain_text('invoke = "pick:40"')


def a_page_keeps_to_its_gap_through_edits(page: Page, url: str) -> None:
    panel, before = open_gap(page, url, "x != 213"), page.url
    longer = "fn first(x: u8) -> u8 { if x == 9 { 1 } else { x } }\n" + ORIGINAL.replace("chain(x)", "chain(first(x))")
    SOURCE.write_text(longer)
    expect(find_input(panel)).to_contain_text("grade:213")
    measure(longer)
    expect(page).not_to_have_url(before)
    expect(page.locator("h1")).to_contain_text("Decision 1")
    expect(panel.locator("h2")).to_contain_text("x != 213")

    SOURCE.write_text(ORIGINAL.replace("x != 213", "x != missing"))
    expect(find_input(panel)).to_contain_text("cannot find value `missing`")
    SOURCE.write_text(ORIGINAL.replace("x != 213", "x != 214"))
    expect(find_input(panel)).to_contain_text("the code has changed")
    measure(SOURCE.read_text())
    expect(page.locator("main")).to_contain_text("no longer has what this page showed")


def main() -> None:
    command = [WITNESS, "viz", "--port=0", "--config=witness.toml"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stdout
            url = server.stdout.readline().split()[-1].rstrip("/")
            page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
            ordinary_gaps_come_first(page, url)
            gaps_have_the_words_and_the_places_of_the_source(page, url)
            what_never_ran_has_a_stub_unless_only_the_compiler_calls_it(page, url)
            next_gap_keeps_the_focus_and_comes_to_an_end(page, url)
            inputs_are_found_for_an_assertion_and_a_switch(page, url)
            a_page_keeps_to_its_gap_through_edits(page, url)
            panel = open_gap(page, url, "x != 214")
            expect(panel.get_by_role("button", name="Find an input")).to_be_visible()
        finally:
            server.kill()
            server.wait()
        expect(find_input(panel)).to_contain_text("The server does not answer. Start")
    print("all checks passed")


main()
