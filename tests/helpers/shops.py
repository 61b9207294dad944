"""Made-up shops whose truth is known."""

import random

import numpy as np
import pandas as pd


def independent(seed, n_baskets=3000, n_items=40):
    """Items meet only by chance, but some shoppers buy far more than others."""
    rng = np.random.default_rng(seed)
    odds = np.outer(rng.lognormal(0, 1.1, n_baskets), 0.4 / np.arange(2, n_items + 2) ** 0.6)
    held = rng.random(odds.shape) < odds / (1 + odds)
    return [{f"item {i}" for i in np.flatnonzero(row)} for row in held if row.any()]


def planted(seed=0, groups=(("gin", "tonic"), ("flour", "yeast", "salt", "oil"))):
    baskets, rng = independent(seed), random.Random(seed)
    for group in groups:
        for basket in rng.sample(baskets, 200):
            basket.update(item for item in group if rng.random() < 0.8)
    return [sorted(basket) for basket in baskets]


def shuffled(baskets, rounds, seed=0):
    """Curveball trades, which keep each basket's size and each item's count."""
    baskets, rng = [set(basket) for basket in baskets], random.Random(seed)
    for _ in range(rounds):
        rng.shuffle(baskets)
        for one, other in zip(baskets[::2], baskets[1::2], strict=False):
            own, shared = len(one - other), one & other
            traded = sorted(one ^ other)
            rng.shuffle(traded)
            one.clear(), other.clear()
            one.update(shared, traded[:own]), other.update(shared, traded[own:])
    return [sorted(basket) for basket in baskets]


def receipts(seed=0):
    """Order lines. Gin brings tonic in the north alone, and in the first half of the year."""
    rng, rows = random.Random(seed), []
    for number, basket in enumerate(independent(seed, 8000)):
        shop, month = rng.choice(["north", "south"]), rng.randint(1, 12)
        has_gin, goes_together = rng.random() < 0.2, shop == "north" and month <= 6
        has_tonic = rng.random() < (0.95 if has_gin and goes_together else 0.15)
        for item in sorted(basket) + ["gin"] * has_gin + ["tonic"] * has_tonic:
            price = {"gin": 20.0, "tonic": 1.5}.get(item, 3.0)
            rows.append((f"o{number}", item, shop, f"2024-{month:02}-15", number % 700, 2, price))
    columns = ["order", "product", "shop", "day", "buyer", "quantity", "price"]
    return pd.DataFrame(rows, columns=columns)


def regulars(seed=0, planted=True, n_customers=300):
    """A year of order lines from customers with tastes, and with basket sizes of their own.

    Planted are a kit of five, cherries in July, two colas of which people buy one at a time, and
    ink after a printer. So are two traps: a renamed soap, and two products of one season.
    """
    rng, rows = np.random.default_rng(seed), []
    for customer in range(n_customers):
        taste, size = rng.gamma(2, size=60) / np.arange(5, 65), rng.uniform(2, 9)
        likes_cola, likes_soap, likes_winter = rng.random(3) < 0.3
        printer_day, wants = rng.integers(0, 1000), set()
        for day in np.unique(rng.integers(0, 365, rng.integers(10, 50))).tolist():
            drawn = rng.choice(60, 1 + rng.poisson(size), p=taste / taste.sum())
            basket = {f"item {n}" for n in drawn}
            if planted:
                basket |= wants | {f"kit {n}" for n in range(5) if day % 29 == customer % 29}
                basket |= (
                    {"cherries"} if rng.random() < (0.3 if 181 <= day < 212 else 0.02) else set()
                )
                if likes_cola and rng.random() < 0.6:
                    basket.add(rng.choice(["cola A", "cola B"]).item())
                if likes_soap and rng.random() < 0.6:
                    basket.add("old soap" if day < 40 else "new soap")
                if likes_winter and day > 320:
                    basket |= {item for item in ("candles", "wrap") if rng.random() < 0.5}
                wants = {"ink"} if day >= printer_day else set()
                if wants:
                    basket, printer_day = basket | {"printer"}, 1000
            when = pd.Timestamp("2023-01-01") + pd.Timedelta(days=day)
            rows += [(f"{customer}-{day}", customer, when, item) for item in sorted(basket)]
    return pd.DataFrame(rows, columns=["order", "customer", "date", "item"])
