"""The page of ftr view, used in Chromium by mouse and keyboard."""

import re

import pytest

from support import tracefile
from support.browser import CONTROL, SHIFT
from support.page import Page
from support.tracefile import MS, PYTHON, US, Blocked, Function, Mark, Sample, Trace, call


@pytest.fixture
def page(optimised_ftr, browser):  # noqa: F811
    return Page(optimised_ftr, browser)


@pytest.fixture
def sample(page):
    """Top-down, its row 2 has run and parse, and row 3 has step, read, a gap, and read at 60%."""
    tracefile.write_sample()
    page.show()
    return page


def test_the_table_reads_as_report_does(page):
    tracefile.write(call("main", 0, 2000 * 10**9, call("slow", 1, 1234567891),
                         call("quick", 2 * 10**9, 2 * 10**9 + 999),
                         call("quick", 3 * 10**9, 3 * 10**9 + 1999999)))
    page.show()
    report = page.ftr("report").stdout.splitlines()[-3:]
    cells = page.texts(".function td")
    assert [cells[i:i + 6] for i in (0, 6, 12)] == [
        [name, total, total_share, self, self_share, calls]
        for total, total_share, self, self_share, calls, name
        in (re.findall(r"[\d.]+ (?:us|ms|s|m)\b|\S+", " ".join(line.split()))
            for line in report)]


def test_an_aggregate_has_no_timeline(page):
    tracefile.write_sample(path="given")
    page.ftr("merge", "--aggregate", "-o", "ftr.data", "given")
    page.show()
    assert page.names() == ["main", "run", "step", "parse", "read"]
    buttons = page.texts("button")
    assert "Bottom-up" in buttons and "Timeline" not in buttons


def test_the_summary_has_the_losses_the_overhead_and_the_warnings(page):
    Trace(("app", "a b")).cost(1000).thread(call("main", 0, 100 * US, call("f", US, 50 * US))
                                            ).write(lost=3, notes=["no hooks in <x>"], signal=11)
    page.show("--compensate", "-t", "1ns")
    report = page.ftr.json("report", "--compensate", "-t", "1ns")
    assert page.text("h1") == "app 'a b'" and "Shown with: -t 1ns" in page.text("#context")
    assert dict(zip(page.texts("#figures dt"), page.texts("#figures dd"))) == {
        "Time": f"{report['total_ns'] / US:.3f} us", "Calls": "2", "Functions": "2",
        "Threads": "1", "Lost calls": "3",
        "Overhead, taken out": f"{report['overhead']['tracer_percent']:.2f}%"}
    assert re.search("killed by SIGSEGV.*\nLost 3 calls: .*\nWarning: no hooks in <x>",
                     page.text("#warnings li"))


def test_sorting_and_searching(sample):
    assert sample.names() == ["main", "run", "step", "parse", "read"]
    sample.click("th:nth-child(4) button")
    assert sample.names() == ["step", "parse", "run", "main", "read"]
    sample.press("Enter")
    assert sample.names() == ["read", "main", "run", "parse", "step"]
    sample.click("th:first-child button")
    assert sample.names() == ["main", "parse", "read", "run", "step"]
    sample.press("/", *"R")
    assert sample.names() == ["parse", "read", "run"]
    assert sample.text("#matches") == "Matched 90.000 us (90.00%), 5 calls, 3 functions"
    assert sample.pixel(0.5, 1)[3] < 100 and sample.pixel(0.5, 2)[3] == 255
    sample.press(*"(")
    assert sample.names() == []
    sample.press(*"u|e)", "Enter")
    assert sample.names() == ["read", "run"] and sample.text("#details h2") == "read"
    sample.press("Escape", "Escape")
    assert len(sample.names()) == 5 and sample.text("#details h2") == ""


def test_zooming_and_panning(sample):
    assert sample.hover(0.7, 2) == ["parse",
                                    "this path: 30.000 us (30.00%), self 22.000 us, 1 call"]
    sample.click_at(*sample.on_screen(0.7, 2), count=2)
    assert sample.hover(0.02, 2)[0] == sample.hover(0.98, 2)[0] == "parse"
    assert sample.hover(0.25, 3)[0] == "read" and sample.hover(0.28, 3) == []
    sample.press("ArrowLeft", modifiers=SHIFT)
    assert sample.hover(0.19, 2)[0] == "run" and sample.hover(0.21, 2)[0] == "parse"
    sample.drag(sample.on_screen(0.2, 2), sample.on_screen(0.5, 2))
    assert sample.hover(0.49, 2)[0] == "run" and sample.hover(0.51, 2)[0] == "parse"
    sample.click("#reset")
    assert sample.hover(0.59, 2)[0] == "run" and sample.hover(0.95, 2) == []
    sample.mouse("mouseWheel", *sample.on_screen(0, 2), deltaX=0, deltaY=-200, modifiers=CONTROL)
    assert sample.hover(0.95, 2)[0] == "run"
    sample.press("-")
    assert sample.hover(0.95, 2) == []


def test_a_choice_shows_in_every_view(sample):
    sample.click(".function:nth-child(6)")
    assert sample.is_highlighted(0.66, 3) and sample.is_highlighted(0.405, 3)
    assert not sample.is_highlighted(0.3, 3)
    assert sample.texts("#callers span") == ["parse", "2 calls", "8.000 us",
                                             "run", "1 call", "1.000 us"]
    bins = sample.ftr.json("report", "--histogram", "read")["bins"]
    bars = sample.evaluate("[...document.querySelectorAll('.bin')].map(b => b.title)")
    assert [int(bar.split()[-2]) for bar in bars] == [each["calls"] for each in bins]
    sample.press("3")
    assert sample.is_highlighted(0.98, 1) and sample.hover(0.95, 2)[0] == "parse"
    sample.press("4")
    assert sample.is_highlighted(0.25, 4) and sample.texts("#status *")[:2] == [
        "read", "this call: 6.000 us, from 20.000 us"]
    sample.click_at(*sample.on_screen(0.8, 4))
    assert sample.text("[aria-current=true] td:first-child") == sample.text("#details h2") == "step"
    sample.click("#callers button")
    assert sample.is_highlighted(0.8, 3) and sample.texts("#callees span")[::3] == ["step", "read"]


def test_the_keyboard_alone(sample):
    def chosen_after(*keys):
        sample.press(*keys)
        return sample.text("#details h2")

    assert chosen_after("ArrowDown", "ArrowDown", "ArrowDown") == "run"
    assert chosen_after("ArrowRight", "ArrowDown", "Enter") == "read"
    assert sample.is_highlighted(0.1, 3) and sample.is_highlighted(0.9, 3)
    assert chosen_after("0", "ArrowUp") == "parse" and not sample.is_highlighted(0.5, 2)
    assert chosen_after("Tab", "ArrowUp") == "step"
    assert chosen_after("End") == "read" and chosen_after("Home") == "main"
    assert chosen_after(*["Tab"] * 10, "Enter") == "run"
    sample.press("?")
    assert "Zoom in" in sample.text("dialog[open]")
    assert chosen_after("Escape") == "run" and not sample.text("dialog[open]")


def test_folding_a_thread(sample):
    sample.press("4")
    sample.click_at(*sample.on_screen(0.5, 1))
    assert sample.hover(0.8, 3)[0] == "run" and sample.hover(0.8, 4) == []
    sample.press("t")
    assert sample.hover(0.8, 4)[0] == "step"


def test_it_follows_the_theme(sample):
    def colors():
        sample.settle()
        background = sample.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", background))), sum(sample.pixel(0.5, 1))

    light = colors()
    # The page may be told a frame or two after its style has changed.
    sample.evaluate("""window.media = matchMedia("(prefers-color-scheme: dark)");
                       window.told = new Promise(done => { media.onchange = () => done(); }); 0""")
    sample.set_theme("dark")
    sample.evaluate("told")
    dark = colors()
    assert light[0] > 600 and dark[0] < 150 and dark[1] < light[1]


def test_names_stay_text(page):
    names = {"</script><script>alert(1)</script>": None, "<!--<script>": None, "a&amp;\"'": None,
             "<img src=x>": None, "operator<": None, "<!-- scripts -->": None, "__proto__": None,
             "a\u2028b": r"a\xe2\x80\xa8b", "a\udcff": r"a\xff", "é\\": None}
    Trace(("</title><b>",)).thread(
        *(call(Function(name, "<i>.c"), 10 * i, 10 * i + 5) for i, name in enumerate(names)),
        name="</script>").write(notes=["</script>\udcff"])
    page.show()
    assert sorted(page.names()) == sorted(shown or name for name, shown in names.items())
    page.press("f", "ArrowDown", "4")
    assert page.text("h1") == "'</title><b>'" and page.text("#details p") == "<i>.c · app"
    assert page.text("#warnings li") == r"Warning: </script>\xff"


def test_python_samples_waits_and_threads(page):
    trace = Trace().thread(call("main", 0, 10 * MS, Sample(MS, "memcpy", MS),
                                call(Function("job", style=PYTHON), 2 * MS, 10 * MS,
                                     Blocked(4 * MS, 8 * MS))))
    for tid in range(101, 400):
        trace.thread(call("work", MS, MS + tid), tid=tid, name="worker")
    trace.write()
    page.show()
    assert page.texts("#legend span") == ["function", "Python", "sampled"]
    page.press("/", *"memcpy", "Enter")
    assert page.text("#details h2") == "memcpy [sampled]"
    assert page.texts("#callers span")[:2] == ["main", "sampled"]
    page.press("4")
    assert page.hover(0.6, 2) == ["blocked in job", "4.000 ms, from 4.000 ms, in app – thread 100"]
    page.press("/", *"work", "Enter")
    assert page.texts("#status *")[:2] == [
        "work", "this call: 0.399 us, from 1.000 ms, in worker – thread 399 of process 100"]


def test_marks_have_a_row_in_the_timeline(page):
    Trace().thread(call("main", 0, 10 * MS, Mark(2 * MS, "</script>"), Mark(6 * MS, "go"))).write()
    page.show()
    page.press("4")
    assert page.hover(0.3, 2) == ["</script>", "a mark at 2.000 ms"]
    assert page.hover(0.7, 2) == ["go", "a mark at 6.000 ms"]


def test_deep_recursion(page):
    inner = call("down", 50_000, 50_001)
    for start in reversed(range(50_000)):
        inner = call("down", start, 100_001 - start, inner)
    tracefile.write(inner)
    page.show()
    assert re.fullmatch(r"Paths under 20\.00\d us are merged\.", page.text("#threshold"))
    page.evaluate("document.getElementById('chart').scrollTop = 18 * 30000")
    assert page.hover(0.1, 0)[1].startswith("this path: 40.003 us")
    page.press("2")
    assert page.hover(0.5, 1)[1].endswith("50,001 calls")
    page.press("3", "4")
    assert page.text("#threshold") == "Left out: 49,001 calls below level 1,000."


def test_an_empty_trace(page):
    Trace().write()
    page.show()
    for tab in "1234":
        page.press(tab, "c", "ArrowDown", "ArrowRight", "Enter", "+", "f", "End", "Enter", "Escape")
    assert "no calls" in page.text("#warnings li") and page.names() == []
