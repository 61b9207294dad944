"""Boxes that complete item names, and the filters built from them."""

from collections.abc import Callable, Sequence
from functools import partial

import ipywidgets as widgets
import numpy as np

from fim_magics.display.explorer.kit import Kit, Widget
from fim_magics.display.markup import plain
from fim_magics.display.profile import commonest
from fim_magics.display.view import View
from fim_magics.results.result import Result

Add = Callable[[object], None]

_LISTED_ITEMS = 300
_SUGGESTIONS = 12
_ROLES = {"lhs": "if", "rhs": "then", "exclude": "without", "contains": "with"}
_FAMILIES = ("all", "closed", "maximal")
_ALPHA = "0.05"


class Finder:
    """The browser completes the commonest items. Any other text is looked up in the kernel."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._kit, self._view = kit, view
        result = view.result
        listed = result.labels.take(commonest(result.item_counts, result.labels, _LISTED_ITEMS))
        self._listed = [text for text in map(str, listed) if text == plain(text, 100)]
        self._offers: Sequence[Callable[[], None]] = []
        self.suggestions = kit.chips("fim-chips fim-suggestions", self._take)

    def box(self, name: str, add: Add) -> Widget:
        def entered(text: str) -> None:
            with self._kit.drawing():
                box.value = ""
            self._look_up(text.strip(), add)

        box = self._kit.input(
            widgets.Combobox,
            f"fim-pick-{name}",
            entered,
            description=name,
            placeholder="type an item",
            options=self._listed,
            continuous_update=False,
        )
        return box

    def _look_up(self, text: str, add: Add) -> None:
        found = matching_items(self._view.result, text) if text else []
        self._offers = [partial(add, label) for label in found[:_SUGGESTIONS]] * (len(found) > 1)
        names = [plain(label, 50) for label in found[: len(self._offers)]]
        more = len(found) - _SUGGESTIONS
        self.suggestions.description = f"Which? ({more:,} more match)" if more > 0 else "Which?"
        self._kit.label(self.suggestions, names and [*names, "✕"])
        if len(found) == 1:
            add(found[0])

    def _take(self, position: int) -> None:
        self._kit.label(self.suggestions, [])
        if position < len(self._offers):
            self._offers[position]()


def matching_items(result: Result, text: str) -> list[object]:
    """The item so named, a wildcard, or the items whose names hold the text, commonest first."""
    texts, wanted = result.labels.texts, text.casefold()
    ids = np.array([at for at, name in enumerate(texts) if wanted in name.casefold()], np.int64)
    if not len(ids):
        found = result.labels.find([text], "The box")  # refuses, with the near matches
        return [text] if "*" in text else result.labels.take(found)
    exact = ids[texts[ids] == text]
    ids = exact if len(exact) else ids[np.argsort(-result.item_counts[ids], kind="stable")]
    return result.labels.take(ids)


def removable(names: Sequence[str]) -> list[str]:
    return [f"{name} ✕" for name in names]


class Filters:
    """Which items, which family of itemsets, and which rules."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._kit, self._view = kit, view
        finder = Finder(kit, view)
        boxes = [finder.box(_ROLES[o], partial(self._add, o)) for o in ("lhs", "rhs", "exclude")]
        self._chosen = kit.chips("fim-chips fim-chosen", self._remove)
        self._family = kit.input(
            widgets.ToggleButtons,
            "fim-family fim-grow",
            lambda at: view.change(closed=at == 1 or None, maximal=at == 2 or None),
            options=_FAMILIES,
            tooltips=(
                "Every frequent itemset",
                "No superset has the same count",
                "No superset is frequent",
            ),
        )
        self._non_redundant = self._switch("hide redundant", "non_redundant", True)
        alpha = str(view.result.options.significant or _ALPHA)
        self._significant = self._switch(f"significant at {alpha}", "significant", alpha)
        self.widgets = (
            kit.box("fim-pickers", *boxes),
            finder.suggestions,
            self._chosen,
            kit.box("fim-row", self._family, self._non_redundant, self._significant),
        )

    def _switch(self, label: str, option: str, value: object) -> Widget:
        return self._kit.input(
            widgets.Checkbox,
            "",
            lambda on: self._view.change(**{option: value if on else None}),
            description=label,
            indent=False,
        )

    def draw(self) -> None:
        options = self._view.result.options
        names = [f"{_ROLES[option]}: {plain(item, 40)}" for option, item in self._picked()]
        self._kit.label(self._chosen, removable(names))
        self._family.index = 1 if options.closed else 2 if options.maximal else 0
        self._non_redundant.value = options.non_redundant
        self._significant.value = options.significant is not None

    def _picked(self) -> list[tuple[str, object]]:
        options = self._view.result.options
        return [(option, item) for option in _ROLES for item in getattr(options, option)]

    def _add(self, option: str, item: object) -> None:
        items = getattr(self._view.result.options, option)
        if item not in items:
            self._view.change(**{option: [*items, item]})

    def _remove(self, position: int) -> None:
        picked = self._picked()
        option, _ = picked.pop(position)
        self._view.change(**{option: [item for o, item in picked if o == option] or None})
