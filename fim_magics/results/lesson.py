"""What `--explain` adds to a search's trace: how one itemset's rules are made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from fim_magics.algorithms.trace.recorder import Itemset
from fim_magics.data.sets import Sets
from fim_magics.errors import MiningError, brief
from fim_magics.options.declarations import Options, Stage, flag_of
from fim_magics.options.thresholds import Ratio
from fim_magics.results.itemsets import Itemsets
from fim_magics.runtime.run import Run
from fim_magics.store.growth import counts_of

# An itemset of more items has hundreds of splits. Of more itemsets, the commonest are offered.
_LARGEST, _MOST_OFFERED = 7, 300


class Split(NamedTuple):
    """One rule that an itemset could give. One that is `skipped_for` a consequent has no counts."""

    antecedent: Itemset
    consequent: Itemset
    both: int = 0
    left: int = 0
    is_kept: bool = False
    skipped_for: Itemset = ()


@dataclass(frozen=True)
class RuleLesson:
    """The splits of the `chosen` itemset, or else of the one that shows the most."""

    itemsets: Itemsets = field(compare=False)
    confidence: Ratio
    chosen: Itemset = ()

    @cached_property
    def offered(self) -> list[Itemset]:
        """The itemsets that can be chosen, the largest first."""
        table = self.itemsets.filter(min_size=2, max_size=_LARGEST)
        rows = table.page(0, _MOST_OFFERED, "count")
        return sorted((row["itemsets"] for row in rows), key=len, reverse=True)

    @cached_property
    def itemset(self) -> Itemset:
        def lessons(itemset: Itemset) -> tuple[bool, bool]:
            splits = self.splits(itemset)
            return any(own.is_kept for own in splits), any(own.skipped_for for own in splits)

        leading = self.offered[:12]
        return self.chosen or max(
            leading, key=lambda own: (sum(lessons(own)), len(own)), default=()
        )

    @property
    def later_flags(self) -> list[str]:
        """Those that take further rules away."""
        options = self.itemsets.options.without("confidence")
        return list(map(flag_of, options.given(Stage.RULE_TESTS | Stage.PICK)))

    def about(self, items: Sequence[object]) -> "RuleLesson":
        labels = self.itemsets.labels
        ids = labels.find(items, "The itemset")
        if not len(self.itemsets.filter(contains=labels.take(ids), max_size=max(len(ids), 1))):
            raise MiningError(f"{brief(items)} is not among the itemsets. Choose one that is.")
        if not 2 <= len(ids) <= _LARGEST:
            raise MiningError(f"Rules are explained for 2 to {_LARGEST} items, not {len(ids)}.")
        return replace(self, chosen=tuple(labels.take(ids[labels.order(ids)])))

    def splits(self, itemset: Itemset) -> list[Split]:
        """By the size of the consequent. One is tried only if each of its subsets gave a rule."""
        store, labels = self.itemsets._selection.store, self.itemsets.labels
        sides = [own for size in range(len(itemset)) for own in combinations(itemset, size + 1)]
        with Run(Options()) as run:
            sets = Sets.of_lists([[*map(labels.id_of, own)] for own in sides])
            counts = dict(
                zip(sides, counts_of(store, sets, run, "--explain").tolist(), strict=True)
            )
        return list(_splits(itemset, sides[:-1], counts, self.confidence.bound))


def _splits(
    itemset: Itemset, consequents: list[Itemset], counts: dict[Itemset, int], least: Fraction
) -> Iterator[Split]:
    failed: list[Itemset] = []
    for right in consequents:
        left = tuple(item for item in itemset if item not in right)
        if cause := next((own for own in failed if set(own) < set(right)), ()):
            yield Split(left, right, skipped_for=cause)
            continue
        is_kept = Fraction(counts[itemset], counts[left]) >= least
        failed += [] if is_kept else [right]
        yield Split(left, right, counts[itemset], counts[left], is_kept)
