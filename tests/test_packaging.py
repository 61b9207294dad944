import ast
import re
import sys
import tomllib
from collections import Counter
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def normal(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_library_is_declared():
    extras = [PROJECT["optional-dependencies"][name] for name in ("excel", "dask", "check")]
    declared = {
        normal(entry) for entries in (PROJECT["dependencies"], *extras) for entry in entries
    }
    imported = set()
    for path in (ROOT / "fim_magics").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    providers = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"fim_magics"}
    assert {normal(providers[name][0]) for name in libraries} <= declared


def test_no_class_name_is_used_twice():
    sources = [path.read_text(encoding="utf-8") for path in (ROOT / "fim_magics").rglob("*.py")]
    names = Counter(re.findall(r"^class (\w+)", "\n".join(sources), re.M))
    assert len(names) > 100
    assert [name for name, uses in names.items() if uses > 1] == []
