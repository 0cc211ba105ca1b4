"""dump --format svg and diff --format svg: as pictures, and with their script in Chromium."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import tracefile
from support.sum_traces import ODD_NAMES, reported, write_chain, write_odd_names, write_recursive
from support.tracefile import MS, US, Trace, call

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def page(browser):  # noqa: F811
    return browser


def picture(text):
    """The rectangle of each frame, by its title, as they are with no script."""
    frames = ElementTree.fromstring(text).find(f"{SVG}g[@id='frames']")
    return {frame.findtext(SVG + "title"): frame.find(SVG + "rect").attrib for frame in frames}


def shown(page):
    """The name and the box of each frame."""
    return page.evaluate("""[...document.querySelectorAll('#frames g')].map(frame => [
        frame.querySelector('title').textContent.replace(/: total .*/, ''),
        frame.querySelector('rect').getBoundingClientRect().toJSON()])""")


def click(page, name):
    box = next(box for other, box in shown(page) if other == name)
    page.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def search(page, text):
    page.press("/", "Escape", "/", *text, "Enter")
    return page.texts("#matched")[0]


def test_picture(ftr):
    tracefile.write_sample()
    frames = picture(ftr("dump", "--format", "svg").stdout)
    assert {title: (round((float(box["x"]) - 12) / 11.76), round(float(box["width"]) / 11.76),
                    int(box["y"]) // 18) for title, box in frames.items()} == {
        "all: 100.000 us (100.00%)": (0, 100, 0), "main: 100.000 us (100.00%)": (0, 100, 1),
        "run: 60.000 us (60.00%)": (0, 60, 2), "parse: 30.000 us (30.00%)": (60, 30, 2),
        "step: 40.000 us (40.00%)": (0, 40, 3), "read: 1.000 us (1.00%)": (40, 1, 3),
        "read: 8.000 us (8.00%)": (60, 8, 3)}
    result = ftr("dump", "--format", "svg", "--min-percent", "10")
    assert len(picture(result.stdout)) == 5
    assert "Showing 4 of 6 paths" in result.stdout and "Showing 4 of 6 paths" in result.stderr


def test_medians_that_do_not_add_up_still_nest(ftr):
    trace = Trace()
    for run, (a, b) in enumerate([(10, 10), (10, 0), (0, 10)]):
        start = run * MS
        (trace.next_run() if run else trace).thread(
            call("main", start, start + (a + b) * US, call("a", start, start + a * US),
                 call("b", start + a * US, start + (a + b) * US)))
    trace.write()
    widths = {title.split(" (")[0]: round(float(box["width"]) / 588)
              for title, box in picture(ftr("dump", "--format", "svg").stdout).items()}
    assert widths == {"all: 10.000 us": 2, "main: 10.000 us": 2, "a: 10.000 us": 1,
                      "b: 10.000 us": 1}


def test_names_stay_text(ftr, page):
    write_odd_names()
    ftr("dump", "-o", "a.svg")
    names = {"all", *ODD_NAMES.values()}
    assert {title.rsplit(": ", 1)[0] for title in picture(Path("a.svg").read_text())} == names
    page.open("a.svg")
    assert {name for name, _ in shown(page)} == names
    assert search(page, "(1").startswith("Matched 1.000 us")


def test_search_counts_time_once(optimised_ftr, page):
    write_recursive()
    optimised_ftr("dump", "-o", "a.svg")
    page.open("a.svg")
    calls = reported(optimised_ftr, "calls")
    for name, total in reported(optimised_ftr, "total_ns").items():
        assert search(page, name).startswith(
            f"Matched {total / US:.3f} us ({total / 1100:.2f}%), {calls[name]} call")
    assert search(page, "even|odd") == "Matched 62.000 us (56.36%), 5 calls, 2 functions"
    assert len(page.texts(".match")) == 4
    assert search(page, "all") == "No match"


def test_zoom_and_search_reach_what_is_too_small_to_draw(optimised_ftr, page):
    tracefile.write(call("main", 0, 10 * MS, call("small", 0, 100 * US, call("tiny", 0, US))))
    optimised_ftr("dump", "-o", "a.svg")
    page.open("a.svg")
    assert [name for name, _ in shown(page)] == ["all", "main", "small"]
    assert search(page, "tiny") == "Matched 1.000 us (0.01%), 1 call, 1 function"
    click(page, "small")
    widths = {name: box["width"] for name, box in shown(page)}
    assert widths["small"] == widths["all"] == pytest.approx(100 * widths["tiny"], rel=0.1)
    assert page.texts("#matched")[0].endswith("1.00% of this zoom")
    page.click("#reset")
    assert len(shown(page)) == 3
    page.press("ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    assert page.texts("#details") == [
        "small: total 100.000 us (1.00%), self 99.000 us (0.99%), 1 call"]
    assert len(shown(page)) == 4
    page.press("Escape")
    assert len(shown(page)) == 3


def test_deep_recursion_is_drawn_in_part(optimised_ftr, page):
    write_chain(["f"] * 20_000)
    optimised_ftr("dump", "-o", "a.svg")
    page.open("a.svg")
    assert len(shown(page)) == 400
    assert page.texts("#frames .remark") == ["Click a frame to go deeper."]
    assert search(page, "f") == "Matched 40.000 us (100.00%), 20,000 calls, 1 function"


def write_pair(runs=1):
    for path, times in (("old", {"same": 20, "slow": 10, "fast": 40, "gone": 30}),
                        ("new", {"same": 20, "slow": 50, "fast": 25, "born": 15})):
        trace = Trace()
        for run in range(runs):
            calls, now = [], run * MS
            for name, time in times.items():
                noise = 30 * run if runs > 1 and name == "fast" else 0
                calls.append(call(name, now, now := now + (time + noise) * US))
            (trace.next_run() if run else trace).thread(call("main", run * MS, now, *calls))
        trace.write(path)


def test_diff(ftr, page):
    write_pair()
    text = ftr("diff", "--format", "svg", "old", "new").stdout
    assert {title: box["class"] for title, box in picture(text).items()} == {
        "all: 100.000 us → 110.000 us": "slower s0", "main: 100.000 us → 110.000 us": "slower s0",
        "same: 20.000 us → 20.000 us": "plain s0", "slow: 10.000 us → 50.000 us": "slower s4",
        "fast: 40.000 us → 25.000 us": "faster s2", "born: 0.000 us → 15.000 us": "slower s4"}
    assert "Paths that are gone took 30.000 us" in text
    Path("a.svg").write_text(text)
    page.open("a.svg")
    assert search(page, "slow|gone") == (
        "Matched 40.000 us → 50.000 us (+25.0%), 2 → 1 call, 2 functions")
    page.click("#swap")
    assert {name for name, _ in shown(page)} == {"all", "main", "same", "slow", "fast", "gone"}


def test_diff_leaves_noise_grey(ftr):
    write_pair(runs=5)
    frames = picture(ftr("diff", "--format", "svg", "old", "new").stdout)
    hues = {title.split(":")[0]: box["class"].split()[0] for title, box in frames.items()}
    assert (hues["slow"], hues["fast"]) == ("slower", "plain")


def test_diff_writes_to_a_file(ftr):
    write_pair()
    for name, form, options in (("a.svg", "svg", []), ("a.CSV", "csv", []), ("a.txt", "text", []),
                                ("b.svg", "json", ["--format", "json"])):
        assert ftr("diff", "-o", name, *options, "old", "new").stdout == ""
        assert Path(name).read_text() == ftr("diff", "--format", form, "old", "new").stdout
    before = Path("old").read_bytes()
    assert "trace" in ftr("diff", "-o", "old", "old", "new", status=1).stderr
    assert Path("old").read_bytes() == before


def test_diff_options(ftr):
    write_pair()
    assert "cannot go with" in ftr("diff", "--format", "svg", "--top", "3", "old", "new",
                                   status=2).stderr
    assert picture(ftr("diff", "--format", "svg", "--fail-above", "total=5%", "old", "new",
                       status=3).stdout)
