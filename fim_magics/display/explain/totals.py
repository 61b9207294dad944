"""The slides of a run on data too large to draw: the totals of each pass."""

from collections.abc import Iterator
from typing import NamedTuple

from fim_magics.algorithms.trace.recorder import Step, Trace
from fim_magics.display.explain.levels import sets_of
from fim_magics.display.explain.parts import abandoned_words
from fim_magics.display.explain.row_pictures import bars
from fim_magics.display.explain.slide import Printed, Slide, listed, so_many
from fim_magics.display.static import blocks
from fim_magics.display.static.markup import percent
from fim_magics.errors import counted


class Phase(NamedTuple):
    """A step in totals. `amounts` run from what was looked at down to what was kept."""

    reads: bool
    action: str
    words: str
    amounts: dict[str, int]


def slides(trace: Trace) -> Iterator[Slide]:
    start, *steps, _ = trace.steps
    words = (
        f"There are {counted(start.totals['baskets'], 'basket')} and "
        f"{counted(start.totals['items'], 'item')}, and an itemset is frequent in "
        f"{start.totals['min_count']:,} or more. That is too much to draw set by set, so each step "
        "gives its totals."
    )
    sizes = [("baskets", start.totals["baskets"]), ("support", start.totals["min_count"])]
    yield Slide("The baskets", words, bars(sizes))
    passes, rows = 0, []
    for phase in _phases(start, steps):
        passes += phase.reads
        said = ", ".join(f"{amount:,} {what}" for what, amount in phase.amounts.items())
        rows.append([max(passes, 1), phase.action, said])
        picture = bars(list(phase.amounts.items()))
        so_far = blocks.table(["pass", "step", "totals"], rows, n_left=3)
        yield Slide(
            f"Pass {max(passes, 1)}: {phase.action}", phase.words, picture, so_far, Printed.WORDS
        )
    summary = blocks.table(["pass", "step", "totals"], rows, n_left=3)
    yield Slide("The result", conclusion(trace), None, summary)


def kind_of(trace: Trace) -> str:
    filters = trace.steps[0].totals["filters"]
    return next((kind for kind in ("closed", "maximal") if f"--{kind}" in filters), "frequent")


def conclusion(trace: Trace) -> str:
    totals, filters = trace.steps[-1].totals, trace.steps[0].totals["filters"]
    passes = f"{totals['passes']:,} pass{'' if totals['passes'] == 1 else 'es'}"
    words = f"After {passes} over the baskets"
    words += f", and {listed(filters)}," if filters else ","
    words += f" the answer is {counted(totals['itemsets'], kind_of(trace) + ' itemset')}."
    if not totals["exact"]:
        words += " A frequent set that the sample lacked stays missed."
    return words


def _phases(start: Step, steps: list[Step]) -> Iterator[Phase]:
    chunks = [step for step in steps if step.kind == "chunk"]
    for step in steps:
        if step.kind != "chunk":
            yield _phase(step, start)
        elif step is chunks[0]:
            yield _chunks(chunks)


def _chunks(chunks: list[Step]) -> Phase:
    def span(field: str) -> str:
        values = [step.totals[field] for step in chunks]
        return " to ".join(f"{value:,}" for value in sorted({min(values), max(values)}))

    words = (
        f"Each chunk of {span('baskets')} baskets is mined alone, at a count of "
        f"{span('local_count')}. The union of their findings holds every frequent set."
    )
    found = sum(step.totals["found"] for step in chunks)
    action = f"mine {counted(len(chunks), chunks[0].totals['cut'] + ' chunk')}"
    return Phase(True, action, words, {"findings": found, "distinct": chunks[-1].totals["union"]})


def _phase(step: Step, start: Step) -> Phase:
    totals = step.totals

    def amounts(**fields: str) -> dict[str, int]:
        return {what.replace("_", " "): totals[field] for what, field in fields.items()}

    match step.kind:
        case "level":
            size, number = totals["size"], totals["counted"]
            words = f"Of {sets_of(size, number)} counted, {so_many(totals['kept'], 'frequent')}."
            shown = amounts(counted="counted", frequent="kept")
            if totals["pruned"]:
                why = "stopped by a bitmap" if size == 2 else "pruned by a subset"
                words = f"Of {totals['joined']:,} joined, {so_many(totals['pruned'], why)}. {words}"
                shown = amounts(joined="joined") | shown
            action = f"{'count' if number else 'prune'} the {sets_of(size)}"
            return Phase(size < 3 or number > 0, action, words, shown)
        case "buckets":
            share = percent(totals["frequent"] / totals["buckets"])
            words = f"{share} of the buckets are frequent. A pair in any other is never counted."
            shown = amounts(buckets="buckets", frequent="frequent")
            return Phase(totals["own_pass"], f"hash pairs to table {totals['table']}", words, shown)
        case "item_order" | "basket_sets":
            words = (
                f"Of the items, {so_many(totals['frequent'], 'frequent')}. Any others are dropped."
            )
            shown = {"counted": start.totals["items"], "frequent": totals["frequent"]}
            return Phase(True, "count the items", words, shown)
        case "tree":
            words = "Each basket becomes a path, and paths that start alike share their nodes."
            shown = {"baskets": start.totals["baskets"], "nodes": totals["nodes"]}
            return Phase(True, "build the tree", words, shown)
        case "searched" if "intersections" in totals:
            words = "Each item gets its set of baskets, and the sets are intersected depth first."
            return Phase(
                True, "intersect basket sets", words, amounts(intersections="intersections")
            )
        case "searched":
            words = "Each frequent set's paths make a smaller tree. No basket is read again."
            shown = amounts(nodes="conditional_nodes", conditional_trees="conditional_trees")
            return Phase(False, "mine the tree", words, shown)
        case "abandoned":
            shown = {"baskets": start.totals["baskets"]}
            return Phase(False, f"give up the {totals['cut']} chunks", abandoned_words(step), shown)
        case "sample" if (
            totals["baskets"] == start.totals["baskets"]
            and totals["lowered_count"] == start.totals["min_count"]
        ):
            words = (
                "No smaller sample would save work at this support. So all the baskets are taken "
                "and mined by Eclat, or on dense data by FP-Growth. Their counts need no check."
            )
            shown = amounts(baskets="baskets", itemsets="found")
            return Phase(True, "mine all the baskets", words, shown)
        case "sample":
            words = (
                f"A sample of {counted(totals['baskets'], 'basket')} is mined at a count of "
                f"{totals['lowered_count']:,}, and has {counted(totals['found'], 'itemset')}."
            )
            action = f"mine sample {totals['attempt']} at count {totals['lowered_count']:,}"
            return Phase(True, action, words, amounts(baskets="baskets", itemsets="found"))
        case "border":
            outcome = "success" if totals["success"] else "try again"
            words = (
                "The sample's itemsets and their negative border are counted in all the baskets. "
                f"In the border, {so_many(totals['missed'], 'frequent')}: {outcome}."
            )
            shown = amounts(counted="counted", in_the_border="border", missed="missed")
            return Phase(True, f"check the border: {outcome}", words, shown)
        case _:
            words = (
                "The candidates are counted in all the baskets, which removes "
                f"{counted(totals['removed'], 'false positive')}."
            )
            shown = amounts(counted="counted", frequent="kept")
            return Phase(True, "count the candidates", words, shown)
