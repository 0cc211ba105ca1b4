"""Reads what --help lists."""

import re
from collections import namedtuple

Option = namedtuple("Option", "letter name argument help")


def commands_of(ftr):
    table = ftr("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in table.splitlines()]


def options_of(ftr, command):
    groups = ftr(command, "--help").stdout.split("\n\n")[3:]
    table = "\n".join(group.split(":\n", 1)[1].rstrip() for group in groups)
    options = []
    for entry in re.split(r"\n(?! {30})", table):
        first = entry.split("\n")[0]
        column = 30 if first[29:30] == " " else len(first)
        letter, name, argument = re.match(r" +(?:(-\w), )?(\S+) ?(.*)", entry[:column]).groups()
        options.append(Option(letter, name, argument.strip(), " ".join(entry[column:].split())))
    return options
