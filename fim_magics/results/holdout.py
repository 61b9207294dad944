"""`Result.score`: mine the earlier baskets again, and try each way to recommend on the rest."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fim_magics.analysis import score
from fim_magics.analysis.together import together
from fim_magics.data.baskets import Baskets
from fim_magics.errors import MiningError
from fim_magics.options import parsers
from fim_magics.options.declarations import Options, Stage
from fim_magics.options.thresholds import Amount
from fim_magics.results.rules import Rules
from fim_magics.rules.find import NO_FLOOR, find_rules
from fim_magics.runtime.run import Run
from fim_magics.search.searcher import Searcher
from fim_magics.search.threshold_search import count_within
from fim_magics.store.growth import new_store
from fim_magics.store.selection import Selection

if TYPE_CHECKING:
    import pandas as pd

_REPEATED = Stage.ITEMSETS | Stage.RULE_TESTS | Stage.PICK | Stage.LIMIT | Stage.RUN
_LEAST_COUNT, _MOST_ITEMSETS = 2, 250_000


def holdout_frame(selection: Selection, k: int, holdout: object) -> "pd.DataFrame":
    import pandas as pd

    baskets, k = selection.store.baskets("score()"), parsers.whole(1)(k, "k")
    if baskets.is_table:
        raise MiningError(
            "score() tries offers on baskets, and a table's rows are records. To explain and "
            "predict one column, mine with --outcome."
        )
    earlier, later = score.split(baskets, Amount.parse(holdout, "holdout").count(len(baskets)))
    options = selection.options.only(_REPEATED).without("cluster")
    if options.support and not options.support.by_size:  # the same share of fewer baskets
        count = -(-selection.min_count * len(earlier) // len(baskets))
        options = options.updated({"support": count})
    with Run(options) as run:
        mined = Selection.whole(new_store(earlier, _for_offers(earlier, options, run), run))
        rules = Rules(mined, find_rules(mined, mined.options, run))
        every = np.arange(len(earlier.labels))
        offers = {
            score.BEST_SELLERS: score.best_sellers(earlier, k, options),
            "rules": rules._offers_for_each_item(k, run),
            "together": together(earlier, every, k, options, run).items,
        }
        frame = pd.DataFrame(score.scored(offers, later, earlier.labels.ancestors, run))
    is_dated = baskets.attribute("date") is not None
    return frame.assign(held_out="the latest by date" if is_dated else "the last in row order")


def _for_offers(baskets: Baskets, options: Options, run: Run) -> Options:
    """Automatic thresholds suit a page of rules. Offers need a rule for nearly every item."""
    if options.confidence is None:
        options = replace(options, confidence=NO_FLOOR)
    if not options.without("contains", "max_size").given(Stage.ITEMSETS).keys() - {"lhs", "rhs"}:
        options = replace(options, max_size=2)  # one item is shown, so only pairs give offers
        count, _ = count_within(Searcher(baskets, options, run), options, _MOST_ITEMSETS)
        options = options.updated({"support": max(count, _LEAST_COUNT)})
    return options
