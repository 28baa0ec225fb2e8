"""The website and the slides, in headless Chromium, which may load nothing from elsewhere."""

import functools
import http.server
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import unquote, urldefrag

import pytest
from test_browser import CHROMIUM, OFFLINE, expect, playwright

ROOT = Path(__file__).resolve().parents[1]
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (CHROMIUM and shutil.which("quarto")), reason="needs chromium and quarto"
    ),
]

# TeX that was left as text, outside code.
UNDRAWN = r"""() => {
    const page = document.body.cloneNode(true);
    page.querySelectorAll('pre, code, math, script, style').forEach(x => x.remove());
    return page.textContent.match(/\$\$|\$[^$\n]*\$|\\(frac|sigma|alpha|sum|text)/g);
}"""
# The slides that stick out of the window, or hide something that scrolling does not reach.
OUT_OF_REACH = """() => Reveal.getSlides().filter(slide => {
    const {h, v} = Reveal.getIndices(slide);
    Reveal.slide(h, v);
    const box = slide.getBoundingClientRect();
    const scrolls = getComputedStyle(slide).overflowY == 'auto';
    const cut = slide.scrollHeight - slide.clientHeight + slide.scrollWidth - slide.clientWidth > 2;
    return box.bottom > innerHeight + 2 || box.right > innerWidth + 2 || (cut && !scrolls);
}).map(slide => slide.textContent.slice(0, 80))"""


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def test_every_page_and_slide_is_whole_with_no_connection(tmp_path):
    subprocess.run([sys.executable, ROOT / "tools/build_site.py", tmp_path], check=True)
    pages = [x for x in tmp_path.rglob("*.html") if "site_libs" not in x.parts]
    lessons = len(list(ROOT.glob("notebooks/*.ipynb")))
    assert len(list(tmp_path.glob("slides/*.html"))) == lessons < len(pages) / 2
    assert not [x for x in tmp_path.glob("notebooks/labs/*") if "SOLUTION" in x.read_text("utf-8")]
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Quiet, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    home, faults, links, anchors, formulas = (
        f"http://127.0.0.1:{server.server_port}/",
        [],
        set(),
        set(),
        0,
    )

    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.route(
            lambda url: not url.startswith(home),
            lambda x: faults.append(x.request.url) or x.abort(),
        )
        page.on("response", lambda x: x.status < 400 or "favicon" in x.url or faults.append(x.url))
        for path in pages:
            page.goto(address := home + path.relative_to(tmp_path).as_posix())
            formulas += page.locator("math").count()
            faults += [(path.name, text) for text in page.evaluate(UNDRAWN) or ()]
            if path.parent.name == "slides":
                page.wait_for_function("Reveal.isReady()")
                faults += [(path.name, text) for text in page.evaluate(OUT_OF_REACH)]
            links |= set(page.eval_on_selector_all("a[href]", "all => all.map(x => x.href)"))
            names = page.eval_on_selector_all("[id]", "all => all.map(x => x.id)")
            anchors |= {(address, name) for name in ["", *names]}
        page.goto(home)
        page.locator("#quarto-search input:visible").first.fill("eigenbackgrounds")
        expect(page.locator(".search-result-link").first).to_have_attribute(
            "href", re.compile("15_")
        )
        browser.close()
    server.shutdown()

    anchors |= {(address.removesuffix("index.html"), name) for address, name in anchors}
    inside = (urldefrag(link) for link in links if link.startswith(home))
    faults += [x for x in inside if (x.url, unquote(x.fragment).lstrip("/")) not in anchors]
    assert not faults
    assert formulas > 500
