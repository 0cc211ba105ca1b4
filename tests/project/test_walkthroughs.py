"""Runs the commands of the tutorial and of the recipes for questions, with an installed ftr."""

import re
import shutil
from pathlib import Path

import pytest

from support.installing import PLAIN, install, run
from support.paths import ROOT


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("prefix"))


def follow(prefix, page, source):
    """Returns what each command printed. That must name all that the page shows of the program."""
    text = (ROOT / "docs" / page).read_text()
    shutil.copy(prefix / "share/doc/ftr/examples" / source, ".")
    names = set(re.findall(r"(\w+)\(", Path(Path(source).name).read_text()))
    for name, script in re.findall(r"is `(\S+)`:\n\n```python\n([^`]*)```", text):
        Path(name).write_text(script)
    printed = {}
    for command, shown in re.findall(r"^    \$ (.*)\n((?:    (?!\$).*\n|\n(?=    (?!\$)))*)", text,
                                     re.M):
        result = run("bash", "-c", f"exec 2>&1; {command}",
                     env={**PLAIN, "PATH": f"{prefix}/bin:{PLAIN['PATH']}"})
        printed[command] = result.stdout
        # Which of the cheap functions come next in a table depends on the run.
        first = shown if "--top" not in command else "\n".join(shown.splitlines()[:6])
        assert names & set(re.findall(r"\w+", first)) <= set(re.findall(r"\w+", result.stdout)), \
            command
    return printed


def output_of(printed, part):
    [output] = [output for command, output in printed.items() if part in command]
    return output


def test_the_tutorial(prefix):
    printed = follow(prefix, "tutorial.md", "tutorial/wordfreq.c")
    graph = output_of(printed, "ftr graph")
    lookups, comparisons = (int(re.search(rf"\((\d+)\) {name}\n", graph)[1])
                            for name in ("find_entry", "strcmp"))
    assert comparisons > 24 * lookups
    assert re.fullmatch(r'(hash\("de\w*"\) = 3201;\n){5}', output_of(printed, "ftr replay"))
    assert re.search(r"# Total: .*, -\d+\.\d%", output_of(printed, "ftr compare"))


def test_the_questions(prefix):
    printed = follow(prefix, "questions.md", "requests/requests.c")
    assert "status 3" in output_of(printed, "ftr compare")
    assert re.fullmatch(r"GET\|2\|\d+\nPUT\|2\|\d+\n", output_of(printed, "sqlite3"))
