"""What a column's name says about its role."""

import re
import unicodedata
from functools import lru_cache

_WORDS = {
    "basket": "order invoice transaction trans txn tx tid basket receipt session ticket bill cart "
    "visit sale purchase checkout bon beleg bestellung rechnung pedido factura commande facture "
    "transaksi transacao faktur fatura ordine scontrino заказ заказа чек чека",
    "person": "customer cust user member client household patient student account shopper visitor "
    "buyer person kunde cliente pelanggan klant клиент клиента",
    "item": "item product prod good sku article description desc stock stockcode upc ean barcode "
    "lineitem movie film song track page url book title tag genre ingredient drug symptom "
    "course isbn artikel produkt producto produit produto articulo prodotto produk barang "
    "товар товара",
    "quantity": "quantity qty pcs unit menge anzahl cantidad quantite quantita quantidade aantal "
    "antal ilosc mnozstvi adet miktar jumlah количество 수량",
    "time": "date time timestamp datetime day dow hour week weekday month year period datum fecha "
    "tanggal tarih дата",
    "detail": "price amount total value cost discount disc count size weight rating score type "
    "category class group status method priority channel line position rank add country city "
    "region sales store shop department aisle brand age gender sex",
    "id": "id no nr num number key code index idx row unnamed",
    "filler": "name list bought purchased of the s",
}
# Chinese and Japanese have no spaces between words.
_SIGNS = {
    "订单": "order", "交易": "order", "注文": "order", "客户": "customer", "用户": "user",
    "会员": "member", "顧客": "customer", "商品": "item", "产品": "item", "数量": "quantity",
    "日期": "date", "日付": "date", "时间": "time", "价": "price", "金额": "amount", "类": "type",
    "名称": "name", "编号": "id", "号": "id",
}  # fmt: skip
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_JOINED = re.compile(r"(.{3,}?)(id|no|nr|num|number|nummer|code|key|name|date|time|list|price)")
_ALSO_ITEMS = re.compile(
    "(ticket|bill|cart|book|movie|film|song|track|page|tag|drug|course|key|student|bon|sale)s?",
    re.I,
)
_SPLIT = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")


_COUNT = re.compile(
    r"counts?|cnt|freq(uency)?|occurrences|n|(n|num|numberof|noof)(order|basket|transaction|row|case)s"
    r"|(order|basket|transaction)s?count"
)


def is_count(name: str) -> bool:
    """Whether a name says how often its row occurs.

    >>> is_count("Freq"), is_count("n_orders"), is_count("item_count")
    (True, True, False)
    """
    return bool(_COUNT.fullmatch(re.sub(r"[\W_]", "", name).lower()))


@lru_cache(4096)
def _roles(name: str) -> tuple[str, ...]:
    """The role of each word in a name; "" for an unknown word."""
    bare = unicodedata.normalize("NFKD", name[:80])
    bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", bare))
    if not bare.isascii():
        bare = re.sub("|".join(_SIGNS), lambda found: f" {_SIGNS[found[0]]} ", bare)
    roles = []
    for word in map(str.lower, _SPLIT.findall(bare)):
        joined = None if word in _ROLES else _JOINED.fullmatch(word)
        if word == "itemdescription" or word.startswith("itemset"):
            word, joined = "item", None
        for part in joined.groups() if joined else (word,):
            roles.append(_ROLES.get(part) or _ROLES.get(part.removesuffix("s"), ""))
    return tuple(roles)


def role(name: str) -> str:
    """One of time, quantity, detail, item, basket, person and id; or "" if the name says none."""
    roles = _roles(name)
    if "id" in roles and roles[-1] != "id" and "item" in roles and "of" in name.lower().split():
        return "detail"  # "number of items"
    for found in ("time", "detail", "quantity", "item"):
        if found in roles:
            return found
    if owners := [found for found in roles if found in ("person", "basket")]:
        return owners[-1]  # a `user_session` is a session
    return "id" if "id" in roles and (roles[-1] == "id" or "" not in roles) else ""


def is_known(name: str) -> bool:
    """Whether a name is made of nothing but words that head columns."""
    roles = _roles(name)
    return bool(roles) and all(roles)


def is_sure(name: str) -> bool:
    """Whether a name is one that heads columns far more often than it is an item.

    >>> is_sure("order"), is_sure("ticket"), is_sure("ticket_id")
    (True, False, True)
    """
    return is_known(name) and (len(_roles(name)) > 1 or not _ALSO_ITEMS.fullmatch(name.strip()))


def dates_a_basket(name: str) -> bool:
    """Whether a name is that of the basket's own date.

    >>> [dates_a_basket(name) for name in ("Date", "order_created_date", "Date of birth")]
    [True, True, False]
    """
    roles = _roles(name)
    return role(name) == "time" and (
        "basket" in roles or set(roles) <= {"time", "filler", "detail"}
    )


def names_an_id(name: str) -> bool:
    """Whether a name ends as an id's does, whatever it is the id of.

    >>> names_an_id("artistid"), names_an_id("Product No"), names_an_id("no of items")
    (True, True, False)
    """
    return _roles(name)[-1:] == ("id",) and not name.lower().endswith(("index", "acid"))
