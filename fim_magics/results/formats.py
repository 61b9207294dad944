"""What a file's extension promises, so that no format is written under another's name."""

from pathlib import PurePath

from fim_magics.errors import MiningError, brief

WRITTEN = (".html", ".xlsx", ".csv", ".tsv", ".parquet")
_ALIASES = {".htm": ".html", ".tab": ".tsv", ".pq": ".parquet"}
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
# Formats that people may expect and that nothing here writes.
_FOREIGN = (
    ".xls", ".xlsm", ".xlsb", ".ods", ".json", ".jsonl", ".xml", ".pdf", ".png", ".jpg", ".svg",
    ".docx", ".pptx", ".md", ".zip", ".xz", ".feather", ".arrow", ".pkl", ".pickle", ".ipynb",
)  # fmt: skip


def format_of(path: object, allowed: tuple[str, ...], unnamed: str | None = None) -> str:
    """The format to write, among those `allowed`. An extension that names none means `unnamed`.

    >>> format_of("rules.TSV.gz", WRITTEN), format_of("shop.fim", WRITTEN, ".parquet")
    ('.tsv', '.parquet')
    """
    name = PurePath(str(path).lower())
    is_packed = name.suffix in COMPRESSIONS
    suffix = PurePath(name.stem).suffix if is_packed else name.suffix
    suffix = _ALIASES.get(suffix, suffix)
    if suffix == ".txt" and unnamed != ".csv":  # it promises text, but of no one kind
        unnamed = None
    chosen = suffix if suffix in WRITTEN + _FOREIGN else unnamed
    if chosen not in allowed or (is_packed and chosen not in (".csv", ".tsv")):
        is_ours = chosen in WRITTEN and not is_packed
        advice = ", or use result.save(), which writes that format" if is_ours else ""
        raise MiningError(
            f"{brief(str(path), 200)} does not name a format that this writes. End the name in "
            f"{' or '.join(allowed)}{advice}."
        )
    return chosen
