"""A reading as it is being put together, and what it would give. No widget here."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fim_magics.api import run_job
from fim_magics.errors import MiningError
from fim_magics.guess.asking import Offer, Trial, UnclearError, tried
from fim_magics.guess.opening import probed, table_of
from fim_magics.jupyter import current_shell
from fim_magics.options.command_line import with_keywords
from fim_magics.options.declarations import Options
from fim_magics.reading.preview import Preview, as_ranges
from fim_magics.results.result import Result
from fim_magics.runtime.run import Run

# Each role that a column can be given, by its option.
ROLES = {
    "": "not used", "basket": "basket", "item": "item", "names": "item's name", "weight": "weight",
    "customer": "customer", "date": "date",
}  # fmt: skip
_OF_COLUMNS = ("basket", "id", "item", "columns")


class Draft:
    """`keywords` are what the form adds to the user's own options; None takes one of those away."""

    def __init__(self, source: object, options: Options, offers: Sequence[Offer] = ()) -> None:
        self._source, self._options, self.offers = source, options, list(offers)
        self._run = Run(options)
        self._probed: Any = None
        self.keywords: dict[str, Any] = {}
        self.trial: Trial | None = None
        self.preview: Preview | None = None
        # What each column is for, by its position.
        self.roles: dict[int, str] = {}
        # `cause` is the question that the offers answer.
        self.layout, self.problem, self.cause = "", "", ""
        self.take(offers[0].keywords if offers else {})

    @property
    def options(self) -> Options:
        return with_keywords(self._options, self.keywords)

    def line(self) -> str:
        """The line to keep; or, for a call from Python, the keywords to add to it."""
        if line := self.options.line:
            return str(line)
        return ", ".join(f"{name}={value!r}" for name, value in self.keywords.items())

    def take(self, keywords: dict[str, Any]) -> None:
        """Try these keywords. If they fail, the roles stay as chosen and `problem` says why."""
        given = self._options.given()
        self.keywords = {k: v for k, v in keywords.items() if v is not None or k in given}
        self.trial, self.problem, self._run.stop[0] = None, "", 0
        with self._run as run:
            try:
                self._probed = self._probed or [probed(self._source, self._options, run)]
                self.trial = tried(self.keywords, self._probed[0], self._options, run)
            except MiningError as error:
                self.problem = str(error)
                with suppress(MiningError):
                    table = self._probed and table_of(self._probed[0], self.options)
                    self.preview = table.preview if table else None
                return
        self._show(self.trial)

    def _show(self, trial: Trial) -> None:
        self.keywords, readers = trial.keywords, trial.dataset.readers
        if not readers:  # typed baskets, or a matrix
            table = None
            with suppress(MiningError):
                table = table_of(self._probed[0], self.options)
            self.preview = table.preview if table else None
            self.layout = trial.dataset.reading.layout or "lines"
            columns = self.preview.columns if self.preview else ()
            self.roles = {column.index: "item" for column in columns}
            return
        plan, self.preview = readers[0].plan, readers[0].table.preview
        self.layout = plan.layout
        self.roles = {c.index: role for role, c in plan.attributes.items() if role in ROLES}
        self.roles |= {column.index: "item" for column in plan.items}
        self.roles |= {column.index: "basket" for column in plan.key}
        self.roles |= {plan.name.index: "names"} if plan.name else {}

    def set_layout(self, layout: str) -> None:
        """The columns are guessed anew for it."""
        self.layout = layout
        self.take(self._without_columns() | {"layout": layout})

    def set_rows(self, **keywords: object) -> None:
        """Change the separator or the header, which makes other columns."""
        unnamed = dict.fromkeys(["layout", "weight", "customer", "date"])
        self.take(self._without_columns() | unnamed | keywords)

    def _without_columns(self) -> dict[str, Any]:
        named = [*_OF_COLUMNS, *["names"] * ("names" in self.roles.values())]
        return self.keywords | dict.fromkeys(named)

    def set_role(self, index: int, role: str) -> None:
        assert self.preview is not None
        was, has_one_item = self.roles.get(index, ""), self.layout in ("long", "list")
        keywords, roles = self._without_columns() | {"layout": self.layout}, self.roles
        if role == "item" and has_one_item:  # any names were those of the other item
            roles = {at: own for at, own in roles.items() if own not in ("item", "names")}
        elif role not in ("", "basket", "item"):
            roles = {at: own for at, own in roles.items() if own != role}
        self.roles = roles | {index: role}
        names = {
            own: [self.preview.reference(at) for at in sorted(self.roles) if self.roles[at] == own]
            for own in ROLES
        }
        is_named_only = self.trial and self.trial.dataset.reading.id in names["basket"]
        keywords["basket"] = None if is_named_only and role != "basket" else names["basket"] or None
        keywords |= {"names": names["names"][0]} if names["names"] else {}
        if has_one_item:
            keywords["item"] = next(iter(names["item"]), None)
        else:
            items = [at for at in sorted(self.roles) if self.roles[at] == "item"]
            keywords["columns"] = as_ranges(self.preview, items, self.layout) or None
        for own in {was, role} & {"weight", "customer", "date"}:
            keywords[own] = next(iter(names[own]), None if role else False)
        self.take(keywords)

    def mined(self) -> Result:
        """Mine all the rows. If they raise a further question, its offers become this form's."""
        options = self.options
        try:
            result = run_job(self._source, options)
        except UnclearError as question:
            merged = (
                own._replace(keywords=self.keywords | own.keywords) for own in question.offers
            )
            self.cause, self.offers = question.cause, list(merged)
            self.take(self.offers[0].keywords)
            raise MiningError(f"{question.cause} Choose above, and mine again.") from None
        if options.line and (name := options.line.flags.get("output")) and current_shell():
            current_shell().user_ns[name] = result
        return result
