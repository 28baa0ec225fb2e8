"""Run notebooks afresh and save them in the form in which they are committed.

    python tools/refresh_notebooks.py [NOTEBOOK...]

With no argument, the whole course. A notebook that fails to run is left as it was.
"""

import argparse
import copy
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

ROOT = Path(__file__).resolve().parents[1]
MOST_KILOBYTES = 550
CELL_SECONDS = 900  # only a hang takes this long
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"file_extension": ".py", "name": "python", "pygments_lexer": "ipython3"},
}
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
PROGRESS_BAR = re.compile(r"\r[^\n]*\n?")
MACHINE_PATH = re.compile(
    r"(?<![\w.~/:-])/(?:home|Users|root|tmp|private|var|usr|opt|work)/\w\S*|\b[A-Z]:\\Users\\\S*"
)


def course_notebooks() -> list[Path]:
    folder = ROOT / "notebooks"
    return [*sorted(folder.glob("*.ipynb")), *sorted(folder.glob("labs/*.ipynb"))]


def formatted(path: Path) -> NotebookNode:
    """The notebook at `path`, with its code as `ruff format` would leave it."""
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", path.name]
    done = subprocess.run(command, input=path.read_bytes(), capture_output=True, cwd=ROOT)
    if done.returncode:
        raise ValueError(done.stderr.decode().strip())
    return nbformat.reads(done.stdout.decode(), as_version=4)


def executed(notebook: NotebookNode) -> NotebookNode:
    """A normalised copy, run from top to bottom in a fresh kernel and an empty folder."""
    notebook = copy.deepcopy(notebook)
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip()]
    # With no folders to search, "python3" is this interpreter, whatever kernels are installed.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(notebook, manager, timeout=CELL_SECONDS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "notebook").resolve()
        folder.mkdir()
        if os.name == "posix":  # no ports, so notebooks that run side by side cannot race for one
            manager.transport, manager.ip = "ipc", str(Path(scratch, "kernel"))
        environment = os.environ | {
            "IPYTHONDIR": str(Path(scratch, "ipython")),
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
        }
        client.execute(cwd=folder, env=environment, cleanup_kc=True)
    return normalised(notebook, folder)


def normalised(notebook: NotebookNode, folder: Path) -> NotebookNode:
    """Rid a notebook that ran in `folder` of all that belongs to one run or one machine."""
    repeats: Counter[str] = Counter()
    for cell in notebook.cells:
        digest = hashlib.sha256(cell.source.encode()).hexdigest()[:8]
        repeats[digest] += 1
        cell.id = digest if repeats[digest] == 1 else f"{digest}-{repeats[digest]}"
        if cell.cell_type == "code":
            cell.outputs = lasting_outputs(cell.outputs)
            for number, output in enumerate(cell.outputs):
                for holder, key in texts_in(output):
                    holder[key] = portable(holder[key], folder, f"{cell.id}_{number}")
        tags = cell.metadata.get("tags", ())
        folded = {"jupyter": {"source_hidden": True}} if "check" in tags else {}
        cell.metadata = ({"tags": tags} if tags else {}) | folded
    return nbformat.v4.new_notebook(cells=notebook.cells, metadata=METADATA)


def lasting_outputs(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Drop progress bars, turn widgets into their pictures, and join text that came in pieces."""
    kept: list[NotebookNode] = []
    for output in outputs:
        if output.output_type == "stream":
            if output.name == "stderr":
                output.text = PROGRESS_BAR.sub("", output.text).lstrip("\n")
            if kept and kept[-1].get("name") == output.name:
                kept[-1].text += output.text
            elif output.text:
                kept.append(output)
            continue
        if "bgs-saved" in output.get("data", {}).get("text/html", ""):
            continue  # an explorer's note for a reopened notebook
        if WIDGET_VIEW in output.get("data", ()):
            output.data = {kind: data for kind, data in output.data.items() if is_picture(kind)}
        if "data" not in output or any(output.data.values()):  # a finished bar leaves a blank
            kept.append(output)
    return kept


def portable(text: str, folder: Path, table_id: str) -> str:
    for prefix in (folder, Path(sys.prefix), ROOT):
        text = text.replace(f"{prefix}{os.sep}", "")
    text = re.sub(r" at 0x[0-9a-fA-F]+>", ">", text.replace(str(folder), "."))
    return re.sub(r'(?<=[#"])T_[0-9a-f]{5}', f"T_{table_id}", text)  # pandas draws these at random


def is_picture(kind: str) -> bool:
    return kind.startswith("image/")


def holds_picture(output: NotebookNode) -> bool:
    return any(map(is_picture, output.get("data", ())))


def texts_in(output: NotebookNode) -> list[tuple[NotebookNode, str]]:
    """Where an output keeps its text, as (dictionary, key) pairs."""
    if output.output_type == "stream":
        return [(output, "text")]
    kinds = sorted(output.get("data", ()))  # a file has them in this order, a kernel in any
    return [(output.data, kind) for kind in kinds if kind.startswith("text/")]


def footage_settings(notebook: NotebookNode) -> list[str]:
    """Every value but None that the notebook gives to FOOTAGE."""
    code = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    values = re.findall(r"^\s*FOOTAGE\s*(?::[^=\n]+)?=(?!=)([^#\n]*)", code, re.MULTILINE)
    return [value.strip() for value in values if value.strip() != "None"]


def kilobytes(notebook: NotebookNode) -> int:
    return len(nbformat.writes(notebook).encode()) // 1000


def faults(notebook: NotebookNode) -> Iterator[str]:
    """The reasons why a notebook should not be committed as it stands."""
    if (size := kilobytes(notebook)) > MOST_KILOBYTES:
        yield f"it is too large: {size} kB, where {MOST_KILOBYTES} kB is the most"
    if "widgets" in notebook.metadata:
        yield "it holds widget state"
    for value in footage_settings(notebook):
        yield f"FOOTAGE is {value}, not None"
    for number, cell in enumerate(notebook.cells, 1):
        texts = [cell.source]
        for output in cell.get("outputs", ()):
            texts += [holder[key] for holder, key in texts_in(output)]
            if output.output_type == "error":
                yield f"cell {number} holds an error: {output.ename}"
            if output.get("name") == "stderr":
                yield f"cell {number} holds a warning: {output.text.strip()[:300]}"
            if WIDGET_VIEW in output.get("data", ()):
                yield f"cell {number} holds a widget"
        if path := MACHINE_PATH.search("\n".join(texts)):
            yield f"cell {number} holds a path of one machine: {path[0]}"


def refresh(path: Path) -> bool:
    """Refresh one notebook and report on it. True if it is fit to commit."""
    try:
        notebook = formatted(path)
        if footage_settings(notebook):
            raise ValueError("Set FOOTAGE to None: pictures of real footage are not committed.")
        start = time.perf_counter()
        notebook = executed(notebook)
    except (OSError, ValueError, CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        cause = re.sub(r"\x1b\[[\d;]*m", "", str(error))  # the kernel colours its tracebacks
        print(f"{path.name}: failed, and left as it was\n{cause}", file=sys.stderr)
        return False
    seconds = time.perf_counter() - start
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    draft.replace(path)
    print(f"{path.name}: {kilobytes(notebook)} kB, {seconds:.1f} s", flush=True)
    found = list(faults(notebook))
    for fault in found:
        print(f"{path.name}: {fault}", file=sys.stderr)
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, the whole course")
    fit = [refresh(path) for path in parser.parse_args().notebooks or course_notebooks()]
    return 0 if all(fit) else 1


if __name__ == "__main__":
    sys.exit(main())
