"""The slides of Apriori and PCY: join, prune and count by level; buckets and bitmaps."""

from collections.abc import Iterator

from fim_magics.algorithms.trace.recorder import Itemset, Step
from fim_magics.display.explain.drawing import ACTIVE, CUT
from fim_magics.display.explain.lattice_picture import Mark
from fim_magics.display.explain.row_pictures import bucket_bars
from fim_magics.display.explain.slide import (
    Printed,
    Slide,
    braced,
    counts_cell,
    in_line,
    name,
    set_cell,
    so_many,
    strong,
    table,
)
from fim_magics.display.explain.story import KIN, Story
from fim_magics.display.static.blocks import Block
from fim_magics.errors import counted

CANDIDATE = Mark(ACTIVE, "candidate")


def sets_of(size: int, number: int | None = None) -> str:
    """`pairs`, or with a number `1 pair`, `3 sets of 4`."""
    noun = {1: "item", 2: "pair", 3: "triple"}.get(size, "set")
    sets = f"{noun}s" if number is None else counted(number, noun)
    return f"{sets} of {size}" if size > 3 else sets


def level(story: Story, step: Step) -> Iterator[Slide]:
    size, details = step.totals["size"], step.details
    if size == 1:
        counts = {item: count for (item,), count in details["counts"].items()}
        story.mark({(item,): n for item, n in counts.items() if item not in story.set_aside})
        yield Slide(f"{story.next_pass()}: count the items", *story.item_counts(counts))
        return
    if size == 2 and story.steps("buckets"):
        yield _candidate_pairs(story, details["joined"])
    else:
        yield _join(story, size, details["joined"])
        if size > 2:
            yield _prune(story, size, details["joined"], details["pruned"])
    if details["counts"]:
        yield _count(story, step)
    elif size == 2:
        yield Slide(f"{story.next_pass()}: count the pairs", "There is no candidate to count.")


def _join(story: Story, size: int, joined: list[Itemset]) -> Slide:
    parents = {}
    for itemset in joined:
        *shared, first, second = sorted(itemset, key=lambda item: item not in story.anchors)
        parents[itemset] = [story.itemset(*shared, first), story.itemset(*shared, second)]
    if size == 2:
        words = "A pair can be frequent only if both of its items are."
    else:
        words = f"Two frequent {sets_of(size - 1)} that differ only in their last item are joined."
    words += f" That gives {sets_of(size, len(joined))}."
    rows = [[set_cell(s), in_line(map(set_cell, parents[s]), " + ")] for s in joined]
    picture = story.lattice(dict.fromkeys(joined, CANDIDATE), links=parents)
    made = table(["candidate", "joined from"], rows)
    return Slide(f"Join: make the {sets_of(size)}", words, picture, made)


def _prune(story: Story, size: int, joined: list[Itemset], pruned: dict[Itemset, Itemset]) -> Slide:
    if pruned:
        itemset, subset = next(iter(pruned.items()))
        reason = KIN if story.is_kin(subset) else "is not frequent"
        left = len(joined) - len(pruned)
        words = (
            f"{braced(itemset)} is dropped uncounted: its subset {braced(subset)} {reason}. "
            f"Of {sets_of(size, len(joined))}, {so_many(left, 'left to count')}"
            f"{'' if left else ', so no pass is needed'}."
        )
    else:
        words = (
            "A set with a subset that is not frequent could be dropped uncounted. "
            "Here there is no such set."
        )
    marks = {s: Mark(CUT, "pruned") if s in pruned else CANDIDATE for s in joined}
    picture = story.lattice(marks, links={s: [subset] for s, subset in pruned.items()})
    rows = [[set_cell(s), _pruned_by(pruned[s]) if s in pruned else "to count"] for s in joined]
    return Slide(f"Prune the {sets_of(size)}", words, picture, table(["candidate", ""], rows))


def _count(story: Story, step: Step) -> Slide:
    size, pruned = step.totals["size"], step.details.get("pruned", {})
    counts = step.details["counts"]
    story.mark(counts)
    words = (
        f"One pass over the baskets counts {sets_of(size, len(counts))}, and "
        f"{so_many(step.totals['kept'], 'frequent')}."
    )
    if step.totals.get("store") == "triples" and (unmet := list(counts.values()).count(0)):
        words += f" No counter is spent on {counted(unmet, 'candidate')} that no basket holds."
    elif step is story.steps("level")[-1]:
        at_limit = size == story.max_size
        words += f" {'No larger set is wanted' if at_limit else 'Nothing is left to join'}."
    rows = [
        [set_cell(s), counts[s], story.verdict(s, counts[s])]
        if s in counts
        else [set_cell(s), "–", _pruned_by(pruned[s])]
        for s in step.details["joined"]
        if s in counts or s in pruned
    ]
    title = f"{story.next_pass()}: count the {sets_of(size)}"
    return Slide(title, words, story.lattice(), table(["candidate", "count", ""], rows))


def _pruned_by(subset: Itemset) -> Block:
    return set_cell(subset, before="pruned by ")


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
    words += _function_words(story, step)
    rows = [[set_cell(pair), at["count"], at["bucket"]] for pair, at in met.items()]
    picture = bucket_bars(contents, story.min_count, None)
    yield Slide(title, words, picture, table(["pair", "baskets", "bucket"], rows))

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
    yield Slide(f"Shrink the counts to {bitmap}", words, picture, summary, Printed.ALL)


def _function_words(story: Story, step: Step) -> str:
    function, n_buckets = step.details["function"], step.totals["buckets"]
    if not function:
        value = step.details["formula"] or "the value of --hash"
        modulo = f", modulo {n_buckets}" if step.details["is_reduced"] else ""
        return f" With a pair's items in order, its bucket is {value}{modulo}."
    numbered = [(name(item), str(number)) for number, item in enumerate(story.items, 1)]
    words = f" The items i < j go to bucket ({function}) mod {n_buckets}"
    if all(label == number for label, number in numbered):
        return f"{words}."
    return f"{words}, where {', '.join(map(' = '.join, numbered))}."


def _candidate_pairs(story: Story, joined: list[Itemset]) -> Slide:
    """The pairs of frequent items against the bitmaps."""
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
        if passes:
            passed.append(pair)
    saved = len(joined) - len(passed)
    both = len(tables) > 1
    words = (
        "A pair is a candidate only if both items are frequent and its bucket has a 1"
        f"{' in both bitmaps' if both else ''}. That saves {saved or 'none'} of the "
        f"{counted(len(joined), 'pair')} that Apriori would count."
    )
    marks = dict.fromkeys(joined, Mark(CUT, "in a 0 bucket"))
    marks |= dict.fromkeys(passed, Mark(ACTIVE, "candidate"))
    columns = ["bucket → bit 1", "bucket → bit 2"] if both else ["bucket → bit"]
    choice = table(["pair", *columns, ""], rows)
    return Slide("Choose the candidate pairs", words, story.lattice(marks), choice)


def _frequent_buckets(story: Story, step: Step) -> set[int]:
    return {bucket for bucket, n in step.details["counts"].items() if n >= story.min_count}
