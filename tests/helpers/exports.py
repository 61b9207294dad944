"""Made-up shops, and the many ways in which their baskets get exported."""

import datetime
import io
import itertools
from contextlib import suppress

import pandas as pd
from helpers.reading import bag

from fim_magics import UnclearError, read_baskets

WORDS = ["tea", "rye bread", "jam", "oat milk", "ham", "salt and pepper", "eggs", "rice", "cola"]
SIZES = ["", " small", " large", ", family pack", " 500g", " (organic)", " deluxe", " light"]
# Of the order, the product, its code, the quantity, the price, the date, the buyer and the shop.
HEADINGS = [
    "order_id,product,sku,quantity,price,date,customer_id,store",
    "InvoiceNo,Description,StockCode,Quantity,UnitPrice,InvoiceDate,CustomerID,Country",
    "BillNo,Itemname,Barcode,Qty,Rate,Day,Member,Branch",
    "Beleg,Bezeichnung,Artikelnummer,Menge,Preis,Datum,Kunde,Filiale",
    "fiş,ürün,kod,adet,fiyat,tarih,müşteri,şube",
    "订单号,商品名称,商品编号,数量,单价,日期,客户编号,门店",
    "zq,wv,kk,jj,pp,dd,cc,ss",
    None,
]
FIELDS = ["order", "product", "code", "quantity", "price", "date", "buyer", "shop"]


def shop(dice, n_baskets=None):
    """Some baskets, in which a few items sell far better than the rest."""
    names = ["".join(parts) for parts in itertools.product(WORDS, SIZES)]
    shelf = dice.sample(names, dice.choice([8, 25, 70]))
    weights = [1 / (rank + 2) for rank in range(len(shelf))]
    longest = dice.choice([4, 8, 20])
    return [
        list(dict.fromkeys(dice.choices(shelf, weights, k=dice.randint(1, longest))))
        for _ in range(n_baskets or dice.choice([15, 80, 400, 1500]))
    ]


def order_lines(dice, baskets):
    """A row for each item, among some other columns; and whether it has a header."""
    shelf = sorted({item for basket in baskets for item in basket})
    codes = dict(zip(shelf, dice.sample(range(10_000, 99_999), len(shelf)), strict=True))
    prices = {item: dice.randint(50, 999) / 100 for item in shelf}
    key, start = dice.choice(["{}", "SO-{}"]).format, datetime.datetime(2024, 1, 1, 9)
    form = dice.choice(["%Y-%m-%d", "%d/%m/%Y %H:%M"])
    rows = []
    for n, basket in enumerate(baskets):
        day = (start + datetime.timedelta(hours=7 * n)).strftime(form)
        buyer, store = 300 + dice.randrange(max(len(baskets) // 4, 5)), dice.choice(["N", "S", "W"])
        rows += [
            (key(5000 + n), i, codes[i], dice.choice([1, 1, 1, 2, 3]), prices[i], day, buyer, store)
            for i in basket
        ]
    frame, order = pd.DataFrame(rows, columns=FIELDS), dice.choice(["order"] * 3 + ["product", ""])
    if order != "order":
        frame = frame.sort_values(order) if order else frame.sample(frac=1, random_state=0)
    fields = FIELDS[:2] + dice.sample(FIELDS[2:], dice.randint(0, 6))
    frame, headings = frame[dice.sample(fields, len(fields))], dice.choice(HEADINGS)
    if headings:
        frame = frame.rename(columns=dict(zip(FIELDS, headings.split(","), strict=True)))
    return frame, bool(headings)


def one_hot(dice, baskets):
    shelf = sorted({item for basket in baskets for item in basket})
    yes, no = dice.choice([(1, 0), (True, False), ("yes", "no"), ("x", ""), ("✅", ""), (2, "")])
    frame = pd.DataFrame([[yes if i in b else no for i in shelf] for b in baskets], columns=shelf)
    return _with_details(dice, frame), True


def listed(dice, baskets):
    join = dice.choice(["; ".join, "|".join, repr])
    frame = _with_details(dice, pd.DataFrame({"items": map(join, baskets)}))
    # An unknown word above a few lists, and nothing else, looks just like a basket of one item.
    is_plain = frame.shape[1] > 1 or len(frame) > 100
    return frame.rename(
        columns={"items": dice.choice(["Products", "ürünler"][: 1 + is_plain])}
    ), True


def spread(dice, baskets):
    frame = pd.DataFrame(sorted(baskets, key=len) if dice.random() < 0.3 else baskets)
    if dice.random() < 0.5:
        return frame, False
    return _with_details(dice, frame.rename(columns=lambda at: f"Item {at + 1}")), True


def _with_details(dice, frame):
    days = pd.date_range("2024-01-01", periods=len(frame), freq="5h").strftime("%Y-%m-%d")
    details = {"date": days, dice.choice(["id", "TID", "nomer"]): range(101, 101 + len(frame))}
    for name in dice.sample(sorted(details), dice.randint(0, 2)):
        frame.insert(0, name, details[name])
    return frame


LAYOUTS = [order_lines, order_lines, order_lines, one_hot, listed, spread]


def export(dice):
    """Some baskets, and the text of a file that holds them."""
    baskets = shop(dice)
    frame, has_header = dice.choice(LAYOUTS)(dice, baskets)
    return baskets, frame.to_csv(index=False, header=has_header, sep=dice.choice(",,;\t"))


def verdict(text, baskets):
    """0 if read right unasked, 1 if offered first, 2 if offered later, 3 if not, 4 if misread."""

    def is_right(keywords):
        file = io.StringIO(text)
        return bag(read_baskets(file, **keywords)) == bag(baskets)

    try:
        return 0 if is_right({}) else 4
    except UnclearError as question:
        with suppress(UnclearError):
            for place, keywords in enumerate(question.readings):
                if is_right(keywords):
                    return 2 if place else 1
    return 3
