"""What Python's functions, threads and modules are called, and the patterns that find them."""

import csv
import sysconfig
from pathlib import Path

import pytest

from support.building import build
from support.pythons import SYSTEM, labelled, outline


@pytest.fixture
def packages(ftr):
    for name in "alpha", "beta":
        Path(name).mkdir()
        Path(name, "__init__.py").write_text("def load(): pass\ndef loads(): pass")
        Path(name, "inner.py").write_text("class Shape:\n    def area(self): pass")
    Path("app.py").write_text("""import alpha.inner, beta
def load(): pass
def main(): load(), alpha.load(), alpha.loads(), beta.load(), alpha.inner.Shape().area()
main()""")
    ftr("record", SYSTEM, "app.py")


def test_labels_have_the_module_and_data_has_it_apart(ftr, packages):
    assert outline(ftr, "-F", "main") == [
        "main", "  load", "  alpha.load", "  alpha.loads", "  beta.load",
        "  alpha.inner.Shape.area"]
    expected = {("main", "__main__"), ("load", "__main__"), ("load", "alpha"), ("loads", "alpha"),
                ("load", "beta"), ("Shape.area", "alpha.inner")}
    options = ["-F", "__main__.main"]
    for rows in (ftr.json("report", *options)["functions"], ftr.json("graph", *options)["nodes"],
                 csv.DictReader(ftr("report", *options, "--format=csv").stdout.splitlines()),
                 ftr.json("diff", *options, "--all", "ftr.data", "ftr.data")["functions"]):
        assert {(row["name"], row["python_module"]) for row in rows} == expected


@pytest.mark.parametrize("pattern, expected", [
    ("load", {"load", "alpha.load", "beta.load"}), ("alpha.load", {"alpha.load"}),
    ("__main__.load", {"load"}), ("Shape.area", {"alpha.inner.Shape.area"}),
    (r"^alpha\.lo", {"alpha.load", "alpha.loads"}), (r"^Shape\.", {"alpha.inner.Shape.area"}),
    ("^load$@beta", {"beta.load"}), ("^[lS].*a@alpha",
                                     {"alpha.load", "alpha.loads", "alpha.inner.Shape.area",
                                      "alpha.inner.Shape"})])
def test_patterns(ftr, packages, pattern, expected):
    options = ["-F", pattern, "-D", "1", "--no-libcall"]
    assert labelled(ftr, *options).keys() == expected
    ftr("record", *options, SYSTEM, "app.py")
    assert labelled(ftr).keys() == expected


def test_an_exact_name_prefers_the_function_that_has_it_as_its_label(ftr, packages):
    assert ftr.json("report", "--histogram", "load")["calls"] == 1
    assert ftr.json("report", "--histogram", "Shape.area")["calls"] == 1
    assert len(ftr.json("annotate", "main")["functions"]) == 1


def test_different_code_has_different_rows(optimised_ftr, run):
    program = """
        import dataclasses, multiprocessing
        @dataclasses.dataclass
        class Point:
            x: int
        @dataclasses.dataclass
        class Size(Point):
            pass
        first, second = lambda: 1, lambda: 2
        def main():
            first(), second(), second(), Point(1), Size(1), Size(2), repr(Size(3))
            for text in "(1, 2)", *["(True, 2)"] * 3:
                eval(compile(f"lambda: {text}", "<made>", "eval"))()
        if __name__ == "__main__":
            main()
            child = multiprocessing.get_context("spawn").Process(target=main)
            child.start()
            child.join()
        """
    run(program)
    found = labelled(optimised_ftr, "-F", "__main__.main", "--no-libcall", "-H", "<module>")
    assert found == {
        "main": 2, "<lambda> (app.py:9 #1)": 2, "<lambda> (app.py:9 #2)": 4,
        "<lambda> (<made>:1 #1)": 2,
        "<lambda> (<made>:1 #2)": 6, "Point.__init__": 2, "Size.__init__": 6, "Size.__repr__": 2}
    for label, calls in found.items():
        assert labelled(optimised_ftr, "-F", label, "-D", "1", "--no-libcall") == {label: calls}
    run(program, record=["-F", "<lambda> (app.py:9 #2)"])
    assert labelled(optimised_ftr) == {"<lambda> (app.py:9 #2)": 4}


def test_threads_have_their_python_names(optimised_ftr, run):
    run("""
        import threading
        def rename(): threading.current_thread().name = "renamed"
        for thread in (threading.Thread(name="a name that the kernel would cut", target=int),
                       threading.Thread(name="first", target=rename)):
            thread.start()
            thread.join()
        """)
    assert {row["name"] for row in optimised_ftr.json("report", "--task")["threads"]} == {
        "MainThread", "a name that the kernel would cut", "renamed"}


@pytest.mark.parametrize("package, expected", [
    ("numeric", {"in_core", "in_algebra"}), ("numeric.algebra", {"in_algebra"}),
    ("numeric._core", {"in_core"}), ("other", {"in_other"})])
def test_a_package_stands_for_its_extension_modules(optimised_ftr, package, expected):
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    files = {"in_core": f"numeric/_core{suffix}", "in_algebra": "numeric/algebra/_solve.abi3.so",
             "in_bundled": "numeric.libs/libblas.so", "in_other": f"other/numeric/_core{suffix}"}
    lines = ["import ctypes"]
    for name, file in files.items():
        path = Path("numeric/site-packages", file).absolute()
        path.parent.mkdir(parents=True, exist_ok=True)
        Path("module.c").write_text(f"int {name}(int a) {{ return a * a + 7; }}")
        build(Path("module.c"), style=None, flags=["-O0", "-shared", "-fPIC"], output=path)
        lines.append(f"ctypes.CDLL('{path}').{name}(1)")
    Path("app.py").write_text("\n".join(lines))
    optimised_ftr("record", "-P", f"^in_@{package}", "app.py")
    assert optimised_ftr.calls("--frames", "native").keys() & files.keys() == expected
