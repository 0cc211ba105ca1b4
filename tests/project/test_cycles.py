"""The lint that finds cycles of calls between object files, on small programs."""

import subprocess
from pathlib import Path

from support.paths import ROOT


def lint(**calls):
    """Each keyword is a file with one function, which calls those of the files in its value."""
    for name, callees in calls.items():
        declarations = "".join(f"void run_{callee}(void);\n" for callee in callees)
        body = "".join(f"run_{callee}();" for callee in callees)
        Path(f"{name}.c").write_text(f"{declarations}void run_{name}(void) {{ {body} }}\n")
    subprocess.run(["gcc", "-c", *(f"{name}.c" for name in calls)], check=True)
    result = subprocess.run([ROOT / "scripts/check-cycles", *(f"{name}.o" for name in calls)],
                            capture_output=True, text=True)
    assert result.returncode == bool(result.stderr)
    return result.stderr.splitlines()


def test_shared_callees_recursion_and_other_libraries_are_no_cycles():
    assert lint(a="bc", b="d", c="cd", d="z") == []


def test_a_cycle_is_shown_without_the_files_that_only_touch_it():
    assert lint(a="b", b="c", c="de", d="b", e="") == [
        "a cycle of calls among 3 files:",
        "  b.o uses run_c of c.o",
        "  c.o uses run_d of d.o",
        "  d.o uses run_b of b.o"]


def test_each_cycle_is_shown():
    faults = lint(a="bc", b="a", c="d", d="c")
    assert faults.count("a cycle of calls among 2 files:") == 2
