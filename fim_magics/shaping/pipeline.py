from dataclasses import replace

import numpy as np

from fim_magics.baskets import Baskets, Source
from fim_magics.labels import Labels
from fim_magics.options import Options
from fim_magics.runtime.run import Run


def shape(source: Source, options: Options, run: Run) -> Source:
    if not options.exclude:
        return source
    assert isinstance(source, Baskets)
    kept = ~source.labels.mask(options.exclude, "--exclude")
    sets = source.sets.recoded(np.where(kept, np.cumsum(kept) - 1, -1))
    return replace(source, sets=sets, labels=Labels(source.labels.take(np.flatnonzero(kept))))
