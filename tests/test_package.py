"""The package as a whole: the order of its folders, and its cache of compiled code."""

import ast
import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "bgs_core"
SOURCES = sorted(PACKAGE.rglob("*.py"))
# Each may import only those before it.
ORDER = "_base cleaning methods footage scenes bound evaluation display course studies export cli"


def name_of(path):
    return path.relative_to(PACKAGE).with_suffix("").parts


def imported_by(path):
    """The names inside the package that a file imports, wherever in it, as tuples of parts."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = name_of(path)[: -node.level] + tuple(
                node.module.split(".") if node.module else ()
            )
            yield from ((*module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            assert "bgs_core" not in ast.unparse(node), f"{path}: import by a relative name"


def test_a_folder_imports_only_those_below_it():
    rank = ORDER.split().index
    for path in (path for path in SOURCES if path != PACKAGE / "__init__.py"):
        above = [name for name in imported_by(path) if rank(name[0]) > rank(name_of(path)[0])]
        assert not above, f"{path} imports {above}"


def test_no_files_import_each_other_in_a_circle():
    graph = {
        name_of(path): {part for name in imported_by(path) for part in (name, name[:-1])}
        for path in SOURCES
    }
    assert set(TopologicalSorter(graph).static_order()) >= graph.keys()


@pytest.fixture
def copy(tmp_path):
    """A copy of the package, with a kernel whose helper is in another file."""
    folder = tmp_path / "bgs_core"
    shutil.copytree(PACKAGE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "helper.py").write_text("from ._base.jit import inlined\nvalue = inlined(lambda: 1)")
    (folder / "caller.py").write_text(
        "from ._base.jit import kernel\nfrom .helper import value\n@kernel\ndef f(): return value()"
    )
    return folder


def answer_and_cache_hits(copy, **environment):
    code = "from bgs_core.caller import f; print(f(), sum(f.stats.cache_hits.values()))"
    others = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=copy.parent, env=others | environment).split()


def test_compiled_code_is_kept_until_any_file_is_edited(copy):
    assert [answer_and_cache_hits(copy) for _ in range(2)] == [[b"1", b"0"], [b"1", b"1"]]
    (copy / "helper.py").write_text((copy / "helper.py").read_text().replace("1", "2"))
    assert answer_and_cache_hits(copy) == [b"2", b"0"]


def test_with_no_writable_folder_kernels_compile_in_memory(copy):
    (blocked := copy / "__pycache__").touch()  # a file in the way stops even root
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], str(blocked))
    assert [answer_and_cache_hits(copy, **nowhere) for _ in range(2)] == [[b"1", b"0"]] * 2
