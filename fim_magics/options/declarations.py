"""Every option, declared once. Keywords, flags, help, completion and `%config` come from here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from fim_magics.errors import MiningError, did_you_mean
from fim_magics.options import parsers
from fim_magics.options.thresholds import Amount, Ratio, Support

if TYPE_CHECKING:
    from fim_magics.options.command_line import CommandLine

ALGORITHMS = (
    "auto", "apriori", "pcy", "multistage", "multihash", "fpgrowth", "eclat", "son", "toivonen",
    "sample",
)  # fmt: skip
HASHING = ("pcy", "multistage", "multihash")
SAMPLING = ("toivonen", "sample")
LAYOUTS = ("lines", "long", "onehot", "table", "list")

THRESHOLDS = "Thresholds"
ALGORITHM = "Algorithm"
PATTERNS = "Which patterns"
READING = "Reading"
SHAPING = "Shaping items"
RESOURCES = "Resources"
LEARNING = "Learning"


@dataclass(frozen=True)
class Declaration:
    """How one option is written, checked and explained. No `metavar` means an on/off flag."""

    group: str
    metavar: str
    parse: parsers.Parser
    help: str
    short: str = ""
    repeats: bool = False
    choices: tuple[str, ...] = ()
    algorithms: tuple[str, ...] = ALGORITHMS


def _option(
    group: str, metavar: str, parse: parsers.Parser, help: str, default: Any = None, **more: Any
) -> Any:
    declaration = Declaration(group, metavar, parse, help, **more)
    return field(default=default, metadata={"declaration": declaration})


def _switch(group: str, help: str, default: bool | None = False) -> Any:
    return _option(group, "", parsers.switch, help, default)


def _repeated(group: str, metavar: str, help: str, **more: Any) -> Any:
    return _option(group, metavar, parsers.several, help, (), repeats=True, **more)


def _count(group: str, metavar: str, help: str, default: int | None = None, **more: Any) -> Any:
    return _option(group, metavar, parsers.whole(1, 2**31 - 1), help, default, **more)


def _choice(group: str, choices: tuple[str, ...], help: str, **more: Any) -> Any:
    return _option(group, "NAME", parsers.one_of(choices), help, choices=choices, **more)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The checked options of one job. Make them with `Options().updated(...)`."""

    support: Support | None = _option(
        THRESHOLDS, "AMOUNT", Support.parse,
        "Least support: a count (3), a share (0.03 or 3%), or one for each size (2:1%,3:0.5%). "
        "Default: what gives about 1,000 itemsets.",
        short="-s",
    )  # fmt: skip
    confidence: Ratio | None = _option(
        THRESHOLDS, "SHARE", Ratio.parse_share,
        "Least confidence of a rule. Default: 0.5, lowered if that leaves no rule.",
        short="-c",
    )  # fmt: skip
    lift: Ratio | None = _option(THRESHOLDS, "NUMBER", Ratio.parse, "Least lift of a rule.")
    min: tuple[tuple[str, Ratio], ...] = _option(
        THRESHOLDS, "MEASURE=VALUE", parsers.measure_floors, "Least value of any measure.", (),
        repeats=True,
    )  # fmt: skip
    top: int | None = _count(THRESHOLDS, "K", "The K most frequent itemsets, ties included.")

    algorithm: str = _choice(
        ALGORITHM, ALGORITHMS, "The algorithm to run. Default: auto.", default="auto", short="-a"
    )
    buckets: int | None = _count(ALGORITHM, "N", "Buckets in a hash table.", algorithms=HASHING)
    hash: Callable[[Any, Any], int] | None = _option(
        ALGORITHM, "$FUNCTION", parsers.function,
        "A function of two items whose value, modulo the buckets, is their bucket.",
        algorithms=HASHING,
    )  # fmt: skip
    order: tuple[object, ...] = _repeated(
        ALGORITHM, "ITEM", "The order of equally frequent items in the tree.",
        algorithms=("fpgrowth",),
    )  # fmt: skip
    chunks: int | None = _count(
        ALGORITHM, "N", "Cut the baskets into N contiguous chunks.", algorithms=("son",)
    )
    sample: Amount | None = _option(
        ALGORITHM, "AMOUNT", Amount.parse, "Size of the sample: a share or a count.",
        algorithms=SAMPLING,
    )  # fmt: skip
    sample_baskets: tuple[int, ...] = _option(
        ALGORITHM, "POSITIONS", parsers.positions, "The sample itself, counted from 1: 1,2,4,5.",
        (), algorithms=SAMPLING,
    )  # fmt: skip
    sample_support: Amount | None = _option(
        ALGORITHM, "AMOUNT", Amount.parse, "The lowered threshold, within the sample.",
        algorithms=SAMPLING,
    )  # fmt: skip
    seed: int = _option(
        ALGORITHM, "N", parsers.whole(0), "Seed of the sample. Default: 0.", 0, algorithms=SAMPLING
    )

    closed: bool = _switch(PATTERNS, "Only itemsets with no superset of the same count.")
    maximal: bool = _switch(PATTERNS, "Only itemsets with no frequent superset.")
    min_size: int = _count(PATTERNS, "N", "Fewest items in a pattern.", 1)
    max_size: int | None = _count(PATTERNS, "N", "Most items in a pattern.")
    max_lhs: int | None = _count(PATTERNS, "N", "Most items in an antecedent.")
    max_rhs: int | None = _count(PATTERNS, "N", "Most items in a consequent.")
    contains: tuple[object, ...] = _repeated(PATTERNS, "ITEM", "Patterns hold all of these.")
    exclude: tuple[object, ...] = _repeated(PATTERNS, "ITEM", "Remove these from every basket.")
    lhs: tuple[object, ...] = _repeated(PATTERNS, "ITEM", "Antecedents hold one of these.")
    rhs: tuple[object, ...] = _repeated(PATTERNS, "ITEM", "Consequents hold only these.")
    non_redundant: bool = _switch(PATTERNS, "Drop a rule if a simpler one is as confident.")
    significant: Ratio | None = _option(
        PATTERNS, "ALPHA", Ratio.parse_share, "Only rules that pass a corrected Fisher test."
    )
    best: int | None = _count(PATTERNS, "K", "A varied short list of K rules.")

    layout: str | None = _choice(READING, LAYOUTS, "How the data is laid out. Default: inferred.")
    basket: tuple[object, ...] = _repeated(READING, "COLUMN", "The column that names a basket.")
    item: object = _option(READING, "COLUMN", parsers.as_given, "The column that holds the items.")
    columns: tuple[object, ...] = _repeated(
        READING, "COLUMN", "The columns to use, by name or as first:last."
    )
    sep: str | None = _option(READING, "CHAR", parsers.text, "The separator. Default: inferred.")
    header: bool | None = _switch(READING, "Whether the first row names the columns.", None)
    encoding: str | None = _option(READING, "NAME", parsers.text, "Encoding. Default: detected.")
    sheet: object = _option(READING, "NAME", parsers.as_given, "The sheet of a workbook.")
    ignore_case: bool = _switch(READING, "Merge items that differ only by letter case.")
    where: tuple[object, ...] = _repeated(READING, "TEST", 'Keep rows that pass: "Quantity > 0".')
    names: object = _option(
        READING, "SOURCE", parsers.as_given, "Names for item ids: a column, a mapping or a file."
    )
    customer: object = _option(
        READING, "COLUMN", parsers.as_given, "The customer's column; adds the measure `customers`."
    )

    taxonomy: object = _option(
        SHAPING, "SOURCE", parsers.as_given, "Each item's ancestors: a dict, a frame or a file."
    )
    levels: tuple[object, ...] = _repeated(
        SHAPING, "COLUMN", "The taxonomy's columns to use, in order."
    )
    level: object = _option(SHAPING, "NAME", parsers.as_given, "Mine one taxonomy level alone.")
    bins: object = _option(
        SHAPING, "BINS", parsers.as_given,
        "Intervals for a table's numbers: 4, age=3 or age=18,40,65.", repeats=True,
    )  # fmt: skip
    absent: tuple[object, ...] = _repeated(SHAPING, "ITEM", "Add `not ITEM` where it is missing.")
    transpose: bool = _switch(SHAPING, "Swap baskets and items.")
    max_basket: int | None = _count(SHAPING, "N", "Drop baskets of more than N items.")

    jobs: int | None = _option(
        RESOURCES, "N", parsers.whole(1, 1024), "Threads. Default: all cores."
    )
    memory: int | None = _option(
        RESOURCES, "SIZE", parsers.byte_size,
        "Working memory, such as 2GB. Default: half of what this process may use.",
    )  # fmt: skip
    limit: int = _count(
        RESOURCES, "N", "Most itemsets, and most rules, to return. Default: 50 million.", 50_000_000
    )
    cluster: object = _option(
        RESOURCES, "$CLIENT", parsers.as_given, "Run SON on a Dask client or scheduler address.",
        algorithms=("auto", "son"),
    )  # fmt: skip

    explain: bool = _switch(LEARNING, "Show the algorithm's steps.")
    compare: bool = _switch(LEARNING, "Run every algorithm and compare their work.")
    check: bool = _switch(LEARNING, "Verify the result against mlxtend.")

    # No option: the line that gave these options, for the lines that are offered back.
    line: "CommandLine | None" = field(default=None, compare=False, repr=False)

    def updated(self, keywords: Mapping[str, object]) -> "Options":
        """These options with some changed. None gives an option its default back."""
        changes: dict[str, Any] = {}
        for name, value in keywords.items():
            if name not in DECLARATIONS:
                raise MiningError(f"There is no option {name!r}.{did_you_mean(name, DECLARATIONS)}")
            parse = DECLARATIONS[name].parse
            changes[name] = DEFAULTS[name] if value is None else parse(value, flag_of(name))
        options = replace(self, **changes, line=None)
        options._refuse_clashes()
        return options

    def given(self, *groups: str) -> dict[str, Any]:
        """The options that differ from their defaults, in some groups or in all."""
        return {
            name: value
            for name, declared in DECLARATIONS.items()
            if (not groups or declared.group in groups)
            and (value := getattr(self, name)) is not DEFAULTS[name]
            and (DEFAULTS[name] is None or value != DEFAULTS[name])
        }

    def _refuse_clashes(self) -> None:
        given = self.given()
        for name in given:
            allowed = DECLARATIONS[name].algorithms
            if self.algorithm not in allowed:
                raise MiningError(
                    f"{flag_of(name)} has no meaning for the algorithm {self.algorithm}. "
                    f"Remove it, or use --algorithm {' or '.join(allowed)}."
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
    ("cluster", "chunks"),
    ("cluster", "compare"),
)

_FIELDS = [f for f in fields(Options) if f.metadata]
DECLARATIONS: dict[str, Declaration] = {f.name: f.metadata["declaration"] for f in _FIELDS}
DEFAULTS: dict[str, Any] = {f.name: f.default for f in _FIELDS}


def flag_of(name: str) -> str:
    """The flag of a keyword: `max_size` is `--max-size`."""
    return "--" + name.replace("_", "-")
