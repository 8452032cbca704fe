"""Reads and prints the pages as an assessor would, served and from disk, and then the report.

Usage: pages.py CHROMIUM PDFTOTEXT URL COMMIT, in the project of pages.rs once its suite has run.
"""

import hashlib
import json
import re
import sys
from pathlib import Path

from paper import printed
from playwright.sync_api import Locator, Page, expect, sync_playwright

CHROMIUM, PDFTOTEXT, URL, COMMIT = sys.argv[1:]
EVIDENCE = Path("witness-output/compliance/verdict-evidence").resolve()
TESTS = 1100
expect.set_options(timeout=60_000)


def link(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("link", name=name).first


def go(page: Page, verdict: str, tab: str | None = None) -> None:
    link(page.get_by_role("table", name="Verdicts"), verdict).click()
    if tab:
        link(page.get_by_role("navigation", name="Verdict"), tab).click()
    expect(page.locator("h1")).to_have_text(tab or verdict)


def open_matrix(page: Page) -> None:
    link(page, "Traceability matrix").click()
    expect(page.locator("h1")).to_contain_text("Traceability matrix")
    page.wait_for_load_state()


def open_whole(page: Page) -> None:
    link(page, "All on one page").click()
    expect(page.locator(".pager summary")).to_contain_text("This page is whole")


def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def named_sheets(page: Page, title: str, file: str = "printed.pdf") -> str:
    """The text on paper, each sheet of which must say what it is of."""
    sheets = printed(page, PDFTOTEXT, file)
    when = json.loads((EVIDENCE / "suite.json").read_text())["measured_at"]
    for number, sheet in enumerate(sheets, 1):
        facts = [title, "v7", f"commit {COMMIT[:12]}", when, digest(EVIDENCE / "traceability-matrix.json")[:16]]
        for fact in [*facts, f"sheet {number} of {len(sheets)}"]:
            assert fact in sheet, (fact, sheet)
    return " ".join(sheets)


def every_demand_stands_beside_its_result(page: Page) -> None:
    expect(page.locator(".about")).to_contain_text("verified requirements at least 100%: 66.6%, NOT MET")
    expect(page.get_by_role("table", name="Verdicts").locator("tfoot")).to_contain_text(re.compile("2 of 3.*failed"))
    go(page, "shipped")
    expect(page.locator(".gate")).to_contain_text("It demands at most 7 unexplained branches.")
    expect(page.locator(".about")).to_contain_text(re.compile(r"at most 7 unexplained branches: \d+, met"))


def a_verdict_names_the_users_module(page: Page) -> None:
    go(page, "plant")
    for part in (page.locator("main > p.muted:visible").first, page.get_by_role("table", name="Build")):
        expect(part).to_contain_text(re.compile(rf"plant\.wasm\s*sha256:{digest(Path('plant.wasm'))}"))
    expect(page.locator("main")).not_to_contain_text("instrumented.wasm")
    text = named_sheets(page, "plant")
    assert all(f"src/plant.c:{line} " in text for line in range(2, 522)), "a decision is not on paper"
    expect(page.get_by_role("table", name="Decisions").locator("tbody tr")).to_have_count(100)


def the_account_has_the_globs_and_its_verdicts_name(page: Page) -> None:
    go(page, "plant", "Account")
    text = named_sheets(page, "Account · plant")
    assert "The scope includes only src/**/*.c" in text and "configured out" in text, text


def a_list_in_parts_says_so_on_paper_and_prints_whole(page: Page) -> None:
    go(page, "plant", "Tests")
    assert "only part 1 of 2: rows 1 to 1,000 of 1,100" in named_sheets(page, "Tests, part 1 of 2 · plant")
    open_whole(page)
    text = named_sheets(page, "Tests · plant")
    assert "only part" not in text and len(set(re.findall(r"clamp:\d+", text))) == TESTS - 1


def source_to_object_has_one_count_and_explains_its_words(page: Page) -> None:
    trace = json.loads((EVIDENCE / "shipped/source-to-object.json").read_text())
    count = f"The module has {len(trace['branches'])} branches"
    go(page, "shipped", "Account")
    expect(page.locator("main")).to_contain_text(count)
    expect(page.locator("main")).not_to_contain_text("The scope has")
    link(page.locator("main"), "Source to object").click()
    open_whole(page)
    expect(page.locator("main")).to_contain_text(count)
    fused = page.get_by_role("table", name="Decisions of the source").locator("tr", has_text="a > 2")
    expect(fused.locator(".badge").last).to_have_text("not found")
    meanings = dict(zip(page.locator("dt").all_inner_texts(), page.locator("dd").all_inner_texts(), strict=True))
    assert "removed it or fused it" in meanings["not found"] and "with branches" in meanings
    expect(page.get_by_role("table", name="Classes")).to_contain_text("has a position in a decision")
    page.set_viewport_size({"width": 700, "height": 700})
    offsets = page.locator(".offset code, .offsets span")
    assert offsets.evaluate_all("all => all.every(own => own.getClientRects().length === 1)")
    page.set_viewport_size({"width": 1280, "height": 720})
    text = named_sheets(page, "Source to object · shipped")
    assert all(f"{branch['byte_offset']:#x} src" in text for branch in trace["branches"])


def the_matrix_is_readable_and_keeps_its_place(page: Page) -> None:
    open_matrix(page)
    row = page.get_by_role("table", name="Requirements").locator("tbody tr").first
    expect(row).to_contain_text(re.compile("Relief.*Sentence 1 says.*Sentence 60 says", re.DOTALL))
    name, cell = row.locator("b.id").bounding_box(), row.locator("td").first.bounding_box()
    assert name and cell and name["x"] + name["width"] <= cell["x"] + cell["width"]
    row.locator("summary").click()
    names = row.locator(".exercised a", has_text="line").all_inner_texts()
    assert len(names) == len(set(names)) >= 20, names
    row.locator("details a").first.click()
    expect(page.locator("h1:visible", has_text="Decision 532")).to_be_visible()
    page.go_back()
    expect(row.locator("details a").first).to_be_visible()


def the_matrix_comes_in_parts_that_link_to_each_other(page: Page) -> None:
    open_matrix(page)
    tests = page.get_by_role("table", name="Tests").locator("tbody tr")
    expect(tests).to_have_count(1000)
    # The second verdict's first test is past the first part.
    page.get_by_role("table", name="Requirements").get_by_role("link", name="many").last.click()
    expect(page.locator("tr:target")).to_contain_text("shipped")
    expect(page).to_have_title(re.compile("part 2 of 3"))
    link(page.locator("tr:target"), "PLANT").click()
    expect(page.locator("tr:target")).to_contain_text("Relief")
    open_whole(page)
    expect(tests).to_have_count(2 * TESTS)
    text = named_sheets(page, "Traceability matrix", "matrix.pdf")
    assert all(f"Sentence {number} says" in text for number in range(1, 61))


def a_record_stands_apart_from_tests(page: Page) -> None:
    open_matrix(page)
    expect(page.locator("#r-REQ-2")).to_contain_text("verified without a test")
    records = page.get_by_role("table", name="Records")
    expect(records).to_contain_text(re.compile(f"REQ-2inspection.*{digest(Path('reviews/heap.md'))}QA"))
    address = link(records, "reviews/heap.md").evaluate("link => link.href")
    if address.startswith("file:"):
        page.goto(address)
        expect(page.locator("body")).to_contain_text("Nothing calls malloc.")
    else:
        assert page.request.get(address).text() == "Nothing calls malloc.\n"


def the_report_is_one_file_with_all_of_it(page: Page) -> None:
    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    address = Path("report.html").resolve().as_uri()
    page.goto(address)
    assert requests == [address] and page.locator("script").count() == 0
    leads_here = "link => document.getElementById(link.getAttribute('href').replace(/^#/, ''))"
    assert page.locator("a").evaluate_all(f"links => links.every({leads_here})")
    text = named_sheets(page, "Coverage report", "report.pdf")
    for words in [
        f"{COMMIT}, with no change",
        digest(Path("plant.wasm")),
        "verified requirements at least 100%: 66.6%, NOT MET",
        "Sentence 60 says",
        "Verified without a test",
        "Callers pass four digits.",
        "Resting on justifications",
        "src/**/*.c",
        "a == 519 was never evaluated",
    ]:
        assert words in text, words


CHECKS = [
    every_demand_stands_beside_its_result,
    a_verdict_names_the_users_module,
    the_account_has_the_globs_and_its_verdicts_name,
    a_list_in_parts_says_so_on_paper_and_prints_whole,
    source_to_object_has_one_count_and_explains_its_words,
    the_matrix_is_readable_and_keeps_its_place,
    the_matrix_comes_in_parts_that_link_to_each_other,
    a_record_stands_apart_from_tests,
]

with sync_playwright() as playwright:
    context = playwright.chromium.launch(executable_path=CHROMIUM).new_context()
    context.set_default_timeout(120_000)
    problems: list[str] = []
    context.on("weberror", lambda error: problems.append(str(error.error)))
    context.on("console", lambda message: problems.append(message.text))
    reader = context.new_page()
    for start in (URL, (EVIDENCE / "suite-index.html").as_uri()):
        for check in CHECKS:
            print(check.__name__, start, flush=True)
            reader.goto(start)
            check(reader)
    the_report_is_one_file_with_all_of_it(reader)
    assert not problems, problems
print("all checks passed")
