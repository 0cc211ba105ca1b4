"""-P finds a stripped file's functions in its unwind tables."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.building import build, program
from support.patching import START_UP, record, skipped
from support.running import untraced

# The cold part of leaf has no frame of its own, so its unwind rules are those of a function.
SOURCE = """
#include <stdio.h>
#include <stdlib.h>
#define APART __attribute__((noinline))
volatile int level;
static APART __attribute__((cold)) void complain(int x) { printf("odd %d\\n", x); }
static APART int leaf(int x) {
    volatile int kept[4] = { x, x + 1, x + 2, x + 3 };
    if (x % 5 == 4) goto rare;
    return kept[1];
rare: COLD_LABEL;
    level += kept[2] * x;
    return kept[3] + kept[0];
}
static APART int framed(int x) { if (x == 3) complain(x); return leaf(x) + level; }
static APART int jumped_to(int x) { level += x * 3; return level; }
static APART int jumper(int x) { level ^= x; return jumped_to(x + level); }
static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b + level * 0; }
int main(void) {
    int all[10];
    for (int i = 0; i < 10; i++) all[i] = framed(i) + jumper(i);
    qsort(all, 10, sizeof(*all), compare);
    printf("%d\\n", all[5]);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-pie -no-pie"])
def test_same_calls_as_with_symbols(ftr, compiler, flags):
    Path("app.c").write_text(SOURCE)
    label = "-DCOLD_LABEL=" + ("__attribute__((cold))" if compiler == "gcc" else "")
    app = build(Path("app.c").resolve(), style=None, compiler=compiler,
                flags=[label, *flags.split()])
    names = {f"app+{int(line.split()[0], 16):#x}": line.split()[2]
             for line in untraced("nm", "--defined-only", app).splitlines()}
    output = record(ftr, "-P", ".", app)
    expected = {name: count for name, count in ftr.own_calls().items() if name not in START_UP}
    assert {"leaf", "jumped_to", "compare"} <= {name.partition(".")[0] for name in expected}
    subprocess.run(["strip", app], check=True)
    assert record(ftr, "-P", ".", app, may_warn=True) == output == untraced(app)
    calls = ftr.own_calls()
    assert {names[name]: count for name, count in calls.items()} == expected
    for name in calls:
        ftr("record", "-P", ".", "-U", name, app)
        assert set(ftr.own_calls()) == set(calls) - {name}


@pytest.mark.parametrize("command", [
    ["bash", "-c", "f() { echo $(($1 * 2)); }; f 4; (exit 3); eval '('; [[ ab =~ b ]] && echo $?"],
    ["git", "diff", "--no-index", "--stat", "--patience", __file__, __file__],
    ["sqlite3", ":memory:", "create table t(a); insert into t values (1); select sum(a) from t"],
    ["python3", "-c", "import json; print(json.dumps(sorted(map(str, range(99)))))"],
], ids=lambda command: command[0])
def test_programs_of_the_system(optimised_ftr, command):
    path = shutil.which(command[0], path=os.defpath)
    if not path:
        pytest.skip(f"needs {command[0]}")
    command = [path, *command[1:]]
    assert record(optimised_ftr, "-P", ".", *command, may_warn=True) == untraced(*command)
    assert len(optimised_ftr.own_calls()) > 5


def test_a_jump_table_does_not_run_on_into_the_next(ftr):
    """Read as part of an earlier table, an entry could lead into any function's first bytes."""
    cases = "".join(f"case {number}: return {number} * n;" for number in range(8))
    binary = program(
        "".join(f"int f{i}(int n) {{ switch (n & 7) {{ {cases} }} return 0; }}\n"
                for i in range(200))
        + "int main(void) { int sum = 0;" + "".join(f"sum += f{i}({i});" for i in range(200))
        + f"return sum != {sum(i % 8 * i for i in range(200))}; }}", "-O0", "-s")
    assert "jump_target" not in skipped(ftr, binary).values()
    record(ftr, "-P", ".", binary, may_warn=True)
    assert sum(ftr.own_calls().values()) >= 201
