"""Marks the tutorials' exercises. The answers are below, so look away."""

from collections.abc import Iterable
from fractions import Fraction
from numbers import Real

ANSWERS: dict[str, tuple[object, str]] = {
    "1.1": (11, "Count single items too, and remember that exactly 2 baskets is enough."),
    "1.2": (0.5, "Of the baskets with coffee, what share also has sugar? Give a fraction."),
    "1.3": ({"bread", "coffee"}, "Name the items on the left of the rules that end in milk."),
    "2.1": (0.175, "Divide by the baskets with bread this time. Give a fraction."),
    "2.2": (0.833, "Find the confidence first, then divide it by the support of bread."),
    "2.3": (8.75, "The confidence stays as it was. What happens to the support of bread?"),
    "3.1": ({"ab", "c", "d"}, "A single item is maximal if it is in no frequent pair."),
    "3.2": (9, "List the non-empty subsets of both, and count c only once."),
    "3.3": (14, "Every distinct basket is closed, and so is whatever some baskets share."),
    "4.1": ({"abc", "abd"}, "A triple needs all three of its pairs."),
    "4.2": ({"ab", "ac", "cd"}, "Pairs with e fill buckets too, although e is too rare."),
    "5.1": (3, "Only two items are left. One basket starts a path of its own."),
    "5.2": ({"beans", "rice"}, "Add up each item over the three paths above salsa."),
    "5.3": ({1, 3}, "Keep the basket numbers that are in all three items' sets."),
    "6.1": (50, "The chunk has an eighth of the baskets."),
    "6.2": (12, "The local threshold is 1, so whatever is in any basket is a candidate."),
    "6.3": ({"e", "ab", "ac", "ad", "bc", "bd"}, "An item that the sample lacks is in it too."),
    "7.1": ("PIZZA SAUCE", "Filter with rhs and max_lhs, then sort by lift."),
    "7.2": (0.601, "Mine `later` in the same way, or use evaluate. Give a fraction."),
    "8.1": (5, "The option rhs names what a consequent may hold."),
    "8.2": (7, "A closed itemset has no superset of the same count."),
}


def check(exercise: str, answer: object) -> None:
    """Say whether an answer is right, and give a hint if it is not."""
    expected, hint = ANSWERS[exercise]
    if answer is ...:
        print("Put your answer in place of the three dots, and run the cell.")
    elif _same(answer, expected):
        print("✓ Right.")
    else:
        print(f"✗ Not yet. {hint}")


def _same(answer: object, expected: object) -> bool:
    if isinstance(answer, str) and isinstance(expected, Real):
        answer = _number(answer)
    if isinstance(expected, float):
        return isinstance(answer, Real) and abs(float(answer) - expected) < 0.0051
    if isinstance(expected, int):
        return isinstance(answer, Real) and answer == expected
    return _spelled(answer) == _spelled(expected)


def _number(text: str) -> object:
    """The value of "1/2", "0.5" or "50%"; any other text as it is."""
    bare = text.replace(" ", "")
    try:
        return Fraction(bare.removesuffix("%")) / (100 if bare.endswith("%") else 1)
    except (ValueError, ZeroDivisionError):
        return text


def _spelled(answer: object) -> set[str]:
    """Order and letter case do not count: "ab", "BA" and {"a", "b"} are one itemset."""

    def letters(part: object) -> str:
        text = "".join(map(str, part)) if isinstance(part, Iterable) else str(part)
        return "".join(sorted(filter(str.isalnum, text.casefold())))

    several = isinstance(answer, Iterable) and not isinstance(answer, str)
    return set(map(letters, answer if several else [answer]))
