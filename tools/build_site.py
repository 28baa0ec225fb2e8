"""Build the website and each lesson's slides from the saved notebooks, with Quarto.

python tools/build_site.py [FOLDER]        by default, build/site
"""

import argparse
import base64
import io
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from PIL import Image

from bgs_core.course.handout import without_solutions

ROOT = Path(__file__).resolve().parents[1]
LESSONS = sorted(ROOT.glob("notebooks/*.ipynb"))
LABS = sorted(ROOT.glob("notebooks/labs/*.ipynb"))
PAGES = [*ROOT.glob("docs/*.md"), *ROOT.glob("*.md"), ROOT / "data/README.md"]
PICTURES = [ROOT / "docs/cover.jpg"]
MARK = ".bgs-site"  # a folder with this in it is ours to replace
SLIDE_LINES = 20  # of text
DECK = {"width": 1280, "height": 720, "scrollable": True, "auto-stretch": False, "css": "/site.css"}
ANSWER = re.compile(r"<details>.*?</details>", re.DOTALL)

Cell = dict[str, Any]


def for_quarto(text: str, page: Path, prefix: str = "") -> str:
    """Links lead only to pages of the site. MathML has no \\tag, so numbers are written out."""

    def link(found: re.Match[str]) -> str:
        words, target, anchor = found[1], found[2], found[3] or ""
        path = (page.parent / target).resolve()
        if path not in {*LESSONS, *LABS, *PAGES, *PICTURES}:
            return words
        target = target.replace("README", "index")
        return f"[{words}]({prefix}{target}{anchor})"

    text = re.sub(r"\[([^\]]+)\]\((?!https?:)([^)#\s]+)(#[^)]*)?\)", link, text)
    return re.sub(r"\\tag\{(\w+)\}", r"\\qquad (\1)", text)


def titled(text: str, **settings: Any) -> tuple[str, str]:
    """Quarto's header, made of the first line; and the other lines."""
    heading, _, rest = text.partition("\n")
    return f"---\n{json.dumps({'title': heading.lstrip('# ')} | settings)}\n---\n", rest


def text_cell(text: str, kind: str = "markdown") -> Cell:
    return {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}


def shown_cells(notebook: dict[str, Any], path: Path, prefix: str = "") -> Iterator[Cell]:
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            yield text_cell(for_quarto("".join(cell["source"]), path, prefix))
        elif "check" not in cell["metadata"].get("tags", ()):
            yield cell


def parts_of(cell: Cell) -> Iterator[tuple[Cell, float]]:
    """What must stay on one slide, with its height in lines: a paragraph, code, or an output."""
    if cell["cell_type"] == "markdown":
        for part in re.findall(
            r"<details>.*?</details>|```.*?```|\S.*?(?=\n\n|\Z)", "".join(cell["source"]), re.DOTALL
        ):
            tall = (
                part.count("\n") + 1
                if part[0] in "|`"
                else len(part) / 100 + 3 * part.count("$$") / 2
            )
            yield text_cell(part), 1 if ANSWER.match(part) else tall + 0.7
        return
    if cell["source"][0].startswith(("def ", "class ")) or "plain" in cell["metadata"].get(
        "tags", ()
    ):
        yield text_cell(f"```python\n{''.join(cell['source'])}\n```"), 0.7 * len(cell["source"]) + 1
    for output in cell["outputs"]:  # a deck shows no cell's own code
        data = output.get("data", {"text/plain": output.get("text")})
        tall = 0.8 * len(data["text/plain"]) + 1
        if pictures := [content for kind, content in data.items() if kind.startswith("image/")]:
            width, height = Image.open(io.BytesIO(base64.b64decode("".join(pictures[0])))).size
            tall = min(30 * height / width, SLIDE_LINES - 3)
        yield cell | {"outputs": [output]}, tall


def as_slides(cells: list[Cell]) -> Iterator[Cell]:
    """A heading starts a slide, and so does whatever would overfill one."""
    used, heading = 0.0, "## The question"
    for part, tall in (part for cell in cells for part in parts_of(cell)):
        if part["cell_type"] == "markdown" and (
            found := re.match(r"#{2,3} (.*)", part["source"][0])
        ):
            used, heading = 0, f"## {found[1]}"
            continue
        if not used or used + tall > SLIDE_LINES:
            yield text_cell(heading)
            used = 2
        used += tall
        yield part


def write_notebook(notebook: dict[str, Any], header: str, cells: list[Cell], path: Path) -> None:
    cells = [text_cell(header, "raw"), *cells]
    cells = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook | {"cells": cells}), encoding="utf-8")


def stage(folder: Path) -> None:
    """Lay out the pages as Quarto wants them."""
    shutil.copytree(ROOT / "site", folder)
    for page in [*PAGES, *PICTURES]:
        target = folder / str(page.relative_to(ROOT)).replace("README", "index")
        target.parent.mkdir(exist_ok=True)
        if page in PICTURES:
            shutil.copy(page, target)
        else:
            text = for_quarto(page.read_text(encoding="utf-8"), page)
            target.write_text("".join(titled(text)), encoding="utf-8")
    decks = ["---\ntitle: Slides\n---\n\nPress space to go on. A slide that is too tall scrolls.\n"]
    for path in LESSONS + LABS:
        notebook = json.loads(path.read_bytes())
        notebook = without_solutions(notebook) if path in LABS else notebook
        first, *cells = shown_cells(notebook, path)
        header, opening = titled("".join(first["source"]))
        write_notebook(
            notebook, header, [text_cell(opening), *cells], folder / path.relative_to(ROOT)
        )
        if path in LESSONS:
            first, *cells = shown_cells(notebook, path, prefix="../notebooks/")
            header, opening = titled(
                "".join(first["source"]), format={"revealjs": DECK}, search=False
            )
            slides = list(as_slides([text_cell(opening), *cells]))
            write_notebook(notebook, header, slides, folder / "slides" / path.name)
            decks.append(f"- [{first['source'][0].strip('# ').strip()}](slides/{path.name})")
    (folder / "slides.md").write_text("\n".join(decks), encoding="utf-8")


def build(out: Path) -> None:
    if not (quarto := shutil.which("quarto")):
        sys.exit("This needs Quarto: install it from quarto.org, or from conda-forge.")
    if out.exists() and any(out.iterdir()) and not (out / MARK).exists():
        sys.exit(f"{out} holds other files; name a new folder.")
    with tempfile.TemporaryDirectory() as scratch:
        stage(source := Path(scratch, "site"))
        subprocess.run([quarto, "render", source, "--log-level", "warning"], check=True)
        for page in source.glob("_site/**/*.html"):
            # For any table in an output, Quarto adds the scripts that widgets would need.
            text = page.read_text(encoding="utf-8")
            text = re.sub(
                r'<script src="https?://.*?</script>|<script[^>]*>define\(.*?</script>', "", text
            )
            page.write_text(text, encoding="utf-8")
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(source / "_site", out)
    (out / MARK).touch()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build" / "site")
    build(folder := parser.parse_args().folder.expanduser())
    print(
        f"Open {folder / 'index.html'}. For the search, serve it: python -m http.server -d {folder}"
    )
