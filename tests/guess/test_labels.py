"""Labels are data: none changes unasked, and a note on a change quotes one and names its flag."""

import re
from pathlib import Path

import pytest
from helpers.reading import notes, offered, read, sets, write

from fim_magics import UnclearError, parse_baskets, read_baskets
from fim_magics.options.declarations import NOTATIONS

FEW = [["kiwi", "plum", "lime"], ["plum", "pear"], ["plum", "fig"], ["kiwi", "plum", "pear"]]


@pytest.mark.parametrize(
    "text",
    [
        "cola,fish and chips\ntea,mac and cheese\nwine,ham and cheese\n",
        "Acme Inc.,Foo Ltd.\nBar Co.,Acme Inc.\nFoo Ltd.,Bar Co.\n",
        "__init__,init,run\n__init__,__repr__\n_id_,id,__eq__\n",
        "Heat (1995),Up (2009)\nHeat (1986),Up (2009),Heat (1995)\n",
    ],
)
def test_names_stay_whole(tmp_path, text):
    expected = [line.split(",") for line in text.splitlines()] * 50
    assert sets(read(tmp_path, text * 50)) == sets(expected)


@pytest.mark.parametrize("spelling", ["{n} x {item}", "{item} x{n}", "{item} ({n})", "{item}*{n}"])
def test_quantities_are_asked_about(tmp_path, spelling):
    written = [[spelling.format(n=1 + at, item=own) for at, own in enumerate(b)] for b in FEW]
    path = write(tmp_path, "\n".join(map(",".join, written)))
    cleaned, kept = offered(read_baskets, path)
    assert (sets(cleaned), sets(kept)) == (sets(FEW), sets(written))
    assert "--clean none" in notes(cleaned)
    assert any(repr(label) in notes(cleaned) for basket in written for label in basket)


@pytest.mark.parametrize("ids", [["0001", "0024", "0012", "0031"], ["T9", "T2", "T7", "T4"]])
def test_ids_need_not_count_up(ids):
    lines = [f"{own} {', '.join(basket)}" for own, basket in zip(ids, FEW, strict=True)]
    assert sets(parse_baskets("\n".join(["TID Items", *lines]))) == sets(FEW)


def test_many_placeholders_may_be_empty_baskets(tmp_path):
    rows = [f"{n},None" for n in range(8)] + ["8,nuts", "8,milk", "9,eggs"]
    path = write(tmp_path, "\n".join(["patient,allergy", *rows]))
    empty, dropped, kept = offered(read_baskets, path, basket="patient", item="allergy")
    assert sets(dropped) == [{"nuts", "milk"}, {"eggs"}]
    assert sets(empty) == [set()] * 8 + sets(dropped)
    assert sets(kept) == [{"None"}] * 8 + sets(dropped)


@pytest.mark.parametrize("joint", [" + ", " / ", " - ", " & ", " > "])
def test_a_list_is_split_at_its_joint(tmp_path, joint):
    baskets = [[f"fresh {item}" for item in basket] for basket in FEW]
    rows = [f"{n},{joint.join(basket)}" for n, basket in enumerate(baskets)]
    assert sets(read(tmp_path, "\n".join(["Order,Items", *rows]))) == sets(baskets)


def test_the_manual_has_a_working_example_of_each_notation():
    manual = (Path(__file__).parents[2] / "docs/input-formats.md").read_text(encoding="utf-8")
    table = manual.partition("| `--notation` |")[2].partition("\n\n")[0]
    rows = re.findall(r"^\| (`.*?) \| (?:`(.*?)`)?", table, re.M)
    assert {name for names, _ in rows for name in re.findall(r"\w+", names)} == set(NOTATIONS)
    for names, example in rows:
        if example:
            found = parse_baskets(example, notation=names.strip("`"))
            assert sets(found) == [{"tea", "jam"}], names


@pytest.mark.parametrize("sep", [" ", ","])
def test_a_table_in_brackets_is_not_taken_for_baskets(tmp_path, sep):
    rows = [sep.join([f"animal{n}", *f"{n * 37:012b}"]) for n in range(60)]
    (tmp_path / "zoo.data").write_text("".join(f"({row})\n" for row in rows))
    with pytest.raises(UnclearError, match="rows of a table"):
        read_baskets(tmp_path / "zoo.data")
    assert len(read_baskets(tmp_path / "zoo.data", sep=sep)) == 60
