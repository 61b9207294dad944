"""Association rules as a table."""

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fim_magics.analysis.evaluate import measure_elsewhere
from fim_magics.analysis.recommend import baskets_of, one_item_each
from fim_magics.analysis.rule_index import Recommender
from fim_magics.arrays import Array
from fim_magics.chance.segments import SegmentCounts, q_values, segments_of
from fim_magics.data.baskets import Baskets
from fim_magics.data.named import NamedItems
from fim_magics.data.sets import RuleRows, Sets
from fim_magics.errors import MiningError, brief
from fim_magics.options import parsers
from fim_magics.options.declarations import Options, Stage, names_in
from fim_magics.reading.stream import Stream
from fim_magics.results.findings import frame_of, segments_frame
from fim_magics.results.table import MeasureNames, Table
from fim_magics.rules.filter import measure_rules, passing, rule_keys
from fim_magics.rules.measures import DEFAULT_RULE_MEASURES, LEAST_FIRST, MEASURES, Measure
from fim_magics.rules.pick import picked
from fim_magics.runtime.run import Run
from fim_magics.store.order import Key
from fim_magics.store.selection import Selection
from fim_magics.store.store import Store

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_COMPARED = ("count", "support", "confidence", "lift")
_BYTES_PER_NODE = 4096


class _Tested:
    """A family of rules, and their q-values once they are asked for."""

    def __init__(self, rules: RuleRows) -> None:
        self._rules = rules
        self._by_key: tuple[Array, Array] | None = None

    def q_of(self, some: RuleRows, store: Store, run: Run) -> Array:
        if self._by_key is None:
            q = q_values(SegmentCounts(store, self._rules, "segment_q", run).p_values())
            order = np.argsort(self._keys(self._rules))
            self._by_key = self._keys(self._rules)[order], q[order]
        keys, q = self._by_key
        return np.asarray(q[np.searchsorted(keys, self._keys(some))])

    @staticmethod
    def _keys(rules: RuleRows) -> Array:
        return np.asarray(rules.whole.astype(np.int64) << 32 | rules.consequent)


class Rules(Table):
    """Rules with their measures: by lift, confidence and count, largest first, then by labels."""

    _ALL_MEASURES = tuple(MEASURES)
    _DEFAULT_MEASURES = DEFAULT_RULE_MEASURES
    _STAGES = Stage.ITEMSETS | Stage.RULE_TESTS | Stage.PICK
    _NATURAL_ORDER = ("lift", False)

    def __init__(self, selection: Selection, rules: RuleRows) -> None:
        super().__init__(selection)
        self._rules = rules
        self._recommenders: dict[str, Recommender] = {}
        self._named = NamedItems.of(selection.store.mined.labels, selection.options).either
        # The rules that the table started with, against which `segment_q` is corrected.
        self._tested = _Tested(rules)
        self._weights: Array | None = None

    def __len__(self) -> int:
        return self._rules.n

    def sort(self, measure: str, ascending: bool = False) -> Self:
        """The same rows by a measure, largest first; ties keep the natural order."""
        table = super().sort(measure, ascending)
        if self._weights is not None:
            table._weights, table._last_page = None, {}
        return table

    @property
    def _chance_needs_a_pass(self) -> bool:
        """Whether measures of chance must read a stream again, for sides of several items."""
        store = self._selection.store
        is_streamed = isinstance(store.origin.source, Stream)
        return is_streamed and bool((store.sizes(self._rules.whole) > 2).any())

    def _weighted_sort(self, measure: str, weights: Array | None) -> Self:
        """As `sort`, with each rule's measure times any weight of its itemset's row."""
        table = self.sort(measure)._for_other_rows()
        table._weights = weights
        return table

    def _sort_values(self, values: Array) -> Array:
        if self.sorted_by[0] == "segment_q":  # the untested come last
            return np.where(np.isnan(values), np.inf if self.sorted_by[1] else -np.inf, values)
        return values if self._weights is None else values * self._weights[self._rules.whole]

    def non_redundant(self) -> Self:
        """Those more confident than any with the same consequent and a smaller antecedent."""
        return self.filter(non_redundant=True)

    def significant(self, alpha: object = 0.05) -> Self:
        """Those that pass Fisher's test, corrected for every rule that could have been found."""
        return self.filter(significant=alpha)

    def best(self, k: int = 10) -> Self:
        """Up to `k` rules with one-item consequents, by evidence, no two of which share an item."""
        return self.filter(best=k)

    def one_way(self) -> Self:
        """Of the rules from one itemset, the most confident."""
        return self.filter(one_way=True)

    def by_segment(self) -> "pd.DataFrame":
        """A row for each rule and each segment of `--by`, with its count, confidence and lift."""
        store = self._selection.store
        with Run(self.options) as run:
            n_segments = len(segments_of(store, "by_segment()").names)
            run.require(96 * len(self) * n_segments, "a row for each rule and segment")
            table = self._in_order(True, run)
            counts = SegmentCounts(store, table._rules, "by_segment()", run)
            return segments_frame(table._frozen(run), counts)

    def baskets(self, i: int) -> list[Any]:
        """The keys of the baskets that hold rule `i`, or their positions; both count from 0."""
        if not isinstance(i, Integral) or not -len(self) <= i < len(self):
            raise MiningError(
                f"baskets() takes the position of one of the {len(self):,} rules, counted from 0, "
                f"not {brief(i)}."
            )
        store, position = self._selection.store, int(i) % len(self)
        source = store.origin.data("baskets()")
        if isinstance(source, Stream) and source.dataset.by_key:
            raise MiningError(
                "baskets() needs the baskets' keys, and a streamed file does not keep them. "
                "Mine with a --memory that holds the file."
            )
        with Run(self.options) as run:
            items = store.sets.row(self._between(position, position + 1, run)._rules.whole[0])
            marked = np.zeros(len(self.labels), bool)
            marked[items] = True
            holds = [chunk.hits(marked) == len(items) for chunk in source.scan(run)]
        positions = np.flatnonzero(np.concatenate(holds))
        if isinstance(source, Baskets) and source.keys is not None:
            return list(source.keys.take(positions).to_pylist())
        return list(positions.tolist())

    def evaluate(
        self, baskets: object, *, measures: MeasureNames = None, **options: object
    ) -> "pd.DataFrame":
        """These rules on other baskets: each measure, and beside it `new` and its name.

        A file or a frame is read and shaped as the mined data was, but for the `options` given.
        """
        more = () if measures is None else parsers.several(measures, "measures")
        chosen = self._measures([*_COMPARED, *map(str, more)])
        with Run(self.options) as run:
            table = self._in_order(True, run)
            new = measure_elsewhere(
                self._selection.store, table._rules, baskets, options, chosen, run
            )
            frame = table._frame(chosen, run)
        for name, values in new.items():
            frame.insert(frame.columns.get_loc(name) + 1, f"new {name}", values)
        return frame

    def recommend(self, items: object, k: int = 5, *, by: str = "confidence") -> "pd.DataFrame":
        """Up to `k` items to add to a basket, best first, each with its rule to that item.

        Given several baskets, a frame or a file, the column `basket` tells them apart.
        """
        store, by = self._selection.store, self._measure(by).name
        k = parsers.whole(1)(k, "k")
        with Run(self.options) as run:
            recommender = self._recommender(by, run)
            baskets, names = baskets_of(items, store, run)
            owners, offered, rules = recommender.offers(baskets, k, run)
            chosen = self._measures([by, "confidence", "lift", "support", "count"])
            columns = {} if names is None else {"basket": names[owners]}
            columns["item"] = self.labels.objects[offered]
            columns |= self._with(rules)._frozen(run)
            return frame_of(columns | measure_rules(store, rules, chosen, run))

    def to_networkx(self, *, measures: MeasureNames = None) -> "nx.DiGraph":
        """A graph that leads from items through rules to items.

        An item's node is its label. Rule `i` is the node `("rule", i)`, which has its measures.
        """
        import networkx as nx

        with Run(self.options) as run:
            run.require(_BYTES_PER_NODE * len(self), "a graph of so many rules")
        graph = nx.DiGraph()
        names = [measure.name for measure in self._with_defaults(measures)]
        for position, rule in enumerate(self.page(0, len(self), names)):
            node = ("rule", position)
            antecedent, consequent = rule.pop("antecedents"), rule.pop("consequents")
            graph.add_nodes_from(antecedent + consequent, kind="item")
            graph.add_node(node, kind="rule", **rule)
            graph.add_edges_from((item, node) for item in antecedent)
            graph.add_edges_from((node, item) for item in consequent)
        return graph

    def _recommender(self, by: str, run: Run) -> Recommender:
        store = self._selection.store
        if by not in self._recommenders:
            measure_rules(store, self._rules.take(slice(1)), [MEASURES[by]], run)  # may refuse
            ranked = self._one_item_each().sort(by, by in LEAST_FIRST)._in_order(True, run)
            self._recommenders[by] = Recommender(store, ranked._rules, run)
        return self._recommenders[by]

    def _offers_for_each_item(self, k: int, run: Run) -> Array:
        """What `recommend` offers for a basket of just that item, filled up with -1."""
        items = Sets.of_rows(np.arange(len(self.labels))[:, None])
        owners, offered, _ = self._recommender("confidence", run).offers(items, k, run)
        return Sets.of_sizes(np.bincount(owners, minlength=items.n), offered).padded()

    def _one_item_each(self) -> Self:
        with Run(self.options) as run:
            return self._with(one_item_each(self._selection.store, self._rules, run))

    def _with(self, rules: RuleRows) -> Self:
        table = self._for_other_rows()
        table._rules, table._recommenders = rules, {}
        return table

    def _take(self, positions: Array | slice) -> Self:
        return self._with(self._rules.take(positions))

    def _filtered(self, options: Options, run: Run) -> Self:
        store = self._selection.store
        of_itemsets = options if options.top else options.without(*names_in(Stage.SPLIT))
        rules = self._rules.take(self._matching(self._rules.whole, of_itemsets, run))
        rules = passing(store, rules, options, run)
        named = self._named | NamedItems.of(store.mined.labels, options).either
        table = self._with(picked(store, rules, options, named, run))
        table._named = named
        return table

    def _item_columns(self) -> dict[str, Array]:
        return {"antecedents": self._rules.antecedent, "consequents": self._rules.consequent}

    def _measured(self, measures: Sequence[Measure], run: Run) -> dict[str, Array]:
        store, each_alone = self._selection.store, [m for m in measures if m.needs != "all rules"]
        columns = measure_rules(store, self._rules, each_alone, run)
        if len(each_alone) < len(measures):
            columns["segment_q"] = self._tested.q_of(self._rules, store, run)
        return {measure.name: columns[measure.name] for measure in measures}

    def _natural_keys(self, run: Run) -> list[Key]:
        return rule_keys(self._selection.store, self._rules, run)
