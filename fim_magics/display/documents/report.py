"""The report: one HTML file, made of the static forms and two tables that a script brings alive."""

import json
from base64 import b64encode
from hashlib import sha256
from math import isnan
from pathlib import Path
from typing import Any

from fim_magics.algorithms.registry import ALGORITHMS
from fim_magics.display.assets import asset
from fim_magics.display.explain.deck import slide_html, slides_of
from fim_magics.display.page.model import Medium, section_block
from fim_magics.display.page.pages import page_names, sections_of
from fim_magics.display.static import blocks
from fim_magics.display.static.markup import WHOLE, attribute, escaped, items_text, short_names
from fim_magics.display.static.profile import notes_block
from fim_magics.display.static.summary import (
    notes_of,
    result_headline,
    settings_text,
)
from fim_magics.display.static.tables import (
    heading,
    key_to,
    noun_of,
    sides_of,
    table_block,
    written,
)
from fim_magics.display.static.verification import comparison_block
from fim_magics.display.view import View
from fim_magics.errors import counted
from fim_magics.reading.notes import shareable_notes
from fim_magics.results.table import Table
from fim_magics.rules.measures import MEASURES
from fim_magics.runtime.run import Run

_MOST_ROWS, _MOST_BYTES = 10_000, 3_000_000
_FIRST_ROWS, _NAME_WIDTH = 25, 120
# What the sliders test, whether or not it is a column.
_SLID = ("count", "confidence")


def write_report(view: View, path: Path, run: Run) -> None:
    run.progress.report("Writing the report")
    n_rows, top = _MOST_ROWS, _top(view, run)
    # Very long names or itemsets leave room for fewer rows.
    while len(page := _page(view, top, n_rows).encode()) >= _MOST_BYTES and n_rows > 1:
        n_rows = int(n_rows * 0.9 * _MOST_BYTES / len(page)) or 1
    path.write_bytes(page)


def _top(view: View, run: Run) -> str:
    """How the data was read, links to the report's parts, and the findings."""
    result, parts = view.result, dict[str, str]()
    if view.trace is not None:
        slides = enumerate(slides_of(view.trace), 1)
        steps = (f'<div class="step">{slide_html(slide, n)}</div>' for n, slide in slides)
        parts["Steps"] = "\n".join(steps)
    if result.comparison is not None:
        parts["Compare"] = comparison_block(result.comparison, timed=False).html
    for page in page_names(view):
        for section in sections_of(view, page, run):
            if html := section_block(section, Medium.DOCUMENT).html:
                parts[section.name] = html
    notes = notes_block(shareable_notes(notes_of(result)))
    how = blocks.stacked([blocks.line(result_headline(result)), notes])
    anchors = {name: name.lower().replace(" ", "-") for name in [*parts, "Rules", "Itemsets"]}
    links = " ".join(f'<a href="#{anchor}">{name}</a>' for name, anchor in anchors.items())
    findings = "".join(
        f'<section id="{anchors[name]}" class="findings">{html}</section>\n'
        for name, html in parts.items()
    )
    search = '<input id="search" type="search" placeholder="any words of some items\' names">'
    return (
        f"<section>{how.html}</section>\n<nav>{links}</nav>\n"
        f'<label id="searching" hidden>search {search}</label>\n{findings}'
    )


def _page(view: View, top: str, n_rows: int) -> str:
    result, names, tables = view.result, dict[str, int](), view.tables()
    columns = {name: view.listing(name, table).columns for name, table in tables.items()}
    data = {
        "tables": {name: _data(tables[name], columns[name], n_rows, names) for name in tables},
        "names": list(names),
        "baskets": result.n_baskets,
        "unit": "rows" if result.is_table else "baskets",
        "step": _FIRST_ROWS,
    }
    # No "<" is left, so no name can end the element.
    packed = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    sections = "".join(
        _section(name, table, columns[name], n_rows, result.advice())
        for name, table in tables.items()
    )
    script, style = (
        asset("documents/report.js"),
        asset("documents/report.css") + asset("page/page.css"),
    )
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    policy += f"script-src 'sha256-{digest}'"
    name = result.description.partition(" · ")[0] or "the baskets"
    title = f"What goes together in {attribute(name)}"
    if view.trace is not None:
        title = f"{ALGORITHMS[result.algorithm].title}, step by step"
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
<h1>{title}</h1>
{top}
<h2>The tables</h2>
<p class="muted">Mined at {escaped(settings_text(result))}.</p>
<div id="controls" hidden>
<label>support <input id="support" type="range" value="0"> <output></output></label>
<label>confidence <input id="confidence" type="range" value="0"> <output></output></label>
</div>
{sections}
<footer>Made by fim-magics, with <code>{escaped(view.line())}</code></footer>
<script id="data" type="application/json">{packed}</script>
<script>{script}</script>
</html>
"""


def _section(name: str, table: Table, columns: list[str], n_rows: int, advice: str) -> str:
    """It starts as a static table, which is what a viewer that runs no script shows."""
    note = "" if len(table) else advice
    if len(table) > n_rows:
        note = (
            f"This report holds the first {n_rows:,} of {counted(len(table), noun_of(table))}, by "
            f"{heading(table.sorted_by[0])}. The sliders, the search and the order apply to those."
        )
    first = table_block(table, min(_FIRST_ROWS, n_rows), columns=columns).html
    return (
        f'<section id="{name}"><h3>{name.title()}</h3><p class="muted">{escaped(note)}</p>'
        f'<div class="rows">{first}</div>{key_to(columns, table).html}</section>\n'
    )


def _data(table: Table, columns: list[str], n_rows: int, names: dict[str, int]) -> dict[str, Any]:
    """A row is its sides as positions in `names`, each measure's value, and each column's text."""
    slid = [measure for measure in _SLID if measure in table.available_measures]
    sides, measures = sides_of(table), list(dict.fromkeys([*columns, *slid]))
    page = table.page(0, n_rows, measures)
    items = list({item: None for row in page for side in sides for item in row[side]})
    shown = zip(items, short_names(items, table.labels, _NAME_WIDTH), strict=True)
    ids = {item: names.setdefault(items_text([name], WHOLE), len(names)) for item, name in shown}
    rows = [
        [
            [[ids[item] for item in row[side]] for side in sides],
            [row[m] if m in _SLID else _for_sorting(row[m]) for m in measures],
            [written(measure, row[measure]) for measure in columns],
        ]
        for row in page
    ]
    return {
        "sides": list(sides.values()),
        "measures": measures,
        "columns": [[heading(measure), MEASURES[measure].help] for measure in columns],
        "sorted": table.sorted_by,
        "rows": rows,
    }


def _for_sorting(value: float) -> float:
    """Short, and finite, since JSON has no infinity. An untested rule's NaN counts as large."""
    return 1e300 if isnan(value) else float(f"{min(max(value, -1e300), 1e300):.7g}")
