"""Cells to run, and the explorer's parts on a page."""

import re

import pytest
from helpers.explorer import SHOP

expect = pytest.importorskip("playwright.sync_api").expect

TEXTBOOK = "%%mine -s 3 -c 50% -o shop\n" + "\n".join(", ".join(basket) for basket in SHOP)
# Counting its candidates takes long at a low support, and no time at a high one.
SLOW = """import numpy as np
matrix = np.random.default_rng(0).random((40_000, 60)) < np.r_[0.95, 0.95, [0.5] * 58]
dense = [np.flatnonzero(row) for row in matrix]"""


def rows(output):
    return output.locator(".fim-rows .fim-line")


def column(output, position):
    return rows(output).locator(f"xpath=./span[{position}]")


def button(output, name):
    return output.get_by_role("button", name=re.compile(f"^{re.escape(name)}")).first


def enter(output, name, text):
    box = output.locator(f".fim-{name} input")
    box.fill(text)
    box.press("Enter")


def drag(output, name, share, steps=8):
    track = output.locator(f".fim-{name} .noUi-base").bounding_box()
    output.locator(f".fim-{name} .noUi-handle").last.hover()
    mouse = output.page.mouse
    mouse.down()
    mouse.move(track["x"] + share * track["width"], track["y"] + 2, steps=steps)
    mouse.up()
