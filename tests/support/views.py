"""Reads what the commands print."""

import re
from collections import namedtuple

# What `annotate` finds in annotated.c, whose comments mark its lines.
WORK = {"outer": {"leaf": 3}, "indirect": {"leaf": 12, "other": 9}, "inlining": {"leaf": 6},
        "jumps": {"jumper": 7}, "cold": {"rare": 1}, "library": {"getppid": 1},
        "callback": {"qsort": 1}, "tree": {"tree": 1}}


def labels(ftr, *options):
    lines = ftr("report", "--no-libcall", "-f", "calls", *options).stdout.splitlines()
    return {line.split(None, 1)[1] for line in lines if line.split()[0].isdigit()}


def rows(ftr, *arguments):
    return {row["name"]: row for row in ftr.json("report", *arguments)["functions"]}


def table(ftr, *arguments):
    """The titles and the rows, with single spaces."""
    return [" ".join(line.split()) for line in ftr("report", *arguments).stdout.splitlines()
            if not line.startswith(("#", "  ="))]


def tree(ftr, *arguments):
    text = ftr("graph", *arguments).stdout.split(" FUNCTION\n")[1]
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def shape(ftr, *arguments):
    return tree(ftr, "-f", "none", *arguments)


def nodes_by_path(ftr, *arguments):
    """Pairs of a path, which is a tuple of names, and its node in the graph."""
    paths = {None: ()}
    for node in ftr.json("graph", *arguments)["nodes"]:
        paths[node["id"]] = (*paths[node["parent"]], node["name"])
        yield paths[node["id"]], node


def annotated(ftr, *arguments):
    function, = ftr.json("annotate", *arguments)["functions"]
    return function


def by_mark(function):
    marks = ((re.search(r"/\* (\S+) \*/", line["text"] or ""), line) for line in function["lines"])
    return {mark[1]: line for mark, line in marks if mark}


def counts(callees):
    return {callee["name"]: callee["calls"] for callee in callees}


def calls(function):
    """By the lines' comments. No other line may have any."""
    result = {mark: counts(line["callees"]) for mark, line in by_mark(function).items()
              if line["calls"]}
    assert len(result) == sum(bool(line["calls"]) for line in function["lines"])
    return result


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
