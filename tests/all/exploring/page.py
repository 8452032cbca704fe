"""Asks a gap's page for an input. Usage: page.py CHROMIUM URL"""

import sys

from playwright.sync_api import expect, sync_playwright

with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=sys.argv[1]).new_page()
    page.goto(f"{sys.argv[2]}/gap/v/0/0")
    page.get_by_role("button", name="Find an input").click()
    expect(page.locator(".explored pre")).to_contain_text('invoke = "f:4711"', timeout=120_000)
