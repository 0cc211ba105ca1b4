"""Counted functions in every reader, on traces with chosen times."""

import csv

import pytest

from support.tracefile import (ADDRESS_IN_TRACER, DEFAULT_CLOCK, PATCH, SITE_COUNTED, SITE_OFF,
                               SITES, US, Function, Preempted, Sample, Trace, call)

TIMED = Function("tiny", style=PATCH)


def counted(trace, function, flags=SITE_COUNTED):
    """A second site of the function, which goes where a function does."""
    twin = Function(function.name, style=function.style, site_flags=flags)
    if twin not in trace.sites:
        number, style, _, *rest = trace.tables[SITES][trace.site(function) - 1]
        trace.tables[SITES].append((number, style, flags, *rest))
        trace.sites[twin] = len(trace.tables[SITES])
    return twin


def samples(function, start, count):
    return [Sample((start + 10 * i) * US, function, 10 * US) for i in range(count)]


def write(path="ftr.data", flags=SITE_COUNTED, calls=998, runs=1, sampled=True):
    """tiny is timed twice and then counted. It takes 60 us in parse, and 40 us in main."""
    trace = Trace()
    for run in range(runs):
        at = 1000 * run
        if run:
            trace.next_run(at * US)
        in_parse = samples(TIMED, at + 121, 4) + samples("parse", at + 161, 4)
        in_main = samples(TIMED, at + 201, 4) + samples("main", at + 241, 16)
        trace.thread(
            call("main", (at + 100) * US, (at + 400) * US,
                 call("parse", (at + 100) * US, (at + 200) * US,
                      call(TIMED, (at + 100) * US, (at + 110) * US),
                      call(TIMED, (at + 110) * US, (at + 120) * US), *in_parse * sampled),
                 *in_main * sampled),
            counts={counted(trace, TIMED, flags): calls})
    trace.write(path)


def write_timed(path, calls=1000, runs=1):
    """The same program with every call timed."""
    trace = Trace()
    for run in range(runs):
        at = 1000 * run * US
        if run:
            trace.next_run(at)
        first = [call(TIMED, at + 100 * US + 100 * i, at + 100 * US + 100 * (i + 1))
                 for i in range(600)]
        second = [call(TIMED, at + 200 * US + 100 * i, at + 200 * US + 100 * (i + 1))
                  for i in range(calls - 600)]
        trace.thread(call("main", at + 100 * US, at + 400 * US,
                          call("parse", at + 100 * US, at + 200 * US, *first), *second,
                          Sample(at + 390 * US, "main", 10 * US)))
    trace.write(path)


def rows(ftr, *options):
    return {row["name"]: (row["calls"], row["self_ns"] // US, row["total_ns"] // US)
            for row in ftr.json("report", *options)["functions"]}


def test_calls_are_exact_and_time_is_sampled(ftr):
    write()
    assert rows(ftr) == {"main": (1, 160, 300), "parse": (1, 40, 100), "tiny": (1000, 100, 100)}
    assert " tiny [counted]\n" in ftr("report").stdout
    table = csv.DictReader(ftr("report", "--format", "csv").stdout.splitlines())
    assert {row["name"]: row["step"] for row in table} == \
        {"main": "", "parse": "", "tiny": "counted"}


def test_without_samples_the_time_stays_with_the_caller(ftr):
    write()
    assert rows(ftr, "--no-samples") == {"main": (1, 200, 300), "parse": (1, 80, 100),
                                         "tiny": (1000, 20, 20)}


def write_with_default_samples(in_tracer, in_main):
    """main takes 1000 us, of which tiny takes 300. Other code is sampled before and within it."""
    trace = Trace().cost(0.001)
    places = ["other"] + [TIMED] * 30 + [None] * in_tracer + ["main"] * in_main + ["other"] * 10
    early, *within = [Sample((91 + 10 * i) * US, place or "hook", 10 * US, counter=DEFAULT_CLOCK,
                             flags=0 if place else ADDRESS_IN_TRACER)
                      for i, place in enumerate(places)]
    trace.thread(early, call("main", 100 * US, 1100 * US, *within),
                 counts={counted(trace, TIMED): 1000})
    trace.write()


def test_default_samples_give_time_to_counted_functions_alone(ftr):
    write_with_default_samples(in_tracer=0, in_main=60)
    assert rows(ftr) == {"main": (1, 700, 1000), "tiny": (1000, 300, 300)}
    assert "their self time is from samples" in ftr("report").stdout
    assert "# Samples" not in ftr("report").stdout


def test_the_time_of_counting_is_taken_out(ftr):
    write_with_default_samples(in_tracer=20, in_main=40)
    assert rows(ftr) == {"main": (1, 500, 800), "tiny": (1000, 300, 300)}
    assert max(node["total_ns"] for node in ftr.json("graph")["nodes"]) // US == 800
    phases = ftr.json("graph", "--phases", "-C", "main")["nodes"]
    assert [(node["name"], node["total_ns"] // US) for node in phases] == [("main", 800)]
    assert rows(ftr, "--no-compensate") == {"main": (1, 700, 1000), "tiny": (1000, 300, 300)}


def test_preempted_time_is_shared_out_as_the_samples_are(ftr):
    trace = Trace().cost(0.001)
    within = [Sample((101 + 10 * i) * US, place, 10 * US, counter=DEFAULT_CLOCK)
              for i, place in enumerate([TIMED] * 75 + ["main"] * 25)]
    trace.thread(call("main", 100 * US, 3100 * US, *within, Preempted(1100 * US, 3100 * US)),
                 counts={counted(trace, TIMED): 1000})
    trace.write()
    assert rows(ftr) == {"main": (1, 750, 3000), "tiny": (1000, 2250, 2250)}
    assert rows(ftr, "--time", "cpu") == {"main": (1, 250, 1000), "tiny": (1000, 750, 750)}
    tiny, = [row for row in ftr.json("report", "-f", "self-preempted")["functions"]
             if row["name"] == "tiny"]
    assert tiny["self_preempted_ns"] == 1500 * US


def test_the_graph_has_it_where_its_samples_fell(ftr):
    write()
    names, found = {}, {}
    for node in ftr.json("graph")["nodes"]:
        names[node["id"]] = names.get(node["parent"], "") + "/" + node["name"]
        found[names[node["id"]]] = (node["calls"], node["total_ns"] // US, node.get("step"))
    assert found == {"/main": (1, 300, None), "/main/parse": (1, 100, None),
                     "/main/parse/tiny": (2, 60, "counted"), "/main/tiny": (0, 40, "counted"),
                     "/<counted calls>": (0, 0, None), "/<counted calls>/tiny": (998, 0, "counted")}
    text = ftr("graph").stdout
    assert "─tiny [counted]\n" in text
    last_rows = [line.split() for line in text.splitlines() if not line.startswith("#")][-2:]
    assert last_rows == [[":", "└─<counted", "calls>"], [":", "└─(998)", "tiny", "[counted]"]]


def test_counted_calls_are_given_no_time_by_callers(ftr):
    write()
    lines = ftr("callers", "tiny").stdout.splitlines()
    assert ["998", "<counted", "calls>"] in map(str.split, lines)


def test_a_function_that_is_off_is_marked(ftr):
    write(flags=SITE_COUNTED | SITE_OFF)
    text = ftr("report").stdout
    assert " tiny [off]\n" in text and "the 1 marked [off] are a lower bound" in text


@pytest.mark.parametrize("options, calls, is_narrowed", [
    ("-H parse", 1000, False), ("--tid 100", 1000, False), ("-F tiny", 1000, True),
    ("-F parse", 2, True), ("-D 3", 2, True), ("-r 0~1ms", 2, True), ("-t 1us", 2, True),
    ("-H tiny", None, False)])
def test_filters(ftr, options, calls, is_narrowed):
    write()
    assert rows(ftr, *options.split()).get("tiny", [None])[0] == calls
    assert ("and leave them out" in ftr("report", *options.split()).stdout) == is_narrowed


@pytest.mark.parametrize("command", [
    "report --task", "report --group-by module", "report --group-by line", "report -f all",
    "report --histogram tiny", "graph --reverse", "graph tiny", "callers tiny", "pairs", "info",
    "replay", "view -o -", "dump", "dump --format callgrind", "dump --format svg",
    "dump --format mermaid", "dump --format chrome"])
def test_every_reader_takes_them(ftr, command):
    write()
    assert "tiny" in ftr(*command.split()).stdout or command in ("info", "report --task",
                                                                 "report --group-by module")


@pytest.mark.parametrize("sampled", [True, False])
@pytest.mark.parametrize("view, key", [([], "functions"), (["--graph"], "paths")])
@pytest.mark.parametrize("sides", [("timed", "counted"), ("counted", "timed")])
def test_diff_shows_no_change_that_is_only_one_of_step(ftr, sides, view, key, sampled):
    write("counted", runs=3, sampled=sampled)
    write_timed("timed", runs=3)
    changes = ftr.json("diff", *view, "--fail-above", "calls=0%,self=0%,total=0%", *sides)[key]
    assert "tiny" in {row["name"] for row in changes}
    assert all(row[measure]["change"] == 0 for row in changes
               for measure in ("total", "self", "calls"))


def test_diff_still_finds_more_calls(ftr):
    write("counted", calls=1998, runs=3)
    write_timed("timed", runs=3)
    tiny, = [row for row in ftr.json("diff", "timed", "counted")["functions"]
             if row["name"] == "tiny"]
    assert (tiny["calls"]["change"], tiny["calls"]["verdict"]) == (1000, "real")


def test_diff_does_not_hold_a_measured_time_against_a_sampled_one(ftr):
    write("counted", calls=898, runs=3)
    write_timed("timed", calls=900, runs=3)
    tiny, = [row for row in ftr.json("diff", "timed", "counted")["functions"]
             if row["name"] == "tiny"]
    assert (tiny["self"]["change"], tiny["self"]["verdict"]) == (10 * US, "step")


def test_diff_does_not_compare_lower_bounds(ftr):
    write("old", flags=SITE_COUNTED | SITE_OFF, calls=5, runs=3)
    write("new", runs=3)
    ftr("diff", "--fail-above", "calls=0%", "old", "new")


@pytest.mark.parametrize("flags, calls", [(0, 5), (SITE_COUNTED, 2**63)])
def test_a_count_that_makes_no_sense_is_damage(ftr, flags, calls):
    write(flags=flags, calls=calls)
    assert "damaged" in ftr("report").stderr and rows(ftr)["tiny"][0] == 2


@pytest.mark.parametrize("in_tracer, in_main", [(0, 60), (20, 40)])
def test_an_aggregate_gives_counted_functions_the_same_time(ftr, in_tracer, in_main):
    write_with_default_samples(in_tracer, in_main)
    ftr("merge", "--aggregate", "-o", "once", "ftr.data")
    ftr("merge", "--aggregate", "-o", "again", "once")
    assert rows(ftr)["tiny"] == (1000, 300, 300)
    assert rows(ftr, "-d", "once") == rows(ftr, "-d", "again") == rows(ftr)
    assert rows(ftr, "-d", "once", "-N", "main") == rows(ftr, "-N", "main")
