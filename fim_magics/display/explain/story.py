"""What the slides of one run have in common, and what they have shown so far."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from fim_magics.algorithms.trace.recorder import Itemset, Step, Trace
from fim_magics.display.explain.drawing import (
    BAD,
    GOOD,
    PLAIN,
    UNUSED,
    Drawing,
    Look,
    apart,
    text_width,
)
from fim_magics.display.explain.lattice_picture import Lattice, Mark
from fim_magics.display.explain.row_pictures import Holding, basket_grid
from fim_magics.display.explain.slide import Slide, are, item_cell, listed, name, strong, table
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import plain
from fim_magics.errors import counted

FREQUENT = strong("frequent")
KIN = "holds an item and its ancestor"
_KEYS_WIDTH = 480


class Story:
    """One trace, and how far its telling has got."""

    def __init__(self, trace: Trace) -> None:
        start = trace.steps[0]
        self.trace = trace
        self.min_count: int = start.totals["min_count"]
        self.max_size: int | None = start.totals["max_size"]
        self.typed: list[Itemset] = start.details["baskets"]
        self.baskets: list[Itemset] = start.details.get("narrowed", self.typed)
        # Of several items that --contains demands, one stands for all during the search.
        left_out = {
            i for a, b in zip(self.typed, self.baskets, strict=True) if b for i in a if i not in b
        }
        self.set_aside = [item for item in start.details["items"] if item in left_out]
        self._keys = [plain(key, 40) for key in start.details.get("keys", ())]
        fits = 0 < len(self._keys) * max(map(text_width, self._keys), default=0) <= _KEYS_WIDTH
        # What each basket is called: its own key where there is room, or else its number.
        self.names = self._keys if fits else [str(at + 1) for at in range(len(self.typed))]
        self.items: list[Any] = list(start.details["items"])
        self.anchors: Collection[Any] = start.details.get("anchors", self.items)
        self._ancestors: Mapping[Any, Itemset] = start.details.get("ancestors", {})
        self._lattice = Lattice(self.items, (s for step in trace.steps for s in _met(step)))
        self.passes = 0
        # The colour that each set has been given so far.
        self.marks: dict[Itemset, Mark] = {}

    def steps(self, kind: str) -> list[Step]:
        return [step for step in self.trace.steps if step.kind == kind]

    def named(self, numbers: Iterable[int]) -> list[str]:
        return [self.names[number - 1] for number in numbers]

    def baskets_table(self, baskets: Sequence[Itemset]) -> Block:
        """With the keys beside the numbers, if those stand for them."""
        keys = [self._keys] if self._keys and self._keys != self.names else []
        items = (item_cell(*basket) if basket else "(empty)" for basket in baskets)
        header = ["basket", *["named"] * len(keys), "items"]
        return table(header, zip(self.names, *keys, items, strict=True))

    def next_pass(self) -> str:
        self.passes += 1
        return f"Pass {self.passes}"

    def itemset(self, *items: Any) -> Itemset:
        return tuple(sorted(items, key=self.items.index))

    def is_kin(self, itemset: Itemset) -> bool:
        return any(other in itemset for item in itemset for other in self._ancestors.get(item, ()))

    def is_frequent(self, itemset: Itemset, count: int) -> bool:
        return count >= self.min_count and not self.is_kin(itemset)

    def verdict(self, itemset: Itemset, count: int, rare: str = "too rare") -> Block | str:
        if count < self.min_count:
            return rare
        return KIN if self.is_kin(itemset) else FREQUENT

    def look(self, itemset: Itemset, count: int) -> Look:
        return GOOD if self.is_frequent(itemset, count) else BAD

    def mark(self, counts: Mapping[Itemset, int], rare: str = "counted in vain") -> None:
        for itemset, count in counts.items():
            look = self.look(itemset, count)
            self.marks[itemset] = Mark(look, "frequent" if look == GOOD else rare, count)

    def lattice(
        self,
        more: Mapping[Itemset, Mark] | None = None,
        rest: str = "not counted",
        links: Mapping[Itemset, Sequence[Itemset]] | None = None,
    ) -> Drawing | None:
        return self._lattice.draw({**self.marks, **(more or {})}, rest, links or {})

    def grid(
        self,
        looks: Mapping[Any, Look],
        chosen: Collection[int] | None = None,
        baskets: Sequence[Itemset] | None = None,
    ) -> Drawing:
        """The items of `looks`, in its order, against the baskets."""
        numbered = list(enumerate(self.baskets if baskets is None else baskets, 1))
        names = apart(self.items, 20)
        rows = [
            Holding(names[item], [at for at, basket in numbered if item in basket], look)
            for item, look in looks.items()
            if baskets is not None or item not in self.set_aside
        ]
        return basket_grid(rows, self.names, chosen)

    def local_looks(self, found: Collection[Itemset]) -> dict[Any, Look]:
        """For a part of the baskets: which items are frequent within it."""
        return {
            item: GOOD if (item,) in found else BAD if item in self.anchors else PLAIN
            for item in self.items
        }

    def item_counts(self, counts: Mapping[Any, int]) -> tuple[str, Drawing, Block]:
        """A sentence, a picture and a table of the counts of single items."""
        counts = {item: n for item, n in counts.items() if item not in self.set_aside}
        wanted = "" if self.baskets is self.typed else "wanted "
        rare = [name(item) for item, count in counts.items() if count < self.min_count]
        if not counts:
            words = "There is no item to count."
        elif not rare:
            words = f"Every count reaches {self.min_count}, so all the items are frequent."
        elif len(rare) == len(counts):
            words = f"No item is in {counted(self.min_count, 'basket')}, so nothing is frequent."
        else:
            them = "it" if len(rare) == 1 else "one of them"
            words = (
                f"The count of {listed(rare)} falls short of {self.min_count}, so no "
                f"{wanted}set that holds {them} can be frequent."
            )
        picture = self.grid({item: self.look((item,), count) for item, count in counts.items()})
        rows = [[item_cell(item), n, self.verdict((item,), n)] for item, n in counts.items()]
        return words, picture, table(["item", "count", ""], rows)


def opening(story: Story, step: Step) -> Iterator[Slide]:
    totals, typed = step.totals, step.details["baskets"]
    words = (
        f"There {'is' if totals['baskets'] == 1 else 'are'} {counted(totals['baskets'], 'basket')} "
        f"and {counted(totals['items'], 'item')}. An itemset is frequent when it is in at least "
        f"{counted(story.min_count, 'basket')}."
    )
    if "--support" in totals["filters"]:
        words += " That is the lowest of the supports by size. The others are applied at the end."
    picture = story.grid(dict.fromkeys(story.items, PLAIN), baskets=typed)
    yield Slide("The baskets", words, picture, story.baskets_table(typed))
    if "narrowed" in step.details:
        anchors = listed(map(name, story.anchors))
        which = f"one of {anchors}" if len(story.anchors) > 1 else anchors
        words = (
            f"Only sets that hold {which} are searched, "
            "so baskets that cannot hold a wanted set are emptied, and counts are of those left."
        )
        if aside := story.set_aside:
            words += (
                f" {listed(map(name, aside))} {are(len(aside))} in each of those too, and so set "
                "aside until the end."
            )
        held = {item for basket in story.baskets for item in basket}
        picture = story.grid({item: PLAIN if item in held else UNUSED for item in story.items})
        yield Slide("Narrow the search", words, picture, story.baskets_table(story.baskets))


def _met(step: Step) -> Iterator[Itemset]:
    if step.kind in ("level", "chunk", "sample", "border", "verify", "result"):
        for field in ("joined", "counts", "border"):
            yield from step.details.get(field, ())
