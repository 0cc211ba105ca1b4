"""Runs a script of uftrace's kind on the calls that `ftr script` sends to a socket.

A line of JSON comes first. It is answered with a byte for each function, which says whether its
entries and its exits are wanted. Batches follow; each has two sizes, the events, and their values.
"""

import json
import os
import re
import struct
import sys
from typing import Any, BinaryIO, Callable, Dict, Iterator, List, Tuple

HEAD = struct.Struct("II")
EVENT = struct.Struct("QQIIII")
EXIT, HAS_VALUES = 1, 2
WANTS_ENTRIES, WANTS_EXITS = 1, 2
Context = Dict[str, Any]


def is_wanted(name: str, patterns: List[str]) -> bool:
    return name in patterns or any(re.search(r"[][.?*+^$|(){}\\]", pattern) and
                                   re.search(pattern, name) for pattern in patterns)


def batches(pipe: BinaryIO) -> Iterator[Tuple[bytes, Iterator[Any]]]:
    for head in iter(lambda: pipe.read(HEAD.size), b""):
        size, value_size = HEAD.unpack(head)
        yield pipe.read(size), iter(json.loads(pipe.read(value_size)))


def ignore(*context: Context) -> None:
    pass


def main() -> None:
    pipe = open(int(sys.argv[1]), "rb")
    sys.argv = sys.argv[2:]
    sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
    script: Context = {"__name__": "ftr_script", "__file__": sys.argv[0]}
    with open(sys.argv[0], "rb") as file:
        exec(compile(file.read(), sys.argv[0], "exec"), script)
    if not {"uftrace_begin", "uftrace_entry", "uftrace_exit", "uftrace_end"} & script.keys():
        sys.exit(f"ftr: {sys.argv[0]} has none of uftrace_begin, uftrace_entry, uftrace_exit and "
                 "uftrace_end")
    heading = json.loads(pipe.readline())
    patterns = list(script.get("UFTRACE_FUNCS", ()))
    on_entry: Callable[[Context], None] = script.get("uftrace_entry", ignore)
    on_exit: Callable[[Context], None] = script.get("uftrace_exit", ignore)
    wanted = WANTS_ENTRIES * (on_entry is not ignore) | WANTS_EXITS * (on_exit is not ignore)
    with open(pipe.fileno(), "wb", closefd=False) as answer:
        answer.write(bytes(wanted * (not patterns or is_wanted(name, patterns))
                           for name, _ in heading["functions"]))
    # Copying a context that has all its keys is quicker than making one.
    blanks = [{"tid": 0, "depth": 0, "timestamp": 0, "address": address, "name": name}.copy
              for name, address in heading["functions"]]

    script.get("uftrace_begin", ignore)(
        {"record": False, "version": heading["version"], "cmds": tuple(sys.argv[1:])})
    for events, values in batches(pipe):
        for time, duration, tid, depth, number, kind in EVENT.iter_unpack(events):
            value = next(values) if kind >= HAS_VALUES else None
            context = blanks[number]()
            context["tid"] = tid
            context["depth"] = depth
            context["timestamp"] = time
            if kind & EXIT:
                context["duration"] = duration
                if value:
                    context["retval"] = value[0]
                on_exit(context)
            else:
                if value:
                    context["args"] = tuple(value)
                on_entry(context)
    script.get("uftrace_end", ignore)()


try:
    main()
    sys.stdout.flush()
except BrokenPipeError:
    os._exit(0)
