"""ftr graph, on traces with chosen times."""

from support import tracefile
from support.tracefile import SITE_INLINED, US, Blocked, Function, Preempted, Trace, call
from support.views import shape, tree


def test_every_line_hangs_from_its_parent(ftr):
    tracefile.write_sample()
    assert ftr("graph").stdout.splitlines() == [
        "# Function Call Graph for 'app'",
        "# TOTAL TIME  TOTAL %   FUNCTION",
        "  100.000 us  100.00% : (1) app",
        "  100.000 us  100.00% : └─(1) main",
        "   30.000 us   30.00% :   ├─(1) parse",
        "    8.000 us    8.00% :   │ └─(2) read",
        "   60.000 us   60.00% :   └─(1) run",
        "    1.000 us    1.00% :     ├─(1) read",
        "   40.000 us   40.00% :     └─(1) step",
    ]


def test_all_has_uftraces_layout(ftr):
    tracefile.write_sample()
    assert ftr("graph", "--all").stdout.splitlines() == [
        "# Function Call Graph for 'app'",
        "========== FUNCTION CALL GRAPH ==========",
        "# TOTAL TIME  TOTAL %   FUNCTION",
        "  100.000 us  100.00% : (1) app",
        "  100.000 us  100.00% : (1) main",
        "   30.000 us   30.00% :  +-(1) parse",
        "    8.000 us    8.00% :  | (2) read",
        "                      :  |",
        "   60.000 us   60.00% :  +-(1) run",
        "    1.000 us    1.00% :     +-(1) read",
        "                      :     |",
        "   40.000 us   40.00% :     +-(1) step",
    ]


def test_self_time_and_depth(ftr):
    tracefile.write_sample()
    assert "   30.000 us   30.00%   22.000 us :   ├─(1) parse" in tree(ftr, "-f", "+self")
    assert shape(ftr, "-D", "2") == ["(1) app", "└─(1) main", "  ├─(1) parse", "  └─(1) run"]


def test_sort(ftr):
    tracefile.write(call("d", 0, 5), call("b", 10, 11), call("b", 12, 13),
                    call("c", 20, 50, call("leaf", 21, 50)), call("a", 60, 80))
    for key, order in {"time": "dbca", "total": "cadb", "self": "adbc", "call": "bdca",
                       "func": "abcd"}.items():
        nodes = ftr.json("graph", "-s", key)["nodes"]
        assert "".join(node["name"] for node in nodes if node["depth"] == 1) == order, key


def test_json_is_the_exact_tree_over_all_threads(ftr):
    trace = Trace().thread(call("f", 0, 100, call("f", 10, 40, call("g", 20, 25))))
    trace.thread(call("f", 0, 50, call("g", 1, 3)), tid=101).write()
    paths, found = {None: ""}, {}
    for node in ftr.json("graph")["nodes"]:
        paths[node["id"]] = paths[node["parent"]] + node["name"]
        found[paths[node["id"]]] = node["calls"], node["total_ns"], node["self_ns"]
    assert found == {"f": (2, 150, 118), "ff": (1, 30, 25), "ffg": (1, 5, 5), "fg": (1, 2, 2)}


def test_function_gives_the_paths_to_it_and_the_tree_under_it(ftr):
    tracefile.write(call("main", 0, 100 * US,
                         call("f", 0, 10 * US, call("x", 0, 1 * US)),
                         call("g", 20 * US, 90 * US,
                              call("f", 20 * US, 60 * US, call("x", 20 * US, 22 * US),
                                   call("f", 30 * US, 35 * US)))))
    title = "# Function Call Graph for 'f': 100% is 50.000 us, or 50.00% of the run"
    assert ftr("graph", "f").stdout.splitlines() == [
        title,
        "        Time    Share      Calls  Reached by",
        "   40.000 us   80.00%          1  main > g > f",
        "   10.000 us   20.00%          1  main > f",
        "",
        "# TOTAL TIME  TOTAL %   FUNCTION",
        "   50.000 us  100.00% : (2) f",
        "    3.000 us    6.00% : ├─(2) x",
        "    5.000 us   10.00% : └─(1) f",
    ]
    assert shape(ftr, "f", "--min-percent", "8") == ["(2) f", "├─(1) f", "└─... 1 more: x"]
    assert ftr("graph", "f", "--all", "-f", "total").stdout.splitlines() == [
        title,
        "=============== BACKTRACE ===============",
        " backtrace #0: hit 1, time 40.000 us", "   [0] main", "   [1] g", "   [2] f", "",
        " backtrace #1: hit 1, time 10.000 us", "   [0] main", "   [1] f", "",
        "========== FUNCTION CALL GRAPH ==========",
        "# TOTAL TIME   FUNCTION",
        "   50.000 us : (2) f",
        "    3.000 us :  +-(2) x",
        "             :  |",
        "    5.000 us :  +-(1) f",
    ]
    assert shape(ftr, "f", "-D", "1") == ["(2) f"]
    assert [path["path"] for path in ftr.json("graph", "f")["paths"]] == [
        ["main", "g", "f"], ["main", "f"]]


def test_only_the_costliest_paths_are_listed(ftr):
    tracefile.write(*(call(f"c{i}", 100 * i, 100 * i + 99, call("f", 100 * i, 101 * i))
                      for i in range(1, 14)))
    text = ftr("graph", "f").stdout
    assert text.count(" > f\n") == 5 and "0.036 us   39.56%          8  ... 8 more paths" in text
    assert ftr("graph", "f", "--all").stdout.count("backtrace #") == 13


def test_a_namesake_is_chosen_by_its_label(ftr):
    tracefile.write(call(Function("f", "/a.c", 1), 0, 9), call(Function("f", "/b.c", 1), 10, 11))
    assert shape(ftr, "f") == ["(1) f (a.c)", "(1) f (b.c)"]
    assert shape(ftr, "f (b.c)") == ["(1) f (b.c)"]


def test_a_function_that_was_not_called(ftr):
    tracefile.write_sample()
    assert ftr("graph", "Pars", status=1).stderr == (
        "ftr: no call of 'Pars' in ftr.data; did you mean 'parse'?\n")


def test_min_percent_folds_what_is_below_it(ftr):
    tracefile.write(call("main", 0, 100 * US, call("a", 0, 2 * US),
                         call("b", 10 * US, 20 * US), call("c", 20 * US, 23 * US),
                         call("d", 30 * US, 90 * US, call("e", 30 * US, 39 * US))))
    assert tree(ftr, "--min-percent", "10", "-f", "total")[1:] == [
        "  100.000 us : └─(1) main",
        "   10.000 us :   ├─(1) b",
        "   60.000 us :   ├─(1) d > ...",
        "    5.000 us :   └─... 2 more",
    ]
    assert "# Showing 3 of 6 paths" in ftr("graph", "--min-percent", "10").stdout
    assert "more" not in ftr("graph", "--min-percent", "0").stdout


def test_a_chain_that_keeps_its_time_takes_one_line(ftr):
    tracefile.write(call("a", 0, 1000, call("x", 0, 10), call("y", 10, 20),
                         call("b", 20, 990, call("c", 20, 500, call("d", 20, 420)),
                              call("c", 500, 950), call("z", 980, 990))))
    assert shape(ftr, "--min-percent", "5") == ["(1) app", "└─(1) a > b > (2) c", "  └─(1) d"]
    assert shape(ftr, "--min-percent", "5", "--reverse", "d") == ["(1) d < c < b < a"]
    assert [line.split(": ", 1)[1] for line in tree(ftr, "--min-percent", "5", "-f", "self")] == [
        "(1) app", "└─(1) a", "  ├─(1) b", "  │ ├─(2) c", "  │ │ └─(1) d", "  │ └─... 1 more: z",
        "  └─... 2 more"]


def test_a_large_tree_fits_in_150_lines_unless_all_is_wanted(ftr):
    times = [i * (i + 1) // 2 for i in range(401)]
    tracefile.write(*(call(f"f{i}", times[i], times[i + 1]) for i in range(400)))
    lines = ftr("graph").stdout.splitlines()
    shown = [line for line in lines if ") f" in line]
    assert len(lines) == 150 and shown[-1].endswith("f399") and "--min-percent" in lines[-1]
    folded = 400 - len(shown)
    assert tree(ftr, "-f", "total")[-1] == f"{times[folded] / 1000:9.3f} us : └─... {folded} more"
    assert "of 400 paths" in lines[-3]
    assert ftr("graph", "--all").stdout.count(") f") == 400
    assert len(ftr.json("graph")["nodes"]) == 400


def test_a_very_deep_tree(ftr):
    inner = call("f", 20000, 20001)
    for start in reversed(range(20000)):
        inner = call("f", start, inner.end + 1, inner)
    tracefile.write(inner)
    assert shape(ftr, "--all")[1:] == ["(1) f"] * 20001
    assert shape(ftr)[1].startswith("└─(1) f > [1,9") and len(shape(ftr)) < 150
    assert shape(ftr, "--min-percent", "0")[-1] == "[level 20001] (1) f"


def test_srcline(ftr):
    tracefile.write_with_sources()
    assert shape(ftr, "--srcline") == [
        "(1) app", "└─(1) main [src/app.c:7]", r"  ├─(1) min [/home/menu/a\x1b.h:3]",
        "  └─(1) puts"]
    assert "   [0] main [src/app.c:7]\n   [1] puts\n" in ftr("graph", "--all", "--srcline",
                                                             "puts").stdout


def test_depth_counts_from_the_function_with_other_filters_too(ftr):
    nest = call("e", 5, 6)
    for start, name in reversed(list(enumerate(["main", "a", "b", "c", "d"]))):
        nest = call(name, start, 20 - start, nest)
    tracefile.write(nest)
    assert shape(ftr, "-D", "2", "-H", "c", "b") == ["(1) b", "└─(1) d"]
    for other in ["-F", "main"], ["-F", "a;c"], ["-N", "e"], ["-t", "2ns"], ["-r", "1ns~"]:
        assert shape(ftr, "-D", "2", *other, "b") == ["(1) b", "└─(1) c"], other


def test_inlined_calls_are_marked(ftr):
    inlined, real = Function("f", "/a.c", 1, site_flags=SITE_INLINED), Function("f", "/a.c", 1)
    tracefile.write(call("a", 0, 10, call(inlined, 1, 2)),
                    call("b", 10, 20, call(inlined, 11, 12), call(real, 13, 14)),
                    call("c", 20, 30, call(real, 21, 22)))
    assert [line.split(") ")[1] for line in shape(ftr) if ") f" in line] == [
        "f [inlined]", "f [partly inlined]", "f"]
    assert shape(ftr, "f") == ["(4) f [partly inlined]"]
    assert [node.get("inlined") for node in ftr.json("graph")["nodes"][1::2]] == [
        "always", "partly", None]


def test_relative_to(ftr):
    tracefile.write_sample()
    assert "  100.000 us  333.33% : └─(1) main" in tree(ftr, "--relative-to", "parse")
    assert "  100.000 us  1111.11% : └─(1) main" in tree(ftr, "--relative-to", "read")
    assert "# Relative to read: 100% is 9.000 us." in ftr("graph", "--relative-to", "read").stdout
    data = ftr.json("graph", "step", "--relative-to", "run")
    assert data["relative_to"] == {"name": "run", "total_ns": 60 * US}
    assert data["nodes"][0]["total_percent"] == 66.67
    assert "did you mean 'parse'" in ftr("graph", "--relative-to", "pars", status=1).stderr
    tracefile.write(call("f", 0, 100, call("f", 10, 40, call("empty", 20, 20))))
    assert ftr.json("graph", "--relative-to", "f")["relative_to"]["total_ns"] == 100
    assert "has no time" in ftr("graph", "--relative-to", "empty", status=1).stderr


def test_time_on_and_off_the_cpu(ftr):
    tracefile.write(call("main", 0, 100 * US, Preempted(1 * US, 4 * US),
                         call("read", 10 * US, 60 * US, Blocked(15 * US, 55 * US))))
    fields = ("-f", "total-cpu,total-blocked,total-preempted")
    assert tree(ftr, *fields)[1:] == ["   57.000 us   40.000 us    3.000 us : └─(1) main",
                                      "   10.000 us   40.000 us    0.000 us :   └─(1) read"]
    node, = ftr.json("graph", "read")["nodes"]
    assert [node[f"total_{key}_ns"] for key in ("cpu", "blocked", "preempted")] == [
        10 * US, 40 * US, 0]
    tracefile.write_sample()
    assert "# No columns for time on and off the CPU" in ftr("graph", *fields).stdout


def test_times_within_the_error_are_marked(ftr):
    """A call costs 100 ns, give or take 50, and half of that lies inside it."""
    Trace().cost(100, 50).thread(
        call("main", 0, 10 * US, call("tiny", 1000, 1055), call("long", 2000, 3050)),
        tracer_time=300).write()
    assert "# Overhead: 3.00% of the CPU time" in ftr("graph").stdout
    assert "?" not in ftr("graph").stdout
    assert [line for line in tree(ftr, "--compensate", "-f", "total") if "?" in line] == [
        "    0.005 us?:   ├─(1) tiny"]
    nodes = ftr.json("graph", "--compensate")["nodes"]
    assert [(node["total_ns"], node["total_error_ns"], node["total_within_error"])
            for node in nodes] == [(9750, 125, False), (5, 25, True), (1000, 25, False)]


def test_medians_of_runs(ftr):
    trace = Trace()
    for run, (length, extra) in enumerate([(10, "often"), (90, "once"), (14, "often")]):
        start = run * 1000 * US
        if run:
            trace.next_run()
        trace.thread(call("main", start, start + (100 + run) * US,
                          call("f", start, start + length * US),
                          call(extra, start + 90 * US, start + (93 + run) * US)))
    trace.write()
    assert "# Medians of 3 runs" in ftr("graph").stdout
    assert tree(ftr, "-f", "total")[1:3] == ["  101.000 us    1.000 us : └─(1) main",
                                             "   14.000 us    4.000 us :   ├─(1) f"]
    data = ftr.json("graph", "--relative-to", "f")
    assert (data["runs"], data["total_ns"], data["total_spread_ns"]) == (3, 101 * US, US)
    assert data["relative_to"]["total_ns"] == 14 * US
    assert {node["name"]: (node["calls"], node["total_ns"], node["total_spread_ns"])
            for node in data["nodes"][2:]} == {"often": (1, 3 * US, 2 * US), "once": (0, 0, 0)}
    under = ftr.json("graph", "f")
    assert under["paths"][0]["total_ns"] == under["nodes"][0]["total_ns"] == 14 * US


def test_phase_tree(ftr):
    tracefile.write_sample()
    assert shape(ftr, "--all", "-C", "parse", "-C", "step") == [
        "(1) app", "(1) main", " +-(1) parse", " |", " +-(1) run", "   (1) step"]
    assert tree(ftr, "--all", "--phases", "-C", "parse;step;read", "--relative-to", "main")[1:] == [
        "  100.000 us  100.00% : (1) main",
        "   30.000 us   30.00% :  +-(1) parse",
        "    8.000 us    8.00% :  | (2) read",
        "                      :  |",
        "    1.000 us    1.00% :  +-(1) read",
        "                      :  |",
        "   40.000 us   40.00% :  +-(1) step"]
    assert "--phases needs -C" in ftr("graph", "--phases", status=1).stderr
