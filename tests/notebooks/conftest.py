from magic.shell import run, shell  # noqa: F401
