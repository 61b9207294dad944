"""Known baskets, however they are written, come back or are offered. No others ever do."""

import json
import random
from itertools import combinations

import pandas as pd
import pytest
from helpers.reading import bag, sets, write

from fim_magics import UnclearError, parse_baskets, read_baskets

SHELVES = [
    ["milk", "bread", "eggs", "jam", "tea", "butter", "rice", "salt"],
    ["whole milk", "rye bread", "eggs", "7 up", "tea (green)", "oat bar", "jam", "vitamin B12"],
    ["молоко", "сыр", "чай", "масло", "хлеб", "яйца", "мёд"],
    ["牛奶", "面包", "啤酒", "尿布", "鸡蛋", "可乐"],
]
HEADINGS = [
    ("order_id", "product", "quantity", "date"),
    ("InvoiceNo", "Description", "Qty", "InvoiceDate"),
    ("Bestellnummer", "Artikel", "Menge", "Datum"),
    ("fiş", "ürün", "adet", "tarih"),
    ("订单", "商品", "数量", "日期"),
    ("zq", "wv", "kk", "jj"),
    None,
]
LABELS = ["", "T{n}: ", "{n}. ", "Visit {n} - ", "t{n}\t", "Kauf {n}: ", "B{n} = ", "{n}) "]
BRACKETS = ["{}", "{{{}}}", "[{}]"]
WRAPPINGS = [
    "\n".join,
    lambda lines: "\n".join(f"- {line}" for line in lines),
    lambda lines: "\n".join(["```", *lines, "```"]),
    lambda lines: "\r\n\r\n".join(lines),
]


def some_baskets(chance):
    shelf = chance.choice(SHELVES)
    return [chance.sample(shelf, 1 + (n + 1) % 4) for n in range(chance.choice([5, 12, 60]))]


def typed(chance, baskets):
    label, brackets = chance.choice(LABELS), chance.choice(BRACKETS)
    sep = chance.choice([", ", ","] if brackets != "{}" else [", ", ",", "; "])
    lines = [label.format(n=n) + brackets.format(sep.join(b)) for n, b in enumerate(baskets, 1)]
    heading = chance.choice([[], ["TID\tList of items"]]) if "\t" in label else []
    return chance.choice(WRAPPINGS)(heading + lines)


def long_table(chance, baskets):
    key = chance.choice(["{}", "A-{}"]).format
    rows = [
        (key(5000 + n), item, chance.choice([1, 1, 2, 3]), f"2024-03-{1 + n // 3:02}")
        for n, basket in enumerate(baskets)
        for item in basket
    ]
    headings = chance.choice(HEADINGS)
    places = [0, 1, *chance.sample([2, 3], chance.randint(0, 2))]
    chance.shuffle(places)
    return pd.DataFrame(rows, columns=headings).iloc[:, places], bool(headings)


def wide_table(chance, baskets):
    shelf = sorted({item for basket in baskets for item in basket})
    yes, no = chance.choice([(1, 0), (True, False), ("yes", "no"), ("x", "")])
    flags = pd.DataFrame([[yes if i in b else no for i in shelf] for b in baskets], columns=shelf)
    join = chance.choice([", ".join, "|".join, repr, json.dumps])
    key, item, *_ = chance.choice(HEADINGS[:-1])
    frame = chance.choice([flags, pd.DataFrame({item: map(join, baskets)})])
    frame.insert(0, key, [f"T{n}" for n in range(1, len(baskets) + 1)])
    return frame, True


def offered(read, source):
    """What is read unasked; or else what each offered reading gives."""
    try:
        return [bag(read(source))]
    except UnclearError as error:
        return [bag(read(source, **reading)) for reading in error.readings]


@pytest.mark.parametrize("seed", range(150))
def test_typed_baskets(seed):
    chance = random.Random(seed)
    baskets = some_baskets(chance)
    text = typed(chance, baskets)
    assert bag(baskets) in offered(parse_baskets, text), text


@pytest.mark.parametrize("layout", [long_table, wide_table])
@pytest.mark.parametrize("seed", range(100))
def test_tables(tmp_path, layout, seed):
    chance = random.Random(seed)
    baskets = some_baskets(chance)
    frame, has_header = layout(chance, baskets)
    text = frame.to_csv(index=False, header=has_header, sep=chance.choice(",;\t"))
    assert bag(baskets) in offered(read_baskets, write(tmp_path, text)), text
    assert not has_header or bag(baskets) in offered(read_baskets, frame), text


@pytest.mark.parametrize(
    "baskets",
    [
        [["milk", "bread"], ["milk", "tea"], ["milk", "jam"], ["tea", "jam"], ["tea", "bread"]],
        [["date", "fig", "plum"], ["fig", "date", "pear"], ["plum", "pear", "date"]],
        [["order", "item"], ["item", "tea"], ["order", "tea", "jam"], ["item", "order"]],
        [["A4", "pen"], ["A5", "pen", "ink"], ["A4", "ink"]],
        [["7 up", "crisps"], ["2 pears", "7 up"], ["crisps", "2 pears"]],
        [["1", "2", "5"], ["2", "4"], ["3", "2"], ["4", "1", "2"]],
        [["I1", "I2", "I5"], ["I2", "I4"], ["I3", "I2"], ["I4", "I1"]],
        [["size=L", "hue=red"], ["size=S", "hue=red"], ["size=L", "hue=blue"]],
        [["E. coli", "soil"], ["S. aureus", "skin"], ["B. cereus", "soil"]],
        [["10:30", "tea"], ["11:00", "tea"], ["tea", "10:30"]],
        [["milk (1 l)", "tea [loose]"], ["milk (1 l)", "jam"]],
        list(combinations(["milk", "bread", "eggs", "jam", "tea", "rice"], 2)),
        list(combinations(["milk", "bread", "eggs", "jam", "tea", "rice"], 3)),
    ],
)
def test_baskets_that_only_look_like_a_table(tmp_path, baskets):
    text = "\n".join(map(",".join, baskets))
    assert sets(parse_baskets(text)) == sets(read_baskets(write(tmp_path, text))) == sets(baskets)


@pytest.mark.parametrize(
    "text",
    [
        "i. milk, bread\nii. tea, jam\niii. tea, milk",
        "A) milk, bread\nB) tea, jam\nC) tea, milk",
        "Ann\tmilk, bread\nBob\ttea, jam\nCy\ttea, milk",
        "milk, bread.\ntea, jam.\ntea, milk.",
        "TID\tList of item_IDs\nT100\tmilk, bread\nT200\ttea, jam\nT300\ttea, milk",
        'list(c("milk", "bread"), c("tea", "jam"), c("tea", "milk"))',
        "    items\n[1] {milk,bread}\n[2] {tea,jam}\n[3] {tea,milk}",
        "$T_1 = \\{milk, bread\\}$\n$T_2 = \\{tea, jam\\}$\n$T_3 = \\{tea, milk\\}$",
        "milk::bread\ntea::jam\ntea::milk",
    ],
)
def test_notations_from_books_and_printouts(tmp_path, text):
    expected = [{"milk", "bread"}, {"tea", "jam"}, {"tea", "milk"}]
    assert sets(parse_baskets(text)) == sets(read_baskets(write(tmp_path, text))) == expected
