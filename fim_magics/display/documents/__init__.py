"""Files for a reader who has no notebook: the report and the workbook."""

from fim_magics.display.documents.report import write_report
from fim_magics.display.documents.workbook import write_workbook
from fim_magics.display.view import View
from fim_magics.results.replacing import FilePath, replacing
from fim_magics.runtime.run import Run

WRITERS = {".html": write_report, ".xlsx": write_workbook}


def write(view: View, path: FilePath, kind: str) -> None:
    with replacing(path, view.result._files) as draft, Run(view.result.options) as run:
        view.make_rules()
        WRITERS[kind](view, draft, run)
