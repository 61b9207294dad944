"""A reading: the flags that say everything about how one source is read."""

from dataclasses import dataclass, field, replace
from typing import Any

from fim_magics.options.declarations import Options, Stage

# What a guess finds out about each basket. It changes no basket, and serves only the findings.
ROLES = ("customer", "date")
_OF_A_READING = Stage.READ | Stage.LABEL


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """The user's flags for reading, and those that a guess added, which `guessed` names."""

    guessed: frozenset[str] = field(default=frozenset(), compare=False)

    @classmethod
    def of(cls, options: Options) -> "Reading":
        return cls(**options.given(_OF_A_READING))

    def completed(self, **guesses: Any) -> "Reading":
        """With each guess that no flag has settled. Lists of values must be tuples."""
        given = self.given(_OF_A_READING)
        new = {name: own for name, own in guesses.items() if name not in given and own is not None}
        return replace(self, **new, guessed=self.guessed.union(new))

    @property
    def may_guess(self) -> bool:
        return self.guess is not False

    @property
    def guessed_roles(self) -> list[str]:
        return [role for role in ROLES if role in self.guessed]

    def without_guessed_roles(self) -> "Reading":
        return replace(self.without(*self.guessed_roles), guessed=self.guessed - set(ROLES))

    def has(self, notation: str) -> bool:
        return notation in (self.notation or ())

    @property
    def placeholder_rule(self) -> str:
        return self.placeholders or ("keep" if self.literal else "drop")

    def keywords(self) -> dict[str, Any]:
        """What to give `mine` or `read_baskets` to read in just this way."""
        flags = self.without_guessed_roles().without("outcome").given(_OF_A_READING)
        return {name: list(own) if type(own) is tuple else own for name, own in flags.items()}
