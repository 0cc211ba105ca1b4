"""dump --format jsonl and csv, in their readers."""

import csv
import io
import json
import sqlite3

import pytest

from support import tracefile
from support.building import build
from support.paths import REQUESTS
from support.tracefile import From, Function, call


def jsonl(ftr, *options):
    return [json.loads(line)
            for line in ftr("dump", "--format=jsonl", *options).stdout.splitlines()]


def table(ftr, *options):
    return list(csv.DictReader(io.StringIO(ftr("dump", "--format=csv", *options).stdout)))


def test_a_row_for_each_call(ftr):
    tracefile.write(call("main", 0, 900, call(From("get", "/src/app.c", 7), 100, 500,
                                              call("read", 200, 300))))
    columns = "id parent depth start_ns total_ns self_ns thread function site".split()
    expected = [(3, 2, 3, 200, 100, 100, 100, "read", None),
                (2, 1, 2, 100, 400, 300, 100, "get", "/src/app.c:7"),
                (1, None, 1, 0, 900, 500, 100, "main", None)]
    assert [tuple(row[key] for key in columns) for row in jsonl(ftr)] == expected
    assert [[row[key] for key in columns] for row in table(ftr)] == [
        ["" if cell is None else str(cell) for cell in row] for row in expected]


def test_values_keep_their_types(ftr):
    ftr("record", "-A", "handle@arg1,arg2,arg3->command->name,arg3->kind,arg3->share", "-R",
        "handle@retval", "-F", "handle", "-D1", build(REQUESTS, style="pg"))
    arguments = {"arg1": "PUT", "arg2": 500, "arg3->command->name": 'put, "now"; or later',
                 "arg3->kind": 4, "arg3->share": 2.5}
    row, cells = jsonl(ftr)[2], table(ftr)[2]
    assert (row["arguments"], row["result"]) == (arguments, -1)
    assert "LARGE" in row["text"] and row["text"] == cells["text"]
    assert (json.loads(cells["arguments"]), json.loads(cells["result"])) == (arguments, -1)


@pytest.mark.parametrize("name", ['a, "b"', "=1+1", "line\nbreak", "caf\u00e9"])
def test_odd_names_stay_in_their_cells(ftr, name):
    tracefile.write(call(Function(name), 0, 80, arguments=('"x\\n\\xff"',)))
    [row], [cells] = jsonl(ftr), table(ftr)
    assert row["function"].startswith(name[:4]) and cells["total_ns"] == "80"
    assert cells["function"][0] != "="


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_totals_are_those_of_report(ftr, style):
    ftr("record", build(REQUESTS, style=style, flags=["-O2"]), "wait")
    report = {row["name"]: (row["calls"], row["total_ns"], row["self_ns"])
              for row in ftr.json("report", "--no-samples")["functions"]}
    for rows in jsonl(ftr), table(ftr):
        database = sqlite3.connect(":memory:")
        database.execute("create table calls (function, total_ns integer, self_ns integer)")
        database.executemany("insert into calls values (:function, :total_ns, :self_ns)", rows)
        sums = database.execute("select function, count(*), sum(total_ns), sum(self_ns) from calls "
                                "group by function")
        assert {name: tuple(figures) for name, *figures in sums} == report
        assert len({row["id"] for row in rows}) == len(rows)
