"""`%mine` and `%%mine`: split the line, call `mine`, return the result."""

from typing import Any

from fim_magics.magic.completion import add_completion
from fim_magics.magic.input_transformer import ShowResults, mend_cell
from fim_magics.magic.magics import MineMagics
from fim_magics.runtime.notebook import watch_cells


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext fim_magics` runs. Loading again keeps the `%config` defaults."""
    if mend_cell in shell.input_transformers_cleanup:
        return
    shell.register_magics(MineMagics(shell))
    shell.input_transformers_cleanup.append(mend_cell)
    shell.ast_transformers.append(ShowResults())
    add_completion(shell)
    watch_cells(shell)
