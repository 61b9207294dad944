"""A source's passes, made by a cluster."""

from contextlib import AbstractContextManager
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import ceil
from typing import Any

import numpy as np

from fim_magics.algorithms import chunking, son
from fim_magics.algorithms.kernels.trie import Trie, patterns_at, trie_of
from fim_magics.algorithms.scanner import Scanner
from fim_magics.algorithms.task import Task, TooManyItemsets, room_for_itemsets
from fim_magics.algorithms.trace.parts import record_chunk
from fim_magics.arrays import UNLIMITED, Array
from fim_magics.cluster.spreading import spread
from fim_magics.cluster.work import Job, LocalFindings, Narrow, ids_in, numbered
from fim_magics.dask_client import connected
from fim_magics.data.baskets import Baskets, Source
from fim_magics.data.sets import Patterns, Sets, summed
from fim_magics.errors import LimitError
from fim_magics.options.declarations import Options
from fim_magics.reading.stream import Stream
from fim_magics.runtime.run import Run

_LARGEST_PARTITION = 1 << 26
_PARTITIONS_A_THREAD = 2
# Each partition is mined a little under its share of the threshold. One that finds too much can
# then raise its own, and still no frequent set is missed.
_SLACKS = (Fraction(9, 10), Fraction(2, 3))


class Cluster(Scanner):
    """A scanner whose passes are Dask tasks. Any `narrow` is applied to the baskets first."""

    def __init__(self, source: Source, options: Options, run: Run) -> None:
        super().__init__(source, run, streamed=not isinstance(source, Baskets))
        self._options = options
        self.narrow: Narrow | None = None

    def count_items(self) -> None:
        if not self.counted:
            with self._connected() as client:
                self._first_pass(client, None, UNLIMITED)

    def count(self, sets: Sets, n_bands: int | None = None) -> Array:
        """As `count_sets`."""
        with self._connected() as client:
            job, n_partitions = self._plan(client, UNLIMITED, self.source.labels.objects.tolist())
            self.passes += 1
            phase = f"Pass {self.passes}: counting {sets.n:,} candidates on the cluster"
            work = partial(job.count, sets=sets, n_bands=n_bands)
            return np.asarray(
                spread(client, self.source, n_partitions, work, True, phase, self.run)[0]
            )

    def son(self, task: Task) -> Patterns:
        if not self.source.estimate()[0] and isinstance(task.support.value, int):
            self.count_items()
        local = replace(task.local(1, room_for_itemsets(self.run) // 4), options=Options())
        with self._connected() as client:
            for slack in _SLACKS:
                n_baskets = self.source.estimate()[0]
                share = slack * chunking.share_of(task.support, n_baskets)
                mined = self._first_pass(client, (local, share), task.support.count(n_baskets))
                most_unseen = sum(partition.local_count - 1 for partition in mined)
                if most_unseen < task.support.count(self.n_baskets):
                    break
            else:
                if len(mined) == 1 and task.limit <= local.limit:
                    raise TooManyItemsets(task.limit)
                raise LimitError("The partitions find more itemsets than --memory holds.")
        run, candidates = self.run, self._union(mined, task)
        sets = patterns_at(candidates, candidates.depths, np.ones(candidates.n, bool), run).sets
        return son.remove_false_positives(candidates, self.count(sets).astype(np.int32), self, task)

    def _connected(self) -> AbstractContextManager[Any]:
        first = self.source.dataset.sources[0] if isinstance(self.source, Stream) else None
        return connected(self._options.cluster, getattr(first, "value", None))

    def _plan(self, client: Any, min_count: int, labels: list[Any] | None) -> tuple[Job, int]:
        """Enough partitions to fit the workers' memory and, if support allows, keep them busy."""
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        shares = [w["memory_limit"] // (2 * w["nthreads"]) for w in workers if w["memory_limit"]]
        memory = self._options.memory or min(shares, default=self.run.memory)
        n_baskets, n_entries = self.source.estimate()
        to_fit = ceil((8 * n_baskets + 4 * n_entries) / min(memory // 16 + 1, _LARGEST_PARTITION))
        to_share = _PARTITIONS_A_THREAD * sum(worker["nthreads"] for worker in workers)
        n_partitions = max(to_fit, min(to_share, min_count // chunking.SOUND_LOCAL_COUNT), 1)
        return Job(memory, labels, self.narrow), n_partitions

    def _first_pass(
        self, client: Any, plan: tuple[Task, Fraction] | None, min_count: int
    ) -> list[LocalFindings]:
        """Each partition's findings, in the source's ids."""
        labels = self.source.labels.objects.tolist() if self.counted else None
        job, n_partitions = self._plan(client, min_count, labels)
        self.passes += 1
        action = "mining partitions" if plan else "counting items"
        phase = f"Pass {self.passes}: {action} on the cluster"
        work = partial(job.mine, plan=plan)
        mined: list[LocalFindings] = spread(
            client, self.source, n_partitions, work, False, phase, self.run
        )
        if self.counted:
            return mined
        everything = numbered(self.source.labels.objects.tolist())
        self.item_counts = np.zeros(self.n_items, np.int64)
        n_bands = max(partition.item_bands.shape[1] for partition in mined)
        self.item_bands = np.zeros((self.n_items, n_bands), np.int32)
        for at, partition in enumerate(mined):
            ids = ids_in(everything, partition.labels)
            self.item_bands[ids, : partition.item_bands.shape[1]] += partition.item_bands
            self.item_counts[ids] += partition.item_counts
            mined[at] = partition._replace(sets=partition.sets.recoded(ids))
        self.size_counts = summed([partition.size_counts for partition in mined])
        self.settle(self.source.estimate()[0], self.item_counts)
        return mined

    def _union(self, mined: list[LocalFindings], task: Task) -> Trie:
        findings = son.Findings(room_for_itemsets(self.run) // 4, self.run)
        findings.rank(self.item_counts, task.anchors)
        for partition in mined:
            findings.add(
                trie_of(partition.sets, findings.ranking, self.run)[0], partition.local_count
            )
            totals = (partition.n_baskets, partition.local_count, partition.sets.n, findings.trie.n)
            record_chunk(task.recorder, "distributed", *totals)
        return findings.trie
