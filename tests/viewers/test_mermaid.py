"""dump --format mermaid, parsed and drawn by Mermaid itself in Chromium."""

import json
from pathlib import Path

import pytest

from support import tracefile
from support.sum_traces import ODD_NAMES, write_odd_names, write_recursive
from support.tracefile import US, call
from support.viewers import VIEWERS, needs_viewers

pytestmark = needs_viewers


@pytest.fixture
def draw(browser):  # noqa: F811
    """Gives the lines of each box, by its first line, and those of each arrow."""
    def lines_of(text):
        browser.evaluate(f"""mermaid.parse({json.dumps(text)})
            .then(() => mermaid.render('picture', {json.dumps(text)}))
            .then(drawn => {{ document.body.innerHTML = drawn.svg; }})""")
        boxes, arrows = (browser.evaluate(
            f"[...document.querySelectorAll('{kind}')].map(label => label.innerText.split('\\n'))")
            for kind in ("span.nodeLabel", "span.edgeLabel"))
        return {lines[0]: lines[1:] for lines in boxes}, arrows

    Path("page.html").write_text("<!doctype html><body>")
    browser.open("page.html")
    browser.evaluate(Path(VIEWERS, "node_modules/mermaid/dist/mermaid.min.js").read_text() + ";0")
    return lines_of


def test_figures_are_the_reports(optimised_ftr, draw):
    write_recursive()
    boxes, arrows = draw(optimised_ftr("dump", "--mermaid").stdout)
    rows = optimised_ftr.json("report")["functions"]
    assert {"main", "even", "odd"} <= {row["name"] for row in rows}
    for row in rows:
        total, own, calls = boxes[row["name"]]
        assert total.startswith(f"total {row['total_ns'] / US:.3f} us")
        assert own.startswith(f"self {row['self_ns'] / US:.3f} us")
        assert calls.startswith(f"{row['calls']} call")
    assert len(arrows) == 7 and ["50.000 us", "2 calls"] in arrows


def test_names_stay_text(ftr, draw):
    write_odd_names()
    boxes, _ = draw(ftr("dump", "--mermaid").stdout)
    assert set(boxes) == {"app '</title>' '\"\\'", *ODD_NAMES.values()}


def test_a_large_graph_fits_or_warns(optimised_ftr, draw):
    tracefile.write(call("main", 0, 6000,
                         *(call(f"{i}{'<>' * 99}", 10 * i, 10 * i + 5) for i in range(600))))
    boxes, arrows = draw(optimised_ftr("dump", "--mermaid").stdout)
    assert len(arrows) == 29 and boxes["app"][0].startswith("Showing 30 of 601 functions")
    assert "at most 500 arrows" in optimised_ftr("dump", "--mermaid", "--all").stderr
