"""The explorers in real JupyterLab, on loopback, in headless Chromium."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest

playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")]

PATIENCE = 180  # seconds; every wait is for a condition, so only a failure takes this long
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}
CELLS = [
    "import bgs_core as bgs\n"
    "clip = bgs.highway_scene('overhead', size=(160, 120), length=90).loaded()\n"
    "bgs.plots.filmstrip(clip, 3)",
    "bgs.explore(bgs.TemporalAverage, clip, frames=60)",
    "bgs.inspect_pixel(bgs.TemporalAverage, clip, frames=60)",
    "bgs.side_by_side(\n[bgs.TemporalAverage, bgs.ViBe, bgs.MixtureOfGaussians], clip, frames=60)",
]


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return result


def read_json(path):
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):  # not there yet, or half written
        return None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, folder / "explorers.ipynb")
    for plugin, settings in SETTINGS.items():
        path = folder / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(settings), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def address(folder):
    """Of the notebook, on a server that shares nothing with the user's own Jupyter."""
    token = secrets.token_hex()
    places = {f"JUPYTER_{kind}_DIR": kind.lower() for kind in ("CONFIG", "DATA", "RUNTIME")}
    places["IPYTHONDIR"] = "ipython"
    private = {name: str(folder / place) for name, place in places.items()}
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
        *("--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    environment = os.environ | private | {"JUPYTER_TOKEN": token}
    server = subprocess.Popen(command, cwd=folder, env=environment)

    def announced():
        assert server.poll() is None, "JupyterLab stopped"
        return next(map(read_json, folder.glob("runtime/jpserver-*.json")), None)

    try:
        port = wait_for(announced, "JupyterLab to start")["port"]
        yield f"http://127.0.0.1:{port}/doc/tree/explorers.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(PATIENCE)


@pytest.fixture(scope="module")
def page(address):
    """The notebook, open and run."""
    expect.set_options(timeout=1000 * PATIENCE)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(1000 * PATIENCE)
        page.goto(address)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
            "?.connectionStatus === 'connected'"
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(page.locator(".jp-OutputArea [data-mime-type$='stderr']")).to_have_count(0)
        expect(page.locator("img.bgs-picture")).to_have_count(3)
        yield page
        browser.close()


def output(page, call):
    index = next(index for index, cell in enumerate(CELLS) if call in cell)
    return page.locator(".jp-CodeCell").nth(index).locator(".jp-OutputArea")


def slider(explorer, label):
    return explorer.locator(f".widget-slider:has(label:text-is('{label}')):visible")


def drag(page, control, share):
    handle = control.locator(".noUi-handle")
    handle.hover()
    track = control.locator(".noUi-base").bounding_box()
    page.mouse.down()
    page.mouse.move(track["x"] + share * track["width"], track["y"], steps=3)
    page.mouse.up()


def pixels(explorer):
    """What the browser has decoded. The image's address changes even if its pixels do not."""
    return explorer.locator("img.bgs-picture").evaluate(
        """image => {
            if (!image.complete || !image.naturalWidth) return null;
            const canvas = document.createElement('canvas');
            [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
            canvas.getContext('2d').drawImage(image, 0, 0);
            return canvas.toDataURL();
        }"""
    )


@pytest.mark.parametrize("call", ["explore", "inspect_pixel", "side_by_side"])
def test_moving_a_slider_changes_the_picture(page, call):
    explorer = output(page, call)
    for label, share in ("threshold", 0.9), ("frame", 0.2):
        before = wait_for(lambda: pixels(explorer), "the picture")
        drag(page, slider(explorer, label), share)
        wait_for(lambda old=before: pixels(explorer) not in (None, old), f"{label} to tell")
    expect(explorer.locator(".bgs-failed")).to_have_count(0)


def test_a_click_on_the_frame_chooses_that_pixel(page):
    explorer = output(page, "inspect_pixel")
    pane = explorer.locator(".bgs-glass div[onclick]")
    zoom = pane.bounding_box()["width"] / 1304
    # The frame is drawn 2.5 times its size, 30 pixels down.
    pane.click(position={"x": zoom * 2.5 * 45.5, "y": zoom * (30 + 2.5 * 75.5)})
    expect(slider(explorer, "column").locator(".widget-readout")).to_have_text(re.compile("4[456]"))
    expect(slider(explorer, "row").locator(".widget-readout")).to_have_text(re.compile("7[456]"))


def test_the_window_moves_and_plays(page):
    explorer = output(page, "explore")
    drag(page, slider(explorer, "window starts at"), 1.05)
    expect(explorer.locator(".bgs-text")).to_contain_text("frames 30–89 of 90")
    drag(page, slider(explorer, "frame"), -0.05)
    readout = slider(explorer, "frame").locator(".widget-readout")
    expect(readout).to_have_text("30")
    play = explorer.locator(".widget-play button").first
    play.click()
    expect(readout).to_have_text(re.compile("^[678][0-9]$"))  # past the old window's end
    play.click()


def command(page, name):
    page.evaluate(f"jupyterapp.commands.execute('{name}')")


def kernel_is_quiet(page):
    """Whether a second goes by without a message from the kernel."""
    return page.evaluate(
        """async () => {
            const {kernel} = jupyterapp.shell.currentWidget.sessionContext.session;
            let heard = 0;
            kernel.iopubMessage.connect(() => heard++);
            await new Promise(done => setTimeout(done, 1000));
            return !heard;
        }"""
    )


def start_playing(page, explorer):
    explorer.locator(".widget-play button").first.click()
    wait_for(lambda: not kernel_is_quiet(page), "the player to start")


def test_dragging_the_frame_slider_takes_over_from_the_player(page):
    explorer = output(page, "inspect_pixel")
    start_playing(page, explorer)
    frame = slider(explorer, "frame")
    track = frame.locator(".noUi-base").bounding_box()
    page.mouse.move(track["x"] + track["width"] / 2, track["y"] + 2)
    page.mouse.down()
    page.wait_for_timeout(400)  # the handle glides to where the track was pressed
    page.mouse.up()
    wait_for(lambda: kernel_is_quiet(page), "the player to stop")
    drag(page, frame, -0.05)
    wait_for(lambda: kernel_is_quiet(page), "the picture")
    expect(frame.locator(".widget-readout")).to_have_text("0")


def test_running_the_cell_again_leaves_no_hidden_player(page):
    start_playing(page, output(page, "explore"))
    page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 1")
    command(page, "notebook:run-cell")
    expect(output(page, "explore").locator(".widget-play .fa-play")).to_have_count(1)
    wait_for(lambda: kernel_is_quiet(page), "the old player to stop")


@pytest.mark.parametrize("call", ["explore", "inspect_pixel", "side_by_side"])
def test_an_explorer_and_its_controls_fit_a_small_screen(page, call):
    page.set_viewport_size({"width": 1280, "height": 720})
    explorer = output(page, call).locator(".bgs-explorer")
    room = page.locator(".jp-WindowedPanel-outer").bounding_box()["height"]
    assert explorer.bounding_box()["height"] < room


def test_a_notebook_that_was_run_saved_and_shut_down_reopens_with_its_pictures(page, folder):
    expect(page.locator(".jp-RenderedImage img:visible")).to_have_count(1)  # the stills are hidden
    command(page, "docmanager:save")
    for cell in nbformat.read(folder / "explorers.ipynb", as_version=4).cells[: len(CELLS)]:
        kinds = [kind for saved in cell.outputs for kind in saved.data]
        assert [kind for kind in kinds if kind.startswith("image/")] == ["image/jpeg"]
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.reload()
    expect(page.get_by_text("model not found")).to_have_count(3)
    expect(page.locator(".jp-RenderedImage img:visible")).to_have_count(len(CELLS))
    expect(page.locator(".bgs-saved:visible")).to_have_count(3)
    assert "model not found" not in page.inner_text("body")
