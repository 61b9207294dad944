"""Boxes that complete item names, and the filters built from them."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets
import numpy as np

from fim_magics.data.labels import Labels
from fim_magics.display.static.markup import plain
from fim_magics.display.static.profile import commonest
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import ButtonRow, Choice, Kit, Widget
from fim_magics.errors import MiningError, brief
from fim_magics.results.result import Result

Add = Callable[[object], None]

_LISTED_ITEMS = 300
_SUGGESTIONS = 12
_ROLES = {"lhs": "if", "rhs": "then", "exclude": "without", "contains": "with"}
_FAMILIES = ("all", "closed", "maximal")
_ALPHA = "0.05"


class ItemPicker:
    """Boxes for an item. The browser completes the commonest, and the kernel finds the rest."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._kit, self._view = kit, view
        result = view.result
        listed = result.labels.take(commonest(result.item_counts, result.labels, _LISTED_ITEMS))
        # The browser cuts a long choice short, so those are offered as suggestions instead.
        self._listed = [text for text in map(str, listed) if text == plain(text, 60)]
        self._suggestions = ButtonRow(kit, "fim-chips fim-suggestions", self._take)
        self._question = kit.html("fim-muted")
        self.widget = self._suggestions.widget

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
        self._suggestions.show([])
        found = matching_items(self._view.result, text) if text else []
        if len(found) == 1:
            add(found[0])
        elif found:
            more = len(found) - _SUGGESTIONS
            self._question.value = f"Which? ({more:,} more match)" if more > 0 else "Which?"
            offers = [Choice((add, label), plain(label)) for label in found[:_SUGGESTIONS]]
            self._suggestions.show([*offers, Choice(None, "✕", tooltip="None")], [self._question])

    def _take(self, offer: tuple[Add, object] | None) -> None:
        self._suggestions.show([])
        if offer is not None:
            add, label = offer
            add(label)


def matching_items(result: Result, text: str) -> list[object]:
    """The item so named, a wildcard, or the items whose names hold the text, commonest first."""
    labels, wanted = result.labels, text.casefold()
    texts = labels.texts
    ids = np.array([at for at, name in enumerate(texts) if wanted in name.casefold()], np.int64)
    exact = ids[texts[ids] == text]
    if len(exact):
        return labels.take(exact)
    for name in map(str, labels.excluded):
        if wanted == name.casefold() or (wanted in name.casefold() and not len(ids)):
            raise _clash(name, "exclude")
    if not len(ids):
        found = labels.find([text], "The box")  # refuses, with the near matches
        return [text] if "*" in text else labels.take(found)
    return labels.take(ids[np.argsort(-result.item_counts[ids], kind="stable")])


def _clash(item: object, option: str) -> MiningError:
    return MiningError(f"{brief(item)} is chosen under “{_ROLES[option]}”. Remove it there first.")


def chip(key: object, label: str) -> Choice:
    """A chosen item, which a click removes. Its name is whole, however long."""
    return Choice(key, f"{label} ✕", tooltip="Remove")


class Filters:
    """Which items, which family of itemsets, and which rules."""

    def __init__(self, kit: Kit, view: View) -> None:
        self._kit, self._view = kit, view
        picker = ItemPicker(kit, view)
        boxes = [picker.box(_ROLES[o], partial(self._add, o)) for o in ("lhs", "rhs", "exclude")]
        self._chosen = ButtonRow(kit, "fim-chips fim-chosen", self._remove)
        self._family = kit.input(
            widgets.ToggleButtons,
            "fim-family fim-grow",
            lambda at: view.change(closed=at == 1 or None, maximal=at == 2 or None),
            sets="family",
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
            picker.widget,
            self._chosen.widget,
            kit.box("fim-row", self._family, self._non_redundant, self._significant),
        )

    def _switch(self, label: str, option: str, value: object) -> Widget:
        return self._kit.input(
            widgets.Checkbox,
            "",
            lambda on: self._view.change(**{option: value if on else None}),
            sets=option,
            description=label,
            indent=False,
        )

    def draw(self) -> None:
        options = self._view.result.options
        self._chosen.show(
            chip((option, str(item)), f"{role}: {plain(item)}")
            for option, role in _ROLES.items()
            for item in getattr(options, option)
        )
        self._family.index = 1 if options.closed else 2 if options.maximal else 0
        self._non_redundant.value = options.non_redundant
        self._significant.value = options.significant is not None

    def _add(self, option: str, item: object) -> None:
        result = self._view.result
        if option == "exclude":
            self._refuse_to_exclude_chosen(item, result.labels)
        if item not in (items := getattr(result.options, option)):
            self._view.change(**{option: [*items, item]})

    def _refuse_to_exclude_chosen(self, item: object, labels: Labels) -> None:
        gone = labels.mask([item], "The box")
        for option in ("lhs", "rhs", "contains"):
            for name in getattr(self._view.result.options, option):
                if gone[labels.find([name], "The box")].all():
                    raise _clash(name, option)

    def _remove(self, chosen: tuple[str, str]) -> None:
        option, name = chosen
        items = getattr(self._view.result.options, option)
        self._view.change(**{option: [item for item in items if str(item) != name] or None})
