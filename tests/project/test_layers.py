"""The lint that keeps includes pointing one way, on small trees."""

import subprocess
from pathlib import Path

import pytest

from support.paths import ROOT

TREE = {
    "layers": "# A comment.\n\ntracer\ntracer/view\ntracer/base\ntracer/base/any\n\n"
              "libmcount/arch/any\nlibmcount\n\nlibpython-hooks\n\n"
              "tests/views\ntests/support\n",
    "include/ftr/plan.h": "#include <stdint.h>\n",
    "libmcount/site.h": "#include <ftr/plan.h>\n",
    "libmcount/arch/any/hooks.S": '#include "site.h"\n',
    "tracer/main.c": '#include "view/json.h"\n',
    "tracer/view/json.h": '#include "base/text.h"\n#include "base/any/cpu.h"\n',
    "tracer/base/text.h": '#include <ftr/plan.h>\n#include "base/any/cpu.h"\n',
    "tracer/base/any/cpu.h": "",
    "tests/support/building.py": "import os\n",
    "tests/views/test_graph.py": "from support.building import build\n",
}


def lint(more):
    for name, text in (TREE | more).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    result = subprocess.run([ROOT / "scripts/check-layers", "."], capture_output=True, text=True)
    assert result.returncode == bool(result.stderr)
    return result.stderr.splitlines()


def test_includes_may_point_down():
    assert lint({}) == []


@pytest.mark.parametrize("path, include, target", [
    ("tracer/base/a.c", '"view/json.h"', "tracer/view/json.h"),
    ("tracer/base/a.c", "<view/json.h>", "tracer/view/json.h"),
    ("tracer/base/any/a.h", '"../../view/json.h"', "tracer/view/json.h"),
    ("tracer/base/any/a.h", '"base/text.h"', "tracer/base/text.h"),
    ("tracer/view/a.c", '"../libmcount/site.h"', "libmcount/site.h"),
    ("libmcount/arch/any/a.S", '"../tracer/base/text.h"', "tracer/base/text.h"),
    ("libpython-hooks/a.c", '"../libmcount/site.h"', "libmcount/site.h"),
    ("include/ftr/a.h", '"../../libmcount/site.h"', "libmcount/site.h")])
def test_a_wrong_include_is_named(path, include, target):
    [fault] = lint({path: f"#include <stdio.h>\n# include {include}\n"})
    assert fault.startswith(f"{path}:2: ") and f"may not include {target};" in fault


def test_a_new_folder_needs_a_place_in_the_order():
    [fault] = lint({"tracer/new/a.c": '#include "base/text.h"\n'})
    assert fault.startswith("tracer/new/: not listed")


def test_a_folder_holds_25_modules():
    files = {f"tracer/view/{number}.{suffix}": "" for number in range(24) for suffix in "ch"}
    assert lint(files) == []
    assert lint({"tracer/view/more.c": ""}) == ["tracer/view/: has 26 modules, and may have 25"]


@pytest.mark.parametrize("statement, name", [
    ("import test_graph", "test_graph"), ("from test_graph import build", "test_graph"),
    ("from views import test_graph", "views"), ("import building", "building")])
def test_a_test_imports_only_support(statement, name):
    assert lint({"tests/views/test_report.py": f"import os\n{statement}\n"}) == [
        f"tests/views/test_report.py:2: may not import {name}; shared code goes in tests/support/"]


def test_an_area_of_tests_is_listed_and_small_unless_it_is_a_corpus():
    files = {f"tests/{folder}/test_{number}.py": "" for number in range(26)
             for folder in ("cases", "new")}
    assert lint(files) == ["tests/new/: not listed in layers",
                           "tests/new/: has 26 modules, and may have 25"]
