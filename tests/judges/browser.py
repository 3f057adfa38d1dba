"""Drives pages in headless Chromium, for the tests of the HTML report.

usage: browser.py ACTIONS

ACTIONS is a JSON list of these, and the values of all `read`s are printed as one:

    ["open", FILE, WIDTH]   a window of that width, and 720 pixels high
    ["press", KEY]          a real key, so that Tab moves the focus and arrows scroll
    ["click", SELECTOR]
    ["print"]               the page as it is laid out for paper
    ["read", EXPRESSION]

A page that throws, logs or asks for another file fails the run.
"""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def main():
    values, faults = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        for action in json.loads(sys.argv[1]):
            match action:
                case ["open", file, width]:
                    page.emulate_media(media="screen")
                    page.set_viewport_size({"width": width, "height": 720})
                    page.goto(Path(file).resolve().as_uri())
                case ["press", key]:
                    page.keyboard.press(key)
                case ["click", selector]:
                    page.click(selector)
                case ["print"]:
                    page.emulate_media(media="print")
                    page.evaluate("dispatchEvent(new Event('beforeprint'))")
                case ["read", expression]:
                    values.append(page.evaluate(expression))
                case _:
                    sys.exit(f"no such action: {action}")
    print(json.dumps(values))
    sys.exit("\n".join(faults) or None)


main()
