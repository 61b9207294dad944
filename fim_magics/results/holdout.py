"""`Result.score`: mine the earlier baskets again, and try each way to recommend on the rest."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fim_magics.analysis import score
from fim_magics.analysis.together import together
from fim_magics.options import parsers
from fim_magics.options.declarations import Stage
from fim_magics.options.thresholds import Amount
from fim_magics.results.rules import Rules
from fim_magics.rules.find import confidence_of, find_rules
from fim_magics.runtime.run import Run
from fim_magics.store.selection import Selection
from fim_magics.store.store import Store

if TYPE_CHECKING:
    import pandas as pd

_REPEATED = Stage.ITEMSETS | Stage.RULE_TESTS | Stage.PICK | Stage.LIMIT | Stage.RUN


def holdout_frame(selection: Selection, k: int, holdout: object) -> "pd.DataFrame":
    import pandas as pd

    baskets, k = selection.store.baskets("score()"), parsers.whole(1)(k, "k")
    earlier, later = score.split(baskets, Amount.parse(holdout, "holdout").count(len(baskets)))
    options = selection.options.only(_REPEATED).without("cluster")
    if options.support and not options.support.by_size:  # the same share of fewer baskets
        count = -(-selection.min_count * len(earlier) // len(baskets))
        options = options.updated({"support": count})
    with Run(options) as run:
        mined = Selection.whole(Store.searched(earlier, options, run))
        options = replace(options, confidence=confidence_of(mined, run))
        rules = Rules(mined, find_rules(mined, options, run))
        offers = {
            score.BEST_SELLERS: score.best_sellers(earlier, k),
            "rules": rules._offers_for_each_item(k, run),
            "together": together(earlier, np.arange(len(earlier.labels)), k, run).items,
        }
        return pd.DataFrame(score.scored(offers, later, earlier.labels.ancestors, run))
