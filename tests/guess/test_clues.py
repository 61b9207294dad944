"""Each clue decides some table, and those tables get the right reading."""

import io
import random
from itertools import combinations

import pytest
from helpers.exports import export, verdict

from fim_magics import UnclearError, read_baskets
from fim_magics.guess.clues import WEIGHTS
from fim_magics.options.command_line import flags_text

dice = random.Random(0)
SHELF = ["tea", "jam", "ham", "rice", "salt", "eggs", "milk", "cola", "soap", "figs"]
BASKETS = [dice.sample(SHELF, dice.randint(1, 4)) for _ in range(60)]
LINES = [
    (n, at, item) for n, basket in enumerate(BASKETS, 100) for at, item in enumerate(basket, 1)
]
SHUFFLED = dice.sample(LINES, len(LINES))


def table(header, row, rows=LINES):
    dice.seed(1)
    lines = [",".join(map(str, row(*own))) for own in rows]
    return "\n".join([header] * bool(header) + lines) + "\n"


def map_if_large(header, row):
    return table(header, row, enumerate(BASKETS))


def pick(*choices):
    return dice.choice(choices)


def code(item):
    return 700 + 13 * SHELF.index(item)


def flags(basket):
    return [int(item in basket) for item in SHELF]


# A table, the options given, and how it is read; or, after `?`, the first reading that is offered.
TABLES = [
    (table("order,shopper,item", lambda n, _, i: (n, f"c{n % 23}", i), SHUFFLED), {}, "item by order"),
    (table("user,ref,item", lambda n, at, i: (n, 900 + (7 * n + 13 * at) % 50, i), SHUFFLED), {}, "item by user"),
    (table("aa,bb,item", lambda n, _, i: (n, dice.randint(0, 5), i), SHUFFLED), {}, "? --basket aa --item item"),
    (table("", lambda *pair: pair, sorted(dice.sample(SHELF, 2) for _ in range(40))), {}, "one basket a line"),
    (table("aa,bb,cc", lambda n, _, i: (code(i), n, code(i) / 8), sorted(LINES, key=lambda r: r[2])), {}, "? --basket aa --item bb"),
    (table("aa,bb,item", lambda n, _, i: (f"s{n // 80}", n, i), [(n + 60 * k, *rest) for k in range(4) for n, *rest in SHUFFLED]), {}, "? --basket bb --item item"),
    (table("user,date,item", lambda n, _, i: (n % 20, f"2024-01-{n // 20:02}", i)), {}, "? --basket user --basket date --item item"),
    (table("order,category,aa", lambda n, _, i: (n, pick(*"abcdefghij"), i)), {}, "aa by order"),
    (table("order,aa,bb", lambda n, at, i: (n, 10 * at + 1000, code(i))), {}, "bb by order"),
    (table("order,item name,item note", lambda n, _, i: (n, i, pick("", "", *SHELF[:3]))), {}, "item name by order"),
    (table("order,aa", lambda n, _, i: (n, i), SHUFFLED), {"basket": "order"}, "aa by order"),
    (table("aa,bb,cc", lambda n, _, i: (n, i, pick("N", "S"))), {"basket": "aa"}, "bb by aa"),
    (table("aa,bb", lambda n, _, i: (n, i), SHUFFLED), {"item": "bb"}, "bb by aa"),
    ("tea,jam\nham,figs\n", {}, "one basket a line"),
    (map_if_large("", lambda n, b: [b[0], b[0], *b] if n % 4 else b), {}, "one basket a line"),
    (map_if_large("", lambda n, b: [pick("y", "n", "u") for _ in range(5)]), {}, "? --layout table --no-header"),
    (map_if_large("", lambda n, b: (dice.randint(20, 70), pick("m", "f"), b[0])), {}, "? --layout table --no-header"),
    (map_if_large("", lambda n, b: (f"{SHELF[n % 10]} {SHELF[n // 10]}", *b)), {}, "one basket a line"),
    (map_if_large("id,aa,bb", lambda n, b: (n, f'"{b}"', " ".join(b))), {}, "a list of items in aa"),
    (map_if_large("id,aa,items", lambda n, b: (n, "|".join(b[::-1]), "|".join(b[:2]))), {}, "a list of items in items"),
    (map_if_large(",".join([*"abcdefghijklmn", *SHELF]), lambda n, b: [*(pick("u", "v", "w") for _ in range(14)), *flags(b)]), {}, "? --layout onehot --columns tea:"),
    (map_if_large(",".join(["vip", "town", *SHELF]), lambda n, b: [n % 2, pick("u", "v", "w"), *flags(b)]), {}, "? --layout onehot --columns tea:"),
    (map_if_large("sky,wind,play", lambda n, b: (pick("sun", "rain"), pick("low", "high"), pick("in", "out"))), {}, "a table"),
    (table("receipt,aa,bb", lambda n, _, i: (f"r {n}", i, pick("N", "S", "W")), SHUFFLED), {}, "aa by receipt"),
    (table("order,item", lambda n, _, i: (n, i)) + "".join(f"{n},tea\n" for n in range(9)), {}, "item by order"),
    (table("id,aa,item", lambda n, _, i: (n, code(i), i)), {}, "aa as item by id"),
    (table("", lambda n, _, i: (n, i), SHUFFLED), {"basket": "col1"}, "col2 by col1"),
    (table("aa,bb,item", lambda n, _, i: (f"2024-01-{n // 6:02}", n, i), sorted(SHUFFLED, key=lambda r: r[0] // 6)), {"layout": "long"}, "item by bb"),
    (table("aa,bb", lambda n, _, i: (f"s{n // 130}", f"{i}{n % 29}")), {}, "? --basket aa --item bb"),
    (table("order,item name,item sku", lambda n, _, i: (n, i, pick("", "", f"{i[0]}{n % 9}"))), {}, "item name by order"),
    (table("line,aa,item", lambda n, _, i: (n // 2, n, i)), {}, "item by aa"),
    (table("price,aa,item", lambda n, _, i: (n % 47, f"u{n}", i), SHUFFLED), {"layout": "long"}, "item by aa"),
    (table("aa,bb,item", lambda n, _, i: (n // 2, n, i)), {}, "item by bb"),
    (table("order,sku,aa,item", lambda n, _, i: (n, code(i), pick(*"abcdefghijklmn"), i)), {}, "sku as item by order"),
    (table("", lambda *items: items, combinations(SHELF[:6], 3)), {}, "one basket a line"),
    (map_if_large("", lambda n, b: (b[0], n % 7 + 0.5)), {}, "? --layout table --no-header"),
    (map_if_large("", lambda n, b: (b[0], pick(*"pqrstuvw"), pick("", "bag", "box"))), {}, "one basket a line"),
    (map_if_large(",".join(["V1", "V2", "V3", "V4", *SHELF]), lambda n, b: [*b, *[""] * (4 - len(b)), *flags(b)]), {}, "one-hot"),
    (map_if_large(",".join(["vip", "town", "pay", *SHELF]), lambda n, b: [n % 9 // 8, pick("u", "v", "w"), pick("p", "q", "r"), *flags(b)]), {}, "? --layout onehot --columns tea:"),
]  # fmt: skip
SEEDS = [13, 86, 136, 147, 159, 210, 260, 292, 367, 611]


def is_as_wanted(text, options, wanted):
    try:
        return wanted in read_baskets(io.StringIO(text), **options).description
    except UnclearError as question:
        return wanted == f"? {flags_text(question.readings[0])}"


@pytest.mark.parametrize("case", TABLES, ids=[wanted for *_, wanted in TABLES])
def test_a_table_gets_its_reading(case):
    assert is_as_wanted(*case)


@pytest.fixture(scope="module")
def exports():
    made = (export(random.Random(seed)) for seed in SEEDS)
    return [(text, baskets, verdict(text, baskets)) for baskets, text in made]


@pytest.mark.parametrize("clues", WEIGHTS)
def test_some_table_is_read_worse_without_it(clues, exports, monkeypatch):
    monkeypatch.setitem(WEIGHTS, clues, 0)
    is_decisive = not all(is_as_wanted(*case) for case in TABLES)
    assert is_decisive or any(verdict(text, baskets) > was for text, baskets, was in exports)
