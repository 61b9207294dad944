"""Long item names, shortened so that no two of one data set look alike."""

from collections import Counter
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from fim_magics.display.markup import plain
from fim_magics.labels import Labels

_KNOWN: WeakKeyDictionary[Labels, dict[int, dict[str, str]]] = WeakKeyDictionary()


def short_names(items: Iterable[object], labels: Labels, width: int = 60) -> list[str]:
    """The names of some of the labels, each within `width` unless it then reads as another."""
    texts = [plain(item) for item in items]
    if all(len(text) <= width for text in texts):
        return texts
    by_width = _KNOWN.setdefault(labels, {})
    if width not in by_width:
        by_width[width] = _shortened([plain(text) for text in labels.texts], width)
    return [by_width[width].get(text, text) for text in texts]


def _shortened(texts: Iterable[str], width: int) -> dict[str, str]:
    # In sorted order, the name that shares the longest start with another is its neighbour.
    long = ["", *sorted(text for text in texts if len(text) > width), ""]
    short = {
        text: _around(text, max(_shared_start(text, other) for other in (before, after)), width)
        for before, text, after in zip(long, long[1:], long[2:], strict=False)
    }
    uses = Counter(short.values())
    return {text: name for text, name in short.items() if uses[name] == 1}


def _shared_start(first: str, second: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _around(text: str, differs_at: int, width: int) -> str:
    """The start of the text and, if that does not reach it, the word in which it differs."""
    half = width // 2
    word = max(text.rfind(" ", 0, differs_at) + 1, differs_at - half // 2)
    if word <= half:
        return plain(text, width)
    return f"{text[: half - 1]}…{plain(text[word:], width - half)}"
