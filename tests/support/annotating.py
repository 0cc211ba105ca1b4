"""Reads the answers of ftr annotate for annotated.c, whose comments mark its lines."""

import re

WORK = {"outer": {"leaf": 3}, "indirect": {"leaf": 12, "other": 9}, "inlining": {"leaf": 6},
        "jumps": {"jumper": 7}, "cold": {"rare": 1}, "library": {"getppid": 1},
        "callback": {"qsort": 1}, "tree": {"tree": 1}}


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
