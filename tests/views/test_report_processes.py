"""report --group-by process."""

import pytest

from support import tracefile
from support.building import build
from support.tracefile import US, Blocked, Sample, Trace, call

BY_PROCESS = ["report", "--group-by", "process"]


def write_two_processes():
    """The first has two threads, and 30 us in calls; the second has 10 us."""
    trace = Trace().thread(call("main", 0, 20 * US, Blocked(US, 3 * US), Sample(4 * US, "main")))
    trace.thread(call("work", 0, 4 * US), call("work", 6 * US, 12 * US), tid=7)
    trace.next_run().thread(call("main", 20 * US, 30 * US)).write()


def test_a_process_is_the_sum_of_its_threads(ftr):
    write_two_processes()
    report = ftr.json(*BY_PROCESS, "-f", "+self-blocked")
    keys = "pid host run total_ns self_ns self_blocked_ns calls samples of_mean_percent".split()
    assert [[row[key] for key in keys] for row in report["processes"]] == [
        [100, "box", 1, 32 * US, 30 * US, 2 * US, 3, 1, 150],
        [101, "box", 2, 10 * US, 10 * US, 0, 1, 0, 50]]
    assert report["imbalance"] == {"min_ns": 10 * US, "avg_ns": 20 * US, "max_ns": 30 * US,
                                   "max_of_mean_percent": 150}


def test_text_and_csv(ftr):
    write_two_processes()
    lines = ftr(*BY_PROCESS, "--no-samples").stdout.splitlines()
    assert ("# Imbalance: the most self time is 150.00% of the mean "
            "(least 10.000 us, mean 20.000 us, most 30.000 us).") in lines
    assert lines[-2].split() == "32.000 us 30.000 us 150.00% 100 3 app".split()
    assert ftr(*BY_PROCESS, "--no-samples", "--format", "csv", "-s", "pid").stdout.splitlines() == [
        "total_ns,self_ns,of_mean_percent,pid,calls,name,host,trace,run",
        "32000,30000,150.00,100,3,app,box,,1", "10000,10000,50.00,101,1,app,box,,2"]


def test_a_process_with_no_selected_call_counts_in_the_mean(ftr):
    write_two_processes()
    assert ftr.json(*BY_PROCESS, "-F", "work", "--top", "1")["imbalance"] == {
        "min_ns": 0, "avg_ns": 5 * US, "max_ns": 10 * US, "max_of_mean_percent": 200}


def test_children_have_rows_of_their_own(ftr):
    program = build("three_calls.c")
    ftr("record", "--force", "sh", "-c", f"{program}; {program}")
    rows = ftr.json(*BY_PROCESS, "-F", "outer", "--no-libcall")["processes"]
    assert len({row["pid"] for row in rows if row["calls"] == 2}) == 2


@pytest.mark.parametrize("option", ["--task", "--avg-self", "--srcline", "-ftid", "-ssize"])
def test_what_a_process_lacks(ftr, option):
    tracefile.write_sample()
    assert ftr(*BY_PROCESS, option, status=2).stdout == ""
