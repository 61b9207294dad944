"""Families: groups of items that are bought with each other."""

import numpy as np

from fim_magics.algorithms.kernels.ranking import Ranking
from fim_magics.analysis.highlights import outstanding_pairs
from fim_magics.arrays import Array
from fim_magics.runtime.run import Run
from fim_magics.store.store import Store

_NEIGHBOURS, _RESOLUTION = 5, 2


def families(store: Store, run: Run) -> dict[str, Array]:
    """Each family's name and items, best sellers first in both."""
    return store.derived.get("families", lambda: _families(store, run))


def _families(store: Store, run: Run) -> dict[str, Array]:
    pairs = outstanding_pairs(store, run)
    labels = store.mined.labels
    counts = store.mined.item_counts
    if not len(pairs.counts):
        return {}
    # Numbered in label order, so that ties and chance fall alike however the data was read.
    ranking = Ranking.by_label(labels, np.unique(pairs.items))
    weights = (pairs.counts - pairs.expected) / np.sqrt(counts[pairs.items].prod(axis=1))
    links, weights = _mutual(np.sort(ranking.ranks[pairs.items]), weights.round(9))
    found = run.call(_communities, links, weights)
    groups = [labels.commonest_first(ranking.ids[list(group)], counts) for group in found]
    groups.sort(key=lambda ids: (-counts[ids].sum(), ranking.ranks[ids[0]]))
    return {" + ".join(map(str, labels.take(ids[:2]))): ids for ids in groups}


def _mutual(links: Array, weights: Array) -> tuple[Array, Array]:
    """The links that are among the strongest few of both their items, in order."""
    own, other = np.concatenate([links, links[:, ::-1]]).T
    order = np.lexsort((other, -np.tile(weights, 2), own))
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - np.searchsorted(own[order], own[order])
    kept = np.flatnonzero((places.reshape(2, -1) < _NEIGHBOURS).all(axis=0))
    kept = kept[np.lexsort(links[kept].T[::-1])]
    return links[kept], weights[kept]


def _communities(links: Array, weights: Array) -> list[set[int]]:
    import networkx as nx

    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(*links.T.tolist(), weights.tolist(), strict=True))
    found = nx.community.louvain_communities(graph, resolution=_RESOLUTION, seed=0)
    groups = [group for group in found if len(group) > 1]
    # At this resolution a graph of just a few items falls apart, though they belong together.
    alone = graph.subgraph(node for group in found if len(group) == 1 for node in group)
    return groups + [group for group in nx.connected_components(alone) if len(group) > 1]
