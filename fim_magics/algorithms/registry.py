"""One record for each algorithm. Its module is imported only when it runs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Algorithm:
    """What the rest of the package needs to know of an algorithm."""

    title: str
    # A function `(Scanner, Task) -> Patterns` in this folder, as "module.function".
    function: str
    # The options that only some algorithms take.
    options: tuple[str, ...] = ()
    # It holds all the baskets, so it cannot stream. It mines closed and maximal sets directly.
    depth_first: bool = False
    exact: bool = True
    hash_tables: int = 0
    # It starts on chunks or on a sample.
    mines_parts: bool = False


_HASHING = ("buckets", "hash")
_SAMPLING = ("sample", "sample_baskets", "sample_support", "seed")

ALGORITHMS = {
    "apriori": Algorithm("Apriori", "apriori.mine"),
    "pcy": Algorithm("PCY", "pcy.mine", _HASHING, hash_tables=1),
    "multistage": Algorithm("Multistage", "pcy.multistage", _HASHING, hash_tables=2),
    "multihash": Algorithm("Multihash", "pcy.multihash", _HASHING, hash_tables=2),
    "fpgrowth": Algorithm("FP-Growth", "fpgrowth.mine", ("order",), depth_first=True),
    "eclat": Algorithm("Eclat", "eclat.mine", depth_first=True),
    "son": Algorithm("SON", "son.mine", ("chunks", "cluster"), mines_parts=True),
    "toivonen": Algorithm("Toivonen", "toivonen.mine", _SAMPLING, mines_parts=True),
    "sample": Algorithm("Sample", "sample.mine", _SAMPLING, exact=False, mines_parts=True),
}
# What `--algorithm` takes. `search.searcher` turns auto into one of the others.
CHOICES = {"auto": Algorithm("auto", "", ("cluster",))} | ALGORITHMS


def algorithms_taking(option: str) -> list[str]:
    """The choices for which an option has a meaning."""
    return [name for name, record in CHOICES.items() if option in record.options] or list(CHOICES)
