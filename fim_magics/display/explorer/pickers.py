"""Boxes that complete item names, and the filters built from them."""

from collections.abc import Callable
from functools import partial

import ipywidgets as widgets
import numpy as np

from fim_magics.chance.judge import ALPHA
from fim_magics.data.labels import Labels
from fim_magics.display.static.markup import plain
from fim_magics.display.static.profile import commonest
from fim_magics.display.view import View
from fim_magics.display.widgets.kit import ButtonRow, Choice, Kit, Widget
from fim_magics.errors import MiningError, brief, near_matches
from fim_magics.results.result import Result

Add = Callable[[object], None]

_LISTED_ITEMS = 300
_SUGGESTIONS = 12
_ROLES = {"lhs": "if", "rhs": "then", "exclude": "without", "contains": "with"}
_FAMILIES = ("all", "closed", "maximal")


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
        for found, is_near in _each_matching(self._view.result, text) if text else ():
            if len(found) == 1 and not is_near:
                add(found[0])
                continue
            more = len(found) - _SUGGESTIONS
            question = f"Which? ({more:,} more match)" if more > 0 else "Which?"
            self._question.value = "No item has that name. Did you mean:" if is_near else question
            offers = [Choice((add, label), plain(label)) for label in found[:_SUGGESTIONS]]
            self._suggestions.show([*offers, Choice(None, "✕", tooltip="None")], [self._question])

    def _take(self, offer: tuple[Add, object] | None) -> None:
        self._suggestions.show([])
        if offer is not None:
            add, label = offer
            add(label)


def _each_matching(result: Result, text: str) -> list[tuple[list[object], bool]]:
    """The matches of the text, or of each name that it lists; and whether they are only near."""
    if found := _matching(result, text):
        return [(found, False)]
    parts = [part.strip(' "') for part in text.split(",") if part.strip(' "')]
    if len(parts) > 1:
        return [own for part in parts for own in _each_matching(result, part)]
    if near := near_matches(text, result.labels.texts):
        return [([result.labels.objects[result.labels.id_of(own)] for own in near], True)]
    raise MiningError(f"No item is named {brief(text)}. Check its spelling.")


def _matching(result: Result, text: str) -> list[object]:
    """The item so named, a wildcard, or the items with all of its words, commonest first."""
    labels, words = result.labels, text.casefold().split()
    if labels.has(text):
        return (
            [text]
            if labels.id_of(text) < 0 and "*" in text
            else labels.take(labels.find([text], ""))
        )

    def holds_all(name: str) -> bool:
        return all(word in name for word in words)

    ids = np.flatnonzero([holds_all(name.casefold()) for name in labels.texts])
    for name in map(str, labels.excluded):
        if words == name.casefold().split() or (holds_all(name.casefold()) and not len(ids)):
            raise _clash(name, "exclude")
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
        alpha = str(view.result.options.significant or str(ALPHA))
        self._significant = self._switch(f"significant at {alpha}", "significant", alpha)
        self._reset = kit.button(
            "Reset", view.reset, "fim-reset", "Back to the cell's own settings"
        )
        self.widgets = (
            kit.box("fim-pickers", *boxes),
            picker.widget,
            self._chosen.widget,
            kit.box("fim-row", self._family, self._non_redundant, self._significant, self._reset),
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
        self._reset.disabled = not self._view.changes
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
