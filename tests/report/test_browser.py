import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
FLAGS += "--disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
HELPERS = """
const controls = document.forms.filters.elements;
const texts = (selector) => Array.from(document.querySelectorAll(selector), (element) => element.textContent);
function filter(values) {
  controls.search.form.reset();
  for (const [name, value] of Object.entries(values)) controls[name].value = value;
  controls.search.dispatchEvent(new Event("input", { bubbles: true }));
  return controls.status.value;
}
"""


@pytest.fixture
def in_page(setie, files):
    """The value of a JavaScript expression in the report, once that has loaded."""

    def evaluate(expression):
        setie("report", "pred", "--gold", "gold", "--out", "r.html")
        with Path("r.html").open("a") as page:
            page.write(f"<script type=module>{HELPERS} document.body.dataset.answer = JSON.stringify({expression})")
            page.write("</script>")
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = ["chromium", *FLAGS.split(), *as_root, Path("r.html").resolve().as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
        return json.loads(html.unescape(re.search(r'<body data-answer="([^"]*)"', dom)[1]))

    return evaluate


def test_filters(in_page):
    statuses = {
        "{}": "40 of 40 records · 40 hits · 40 misses · 30 false positives",
        "{outcome: 'miss'}": "30 of 40 records · 40 misses",
        "{search: 'PEOPLE'}": "10 of 40 records · 10 hits · 10 misses · 10 false positives",
        "{search: 'rome', outcome: 'hit'}": "20 of 40 records · 30 hits",
        "{search: '(['}": "0 of 40 records",
        "{least: 0.85}": "10 of 40 records · 10 hits",
        "{least: 0.4, most: 0.6}": "20 of 40 records · 20 false positives",
        "{label: document.querySelector('[label=relation] option').value, outcome: 'miss false-positive'}": (
            "10 of 40 records · 10 misses · 10 false positives"
        ),
    }
    assert in_page(f"[{', '.join(statuses)}].map(filter)") == list(statuses.values())


def test_paging(in_page):
    shown = "texts('article').length"
    assert in_page(f"[{shown}, (controls.next.click(), {shown}), controls.next.disabled]") == [25, 15, True]


def test_text_stays_text(in_page, hostile):
    answer = in_page("[document.title, document.images.length, texts('article header')[3], texts('article p')[3]]")
    assert answer == ["pred against gold", 0, hostile, hostile]
