"""Completion: what `ftr --complete` answers, and what Tab then does in each real shell."""

import os
import pty
import re
import subprocess
import tty
from pathlib import Path

import pytest

from support.paths import BUILD, ROOT
from support.running import TIME_LIMIT
from support.views import commands_of, options_of

SCRIPTS = ROOT / "completion"
# Each shell, and its set-up. The program "brew" has a completion of its own, which offers "tea".
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"],
             f". /usr/share/bash-completion/bash_completion; . '{SCRIPTS}/ftr.bash'; "
             "complete -W tea brew"),
    "zsh": (["zsh", "-f"],
            f"bindkey -e; fpath=('{SCRIPTS}' $fpath); autoload compinit; compinit -u -D; "
            "_brew() { compadd tea }; compdef _brew brew"),
    "fish": (["fish", "--no-config"], f"source '{SCRIPTS}/ftr.fish'; complete -c brew -fa tea"),
}
# What is typed after "ftr", and the last word after Tab.
TABS = [
    ("rec", "record"),
    ("help ann", "annotate"),
    ("--vers", "--version"),
    ("report --group", "--group-by"),
    ("report --group-by mo", "module"),
    ("report --group-by=mo", "--group-by=module"),
    ("report -f +total,self-p99", "+total,self-p99"),
    ("replay -f +tid,ela", "+tid,elapsed"),
    ("replay -fela", "-felapsed"),
    ("replay -d sta", "start up.ftr"),
    ("replay --data=sta", "--data=start up.ftr"),
    ("replay -d start\\ u", "start up.ftr"),
    ("replay sta", "sta"),
    ("replay -D sta", "sta"),
    ("diff -s self old sta", "start up.ftr"),
    ("annotate --source-map /src=sta", "/src=start up.ftr"),
    ("control 1 sn", "snapshot"),
    ("record -F main brewer", "brewery-tour"),
    ("record my_scr", "my_script.py"),
    ("record ./bin/brewe", "./bin/brewery-tour"),
    ("record --clock=mono -F a::b brew --size=2 t", "tea"),
    ("record brew ", "tea"),
    ("record brew --dep", "--dep"),
    ("record cat sta", "start up.ftr"),
    ("-D 3 brew t", "tea"),
    ("brewer", "brewery-tour"),
]


def answer(ftr, *words):
    kind, kept, *lines = ftr("--complete", *words).stdout.splitlines()
    return kind, kept, [line.split("\t")[0] for line in lines]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(shell):
    os.mkdir("bin")
    for name in "start up.ftr", "my_script.py", "bin/brew", "bin/brewery-tour":
        Path(name).touch(0o755 if name.startswith("bin") else 0o644)
    os.symlink(BUILD / "ftr", "bin/ftr")
    Path("bin/note").write_text('#!/bin/sh\nfor last; do :; done\necho "$last" >>noted\n')
    os.chmod("bin/note", 0o755)

    command, set_up = SHELLS[shell]
    # Ctrl-A goes to the start of the line.
    keys = [set_up, *(f"ftr {typed}\t\x01note " for typed, _ in TABS), "exit", ""]
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    environment = {"PATH": f"{os.getcwd()}/bin:/usr/bin:/bin", "HOME": os.getcwd(), "TERM": "vt100"}
    # fish would otherwise start on making completions from all manual pages.
    os.makedirs(".local/share/fish/generated_completions")
    with subprocess.Popen(["timeout", "--foreground", "-sKILL", str(TIME_LIMIT), "setsid", "-c",
                           *command], stdin=theirs, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        os.write(ours, "\n".join(keys).encode())
        with pytest.raises(OSError):  # once the shell has gone
            while os.read(ours, 65536):
                pass
    os.close(ours)
    noted = Path("noted").read_text().splitlines()
    assert list(zip((typed for typed, _ in TABS), noted)) == TABS


def test_commands_and_options_are_those_of_the_help(ftr):
    commands = commands_of(ftr)
    assert answer(ftr, "") == ("words", "", [*commands, "help"])
    for command in commands:
        offered = ftr("--complete", command, "-").stdout.splitlines()[2:]
        assert sorted(offered) == sorted(f"{option.name}\t{option.help}"
                                         for option in options_of(ftr, command))


def test_choices_are_those_that_a_refusal_lists(optimised_ftr):
    ftr, compared = optimised_ftr, 0
    owners = {option: command for command in reversed(commands_of(ftr))
              for option in options_of(ftr, command) if option.argument}
    for option, command in owners.items():
        kind, _, offered = answer(ftr, command, option.name + "=")
        if option.argument == "FILE":
            assert kind == "files"
            continue
        # There is no program or trace, so nothing is run.
        operands = ["./missing"] if command in ("record", "live") else []
        refusal = ftr(command, option.name + "=?", *operands, status=None).stderr
        if listed := re.search(r"choose from (.*)", refusal):
            assert set(offered) - {"all", "none"} == set(listed[1].split(", ")) - {"all"}, option
            compared += 1
    assert compared > 15


@pytest.mark.parametrize("words, expected", [
    (["record", "-ld", ""], ("files", "", [])),
    (["record", "-ldx"], ("files", "-ld", [])),
    (["record", "-d", "-x", "--forc"], ("words", "", ["--force"])),
    (["record", "-P"], ("words", "", ["-P"])),
    (["record", "-p", ""], ("pids", "", [])),
    (["record", "--", "-x"], ("programs", "", [])),
    (["record", "--color", "y"], ("words", "", ["yes"])),
    (["record", "--color", "./"], ("programs", "", [])),
    (["record", "--color", "app", "-"], ("arguments 2", "", [])),
    (["record", "--color", "no", "app", "a", ""], ("arguments 3", "", [])),
    (["record", "--bogus", "-é", "--bogus=x"], ("words", "", [])),
    (["report", "--color", "--no-p"], ("words", "", ["--no-pager"])),
    (["replay", "-f", "n"], ("words", "", ["none"])),
    (["replay", "-f", "tid,n"], ("words", "tid,", [])),
    (["compare", "old", ""], ("programs", "", [])),
    (["diff", "a", "b", ""], ("words", "", [])),
    (["merge", "a", "b", ""], ("files", "", [])),
    (["top", ""], ("pids", "", [])),
    (["help", "top", ""], ("words", "", [])),
    (["check"], ("words", "", ["check"])),
    (["--dep"], ("words", "", ["--depth"])),
])
def test_answer(ftr, words, expected):
    assert answer(ftr, *words) == expected
    assert not os.listdir()
