"""ftr report, on traces with chosen times."""

import csv
import random

import pytest

from support import tracefile
from support.tracefile import US, Function, Trace, call
from support.views import rows, table


def test_layout(ftr):
    tracefile.write_sample()
    assert ftr("report").stdout.splitlines() == [
        "# Command: app",
        "# Total: 100.000 us, 7 calls, 5 functions, 1 thread",
        "  Total time  Total %   Self time   Self %       Calls  Function",
        "  ==========  =======  ==========  =======  ==========  ====================",
        "  100.000 us  100.00%   10.000 us   10.00%           1  main",
        "   60.000 us   60.00%   19.000 us   19.00%           1  run",
        "   40.000 us   40.00%   40.000 us   40.00%           1  step",
        "   30.000 us   30.00%   22.000 us   22.00%           1  parse",
        "    9.000 us    9.00%    9.000 us    9.00%           3  read",
    ]


def test_sort(ftr):
    tracefile.write_sample()
    for keys, order in {
        "total": "main run step parse read",
        "self": "step parse run main read",
        "func": "main parse read run step",
        "call,self": "read step parse run main",
        "call,func": "read main parse run step",
        "self-min": "step parse run main read",
        "size": "step run read parse main",
    }.items():
        assert table(ftr, "-f", "none", "-s", keys)[1:] == order.split(), keys


def test_fields(ftr):
    tracefile.write_sample()
    assert table(ftr, "-f", "call")[:2] == ["Calls Function", "1 main"]
    assert table(ftr, "-f", "+total-max")[-1] == "9.000 us 9.00% 6.000 us 9.000 us 9.00% 3 read"


def test_averages(ftr):
    tracefile.write(call("f", 0, 10 * US, call("g", 1 * US, 9 * US)),
                    call("f", 10 * US, 14 * US), call("g", 20 * US, 21 * US))
    assert table(ftr, "--avg-total") == ["Total avg Total min Total max Function",
                                         "7.000 us 4.000 us 10.000 us f",
                                         "4.500 us 1.000 us 8.000 us g"]
    assert table(ftr, "--avg-self") == ["Self avg Self min Self max Function",
                                        "4.500 us 1.000 us 8.000 us g",
                                        "3.000 us 2.000 us 4.000 us f"]
    assert table(ftr, "--avg-self", "-s", "min")[1].endswith(" f")


def test_recursion_counts_once_in_total(ftr):
    tracefile.write(call("f", 0, 100, call("g", 10, 90, call("f", 20, 80, call("g", 30, 40)))))
    assert {name: (row["total_ns"], row["self_ns"], row["calls"])
            for name, row in rows(ftr).items()} == {"f": (100, 70, 2), "g": (80, 30, 2)}


def test_a_resumed_call_counts_once(ftr):
    tracefile.write(call("fiber", 0, 10, exit_flags=tracefile.INFERRED | tracefile.SUSPENDED),
                    call("fiber", 50, 70, entry_flags=tracefile.RESUMED))
    row = rows(ftr)["fiber"]
    assert (row["calls"], row["total_ns"], row["self_ns"]) == (1, 30, 30)


def test_deeper_calls_count_as_self_time(ftr):
    tracefile.write_sample()
    assert {name: row["self_ns"] for name, row in rows(ftr, "-D", "2").items()} == {
        "main": 10 * US, "parse": 30 * US, "run": 60 * US}


def test_random_trees_against_a_model(ftr):
    chance, trace, seen = random.Random(1), Trace(), {}

    def grow(start, callers):
        name, callees, time = chance.choice("abcdefgh"), [], start + chance.randrange(40)
        for _ in range(chance.randrange(1, 5) if len(callers) < 6 else 0):
            callees.append(grow(time, callers + [name]))
            time = callees[-1].end + chance.randrange(40)
        own = time - start - sum(callee.end - callee.start for callee in callees)
        seen.setdefault(name, []).append((time - start, own, name not in callers))
        return call(name, start, time, *callees)

    roots = [grow(0, []) for _ in range(3)]
    for tid, root in enumerate(roots, 100):
        trace.thread(root, tid=tid)
    trace.write()
    report = ftr.json("report")
    assert report["total_ns"] == sum(root.end for root in roots)
    assert report["total_ns"] == sum(row["self_ns"] for row in report["functions"])
    assert len(report["functions"]) == len(seen)
    for row in report["functions"]:
        totals, owns, outermost = zip(*seen[row["name"]])
        assert row["calls"] == len(totals)
        assert row["total_ns"] == sum(total * outer for total, outer in zip(totals, outermost))
        assert row["self_ns"] == sum(owns)
        for kind, times in ("total", totals), ("self", owns):
            assert [row[f"{kind}_{key}_ns"] for key in ("avg", "min", "max")] == [
                sum(times) // len(times), min(times), max(times)]


def test_task(ftr):
    trace = Trace().thread(call("f", 0, 10 * US), call("f", 30 * US, 40 * US))
    trace.thread(call("g", 0, 50 * US), tid=101, name="worker").write()
    assert table(ftr, "--task") == ["Total time Self time TID Calls Task name",
                                    "50.000 us 50.000 us 101 1 worker",
                                    "40.000 us 20.000 us 100 2 app"]
    assert [row["tid"] for row in ftr.json("report", "--task", "-s", "tid")["threads"]] == [
        100, 101]
    assert list(rows(ftr, "--tid", "101")) == ["g"]


@pytest.mark.parametrize("first, second, labels", [
    (Function("f", "/a.c", 1), Function("f", "/b.c", 1), ["a.c", "b.c"]),
    (Function("f", "/a.c", 1), Function("f", "/a.c", 9), ["a.c:1", "a.c:9"]),
    (Function("f", "/x/a.c", 1), Function("f", "/y/a.c", 1), ["/x/a.c", "/y/a.c"]),
    (Function("f", module="/a.so"), Function("f", module="/b.so"), ["a.so", "b.so"]),
])
def test_namesakes_are_told_apart(ftr, first, second, labels):
    tracefile.write(call(first, 0, 9), call(second, 10, 11))
    assert table(ftr, "-f", "none")[1:] == [f"f ({label})" for label in labels]


def test_csv(ftr):
    tracefile.write(call(Function("main", "/m.c", 3), 0, 800, call("f", 0, 100)))
    assert list(csv.reader(ftr("report", "--format", "csv").stdout.splitlines())) == [
        "total_ns total_percent self_ns self_percent calls name file line module".split(),
        ["800", "100.00", "700", "87.50", "1", "main", "/m.c", "3", "/bin/app"],
        ["100", "12.50", "100", "12.50", "1", "f", "", "", "/bin/app"]]


BY_MODULE = ["--group-by", "module"]


def write_modules():
    """A library calls back into the executable, which calls the library again."""
    sort, copy = (Function(name, module="/lib/libc.so.6") for name in ("qsort", "memcpy"))
    tracefile.write(call("main", 0, 100 * US,
                         call(sort, 10 * US, 60 * US,
                              call("compare", 20 * US, 40 * US, call(copy, 25 * US, 30 * US))),
                         call(copy, 60 * US, 70 * US),
                         call(Function("sin", module="/lib/libm.so.6"), 80 * US, 82 * US)))


def module_rows(ftr, *arguments):
    return {row["path"]: (row["calls"], row["total_ns"], row["self_ns"])
            for row in ftr.json("report", *BY_MODULE, *arguments)["modules"]}


def test_modules_layout(ftr):
    write_modules()
    assert ftr("report", *BY_MODULE).stdout.splitlines() == [
        "# Command: app",
        "# Total: 100.000 us, 6 calls, 3 modules, 1 thread",
        "  Total time  Total %   Self time   Self %       Calls  Module",
        "  ==========  =======  ==========  =======  ==========  ====================",
        "  100.000 us  100.00%   53.000 us   53.00%           2  app",
        "   60.000 us   60.00%   45.000 us   45.00%           3  libc.so.6",
        "    2.000 us    2.00%    2.000 us    2.00%           1  libm.so.6",
    ]
    assert ftr("report", "--group-by", "function").stdout == ftr("report").stdout


def test_modules_in_json_and_csv(ftr):
    write_modules()
    report = ftr.json("report", *BY_MODULE)
    assert (report["total_ns"], report["calls"], "functions" in report) == (100 * US, 6, False)
    assert report["modules"][1] == {
        "name": "libc.so.6", "path": "/lib/libc.so.6", "calls": 3,
        "total_ns": 60 * US, "total_avg_ns": 21666, "total_min_ns": 5 * US, "total_max_ns": 50 * US,
        "self_ns": 45 * US, "self_avg_ns": 15 * US, "self_min_ns": 5 * US, "self_max_ns": 30 * US}
    assert ftr("report", *BY_MODULE, "--format", "csv").stdout.splitlines() == [
        "total_ns,total_percent,self_ns,self_percent,calls,name,path",
        "100000,100.00,53000,53.00,2,app,/bin/app",
        "60000,60.00,45000,45.00,3,libc.so.6,/lib/libc.so.6",
        "2000,2.00,2000,2.00,1,libm.so.6,/lib/libm.so.6"]


def test_modules_fields_sort_and_depth(ftr):
    write_modules()
    assert table(ftr, *BY_MODULE, "-f", "call", "-s", "call") == [
        "Calls Module", "3 libc.so.6", "2 app", "1 libm.so.6"]
    for key in "name", "module":
        assert table(ftr, *BY_MODULE, "-f", "none", "-s", key)[1:] == [
            "app", "libc.so.6", "libm.so.6"]
    assert table(ftr, *BY_MODULE, "--avg-self")[1] == "26.500 us 15.000 us 38.000 us app"
    assert "Size" not in table(ftr, *BY_MODULE, "-f", "all")[0]
    assert module_rows(ftr, "-D", "1") == {"/bin/app": (1, 100 * US, 100 * US)}


def test_modules_over_threads_and_resumed_calls(ftr):
    wait = Function("wait", module="/lib/libc.so.6")
    trace = Trace().thread(call("f", 0, 50, call(wait, 10, 40)))
    trace.thread(call(wait, 0, 10, exit_flags=tracefile.INFERRED | tracefile.SUSPENDED),
                 call(wait, 20, 25, entry_flags=tracefile.RESUMED), tid=101).write()
    assert module_rows(ftr) == {"/bin/app": (1, 50, 20), "/lib/libc.so.6": (2, 45, 45)}
    assert module_rows(ftr, "--tid", "101") == {"/lib/libc.so.6": (1, 15, 15)}


def test_module_names(ftr):
    paths = ["/y/a.so", "/x/b.so", "/x/a.so", "/a.so", "", "/x/new\nline"]
    tracefile.write(*(call(Function("f", module=path), 10 * i, 10 * i + 9 - i)
                      for i, path in enumerate(paths)))
    assert table(ftr, *BY_MODULE, "-f", "none")[1:] == [
        "a.so (/y)", "b.so", "a.so (/x)", "a.so (/)", "<unknown>", "new\\nline"]
    assert list(module_rows(ftr)) == [path or None for path in paths]


@pytest.mark.parametrize("arguments, cause", [
    ("color", "bad value 'color' for --group-by; choose from function, module"),
    ("module --task", "cannot go with --group-by"),
    ("function --task", "cannot go with --group-by"),
    ("module -f +size", "bad value 'size' for --output-fields"),
    ("module -s size", "bad value 'size' for --sort"),
    ("module -s tid", "bad value 'tid' for --sort"),
    ("module -s func", "bad value 'func' for --sort"),
])
def test_grouping_refusals(ftr, arguments, cause):
    write_modules()
    result = ftr("report", "--group-by", *arguments.split(), status=2)
    assert result.stdout == "" and cause in result.stderr


def test_losses_and_warnings_show_in_every_format(ftr):
    tracefile.write_sample(lost=1234, notes=["it is thin"])
    for command in "report", "graph", "replay", "info":
        text = ftr(command).stdout
        assert "# Lost 1,234 calls: " in text and "# Warning: it is thin\n" in text
    for command in "report", "graph", "info":
        data = ftr.json(command)
        assert (data["lost_calls"], data["warnings"]) == (1234, ["it is thin"])
    beside_csv = ftr("report", "--format", "csv").stderr
    assert "Lost 1,234 calls" in beside_csv and "it is thin" in beside_csv


def test_no_calls(ftr):
    Trace().write()
    assert table(ftr)[1:] == []
    assert ftr.json("report")["functions"] == ftr.json("graph")["nodes"] == []
    assert module_rows(ftr) == {}


def test_srcline(ftr):
    tracefile.write_with_sources()
    assert table(ftr, "-f", "none", "--srcline")[1:] == [
        "main [src/app.c:7]", r"min [/home/menu/a\x1b.h:3]", "puts"]
    for other in "--task", "--group-by=module":
        assert "--srcline cannot go with --group-by" in ftr("report", "--srcline", other,
                                                            status=2).stderr
