"""The steps of a run as data, and the recorder that algorithms report to."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fim_magics.data.labels import Labels
from fim_magics.data.sets import Patterns, Sets
from fim_magics.showable import Showable

Itemset = tuple[Any, ...]
_MOST_LISTED = 3000


class TooMuchToShow(Exception):
    """A step has more sets than anyone would read. The run is repeated with totals alone."""


@dataclass(frozen=True)
class Step:
    """One step. `totals` is always there; `details` only when the data is small enough to show."""

    kind: str
    totals: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class Trace(Showable):
    """What an algorithm did, in order. A result adds the `lesson` on how its rules are made."""

    algorithm: str
    steps: tuple[Step, ...]
    lesson: Any = None

    def about(self, itemset: Sequence[object]) -> "Trace":
        """The same steps, with the rules of this itemset at their end."""
        return replace(self, lesson=self.lesson.about(itemset))


class _Totals(Mapping[str, int]):
    """A run's counters. Those that take work of their own are worked out on first reading."""

    def __init__(self, known: Counter[str], later: list[Callable[[], Mapping[str, int]]]) -> None:
        self._known, self._later = known, later

    @cached_property
    def _all(self) -> dict[str, int]:
        totals = self._known.copy()
        for amounts in self._later:
            totals.update(amounts())
        return dict(totals)

    def __getitem__(self, name: str) -> int:
        return self._all[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (self._all,)


class Recorder:
    """Keeps a run's counters and the totals of its steps; given labels, their details too."""

    def __init__(self, labels: Labels | None = None) -> None:
        self.counters: Counter[str] = Counter(candidates=0, counter_bytes=0)
        self._later: list[Callable[[], Mapping[str, int]]] = []
        self.steps: list[Step] = []
        self.detailed = labels is not None
        self._labels = labels or Labels([])

    def step(self, kind: str, details: Callable[[], dict[str, Any]] = dict, **totals: Any) -> None:
        plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in totals.items()}
        self.steps.append(Step(kind, plain, details() if self.detailed else {}))

    def draft(self) -> "Recorder":
        """A recorder for work that may be abandoned."""
        return Recorder(self._labels if self.detailed else None)

    def accept(self, draft: "Recorder") -> None:
        self.counters.update(draft.counters)
        self.steps += draft.steps

    def add(self, **amounts: int) -> None:
        self.counters.update({name: int(amount) for name, amount in amounts.items()})

    def add_later(self, amounts: Callable[[], Mapping[str, int]]) -> None:
        self._later.append(amounts)

    def totals(self) -> Mapping[str, int]:
        return _Totals(self.counters.copy(), self._later.copy())

    def hold(self, counter_bytes: int) -> None:
        """Note the size of the counters now in use; the largest is reported."""
        self.counters["counter_bytes"] = max(self.counters["counter_bytes"], int(counter_bytes))

    @cached_property
    def places(self) -> list[int]:
        """Each item's place in label order."""
        return list(np.argsort(self._labels.order(np.arange(len(self._labels)))).tolist())

    def label(self, item: int) -> Any:
        return self._labels.objects[item]

    def itemset(self, ids: Iterable[int]) -> Itemset:
        return tuple(map(self.label, sorted(ids, key=self.places.__getitem__)))

    def itemsets(self, sets: Sets) -> list[Itemset]:
        return list(self.counted(Patterns(sets, np.zeros(sets.n, np.int64))))

    def require_few(self, n_sets: int) -> None:
        if n_sets > _MOST_LISTED:
            raise TooMuchToShow

    def counted(self, patterns: Patterns) -> dict[Itemset, int]:
        """Itemsets with their counts, by size and then by label."""
        self.require_few(patterns.n)
        rows = sorted(
            zip(patterns.sets.to_lists(), patterns.counts.tolist(), strict=True),
            key=lambda row: (len(row[0]), sorted(self.places[item] for item in row[0])),
        )
        return {self.itemset(ids): count for ids, count in rows}
