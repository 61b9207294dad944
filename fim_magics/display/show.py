"""Pick the form in which an object is shown."""


def as_text(shown: object) -> str:
    return f"<{type(shown).__name__}>"
