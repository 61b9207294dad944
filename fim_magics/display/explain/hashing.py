"""The slides of PCY, multistage and multihash: buckets, bitmaps and the candidates they save."""

from collections.abc import Iterator

from fim_magics.algorithms.trace.recorder import Itemset, Step
from fim_magics.display.explain.drawing import ACTIVE, CUT
from fim_magics.display.explain.lattice_picture import Mark
from fim_magics.display.explain.row_pictures import bucket_bars
from fim_magics.display.explain.slide import (
    Printed,
    Slide,
    counts_cell,
    set_cell,
    so_many,
    strong,
    table,
)
from fim_magics.display.explain.story import Story
from fim_magics.errors import counted

_MOST_SPELLED_OUT = 20


def buckets(story: Story, step: Step) -> Iterator[Slide]:
    number, n_buckets = step.totals["table"], step.totals["buckets"]
    met = {pair: at for pair, at in step.details["pairs"].items() if at["count"]}
    met = dict(sorted(met.items(), key=lambda row: list(map(story.items.index, row[0]))))
    numbers = range(n_buckets) if n_buckets <= _MOST_SPELLED_OUT else step.details["counts"]
    contents: dict[int, dict[Itemset, int]] = {bucket: {} for bucket in numbers}
    for pair, at in met.items():
        contents[at["bucket"]][pair] = at["count"]
    among = counted(n_buckets, "bucket")
    if step.totals["own_pass"]:
        title = f"{story.next_pass()}: hash the remaining pairs again"
        words = (
            f"A second function hashes, to {among}, only the pairs of frequent items that passed "
            "bitmap 1. With fewer pairs in it, a bucket is less often frequent by accident."
        )
    elif number == 1:
        title = "Pass 1: hash the pairs too"
        words = (
            f"In the same pass, each pair in each basket adds 1 to one of {among}. "
            "A bucket keeps one count, and does not know which pairs made it."
        )
    else:
        title = "Pass 1: hash the pairs to a second table"
        words = (
            f"Still in that pass, a second function sends every pair to another {among}. "
            "Pairs that collide in one table may well be apart in the other."
        )
    rows = [[set_cell(pair), at["count"], at["bucket"]] for pair, at in met.items()]
    picture = bucket_bars(contents, story.min_count, None)
    yield Slide(title, words, picture, table(["pair", "baskets", "bucket"], rows), Printed.WORDS)

    bits, counts = _frequent_buckets(story, step), step.details["counts"]
    words = (
        f"A bucket whose count reaches {story.min_count} becomes a 1, any other a 0: of {among}, "
        f"{so_many(step.totals['frequent'], 'frequent')}. No pair in a 0 bucket can be frequent."
    )
    rows = [
        [bucket, counts_cell(pairs), counts.get(bucket, 0), strong("1") if bucket in bits else "0"]
        for bucket, pairs in contents.items()
    ]
    picture = bucket_bars(contents, story.min_count, bits)
    summary = table(["bucket", "pairs", "count", "bit"], rows)
    bitmap = f"bitmap {number}" if len(story.steps("buckets")) > 1 else "a bitmap"
    yield Slide(f"Shrink the counts to {bitmap}", words, picture, summary)


def candidates(story: Story, joined: list[Itemset]) -> tuple[Slide, list[Itemset]]:
    """The pairs of frequent items against the bitmaps, and those that pass."""
    tables = [
        (step.details["pairs"], _frequent_buckets(story, step)) for step in story.steps("buckets")
    ]
    passed, rows = [], []
    for pair in joined:
        # A pair that bitmap 1 stops has no bucket in multistage's second table.
        places = [
            (pairs[pair]["bucket"], bits) if pair in pairs else None for pairs, bits in tables
        ]
        passes = all(place and place[0] in place[1] for place in places)
        cells = [f"{place[0]} → {int(place[0] in place[1])}" if place else "–" for place in places]
        rows.append([set_cell(pair), *cells, strong("candidate") if passes else "saved"])
        passed += [pair] * passes
    saved = len(joined) - len(passed)
    both = len(tables) > 1
    words = (
        "A pair is a candidate only if both items are frequent and its bucket has a 1"
        f"{' in both bitmaps' * both}. That saves {saved or 'none'} of the "
        f"{counted(len(joined), 'pair')} that Apriori would count."
    )
    marks = dict.fromkeys(joined, Mark(CUT, "in a 0 bucket"))
    marks |= dict.fromkeys(passed, Mark(ACTIVE, "candidate"))
    columns = ["bucket → bit 1", "bucket → bit 2"] if both else ["bucket → bit"]
    choice = table(["pair", *columns, ""], rows)
    return Slide("Choose the candidate pairs", words, story.lattice(marks), choice), passed


def _frequent_buckets(story: Story, step: Step) -> set[int]:
    return {bucket for bucket, n in step.details["counts"].items() if n >= story.min_count}
