"""Every option, declared once. Keywords, flags, help, completion and `%config` come from here."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from enum import Flag, auto
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from fim_magics.algorithms.registry import CHOICES, algorithms_taking
from fim_magics.arrays import INT32_MAX
from fim_magics.errors import MiningError, counted, did_you_mean
from fim_magics.options import parsers
from fim_magics.options.layouts import LAYOUTS
from fim_magics.options.thresholds import Amount, Ratio, Support

if TYPE_CHECKING:
    from fim_magics.options.command_line import CommandLine

FORMATS = ("csv", "typed", "excel", "parquet", "json", "jsonl", "arff", "orange", "spmf")
CLEANINGS = ("quantities", "totals", "and")
# docs/input-formats.md has an example of each.
NOTATIONS = (
    "comments", "footer", "subheader", "rownames", "apostrophes", "floats",
    "html", "latex", "borders", "bullets", "emphasis", "underscores", "angles", "r", "frame",
    "stops", "stacked", "brackets", "numbering", "colons", "arrows", "equals", "dashes", "tabs",
    "ids", "keys", "columns",
)  # fmt: skip


class Stage(Flag):
    """Where on the data's way an option acts."""

    FILE = auto()  # how a file's bytes become rows
    LAYOUT = auto()  # how rows become baskets
    CLEAN = auto()  # what is taken off or left out of any source
    ATTRIBUTE = auto()  # a column that is kept beside the items
    LABEL = auto()  # what the items are called
    SHAPE = auto()  # which items and baskets there are
    METHOD = auto()  # how the search is made
    FREQUENT = auto()  # which itemsets are frequent
    CONSTRAIN = auto()  # which of those are wanted
    SPLIT = auto()  # which ways to split an itemset into a rule are tried
    FILTER = auto()  # which of those rules stay, each judged by itself
    PICK = auto()  # a short list of those
    LIMIT = auto()  # how large a result may be
    RUN = auto()  # the threads, memory and machines
    REPORT = auto()  # what is shown beside the result

    READ = FILE | LAYOUT | CLEAN | ATTRIBUTE
    TRANSFORM = LABEL | SHAPE
    ITEMSETS = FREQUENT | CONSTRAIN
    RULE_TESTS = SPLIT | FILTER
    ANY = READ | TRANSFORM | METHOD | ITEMSETS | RULE_TESTS | PICK | LIMIT | RUN | REPORT


@dataclass(frozen=True)
class Declaration:
    """How one option is written, checked and explained, and what it affects."""

    stage: Stage
    # What the help calls its value; empty for an on/off flag. ITEM and COLUMN get completed.
    metavar: str
    parse: parsers.Parser
    help: str
    short: str = ""
    # The reverse of `parse`: the values that a line gives for a checked one.
    write: Callable[[Any], list[object]] = parsers.listed
    repeats: bool = False
    # Whether it takes False, written `--no-NAME`, which rules out a guess.
    may_be_off: bool = False
    choices: tuple[str, ...] = ()
    # `narrows(new, old)` holds if the new value only takes patterns away. Items come as sets.
    narrows: Callable[[Any, Any], bool] | None = None
    # Whether it can keep an itemset, and yet drop its "subsets" or its frequent "supersets".
    drops: tuple[str, ...] = ()

    @property
    def names_items(self) -> bool:
        return self.metavar == "ITEM"

    @property
    def names_measures(self) -> bool:
        return self.metavar == "MEASURE=VALUE"

    @property
    def names_columns(self) -> bool:
        """Whether it names columns of the data."""
        return self.metavar in ("COLUMN", "TEST") and self.stage in Stage.READ


def _option(
    stage: Stage, metavar: str, parse: parsers.Parser, help: str, default: Any = None, **more: Any
) -> Any:
    declaration = Declaration(stage, metavar, parse, help, **more)
    return field(default=default, metadata={"declaration": declaration})


def _switch(stage: Stage, help: str, default: bool | None = False, **more: Any) -> Any:
    return _option(stage, "", parsers.switch, help, default, **more)


def _repeated(stage: Stage, metavar: str, help: str, **more: Any) -> Any:
    return _option(stage, metavar, parsers.several, help, (), repeats=True, **more)


def _count(stage: Stage, metavar: str, help: str, default: int | None = None, **more: Any) -> Any:
    return _option(stage, metavar, parsers.whole(1, INT32_MAX), help, default, **more)


def _choice(stage: Stage, choices: tuple[str, ...], help: str, **more: Any) -> Any:
    return _option(stage, "NAME", parsers.one_of(choices), help, choices=choices, **more)


def _object(stage: Stage, metavar: str, help: str, **more: Any) -> Any:
    return _option(stage, metavar, parsers.snapshot, help, **more)


def _names(stage: Stage, choices: tuple[str, ...], help: str) -> Any:
    parse, write = parsers.some_of(choices), parsers.listed_names
    choices = (*choices, "none")
    return _option(stage, "NAME", parse, help, choices=choices, repeats=True, write=write)


def _by_column(metavar: str, parse: parsers.Parser, help: str) -> Any:
    return _option(Stage.LAYOUT, metavar, parsers.by_column(parse), help, (), repeats=True)


def _bounds(help: str, *, is_ceiling: bool) -> Any:
    parse, write = parsers.measure_bounds(is_ceiling=is_ceiling), parsers.listed_pairs
    return _option(Stage.FILTER, "MEASURE=VALUE", parse, help, (), repeats=True, write=write)


_Bounds = tuple[tuple[str, Ratio], ...]
_Hash = Callable[[Any, Any], int]
_SIDES = Stage.CONSTRAIN | Stage.SPLIT
_HIGHER, _LOWER = operator.ge, operator.le
_MORE, _FEWER = operator.ge, operator.le
_SUBSETS, _SUPERSETS = ("subsets",), ("supersets",)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The checked options of one job. Make them with `Options().updated(...)`."""

    # fmt: off
    support: Support | None = _option(
        Stage.FREQUENT, "AMOUNT", Support.parse,
        "Least support: a count (3), a share (0.03 or 3%), or one for each size (2:1%,3:0.5%). "
        "Default: what gives about 1,000 itemsets of two or more items.",
        short="-s",
    )
    confidence: Ratio | None = _option(
        Stage.SPLIT, "SHARE", Ratio.parse_share,
        "Least confidence of a rule. Default: 0.5, lowered if that leaves no rule.",
        short="-c", narrows=_HIGHER,
    )
    lift: Ratio | None = _option(
        Stage.FILTER, "NUMBER", Ratio.parse, "Least lift of a rule.", narrows=_HIGHER
    )
    min: _Bounds = _bounds("Least value of any measure.", is_ceiling=False)
    max: _Bounds = _bounds("Greatest value of any measure.", is_ceiling=True)
    top: int | None = _count(Stage.FREQUENT, "K", "The K most frequent itemsets, ties included.")

    algorithm: str = _choice(
        Stage.METHOD, tuple(CHOICES), "The algorithm to run. Default: auto.", default="auto",
        short="-a",
    )
    buckets: int | tuple[int, ...] | None = _option(
        Stage.METHOD, "N", parsers.one_or_more(parsers.whole(1, INT32_MAX)),
        "Buckets in a hash table. Repeat it for the second table.", repeats=True,
    )
    hash: _Hash | tuple[_Hash, ...] | None = _option(
        Stage.METHOD, "$FUNCTION", parsers.one_or_more(parsers.function),
        "A function of two items that gives their bucket, modulo any --buckets. Repeat it for the "
        "second table.", repeats=True,
    )
    order: tuple[object, ...] = _repeated(
        Stage.METHOD, "ITEM", "The order of equally frequent items in the tree."
    )
    chunks: int | None = _count(Stage.METHOD, "N", "Cut the baskets into N contiguous chunks.")
    sample: Amount | None = _option(
        Stage.METHOD, "AMOUNT", Amount.parse, "Size of the sample: a share or a count."
    )
    sample_baskets: tuple[int, ...] = _option(
        Stage.METHOD, "POSITIONS", parsers.positions,
        "The sample itself, counted from 1: 1,2,4,5.", (),
    )
    sample_support: Amount | None = _option(
        Stage.METHOD, "AMOUNT", Amount.parse, "The lowered threshold, within the sample."
    )
    seed: int = _option(Stage.METHOD, "N", parsers.whole(0), "Seed of the sample. Default: 0.", 0)

    closed: bool = _switch(
        Stage.FREQUENT, "Only itemsets with no superset of the same count.",
        drops=_SUBSETS + _SUPERSETS,
    )
    maximal: bool = _switch(
        Stage.FREQUENT, "Only itemsets with no frequent superset.", drops=_SUBSETS + _SUPERSETS
    )
    min_size: int = _count(
        Stage.CONSTRAIN, "N", "Fewest items in a pattern.", 1, narrows=_HIGHER, drops=_SUBSETS
    )
    max_size: int | None = _count(
        Stage.CONSTRAIN, "N", "Most items in a pattern.", narrows=_LOWER, drops=_SUPERSETS
    )
    max_lhs: int | None = _count(
        _SIDES, "N", "Most items in an antecedent.", narrows=_LOWER, drops=_SUPERSETS
    )
    max_rhs: int | None = _count(_SIDES, "N", "Most items in a consequent.", narrows=_LOWER)
    contains: tuple[object, ...] = _repeated(
        Stage.CONSTRAIN, "ITEM", "Patterns hold all of these.", narrows=_MORE, drops=_SUBSETS
    )
    exclude: tuple[object, ...] = _repeated(Stage.SHAPE, "ITEM", "Remove these from every basket.")
    lhs: tuple[object, ...] = _repeated(
        _SIDES, "ITEM", "Antecedents hold one of these.", narrows=_FEWER, drops=_SUBSETS
    )
    rhs: tuple[object, ...] = _repeated(
        _SIDES, "ITEM", "Consequents hold only these.", narrows=_FEWER, drops=_SUBSETS
    )
    non_redundant: bool = _switch(Stage.FILTER, "Drop a rule if a simpler one is as confident.")
    significant: Ratio | None = _option(
        Stage.FILTER, "ALPHA", Ratio.parse_share, "Only rules that pass a corrected Fisher test."
    )
    one_way: bool = _switch(Stage.PICK, "Of the rules from one itemset, only the most confident.")
    best: int | None = _count(Stage.PICK, "K", "A varied short list of K rules, by evidence.")

    layout: str | None = _choice(Stage.LAYOUT, tuple(LAYOUTS), "How the data is laid out.")
    basket: tuple[object, ...] = _repeated(
        Stage.LAYOUT, "COLUMN", "Rows that share this column's value are one basket."
    )
    item: object = _object(Stage.LAYOUT, "COLUMN", "The column that holds the items.")
    columns: tuple[object, ...] = _repeated(
        Stage.LAYOUT, "COLUMN", "The columns to use, by name or as first:last."
    )
    header: bool | None = _switch(Stage.FILE, "Whether the first row names the columns.", None)
    sep: str | None = _option(
        Stage.FILE, "TEXT", parsers.any_text, 'The separator; "" splits into letters.'
    )
    encoding: str | None = _option(Stage.FILE, "NAME", parsers.text, "Encoding. Default: detected.")
    sheet: object = _object(Stage.FILE, "NAME", "The sheet of a workbook.")
    per_file: bool = _switch(Stage.LAYOUT, "Each file numbers its own baskets.")
    where: tuple[object, ...] = _repeated(
        Stage.LAYOUT, "TEST", 'Keep rows that pass: "Quantity > 0".'
    )
    names: object = _object(
        Stage.LABEL, "SOURCE", "Names for item ids: a column, a mapping or a file."
    )
    name_columns: tuple[object, ...] = _repeated(
        Stage.LABEL, "HEADING", "In the table of names, the column of ids and then that of names."
    )
    weight: object = _object(
        Stage.ATTRIBUTE, "COLUMN", "How many times each row or basket counts.", may_be_off=True
    )
    customer: object = _object(
        Stage.ATTRIBUTE, "COLUMN", "The customer's column; adds the measure `customers`.",
        may_be_off=True,
    )
    date: object = _object(Stage.ATTRIBUTE, "COLUMN", "Each basket's date.", may_be_off=True)
    value: tuple[object, ...] = _repeated(
        Stage.ATTRIBUTE, "COLUMN",
        "A row's money is the product of these columns; adds the measure `extra_revenue`.",
    )
    by: object = _object(
        Stage.ATTRIBUTE, "COLUMN",
        "Segments to compare: a column, or a date's with :month, :quarter, :year, :weekday or "
        ":hour.",
    )
    outcome: object = _object(
        Stage.LABEL, "ITEM", "Explain this with a short list of rules: COLUMN=VALUE, or an item."
    )
    date_format: tuple[str, ...] = _by_column(
        "FORMAT", parsers.date_format,
        "How dates are written: %d/%m/%Y, excel, unix or unix-ms. COLUMN=FORMAT is for one column.",
    )
    decimal: tuple[str, ...] = _by_column(
        "MARK", parsers.decimal_mark, "The decimal mark: . or ,. COLUMN=MARK is for one column."
    )
    literal: bool = _switch(Stage.CLEAN, "Change no label, but for trimming and Unicode's NFC.")
    clean: tuple[str, ...] | None = _names(
        Stage.CLEAN, CLEANINGS, "Take quantities off items, drop totals, or split items at `and`."
    )
    placeholders: str | None = _choice(
        Stage.CLEAN, ("drop", "empty", "keep"),
        "What to do with items such as NONE; `empty` keeps their baskets. Default: drop.",
    )
    ignore_case: bool | None = _switch(
        Stage.LABEL,
        "Merge items that differ only by letter case. Default: the words of a file or a cell.",
        None,
    )
    keep_returns: bool = _switch(Stage.CLEAN, "Keep the rows with a negative quantity.")
    guess: bool | None = _switch(
        Stage.CLEAN, "Whether to guess what the flags leave open about the baskets.", None
    )
    format: str | None = _choice(Stage.FILE, FORMATS, "The kind of file.")
    skip: int | None = _option(
        Stage.FILE, "N", parsers.whole(0, 100_000), "Rows of titles to skip, empty ones aside."
    )
    notation: tuple[str, ...] | None = _names(
        Stage.FILE, NOTATIONS, "The marks in the text that are no data."
    )
    id: object = _object(Stage.LAYOUT, "COLUMN", "The column that names each row's basket.")
    item_sep: str | None = _option(
        Stage.LAYOUT, "TEXT", parsers.any_text, "The separator within a list of items."
    )
    mark: tuple[object, ...] = _repeated(Stage.LAYOUT, "TEXT", "A one-hot cell that means yes.")
    blank: tuple[object, ...] = _repeated(Stage.LAYOUT, "TEXT", "A one-hot cell that means no.")
    numbers: tuple[object, ...] = _repeated(
        Stage.LAYOUT, "COLUMN", "A table's columns that --bins cuts into intervals."
    )
    quantity: object = _object(Stage.LAYOUT, "COLUMN", "The column that is negative for a return.")
    fill: tuple[object, ...] = _repeated(
        Stage.LAYOUT, "COLUMN", "A column that only each basket's first row fills."
    )
    taxonomy: object = _object(
        Stage.SHAPE, "SOURCE", "Each item's ancestors: a dict, a frame or a file."
    )
    levels: tuple[object, ...] = _repeated(
        Stage.SHAPE, "COLUMN", "The taxonomy's columns to use, in order."
    )
    level: object = _object(Stage.SHAPE, "NAME", "Mine one taxonomy level alone.")
    bins: object = _object(
        Stage.LABEL, "BINS", "Intervals for a table's numbers: 4, age=3 or age=18,40,65.",
        repeats=True,
    )
    absent: tuple[object, ...] = _repeated(
        Stage.SHAPE, "ITEM", "Add `not ITEM` where it is missing."
    )
    transpose: bool = _switch(Stage.SHAPE, "Swap baskets and items.")
    max_basket: int | None = _count(Stage.SHAPE, "N", "Drop baskets of more than N items.")

    jobs: int | None = _option(
        Stage.RUN, "N", parsers.whole(1, 1024), "Threads. Default: all cores."
    )
    memory: int | None = _option(
        Stage.RUN, "SIZE", parsers.byte_size,
        "Working memory, such as 2GB. Default: half of what this process may use.",
    )
    limit: int = _count(
        Stage.LIMIT, "N", "Most itemsets, and most rules, to return. Default: 50 million.",
        50_000_000,
    )
    cluster: object = _object(
        Stage.RUN, "$CLIENT", "Run SON on a Dask client or scheduler address."
    )

    explain: bool = _switch(Stage.METHOD | Stage.REPORT, "Show the algorithm's steps.")
    compare: bool = _switch(Stage.REPORT, "Run every algorithm and compare their work.")
    check: bool = _switch(Stage.REPORT, "Verify the result against mlxtend.")
    # fmt: on

    # No option: the line that gave these options, for the lines that are offered back.
    line: "CommandLine | None" = field(default=None, compare=False, repr=False)

    def updated(self, keywords: Mapping[str, object]) -> Self:
        """These options with some changed. None gives an option its default back."""
        changes: dict[str, Any] = {}
        for name, value in keywords.items():
            if name not in DECLARATIONS:
                ours = known_elsewhere_as(name)
                advice = f" Use {ours}=." if ours else did_you_mean(name, DECLARATIONS)
                raise MiningError(f"There is no option {name!r}.{advice}")
            parse = DECLARATIONS[name].parse
            changes[name] = DEFAULTS[name] if value is None else parse(value, flag_of(name))
        options = replace(self, **changes, line=None)
        options._refuse_clashes()
        return options

    def given(self, stages: Stage = Stage.ANY) -> dict[str, Any]:
        """The options that differ from their defaults, in some stages or in all."""
        return {name: getattr(self, name) for name in self.differing(_ALL_DEFAULT, stages)}

    def differing(self, other: "Options", stages: Stage) -> list[str]:
        own, others = vars(self), vars(other)
        return [name for name in names_in(stages) if not _same(own[name], others[name])]

    def only(self, stages: Stage) -> "Options":
        """The options of some stages, with every other at its default."""
        return Options(**self.given(stages), line=self.line)

    def without(self, *names: str) -> Self:
        return replace(self, **{name: DEFAULTS[name] for name in names})

    def keeps(self, relatives: str) -> bool:
        """Whether the "subsets", or the frequent "supersets", of a wanted itemset are wanted."""
        by_size = self.support is not None and self.support.by_size
        given = self.given(Stage.ITEMSETS)
        return not by_size and not any(relatives in DECLARATIONS[name].drops for name in given)

    def __getstate__(self) -> dict[str, Any]:
        # A connection cannot be copied, so a copy reaches the cluster by its address.
        scheduler = getattr(self.cluster, "scheduler", None)
        return vars(self) | {"cluster": getattr(scheduler, "address", self.cluster), "line": None}

    def _refuse_clashes(self) -> None:
        given = self.given()
        for name in given:
            if self.algorithm not in (allowed := algorithms_taking(name)):
                raise MiningError(
                    f"{flag_of(name)} has no meaning for the algorithm {self.algorithm}. "
                    f"Remove it, or use --algorithm {' or '.join(allowed)}."
                )
        n_tables = CHOICES[self.algorithm].hash_tables
        for name in ("buckets", "hash"):
            if isinstance(values := given.get(name), tuple) and len(values) > n_tables:
                advice = "Remove one, or use --algorithm multistage or multihash."
                raise MiningError(
                    f"{flag_of(name)} is given {len(values)} times, and {self.algorithm} has "
                    f"{counted(n_tables, 'hash table')}. {advice if n_tables == 1 else 'Keep two.'}"
                )
        for first, second in _CLASHES:
            if first in given and second in given:
                raise MiningError(
                    f"{flag_of(first)} and {flag_of(second)} cannot be used together. Remove one."
                )
        if self.algorithm == "sample" and self.sample_baskets and self.seed:
            raise MiningError("--seed has no meaning when --sample-baskets is given. Remove one.")
        if self.support and self.support.by_size and (self.maximal or self.top):
            raise MiningError(
                f"{'--maximal' if self.maximal else '--top'} needs one support for all sizes, "
                f"not {self.support}."
            )
        if self.max_size is not None and self.min_size > self.max_size:
            raise MiningError(
                f"--min-size {self.min_size} is above --max-size {self.max_size}. Change one."
            )


_CLASHES = (
    ("closed", "maximal"),
    ("sample", "sample_baskets"),
    ("basket", "id"),
    ("outcome", "transpose"),
    ("cluster", "chunks"),
    ("cluster", "compare"),
)

_FIELDS = [f for f in fields(Options) if f.metadata]
DECLARATIONS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in _FIELDS}
DEFAULTS: dict[str, Any] = {f.name: f.default for f in _FIELDS}
_ALL_DEFAULT = Options()


@cache
def names_in(stages: Stage) -> tuple[str, ...]:
    """The options that act in any of these stages."""
    return tuple(name for name, declared in DECLARATIONS.items() if declared.stage & stages)


def _same(old: Any, new: Any) -> bool:
    if old is new or type(old) is not type(new):
        return old is new
    try:
        return bool(old.equals(new) if hasattr(old, "equals") else old == new)
    except ValueError:  # arrays compare cell by cell
        return False


def flag_of(name: str) -> str:
    """The flag of a keyword: `max_size` is `--max-size`."""
    return "--" + name.replace("_", "-")


# What textbooks, mlxtend and arules call our options.
_ELSEWHERE = {
    "minsup": "support", "minsupport": "support", "supp": "support", "minconf": "confidence",
    "minconfidence": "confidence", "conf": "confidence", "minthreshold": "confidence",
    "minlift": "lift", "maxlen": "max_size", "minlen": "min_size", "antecedent": "lhs",
    "consequent": "rhs", "delimiter": "sep", "threads": "jobs", "njobs": "jobs",
}  # fmt: skip


def known_elsewhere_as(name: str) -> str | None:
    return _ELSEWHERE.get(name.lower().replace("-", "").replace("_", ""))
