"""A file that is sent on holds nothing private, and writing it leaves nothing behind."""

import signal
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

import fim_magics as fm

ROWS = "".join(f"{n},gin\n{n},{'tonic' if n % 2 else 'lime'}\n" for n in range(50))


def content_of(path):
    if path.suffix != ".xlsx":
        return path.read_bytes()
    with zipfile.ZipFile(path) as book:
        return b"".join(map(book.read, book.namelist()))


@pytest.mark.parametrize("name", ["out.html", "out.xlsx", "out.parquet"])
def test_a_shared_file_has_no_folder_and_no_skipped_text(run, name):
    Path("private").mkdir()
    texts = {
        "shop.csv": f"Exported for a secret client\n\norder,item\n{ROWS}Total,7531\n",
        "names.csv": "id,name\ngin,Gin\ntonic,Tonic\nlime,Lime\n",
        "kinds.csv": "item,parent\ngin,spirit\n",
    }
    for file, text in texts.items():
        Path("private", file).write_text(text)
    sides = {"names": "private/names.csv", "taxonomy": Path("private/kinds.csv").absolute()}
    fm.mine(Path("private/shop.csv").absolute(), **sides).save(name)
    shown = run(f"%mine private/sh*.csv --names private/names.csv --save private/{name}")
    assert "secret" in " ".join(shown.notes)
    for content in map(content_of, (Path(name), Path("private", name))):
        assert b"shop.csv" in content
        assert b"Skipped 1 row above the data." in content
        assert [word for word in (b"private", b"secret", b"Total,7531") if word in content] == []


def test_the_line_of_a_view_does_not_save_again(run):
    explorer = run("%mine shop.csv -s 2 --save a.html").explore()
    assert explorer.command == "%mine shop.csv -s 2"


def test_a_cell_is_measured_as_excel_measures_it(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = fm.mine([["🍎" * 9000, "🍏" * 9000]], support=1)
    with pytest.raises(fm.LimitError, match="36,002 characters"):
        result.to_excel(tmp_path / "a.xlsx")
    assert not any(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="Windows gives a process no last word")
@pytest.mark.parametrize("is_threaded", [False, True])
def test_a_write_that_is_cut_off_leaves_nothing(tmp_path, is_threaded):
    script = f"""
import signal, threading
from fim_magics.results.replacing import replacing
started = threading.Event()
def write():
    with replacing("a.csv", ()) as draft:
        draft.write_text("half")
        started.set()
        threading.Event().wait() if {is_threaded} else signal.raise_signal(signal.SIGTERM)
threading.Thread(target=write, daemon=True).start() if {is_threaded} else write()
started.wait()
"""
    status = subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode
    assert status == (0 if is_threaded else -signal.SIGTERM)
    assert not any(tmp_path.iterdir())


def test_half_a_character_is_spelled_out_where_it_cannot_stay(tmp_path):
    result = fm.mine([["a\ud800", "b"]] * 3)
    for extension in ("csv", "xlsx", "html"):
        result.save(path := tmp_path / f"a.{extension}")
        assert b"ud800" in content_of(path)
    assert ["a\\ud800"] in result.rules.to_arrow()["antecedents"].to_pylist()
    assert list(result.recommend(["b"])["item"]) == ["a\ud800"]
    assert set(result.together()["item"]) == {"a\ud800", "b"}
