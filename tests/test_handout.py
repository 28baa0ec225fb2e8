"""Writing the course out, from the checkout and from a wheel."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from bgs_core.course import material, stored_result, write_lessons
from bgs_core.course.handout import without_solutions

ROOT = Path(__file__).resolve().parents[1]


def contents(folder):
    paths = [*folder.glob("*.ipynb"), *folder.glob("labs/*.ipynb")]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def blanked(cell):
    return "".join(without_solutions(new_notebook(cells=[cell]))["cells"][0]["source"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            "def f(x):\n    # BEGIN SOLUTION\n    y = x\n    return y\n    # END SOLUTION\n\nf(1)",
            "def f(x):\n    ...  # your code here\n\nf(1)",
        ),
        (
            "# BEGIN SOLUTION\na = 1\nb = g(\n    c=a\n)\n# END SOLUTION\nb",
            "b = ...  # your code here\nb",
        ),
        ("# BEGIN SOLUTION\nprint(1)\n# END SOLUTION", "...  # your code here"),
    ],
)
def test_code_gives_way_to_a_blank_that_runs(source, expected):
    assert blanked(new_code_cell(source)) == expected


def test_a_written_answer_gives_way_to_an_invitation():
    cell = new_markdown_cell("Why?\n\n<!-- BEGIN SOLUTION -->\nBecause.\n<!-- END SOLUTION -->")
    assert blanked(cell) == "Why?\n\n*Your answer here.*"


@pytest.mark.parametrize("words", [["BEGIN"], ["END"], ["BEGIN", "BEGIN", "END"]])
def test_unpaired_markers_are_refused(words):
    with pytest.raises(ValueError, match="SOLUTION is"):
        blanked(new_code_cell("".join(f"# {word} SOLUTION\nx = 1\n" for word in words)))


def test_students_get_whole_lessons_and_bare_labs(tmp_path):
    folder = tmp_path / "week [1]" / "café"
    handout = write_lessons(folder)
    originals, copies = contents(ROOT / "notebooks"), contents(folder)
    assert copies.keys() == originals.keys()
    assert handout.startswith(f"Wrote {len(originals)} of {len(originals)} notebooks")
    assert sum(name.startswith("labs/") for name in copies) == 5
    for name, content in copies.items():
        if name.startswith("labs/"):
            lab = json.loads(content)
            nbformat.validate(lab)
            assert b"SOLUTION" not in content
            assert b"Your answer here" in content
            assert not any(cell.get("outputs") for cell in lab["cells"])
        else:
            assert content == originals[name]


def test_the_lecturer_gets_everything(tmp_path):
    write_lessons(str(tmp_path), solutions=True)
    assert contents(tmp_path) == contents(ROOT / "notebooks")


@pytest.mark.parametrize("solutions", [False, True])
def test_a_students_work_is_never_overwritten(tmp_path, solutions):
    write_lessons(tmp_path)
    lost, *_, edited = sorted(tmp_path.rglob("*.ipynb"))
    lost.unlink()
    edited.write_text("three hours of work")
    handout = write_lessons(tmp_path, solutions)
    assert edited.read_text() == "three hours of work"
    assert handout.startswith("Wrote 1 of")
    assert edited.name in handout
    assert handout.count(".ipynb") == (5 if solutions else 1)
    assert edited.name in str(handout)


def test_a_file_in_the_folders_place_is_an_error(tmp_path):
    (tmp_path / "course").write_text("notes")
    with pytest.raises(OSError, match="course"):
        write_lessons(tmp_path / "course")
    assert (tmp_path / "course").read_text() == "notes"


def test_stored_results_keep_names_as_text(tmp_path, monkeypatch):
    monkeypatch.setattr(material, "RESULTS", tmp_path)
    (tmp_path / "scores.csv").write_text("method,clip,precision\nNA,007,\nmine,008,0.5\n")
    table = stored_result("scores")
    assert table.loc[0, ["method", "clip"]].tolist() == ["NA", "007"]
    assert table["precision"].isna().tolist() == [True, False]
    with pytest.raises(ValueError, match=r"no stored result 'score'\. There are: scores"):
        stored_result("score")


def build(target, project):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    [archive] = (project / "dist").iterdir()
    return archive


def test_a_wheel_built_from_the_sdist_carries_the_course(tmp_path):
    project, site = tmp_path / "project", tmp_path / "site"
    for name in ("bgs_core", "notebooks"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, project)
    notebooks = contents(project / "notebooks")
    litter = ["labs/.ipynb_checkpoints/a-checkpoint.ipynb", "Untitled1.ipynb", "drive.mp4"]
    for path in [*(f"notebooks/{name}" for name in litter), "data/results/probe.csv"]:
        (project / path).parent.mkdir(parents=True, exist_ok=True)
        (project / path).write_text("tp\n7\n")

    with tarfile.open(build("sdist", project)) as sdist:
        sdist.extractall(tmp_path / "unpacked", filter="data")
    [unpacked] = (tmp_path / "unpacked").iterdir()
    with zipfile.ZipFile(build("wheel", unpacked)) as wheel:
        wheel.extractall(site)
        assert not [name for name in wheel.namelist() if name.endswith(tuple(litter))]
    assert {path.name.split("-")[0] for path in site.iterdir()} == {"bgs_core"}

    script = (
        "from bgs_core import course; course.write_lessons('out', solutions=True);"
        "print(course.stored_result('probe').tp[0])"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert int(printed) == 7
    assert contents(tmp_path / "out") == notebooks
