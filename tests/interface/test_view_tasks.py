"""What a reader does with the page of ftr view. The main things are done in Firefox too."""

import re
from pathlib import Path

import pytest

from support import tracefile
from support.building import program
from support.page import ROW, Page
from support.sum_traces import write_recursive
from support.tracefile import (MS, SECOND, US, WAITS_OFF, Blocked, Function, Sample, Trace, call)


@pytest.fixture
def page(optimised_ftr, browser):
    return Page(optimised_ftr, browser)


@pytest.fixture(params=["browser", "firefox"])
def any_page(optimised_ftr, request):
    return Page(optimised_ftr, request.getfixturevalue(request.param))


def choose(page, name):
    page.press("c", "/", *name, "Enter")


def middle(page, selector):
    box = page.box(selector)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_address_holds_the_view(any_page):
    page = any_page
    tracefile.write_sample()
    page.show()
    page.press("2")
    page.click_at(*page.on_screen(0.7, 2), count=2)
    page.press("/", *"rea")
    page.evaluate("new Promise(done => setTimeout(done, 150))")
    page.reload()
    assert page.text("[aria-selected=true]") == "Merged recursion"
    assert (page.text("#details h2"), page.names()) == ("parse", ["read"])
    assert page.hover(0.02, 2)[0] == page.hover(0.98, 2)[0] == "parse"
    page.back()
    assert page.hover(0.02, 2)[0] == "run"
    assert page.text("[aria-selected=true]") == "Merged recursion"
    page.back()
    assert page.text("[aria-selected=true]") == "Top-down"


def test_a_foreign_address_gives_the_opening_view(page):
    tracefile.write_sample()
    page.show()
    page.evaluate("location.hash = 'tab=9&zoom=x_1&function=gone&box=70_1'")
    page.reload()
    assert page.hover(0.02, 2)[0] == "run" and page.text("#details h2") == ""


def test_a_double_click_on_a_box_at_the_edge(any_page):
    page, inner = any_page, None
    for level in reversed(range(60)):
        inner = call(f"f{level}", 0, 1000 * (100 - level), *[inner] * bool(inner))
    tracefile.write(inner)
    page.show()
    page.evaluate("document.getElementById('chart').scrollTop = 0")
    chart = page.box("#chart")
    row = int(chart["height"] - 2) // ROW
    page.click_at(chart["x"] + 20, chart["y"] + chart["height"] - 2, count=2)
    assert page.text("#details h2") == f"f{row - 1}"
    assert page.hover(0.995, row - 1)[0] == f"f{row - 2}"
    assert page.evaluate("new URLSearchParams(location.hash.slice(1)).get('zoom')") == (
        f"0_{1000 * (101 - row)}")


def write_calls():
    """Of get's calls, the last is the slowest."""
    tracefile.write(call("main", 0, 3 * SECOND,
                         *(call("get", i * MS, i * MS + 10 * US) for i in range(8)),
                         call("get", 9 * MS, 9 * MS + 500 * US),
                         call("get", 2 * SECOND + 345 * US, 2 * SECOND + 20345 * US)))


def test_the_slowest_call_from_any_zoom(any_page):
    page = any_page
    write_calls()
    page.show()
    page.press("4")
    choose(page, "get")
    assert page.texts(".call span")[:4] == ["20.000 ms", "at 2.000345 s", "500.000 us",
                                            "at 9.000 ms"]
    page.click(".call:nth-of-type(2)")
    assert page.texts("#status *")[1] == "this call: 500.000 us, from 9.000 ms"
    page.press("f", "Enter")
    assert page.hover(0.5, 3) == ["get", "this call: 20.000 ms, from 2.000345 s"]


def test_a_bar_of_the_histogram_leads_to_its_calls(page):
    write_calls()
    page.show()
    choose(page, "get")
    page.click(".bin")
    assert page.text("#calls h3").startswith("8 calls of 10.000 us to ")
    assert page.texts(".call span")[::2] == ["10.000 us"] * 8
    assert page.text("[aria-selected=true]") == "Timeline"
    assert page.hover(0.5, 3) == ["get", "this call: 10.000 us, from 0.000 us"]


@pytest.mark.parametrize("query, functions", [
    ("operator()", 2), ("  operator()  ", 2), ("OPERATOR", 3), ("operator(\\+|\\(\\))$", 3),
    ("app.py", 2), ("src/", 3), ("app", 0), ("tiny7$", 1), ("even|tiny", 41)])
def test_the_page_and_the_picture_answer_alike(any_page, query, functions):
    def function(name, file="/src/shapes.cpp"):
        return Function(name, file, 1)

    page = any_page
    tiny = [call(f"tiny{i}", 10 * US + i, 10 * US + i + 1) for i in range(40)]
    tracefile.write(call("main", 0, MS, call(function("A::operator()"), 0, 300 * US, *tiny,
                                             call(function("B::operator()"), 50 * US, 90 * US)),
                         call(function("A::operator+"), 400 * US, 500 * US),
                         call(function("even", "app.py"), 600 * US, 900 * US,
                              call(function("odd", "app.py"), 700 * US, 800 * US,
                                   call(function("even", "app.py"), 710 * US, 720 * US)))))
    page.show()
    page.press("/", *query)
    answer = page.text("#matches")
    assert answer.endswith(f", {functions} function{'s' * (functions > 1)}"
                           if functions else "No match")
    page.ftr("dump", "-o", "a.svg")
    page.open("a.svg")
    page.press("/", *query, "Enter")
    assert page.text("#matched") == answer


def test_a_search_counts_paths_that_are_too_small_to_draw(page):
    callees = [call(f"a{i}", i * 1000, i * 1000 + 900,
                    *(call(f"b{j}", i * 1000 + 3 * j, i * 1000 + 3 * j + 1) for j in range(210)))
               for i in range(210)]
    Trace().thread(call("main", 0, MS, *callees), per_block=30000).write()
    page.show()
    page.press("/", *"b1")
    assert "are merged" in page.text("#threshold")
    assert page.text("#matches") == "Matched 23.310 us (2.33%), 23,310 calls, 111 functions"


def test_a_recursive_function_has_both_times(page):
    write_recursive()
    page.show()
    choose(page, "even")
    [entry] = page.ftr.json("callers", "--no-sites", "even")["functions"]
    for side in "callers", "callees":
        cells = page.texts(f"#{side} span")
        assert [(cells[i], *cells[i + 2:i + 4]) for i in range(0, len(cells), 4)] == [
            (row["name"], *(f"{row[key] / US:.3f} us" for key in ("time_ns", "with_nested_ns")))
            for row in entry[side]]
    assert "leaves out nested calls" in page.text("#recursion")
    assert [text.split(":")[0] for text in page.texts("#status *")] == [
        "even", "this path", "whole function"]


def test_samples_alone_have_the_columns_of_report(page):
    Trace().thread(*(Sample(i * MS, "crunch", MS) for i in range(40))).write()
    page.show()
    assert page.texts("th") == ["Function", "Self", "Self %", "Samples"]
    assert "Samples: 40 of cpu-clock" in page.text("#context")
    choose(page, "crunch")
    assert "Total" not in page.texts("#details dt") and "Calls" not in page.texts("#figures dt")


def test_repeats_are_runs_and_not_threads(page):
    trace = Trace()
    for run in range(5):
        (trace.next_run() if run else trace).thread(call("main", run * MS, run * MS + 100 * US))
    trace.write(waits=WAITS_OFF)
    page.show()
    figures = dict(zip(page.texts("#figures dt"), page.texts("#figures dd")))
    assert (figures["Runs"], figures["Threads in a run"], figures["Time"]) == ("5", "1",
                                                                               "100.000 us")
    assert "Total ±" in page.texts("th")
    assert re.search("Medians of 5 runs.*recorded with --no-sched", page.text("#context"))


def luminance(color):
    parts = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
             for part in (part / 255 for part in color)]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2]


@pytest.mark.parametrize("theme, panel", [("dark", (26, 29, 36)), ("light", (255, 255, 255))])
def test_labels_can_be_read_during_a_search(page, theme, panel):
    tracefile.write(call("MMMMMM", 0, MS, call("WWWWWW", 0, MS)))
    page.show(theme=theme)
    page.press("/", *"W")
    for row in 1, 2:
        seen = [luminance([(part * alpha + under * (255 - alpha)) / 255
                           for part, under in zip(color, panel)])
                for *color, alpha in page.pixels(2, row * ROW + 1, 50, ROW - 3)]
        assert (max(seen) + 0.05) / (min(seen) + 0.05) >= 4.5


def test_source_is_included_only_on_request(page):
    app = program("void step(void) { for (volatile int i = 0; i < 9999; i++) {} }\n"
                  "int main(void) {\n\tstep(); step(); /* <secret> */\n}\n", style="pg")
    page.ftr("record", app)
    page.show()
    assert "secret" not in Path("ftr.html").read_text()
    assert page.texts("th")[-1] == "File" and page.texts(".function td")[6] == "app.c"
    page.show("--source")
    choose(page, "main")
    assert page.texts(".line:nth-child(2) > *")[1::3] == ["2 calls",
                                                          "    step(); step(); /* <secret> */"]


def is_whole_in(page, selector, frame):
    return page.evaluate(f"""[...document.querySelectorAll("{selector}")].every(part => {{
        const [inner, outer] = [part, part.closest("{frame}")].map(e => e.getBoundingClientRect());
        return inner.width && inner.right <= outer.right + 1 && inner.bottom <= outer.bottom + 1 &&
            part.scrollWidth <= part.clientWidth + 1;
    }})""")


@pytest.mark.parametrize("width", [1280, 940, 760])
def test_a_long_name_leaves_room_for_the_figures(page, width):
    name = "::".join(["a_long_namespace"] * 150)
    tracefile.write(call(Function(name, "app.cpp", 1), 0, MS))
    page.show(width=width)
    page.click_at(*page.on_screen(0.5, 1))
    page.hover(0.4, 1)
    assert is_whole_in(page, ".told", "#charts") and is_whole_in(page, "#tip div", "#tip")
    assert is_whole_in(page, "[role=tab]", "#charts") and is_whole_in(page, "th", "#functions")
    page.evaluate("navigator.clipboard.writeText = async text => { window.copied = text; }; "
                  "document.getElementById('copy').click()")
    assert page.evaluate("copied") == name


def test_panes_and_columns_can_be_resized(any_page):
    page = any_page
    tracefile.write_sample()
    page.show()
    for handle, part, size, move in [("#charts-edge", "#charts", "height", (0, -100)),
                                     ("#functions-edge", "#functions", "width", (100, 0)),
                                     ("th .column-edge", "th", "width", (60, 0))]:
        before, (x, y) = page.box(part)[size], middle(page, handle)
        page.drag((x, y), (x + move[0], y + move[1]))
        assert page.box(part)[size] - before == pytest.approx(sum(move), abs=2), handle


def test_short_waits_only_shade_the_timeline(page):
    tracefile.write(call("main", 0, SECOND,
                         *(Blocked(i * 100 * US, i * 100 * US + 10 * US) for i in range(5000)),
                         call("nap", 600 * MS, SECOND, Blocked(600 * MS, SECOND))))
    page.show()
    page.press("4")
    assert page.pixel(0.25, 2)[3] == pytest.approx(25, abs=8) and page.pixel(0.99, 2)[3] == 255
    assert page.hover(0.8, 2)[0] == "blocked in nap"
