"""The manual pages, as man shows them."""

import re
from pathlib import Path

import pytest

from support.building import build
from support.installing import PLAIN, run
from support.paths import BUILD, ROOT
from support.views import commands_of, options_of

PAGES = sorted(path.stem for path in ROOT.glob("man/*.in"))


def sections_of(page):
    shown = run("man", "--warnings=w", "-l", BUILD / "man" / page, env={**PLAIN, "MANWIDTH": "80"})
    assert shown.stderr == ""
    assert max(map(len, shown.stdout.splitlines())) <= 80
    unhyphenated = re.sub("\u2010\n +", "", shown.stdout)
    return dict(re.findall(r"^([A-Z ]+)\n((?: .*\n|\n)*)", unhyphenated, re.MULTILINE))


def squeezed(text):
    return " ".join(text.split())


def test_each_command_has_a_page(optimised_ftr):
    commands = commands_of(optimised_ftr)
    assert PAGES == sorted(["ftr.1", "ftr.h.3", *(f"ftr-{command}.1" for command in commands)])
    assert re.findall(r"ftr-(\w+)\(1\)", sections_of("ftr.1")["COMMANDS"]) == commands


@pytest.mark.parametrize("page", [page for page in PAGES if page.startswith("ftr-")])
def test_page_has_all_of_the_help(optimised_ftr, page):
    command = page[len("ftr-"):-len(".1")]
    sections, help_text = sections_of(page), optimised_ftr(command, "--help").stdout
    options = options_of(optimised_ftr, command)
    assert list(sections) == ["NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXIT STATUS",
                              "ENVIRONMENT", "EXAMPLES", "SEE ALSO"]
    assert f"usage: {squeezed(sections['SYNOPSIS'])}\n" in help_text
    assert squeezed(re.sub(r"(?m)^   \S.*", "", sections["OPTIONS"])) == squeezed(" ".join(
        f"{option.letter + ',' if option.letter else ''} {option.name} {option.argument} "
        f"{option.help}" for option in options))
    assert squeezed(sections["EXAMPLES"]) == squeezed(
        help_text.split("Examples:")[1].split("\n\n")[0])


def test_pages_name_only_what_exists(optimised_ftr):
    ftr = optimised_ftr
    known = {option.name for command in commands_of(ftr) for option in options_of(ftr, command)}
    for template in [*ROOT.glob("man/*.in"), *ROOT.glob("man/shared/*")]:
        text = re.sub("pkg-config.*", "", template.read_text())
        assert set(re.findall(r"--[a-z-]+", text)) <= known | {"--version"}, template
        assert {f"{name}.1" for name in re.findall(r"ftr-\w+", text)} <= set(PAGES), template
        for name in set(re.findall(r"[\w-]+\.md", text)) - {"README.md"}:
            assert (ROOT / "docs" / name).exists(), template


def test_the_page_of_the_header(optimised_ftr):
    sections = sections_of("ftr.h.3")
    public = re.findall(r"^(?:static FTR_INLINE_ \w+|#define|class) (\w+[^\W_])\b",
                        (ROOT / "include/ftr.h").read_text(), re.MULTILINE)
    assert {name for name in public if name not in sections["DESCRIPTION"]} == {"FTR_H"}
    Path("example.c").write_text(sections["EXAMPLES"])
    program = build(Path("example.c"), style=None, flags=["-Werror", f"-I{ROOT}/include"])
    optimised_ftr("record", program, "one", "two")
    assert optimised_ftr.calls()["argument"] == 2
