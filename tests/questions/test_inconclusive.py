"""A limit that lies within the whole program's interval is neither kept nor broken."""

from pathlib import Path

import pytest

from support.building import program
from support.tracefile import MS, Trace, call

LIMIT = "--fail-above", "total=5%"


def write_runs(path, times):
    trace, now = Trace(), 0
    for number, time in enumerate(times):
        (trace.next_run() if number else trace).thread(call("main", now, now + time * MS))
        now += time * MS
    trace.write(path)


@pytest.mark.parametrize("old, new, status", [
    ([100, 180, 60, 140, 90], [120, 216, 72, 168, 108], 4),
    ([100, 101, 99, 100, 100], [120, 121, 119, 120, 120], 3),
    ([100, 101, 99, 100, 100], [101, 100, 100, 99, 101], 0),
])
def test_diff(ftr, old, new, status):
    write_runs("old", old)
    write_runs("new", new)
    result = ftr("diff", "old", "new", *LIMIT, status=status)
    assert ("inconclusive" in result.stderr) == (status == 4)
    assert ("true" in ftr("diff", "old", "new", *LIMIT, "--format=json", status=status).stdout
            .partition('"inconclusive":')[2][:6]) == (status == 4)
    allowed = ftr("diff", "old", "new", *LIMIT, "--allow-inconclusive", status=status % 4)
    assert allowed.stdout == result.stdout


@pytest.mark.parametrize("options, stride, runs, status", [
    ([], 3, 80, 4),
    (["-n", "6"], 3, 6, 4),
    ([], 7, 10, 0),
])
def test_compare_runs_more_rounds(optimised_ftr, options, stride, runs, status):
    """Counts of calls stand in for noisy times. Each side keeps its number of runs in a file."""
    app = program("#include <stdio.h>\n#include <stdlib.h>\nvoid step(void) {}\n"
                  'int main(int argc, char **argv) { FILE *log = fopen(argv[1], "a");\n'
                  "fputc('x', log); long calls = ftell(log) * atoi(argv[2]) % 10 * 100;\n"
                  "do step(); while (calls--); }", style="pg")
    optimised_ftr("compare", *options, "--warmup=0", "--fail-above", "calls=1%",
                  f"{app} old 7", f"{app} new {stride}", status=status)
    assert [Path(side).stat().st_size for side in ("old", "new")] == [runs, runs]
