"""Dates and money are settled once for a column. A guessed role never stops a reading."""

import pandas as pd
import pytest
from helpers.reading import notes, offered, streamed, write

import fim_magics as fm
from fim_magics.reading.values import parse_amount

DAYS = pd.date_range("2024-01-01 09:30", periods=91)
LINES = pd.DataFrame(
    [(100 + n, item, day, f"C{n % 30}") for n, day in enumerate(DAYS) for item in ("tea", "jam")],
    columns=["Order", "Item", "Date", "Customer"],
)


def saved(folder, lines=LINES, spelling="%Y-%m-%d"):
    return write(folder, lines.to_csv(index=False, date_format=spelling))


def segments(source, by, **options):
    return [*fm.mine(source, by=by, support=1, **options).rules.head(1).by_segment()["segment"]]


@pytest.mark.parametrize(
    "spelling",
    [
        "%m.%d.%Y",
        "%d.%m.%Y",
        "%Y-%m",
        "%Y年%m月%d日",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%d/%m/%Y %I:%M a.m.",
    ],
)
def test_a_date_however_spelled(tmp_path, spelling):
    path = saved(tmp_path, spelling=spelling)
    assert segments(path, "Date:month") == ["2024-01", "2024-02", "2024-03"]


def test_quarters_and_bare_years(tmp_path):
    lines = LINES.assign(Date=DAYS.repeat(2) - pd.Timedelta(days=45))
    assert segments(saved(tmp_path, lines), "Date:quarter") == ["2023-Q4", "2024-Q1"]
    assert segments(saved(tmp_path, lines, "%Y"), "Date:year") == ["2023", "2024"]


def test_a_short_year_is_asked_about_with_the_shortest_span_first(tmp_path):
    path = saved(tmp_path, spelling="%y-%m-%d")
    with pytest.raises(fm.UnclearError) as question:
        segments(path, "Date:month")
    assert len(segments(path, "Date:month", **question.value.readings[0])) == 3
    assert "Did not take Date" in notes(fm.read_baskets(path))


def test_a_basket_that_straddles_an_hour_takes_its_first_time():
    lines = LINES.copy()
    lines.loc[0, "Date"] += pd.Timedelta(minutes=29)
    lines.loc[1, "Date"] += pd.Timedelta(minutes=31)
    lines.loc[100:, "Date"] += pd.Timedelta(hours=2)
    assert segments(lines, "Date:hour") == ["09:00", "11:00"]


@pytest.mark.parametrize(
    ("text", "mark", "amount"),
    [
        ("₹1,20,000", ".", 120_000), ("R$ 1.200,50", ",", 1200.5), ("12 EUR", ".", 12),
        ("kr 7,50", ",", 7.5), ("2750,-", ",", 2750), ("27.50-", ".", -27.5), ("2.75k", ".", None),
    ],
)  # fmt: skip
def test_an_amount(text, mark, amount):
    assert parse_amount(text, mark) == amount


def test_a_point_may_mark_thousands(tmp_path):
    path = saved(tmp_path, LINES.assign(Price=["15.000", "2.500"] * 91))
    found = offered(fm.mine, path, value="Price", support=1)
    assert sorted(result.reading["decimal"] for result in found) == [[","], ["."]]
    path = saved(tmp_path, LINES.assign(Price=["15.000", "1.002.500"] * 91))
    assert fm.mine(path, value="Price", support=1).reading["decimal"] == ["Price=,"]


def test_guessed_roles_are_named_and_change_nothing_else(tmp_path):
    born = LINES.assign(**{"Date of birth": "1970-05-20"}).iloc[:, ::-1]
    path = saved(tmp_path, born)
    guessed, plain = fm.mine(path), fm.mine(path, customer=False, date=False)
    assert "customer Customer, date Date" in str(guessed)
    assert "birth" not in str(guessed)
    assert "Customer" not in str(plain)
    assert not {"customer", "date"} & set(guessed.reading)
    assert [*guessed.rules.to_pandas()] == [*plain.rules.to_pandas()]


@pytest.mark.parametrize(
    ("customers", "reason"),
    [
        ([f"C{n // 2 % 19}" for n in range(182)], "under 20"),
        (["Walk-in" if n < 40 else f"C{n // 2}" for n in range(182)], "over a fifth"),
        ([f"C{n % 60}" for n in range(182)], "varies"),
    ],
)
def test_an_unfit_customer_is_dropped_with_a_note(customers, reason):
    baskets = fm.read_baskets(LINES.assign(Customer=customers))
    assert reason in notes(baskets)
    assert baskets.attribute("customer") is None


def test_a_stream_drops_the_guessed_roles(tmp_path):
    lines = pd.concat(LINES.assign(Order=LINES["Order"] + 100 * n) for n in range(30))
    stream, baskets = streamed(saved(tmp_path, lines))
    assert len(baskets) == 91 * 30
    assert "streamed" in notes(stream)
