"""Reads the pages in Chromium as a reviewer would, served and from disk.

Usage: browser.py CHROMIUM WITNESS URL MARKUP, in a project whose suite has run and been exported.
"""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

CHROMIUM, WITNESS, URL, MARKUP = sys.argv[1:]
ARCHIVED = Path("witness-output/compliance/verdict-evidence/suite-index.html").resolve().as_uri()
problems: list[str] = []
expect.set_options(timeout=30_000)


def open_page(browser: Browser, address: str, *, scripts: bool = True) -> Page:
    page = browser.new_page(java_script_enabled=scripts, permissions=["clipboard-read", "clipboard-write"])
    local = (URL, "file:", "data:")
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on("request", lambda request: None if request.url.startswith(local) else problems.append(request.url))
    page.goto(address)
    return page


def link(within: Page | Locator, name: str) -> Locator:
    return within.get_by_role("link", name=name).first


def shows_markup_as_text(part: Locator) -> None:
    expect(part).to_contain_text(MARKUP)
    expect(part.page.locator("img")).to_have_count(0)


def review(page: Page) -> None:
    expect(page.locator(".gate")).to_contain_text("Gate failed")
    expect(page.locator(".metrics")).to_contain_text("66.6%")
    link(page, "year % 400 == 0").click()

    panel, lit = page.locator(".panel:visible"), page.locator(".truth tr.lit:visible")
    expect(panel).to_contain_text("year % 100 != 0 is false and year % 400 == 0 is true")
    expect(lit).to_contain_text(["year 2100", "no test yet"])
    shows_markup_as_text(page.locator(".truth"))
    panel.get_by_role("button", name="Copy").first.click()
    expect(panel.get_by_role("button", name="Copied")).to_be_visible()
    assert 'invoke = "is_leap=ARGUMENTS"' in page.evaluate("navigator.clipboard.readText()")

    link(page.locator(".truth"), "year % 4 == 0").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    for _ in ("as chosen", "after a reload"):
        expect(lit).to_contain_text(["year 2100", "year 2004"])
        expect(panel).to_contain_text("Two recorded rows prove it")
        page.reload()

    link(page, "REQ-1").click()
    requirement = page.locator("tr:target")
    expect(requirement).to_contain_text("verified")
    shows_markup_as_text(requirement.locator("td").first)
    link(requirement, "year 2004").click()
    link(page.locator("tr:target"), "line 3").click()
    link(page, "leap.c:3").click()
    expect(page.locator("li:target .mark.gap")).to_have_text("year % 400 == 0")
    shows_markup_as_text(page.locator("#L1"))
    for tab in ("Gaps", "Tests", "Account", "leap"):
        link(page.get_by_role("navigation", name="Verdict"), tab).click()
        expect(page.locator("h1")).to_have_text(tab)


def sort_and_filter(page: Page) -> None:
    link(page.get_by_role("table", name="Verdicts"), "long").click()
    rows = page.get_by_role("table", name="Decisions").locator("tbody tr")
    expect(rows).to_have_count(100)
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(200)
    page.get_by_label("State of decisions").select_option("justified")
    expect(rows).to_contain_text(["n > MAX"])
    expect(rows).to_have_count(1)
    page.get_by_label("State of decisions").select_option("all")
    page.get_by_label("Filter decisions").fill("YEAR 400")
    expect(rows).to_have_count(1)
    page.get_by_label("Filter decisions").fill("")
    page.get_by_role("button", name="Id").dblclick()
    expect(rows.first.locator("td").first).to_have_text("252")
    shows_markup_as_text(rows.first)
    rows.first.get_by_role("link").click()
    expect(page.locator("h1:visible")).to_contain_text(["Decision 252"])
    link(page, "Previous").click()
    expect(page.locator("h1:visible")).to_contain_text(["Decision 251"])


def read_without_scripts(page: Page) -> None:
    link(page, "year % 400 == 0").click()
    expect(page.get_by_text("Add a test in which")).to_be_visible()


def see_new_results(page: Page) -> None:
    with Path("witness.toml").open("a") as config:
        config.write("[[verdict.test]]\nname = 'year 2000'\ninvoke = 'is_leap:2000'\nexpect = 1\n")
    subprocess.run([WITNESS, "suite"], capture_output=True, check=True)
    expect(page.locator(".gate")).to_contain_text("Gate passed")


with sync_playwright() as playwright:
    chromium = playwright.chromium.launch(executable_path=CHROMIUM)
    for start in (URL, ARCHIVED):
        with open_page(chromium, start) as reviewed:
            review(reviewed)
    sort_and_filter(open_page(chromium, Path("long/index.html").resolve().as_uri()))
    read_without_scripts(open_page(chromium, ARCHIVED, scripts=False))
    assert not problems, problems
    see_new_results(open_page(chromium, URL))
print("all checks passed")
