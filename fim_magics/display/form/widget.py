"""The form: any offers, the first rows with a role above each column, and what they would give."""

from collections.abc import Callable, Hashable
from functools import partial

import ipywidgets as widgets

from fim_magics.display.form.draft import ROLES, Draft
from fim_magics.display.static import blocks
from fim_magics.display.static.blocks import Block
from fim_magics.display.static.markup import escaped, name_html, plain
from fim_magics.display.widgets.kit import Action, ButtonRow, Choice, Kit, set_visible
from fim_magics.display.widgets.live import LiveView
from fim_magics.errors import MiningError
from fim_magics.guess.asking import UnclearError
from fim_magics.options.layouts import LAYOUTS
from fim_magics.reading.items import CELL_BORDER
from fim_magics.reading.preview import Column
from fim_magics.results.result import Result

_ROWS, _COLUMNS, _BASKETS, _CELL_WIDTH = 6, 8, 4, 24
_SEPARATOR_WORDS = {"\t": "tab", " ": "space"}


class Form:
    """Draws a `Draft`. `on_mined` is given the result of the button."""

    def __init__(self, kit: Kit, draft: Draft, on_mined: Callable[[Result], None]) -> None:
        self._draft, self._first_column = draft, 0
        self._offers = ButtonRow(
            kit, "fim-offers", lambda at: draft.take(draft.offers[at].keywords)
        )
        self._layouts = ButtonRow(kit, "fim-chips fim-layouts", draft.set_layout)
        self._lead = kit.html("", '<span class="fim-muted">Each row is</span>')
        self._header = kit.input(
            widgets.Checkbox, "fim-has-header", lambda on: draft.set_rows(header=on),
            description="The first row names the columns", indent=False,
        )  # fmt: skip
        self._sep = kit.input(
            widgets.Text, "fim-sep", lambda text: draft.set_rows(sep=text or None),
            description="separator", continuous_update=False,
        )  # fmt: skip
        choices = [(words, role) for role, words in ROLES.items()]
        self._roles = [
            kit.input(widgets.Dropdown, "fim-role", partial(self._set_role, at), options=choices)
            for at in range(_COLUMNS)
        ]
        self._cells = [kit.html("fim-cells") for _ in self._roles]
        self._columns = [
            kit.box("fim-column", *own) for own in zip(self._roles, self._cells, strict=True)
        ]
        self._table = kit.box("fim-first-rows")
        self._range = kit.html("fim-range")
        turns = [
            kit.button(sign, partial(self._turn, step), "fim-turn", f"{words} columns")
            for sign, step, words in (("‹", -1, "Earlier"), ("›", 1, "Later"))
        ]
        self._pager = kit.box("fim-row fim-pager", *turns, self._range)
        self._gives, self._line = kit.html("fim-gives"), kit.html("fim-command")
        self._mine = kit.button("Mine", lambda: on_mined(draft.mined()), "fim-mine")
        self.widget = kit.box(
            "fim-stack fim-form",
            self._offers.widget,
            self._layouts.widget,
            self._table,
            kit.box("fim-row", self._header, self._sep, self._pager),
            self._gives,
            kit.box("fim-row fim-keep", self._mine, self._line),
        )

    def _set_role(self, place: int, role: str) -> None:
        self._draft.set_role(self._first_column + place, role)

    def _turn(self, pages: int) -> None:
        self._first_column = max(self._first_column + pages * _COLUMNS, 0)

    def draw(self) -> None:
        draft, preview = self._draft, self._draft.preview
        self._offers.show(
            Choice(at, plain(_sentences(own.meaning)), own.keywords == draft.keywords)
            for at, own in enumerate(draft.offers)
        )
        layouts = (Choice(name, own.row, name == draft.layout) for name, own in LAYOUTS.items())
        self._layouts.show(layouts if preview else (), [self._lead] if preview else [])
        self._draw_columns(preview.columns if preview else [])
        sep = preview.sep if preview else ""
        set_visible(self._header, bool(sep))
        set_visible(self._sep, sep not in ("", CELL_BORDER))
        self._header.value = bool(preview and preview.header)
        self._sep.value = _SEPARATOR_WORDS.get(sep, sep)
        self._mine.disabled = draft.trial is None
        self._gives.value = _gives_html(draft)
        self._line.value = blocks.code(draft.line()).html if draft.line() else ""

    def _draw_columns(self, columns: list[Column]) -> None:
        last_page = max(len(columns) - 1, 0) // _COLUMNS * _COLUMNS
        start = self._first_column = min(self._first_column, last_page)
        shown = columns[start : start + _COLUMNS]
        for column, role, cells in zip(shown, self._roles, self._cells, strict=False):
            role.value = self._draft.roles.get(column.index, "")
            texts = (plain(text, _CELL_WIDTH) for text in (column.name, *column.cells[:_ROWS]))
            look = "fim-used" if role.value else "fim-muted"
            cells.value = "".join(
                f'<p class="{look}">{name_html(text)}&nbsp;</p>' for text in texts
            )
        self._table.children = self._columns[: len(shown)]
        set_visible(self._pager, len(columns) > _COLUMNS)
        self._range.value = f"columns {start + 1:,} to {start + len(shown):,} of {len(columns):,}"


def _sentences(meaning: str, example: str = "") -> str:
    return ". ".join(filter(None, [meaning[:1].upper() + meaning[1:], example]))


def _gives_html(draft: Draft) -> str:
    if draft.trial is None:
        return f'<p class="fim-status" role="alert">{escaped(draft.problem)}</p>'
    baskets = "".join(f"<p>{name_html(own)}</p>" for own in draft.trial.first_baskets(_BASKETS))
    return f"<p><b>{escaped(_sentences(draft.trial.meaning()))}</b></p>{baskets}"


class Question(LiveView):
    """The form of an `UnclearError`. Once it has mined, the explorer takes its place."""

    def __init__(self, error: UnclearError) -> None:
        assert error.job is not None
        self._draft = Draft(*error.job, error.offers)
        self._draft.cause = error.cause
        kit = Kit(self._act)
        self._form, self._message = Form(kit, self._draft, self._explore), kit.html("fim-message")
        self._head = kit.html("fim-head")
        super().__init__(kit, (self._head, self._form.widget, self._message))
        self._act(lambda: None, None)

    def _explore(self, result: Result) -> None:
        from fim_magics.display.explorer.explorer import Explorer

        self.hand_over(partial(Explorer, result))

    def _act(self, action: Action, key: Hashable) -> None:
        """An error raised from a callback would show nowhere."""
        self._message.value = '<p class="fim-muted">Working…</p>'
        try:
            action()
            self._message.value = ""
        except (MiningError, KeyboardInterrupt) as error:
            said = escaped(str(error) or "Stopped.")
            self._message.value = f'<p class="fim-status" role="alert">{said}</p>'
        with self._kit.drawing():
            self._head.value = f"<p><b>{escaped(self._draft.cause)}</b></p>"
            self._form.draw()

    def _still(self) -> Block:
        parts = [blocks.line(self._draft.cause, strong=True)]
        if preview := self._draft.preview:
            columns = preview.columns[:_COLUMNS]
            rows = zip(*(column.cells[:_ROWS] for column in columns), strict=True)
            cells = ([blocks.cell(cell, _CELL_WIDTH) for cell in row] for row in rows)
            parts.append(blocks.table([column.name for column in columns], cells, len(columns)))
        for offer in self._draft.offers:
            parts += [
                blocks.code(offer.line),
                blocks.line(_sentences(offer.meaning, offer.example)),
            ]
        return blocks.stacked(parts)
