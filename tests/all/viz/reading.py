"""Finds gaps, moves about, prints and reads on a phone, in a browser, served and from disk.

Usage: reading.py BROWSER PDFTOTEXT URL, in a folder where `site` is the export of the evidence of gauge.rs.
"""

import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Locator, Page, expect, sync_playwright

BROWSER, PDFTOTEXT, URL = sys.argv[1:]
IS_FIREFOX = "firefox" in Path(BROWSER).name
EXPORTED = Path("site/index.html").resolve().as_uri()
PHONE = 390
expect.set_options(timeout=30_000)


def link(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("link", name=name).first


def tab(page: Page, name: str) -> None:
    link(page.get_by_role("navigation", name="Verdict"), name).click()


def open_verdict(page: Page) -> None:
    link(page.get_by_role("table", name="Verdicts"), "gauge").click()


def open_source(page: Page) -> None:
    open_verdict(page)
    link(page.get_by_role("table", name="Files"), "gauge.rs").click()


def open_decision(page: Page, line: int) -> None:
    open_verdict(page)
    page.get_by_role("link", name=f"src/gauge.rs:{line}", exact=True).click()
    expect(page.locator(".panel:visible")).to_have_count(1)


def box(part: Locator) -> tuple[float, float, float, float]:
    """Left, top, right and bottom."""
    found = part.bounding_box()
    assert found, part
    return found["x"], found["y"], found["x"] + found["width"], found["y"] + found["height"]


def printed(page: Page) -> list[str]:
    """The text of each sheet of paper."""
    page.pdf(path="printed.pdf", prefer_css_page_size=True)
    text = subprocess.run([PDFTOTEXT, "-raw", "printed.pdf", "-"], capture_output=True, check=True, text=True).stdout
    return text.replace("\xa0", " ").split("\f")[:-1]


def the_dashboard_leads_with_what_a_test_can_close(page: Page) -> None:
    by_test = page.get_by_role("list", name="Gaps that need a test")
    others = page.get_by_role("list", name="Gaps that need another action")
    assert box(by_test)[3] < box(others)[1]
    expect(by_test).to_contain_text("halve(level)? never returned early")
    expect(by_test).to_contain_text("Mode::Eco was never taken")
    for text in ("LIMIT > 0", "x > 1", "x < MAX", "cfg!"):
        expect(by_test).not_to_contain_text(text)
    actions = ["code of its own", "remove it, or justify it", "name the macro in generated"]
    expect(others.locator("li")).to_contain_text(actions)
    expect(page.locator(".conditions")).to_contain_text("1 justified")
    link(by_test, "5 more in gauge").click()
    expect(page.get_by_role("table", name="Gaps").locator("tbody tr")).to_have_count(13)


def next_gap_visits_every_condition_arm_and_switch(page: Page) -> None:
    open_verdict(page)
    link(page, "First gap").click()
    gaps = ["halve(level)?", "Mode::Off", "Mode::Idle", "Mode::Eco", "hot", "hot", "dry", "lit", "LIMIT > 0"]
    gaps += ["(x) < 10", "lit", "switch", "x > 1"]
    # The package's path sorts before the project's.
    for nth, text in enumerate(["sign", *gaps, "x == 119"]):
        if nth:
            before = page.url
            link(page, "Next gap").click()
            expect(page).not_to_have_url(before)
        expect(page.locator(".panel:visible h2 code")).to_have_text([text])
    link(page, "All gaps").click()
    expect(page.locator("h1")).to_have_text("Gaps")


def the_source_steps_through_its_gaps(page: Page) -> None:
    open_source(page)
    for line in (2, 4, 5, 11, 12, 13, 14, 16, 18, 142):
        page.get_by_role("button", name="Next gap").click()
        expect(page.locator(f"#L{line}:target")).to_be_in_viewport()
    page.get_by_role("button", name="Previous gap").click()
    expect(page.locator("#L18:target")).to_be_in_viewport()


def an_arm_can_be_chosen(page: Page) -> None:
    open_source(page)
    page.locator("#L5 .mark.missed").click()
    expect(page.locator(".panel:visible")).to_have_count(1)
    expect(page.locator(".panel:visible")).to_contain_text("Add a test in which match mode takes Mode::Eco")
    link(page.locator(".arms"), "Mode::High").click()
    for _ in ("as chosen", "after a reload"):
        expect(page.locator(".panel:visible")).to_have_count(1)
        expect(page.locator(".panel:visible")).to_contain_text("Test damp took it")
        expect(page.locator(".mark.lit")).to_have_text("Mode::High")
        page.reload()


def a_justified_condition_asks_for_no_test(page: Page) -> None:
    open_decision(page, 15)
    link(page.locator(".truth:visible"), "x < MAX").click()
    panel = page.locator(".panel:visible")
    expect(panel.locator("p").first).to_contain_text(re.compile("^It is justified.*A. Assessor.*SAF-17"))
    expect(panel).not_to_contain_text("Add a test")


def the_filter_finds_every_state_of_a_decision(page: Page) -> None:
    open_verdict(page)
    rows = page.get_by_role("table", name="Decisions").locator("tbody tr td:first-child")
    states = {"gap": [0, 1, 2, 4, 126, 127], "dead": [2], "not-measured": [3, 6], "justified": [5]}
    for state, ids in states.items():
        page.get_by_label("State of decisions").select_option(state)
        expect(rows).to_have_text([str(number) for number in ids])


def a_filter_and_a_sort_survive_back_reload_and_sharing(page: Page) -> None:
    def check(page: Page) -> None:
        table = page.get_by_role("table", name="Decisions")
        expect(table.locator("tbody td:first-child")).to_have_text(["2", "1"])
        expect(table.locator("th").first).to_have_attribute("aria-sort", "descending")
        expect(page.get_by_label("Filter decisions")).to_have_value("hot gauge")
        expect(page.get_by_label("State of decisions")).to_have_value("gap")

    open_verdict(page)
    page.get_by_label("State of decisions").select_option("gap")
    page.get_by_label("Filter decisions").fill("hot gauge")
    page.get_by_role("button", name="Id").dblclick()
    check(page)
    shared = page.url
    link(page, "gauge.rs:12").click()
    expect(page.locator("h1:visible")).to_have_count(1)
    expect(page.locator("h1:visible")).to_contain_text("Decision 2")
    page.go_back()
    check(page)
    page.reload()
    check(page)
    with page.context.new_page() as other:
        other.goto(shared)
        check(other)


def a_link_finds_a_row_that_the_filter_hides(page: Page) -> None:
    link(page, "Traceability matrix").click()
    page.get_by_label("State of requirements").select_option("untested")
    link(page.get_by_role("table", name="Tests"), "REQ-2").click()
    expect(page.locator("tr:target")).to_contain_text("Requirement number 2")
    page.go_back()
    expect(page.get_by_role("table", name="Requirements").locator("tbody tr")).to_have_count(30)


def the_keyboard_starts_at_the_top_of_the_chosen_sheet(page: Page) -> None:
    open_source(page)
    page.locator("#L103 .mark").click()
    heading = page.locator("h1:visible")
    expect(heading).to_have_count(1)
    expect(heading).to_contain_text("Decision 87")
    page.keyboard.press("Tab")
    assert box(page.locator(":focus"))[3] < box(page.locator(".truth:visible"))[1]
    link(page, "Skip to the content").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("Previous")
    expect(heading).to_have_count(1)
    expect(heading).to_contain_text("Decision 87")


def back_finds_the_line_with_its_tables_open(page: Page) -> None:
    open_source(page)
    page.get_by_role("button", name="Open all tables").click()
    page.locator("#L30 summary").click()
    page.locator("#L120 .mark").click()
    expect(page.locator("h1:visible")).to_have_count(1)
    expect(page.locator("h1:visible")).to_contain_text("Decision 104")
    page.go_back()
    expect(page.locator("#L120 .mark")).to_be_in_viewport()
    expect(page.locator("#L120 .truth")).to_be_visible()
    expect(page.locator("#L30 .truth")).to_be_hidden()


def the_printed_matrix_is_whole(page: Page) -> None:
    link(page, "Traceability matrix").click()
    expect(page.locator("h1")).to_contain_text("Traceability matrix")
    page.wait_for_load_state()
    sheets = printed(page)
    text = "\n".join(sheets)
    assert len(sheets) > 5 and " more" not in text
    for sheet in sheets:
        assert re.search("Tests and results|Result Requirements|Covered only by|Signed in", sheet), sheet
    # Each step is under three requirements and three tests, and has a row of its own.
    for line in range(23, 142):
        assert len(re.findall(rf"line {line}\s+c0", text)) == 6 and re.search(rf":{line}\b", text), line
    assert all(f"Requirement number {number}" in text for number in range(1, 34))
    assert re.search(r"line 3\s+a2\s+a4", text) and "The caller bounds x." in text
    link(page, "traceability-matrix.json").click()
    expect(page.locator("body")).to_contain_text("witness-trace-matrix")


def a_decision_and_the_matrix_agree(page: Page) -> None:
    link(page, "Traceability matrix").click()
    row = page.get_by_role("table", name="Decisions").locator("tr", has_text="dry && x < MAX")
    expect(row.locator(".badge")).to_have_text("justified")
    expect(row.locator("td").nth(2)).to_have_text("REQ-1, REQ-2, REQ-3")
    link(row, "gauge.rs").click()
    expect(page.locator(".traced:visible a")).to_have_text(["REQ-1", "REQ-2", "REQ-3"])


def a_printed_decision_has_every_condition(page: Page) -> None:
    open_decision(page, 12)
    text = "\n".join(printed(page))
    assert re.search(r"pub fn alarm.*\s10\n", text), text
    assert text.count("Add a test in which") == 3 and "Decision 3" not in text, text
    assert all(f"c{index} needs it" in text for index in range(3)), text


def a_phone_shows_everything_without_scrolling_sideways(page: Page) -> None:
    def fits() -> None:
        page.wait_for_load_state()
        wide = "[...document.querySelectorAll('html, .scroll')].filter(e => e.scrollWidth > e.clientWidth + 1).length"
        assert page.evaluate(wide) == 0, page.url

    page.set_viewport_size({"width": PHONE, "height": 800})
    fits()
    open_source(page)
    fits()
    width = "line => line.clientWidth - parseFloat(getComputedStyle(line).paddingLeft)"
    assert page.locator("#L1").evaluate(width + " - parseFloat(getComputedStyle(line).paddingRight)") > 320
    page.locator("#L12 .mark").last.click()
    fits()
    for heading in page.locator(".truth:visible th[data-c]").all():
        assert box(heading)[2] < PHONE
    expect(page.locator(".key:visible li")).to_have_text(["c0 hot", "c1 dry", "c2 lit"])
    stub = page.locator(".stub:visible").first
    assert box(stub.get_by_role("button"))[3] <= box(stub.locator("pre"))[1]
    tab(page, "Justifications")
    assert box(page.get_by_text("The caller bounds x."))[2] < PHONE
    for name in ("gauge", "Gaps", "Other gaps", "Matches", "Never run", "Untraced", "Account", "Justifications"):
        tab(page, name)
        fits()
    link(page, "Traceability matrix").click()
    fits()


CHECKS: list[Callable[[Page], None]] = [
    the_dashboard_leads_with_what_a_test_can_close,
    next_gap_visits_every_condition_arm_and_switch,
    the_source_steps_through_its_gaps,
    an_arm_can_be_chosen,
    a_justified_condition_asks_for_no_test,
    the_filter_finds_every_state_of_a_decision,
    a_filter_and_a_sort_survive_back_reload_and_sharing,
    a_link_finds_a_row_that_the_filter_hides,
    the_keyboard_starts_at_the_top_of_the_chosen_sheet,
    back_finds_the_line_with_its_tables_open,
    a_decision_and_the_matrix_agree,
    a_phone_shows_everything_without_scrolling_sideways,
]
# Playwright prints only in Chromium.
PRINT_CHECKS = [] if IS_FIREFOX else [the_printed_matrix_is_whole, a_printed_decision_has_every_condition]

with sync_playwright() as playwright:
    if IS_FIREFOX:
        # Playwright loses track of a page that comes back from Firefox's cache.
        uncached: dict[str, str | float | bool] = {"browser.sessionhistory.max_total_viewers": 0}
        browser = playwright.firefox.launch(channel="moz-firefox", executable_path=BROWSER, firefox_user_prefs=uncached)
    else:
        browser = playwright.chromium.launch(executable_path=BROWSER)
    problems: list[str] = []
    for start in (URL, EXPORTED):
        context = browser.new_context()
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda message: problems.append(message.text))
        page = context.new_page()
        for check in PRINT_CHECKS + CHECKS:
            print(check.__name__, start, flush=True)
            page.goto(start)
            check(page)
    assert not problems, problems
print("all checks passed")
