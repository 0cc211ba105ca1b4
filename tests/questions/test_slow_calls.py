"""What --slowest and replay say of why a call was slow."""

import re

from support import tracefile
from support.building import build
from support.paths import REQUESTS
from support.tracefile import US, Blocked, Preempted, call


def test_values_and_time_off_the_cpu(ftr):
    tracefile.write(call("main", 0, 900 * US,
                         call("get", 0, 100 * US, arguments=('"a"',), result=0),
                         call("get", 200 * US, 800 * US,
                              call("read", 300 * US, 700 * US, Blocked(310 * US, 610 * US)),
                              Preempted(720 * US, 770 * US), arguments=('"b"', 7), result=-1)))
    [slowest] = ftr.json("report", "--slowest", "1", "get")["slowest"]
    assert [slowest[key] for key in ("total_cpu_ns", "total_blocked_ns", "total_preempted_ns")] == [
        250 * US, 300 * US, 50 * US]
    assert (slowest["arguments"], slowest["result"]) == (['"b"', "7"], "-1")
    text = ftr("report", "--slowest", "1", "get").stdout
    assert re.search(r"600.000 us +200.000 us +250.000 us +300.000 us +50.000 us", text)
    assert 'main > get("b", 7) = -1\n' in text
    chosen = ftr("report", "--slowest", "1", "-f", "total-blocked", "get").stdout
    assert re.search(r"\n +300.000 us +--tid", chosen)


def test_the_holder_of_a_lock_is_named(ftr):
    ftr("record", "-a", build(REQUESTS, style="pg"), "wait")
    holder = ftr.json("info")["threads"][1]["tid"]
    for function, lock in ("update", "mutex"), ("query", "rwlock"):
        assert re.search(rf"waited [\d.]+ ms for &{lock}, held by thread {holder} in flush",
                         ftr("report", "--slowest", "1", function).stdout)
        assert f"held by thread {holder} in flush" in ftr("replay", "-F", function).stdout
    assert "held by" not in ftr("replay", "-F", "flush").stdout
