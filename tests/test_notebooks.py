"""Every committed notebook runs, says what the code says today, and is fit to publish."""

import copy
import difflib
import importlib.util
import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

TOOL = Path(__file__).resolve().parents[1] / "tools" / "refresh_notebooks.py"
spec = importlib.util.spec_from_file_location(TOOL.stem, TOOL)
tool = importlib.util.module_from_spec(spec)
spec.loader.exec_module(tool)

every_notebook = pytest.mark.parametrize("path", tool.course_notebooks(), ids=lambda p: p.stem)


def transcript(notebook):
    """What a reader sees, line by line, but for pixels and the text of cells tagged `timing`."""
    for number, cell in enumerate(notebook.cells, 1):
        for output in cell.get("outputs", ()):
            if tool.holds_picture(output):
                yield f"cell {number}: a figure"
            elif "timing" not in cell.metadata.get("tags", ()):
                for holder, key in tool.texts_in(output):
                    text = holder[key]
                    if key == "text/html":
                        text = re.sub(r"<style.*?</style>|<[^>]*>", " ", text, flags=re.DOTALL)
                    lines = (" ".join(line.split()) for line in text.splitlines())
                    yield from (f"cell {number}: {line}" for line in lines if line)


def differences(committed, fresh):
    lines = list(transcript(committed)), list(transcript(fresh))
    return "\n".join(difflib.unified_diff(*lines, "committed", "fresh", n=1, lineterm=""))


@pytest.mark.slow
@every_notebook
def test_committed_outputs_match_a_fresh_run(path):
    committed = nbformat.read(path, as_version=4)
    assert not tool.footage_settings(committed)
    fresh = tool.executed(committed)
    assert not list(tool.faults(fresh))
    if changes := differences(committed, fresh):
        pytest.fail(f"Reread the prose, then run tools/{TOOL.name} on {path.name}:\n{changes}")


@every_notebook
def test_committed_notebook_is_fit_to_publish(path):
    committed = nbformat.read(path, as_version=4)
    nbformat.validate(committed)
    assert not list(tool.faults(committed))
    tidy = tool.normalised(copy.deepcopy(committed), path.parent)
    assert tidy == committed, f"It was edited and not refreshed: run tools/{TOOL.name} on it."


UNTIDY = [
    "import os, sys, time, tqdm, ipywidgets\nx=[1,\n 2]",
    "for i in tqdm.trange(2):\n    print(i, flush=True)\n    time.sleep(0.11)",
    "print(os.path.abspath('masks.png'), os.listdir(), object())",
    "display({'text/plain': ''}, raw=True)\nipywidgets.IntSlider()",
    "bundle = ipywidgets.IntSlider()._repr_mimebundle_() | {'image/png': 'AAAA'}\n"
    "display(bundle, raw=True)",
    "6 * 7",
    "6 * 7",
]


def write(path, *sources):
    cells = [new_markdown_cell("# Title"), *map(new_code_cell, sources)]
    nbformat.write(new_notebook(cells=cells), path)
    return path


@pytest.fixture(scope="module")
def refreshed_path(tmp_path_factory):
    path = write(tmp_path_factory.mktemp("refresh") / "untidy.ipynb", *UNTIDY)
    assert tool.refresh(path)
    return path


@pytest.fixture
def refreshed(refreshed_path):
    return nbformat.read(refreshed_path, as_version=4)


def test_refreshing_leaves_nothing_of_the_run(refreshed):
    title, imports, bar, paths, slider, explorer, answer, again = refreshed.cells
    assert imports.source.endswith("x = [1, 2]")
    assert [output.text for output in bar.outputs] == ["0\n1\n"]
    assert paths.outputs[0].text == "masks.png [] <object object>\n"
    assert slider.outputs == []
    assert [output.data for output in explorer.outputs] == [{"image/png": "AAAA"}]
    assert title.metadata == answer.metadata == {}
    assert answer.id != again.id
    assert "widgets" not in refreshed.metadata


def test_refreshing_is_repeatable_to_the_byte(refreshed_path, tmp_path):
    second = write(tmp_path / "second.ipynb", *UNTIDY)
    tool.refresh(second)
    assert second.read_bytes() == refreshed_path.read_bytes()


@pytest.mark.parametrize("source", ["1 / 0", "x = (", "FOOTAGE = 'drive.mp4'"])
def test_a_failing_notebook_is_left_as_it_was(source, tmp_path, capsys):
    path = write(tmp_path / "broken.ipynb", "y=1", source)
    before = path.read_bytes()
    assert not tool.refresh(path)
    assert path.read_bytes() == before
    assert "broken.ipynb: failed" in capsys.readouterr().err


def test_the_comparison_sees_code_that_has_moved_on(refreshed):
    changed = copy.deepcopy(refreshed)
    changed.cells[-1].source = "6 * 9"
    assert "-cell 8: 42\n+cell 8: 54" in differences(refreshed, tool.executed(changed))


@pytest.mark.parametrize("tags", [[], ["timing"]])
@pytest.mark.parametrize(("figures", "matches"), [(0, False), (1, True), (2, False)])
def test_the_comparison_counts_figures_but_not_pixels(refreshed, tags, figures, matches):
    refreshed.cells[5].metadata.tags = tags
    fresh = copy.deepcopy(refreshed)
    fresh.cells[5].outputs = [new_output("display_data", {"image/png": "BBBB"})] * figures
    assert (not differences(refreshed, fresh)) == matches


def test_the_comparison_reads_a_table_in_any_order_of_formats():
    def showing(*formats):
        output = new_output("display_data", dict(formats))
        return new_notebook(cells=[new_code_cell("table", outputs=[output])])

    plain, html = ("text/plain", "F 0.5"), ("text/html", "<td>0.5</td>")
    assert not differences(showing(html, plain), showing(plain, html))
    assert differences(showing(html), showing(("text/html", "<td>0.6</td>")))


def test_the_comparison_passes_over_timings(refreshed):
    fresh = copy.deepcopy(refreshed)
    fresh.cells[2].outputs[0].text = "3 ms\n"
    assert differences(refreshed, fresh)
    refreshed.cells[2].metadata.tags = fresh.cells[2].metadata.tags = ["timing"]
    assert not differences(refreshed, fresh)


@pytest.mark.parametrize(
    ("source", "output", "fault"),
    [
        ("", new_output("display_data", {"image/png": "A" * 600_000}), "too large"),
        ("", new_output("stream", name="stderr", text="RuntimeWarning: overflow"), "a warning"),
        ("", new_output("stream", text="Saved to /home/me/masks"), "/home/me/masks"),
        (r"open(r'C:\Users\me\a.mp4')", new_output("stream", text="ok"), "a path"),
        ("", new_output("display_data", {tool.WIDGET_VIEW: {}}), "a widget"),
        ("FOOTAGE = 'data'  # None", new_output("stream", text="ok"), "FOOTAGE is 'data'"),
    ],
)
def test_faults_are_found(source, output, fault):
    [found] = tool.faults(new_notebook(cells=[new_code_cell(source, outputs=[output])]))
    assert fault in found


def test_widget_state_is_a_fault():
    assert list(tool.faults(new_notebook(metadata={"widgets": {}}))) == ["it holds widget state"]
