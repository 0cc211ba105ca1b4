"""Writes traces with chosen times, from the format's description and with none of ftr's code."""

import ctypes
import os
import struct
from dataclasses import dataclass, field
from pathlib import Path

XXHASH = ctypes.CDLL("libxxhash.so.0")
XXHASH.XXH3_64bits.restype = ctypes.c_uint64
ZSTD = ctypes.CDLL("libzstd.so.1")
ZSTD.ZSTD_compress.restype = ctypes.c_size_t

RUNS, MODULES, FUNCTIONS, SITES, SOURCES, LOCATIONS, PROCESSES, THREADS, NOTES, ENDS = range(1, 11)
EVENTS = 64
RESUMED, INFERRED, SUSPENDED, UNFINISHED, ANNOTATED = 1, 2, 4, 8, 16
ARGUMENT, RESULT, COLOR, CALLERS = range(1, 5)
EXITED, KILLED = 1, 3
TOKEN_GENERAL, TOKEN_NOTE, TOKEN_EXIT, DELTA_ESCAPE = 0, 1, 15, 15
NOTE_PAUSE = 1
US, MS, SECOND = 10**3, 10**6, 10**9
PID = 100


def checksum(data):
    return XXHASH.XXH3_64bits(data, ctypes.c_size_t(len(data))) & 0xffffffff


def compressed(data):
    room = ctypes.create_string_buffer(2 * len(data) + 512)
    size = data and ZSTD.ZSTD_compress(room, ctypes.c_size_t(len(room)), data,
                                       ctypes.c_size_t(len(data)), 1) or 0
    return struct.pack("<I", size) + room.raw[:size]


def pack(*values):
    """Numbers as varints. Texts, bytes and lists of words go after their sizes."""
    result = bytearray()
    for value in values:
        if isinstance(value, list):
            value = b"".join(os.fsencode(word) + b"\0" for word in value)
        if not isinstance(value, int):
            result += pack(len(os.fsencode(value))) + os.fsencode(value)
            continue
        while value >= 0x80:
            result.append(value & 0x7f | 0x80)
            value >>= 7
        result.append(value)
    return bytes(result)


def block(kind, body, head=b""):
    checked = struct.pack("<HHII", kind, len(head), len(body), checksum(body)) + head
    return b"\xfbblk" + struct.pack("<I", checksum(checked)) + checked + body


@dataclass(frozen=True)
class Function:
    name: str
    file: str = ""
    line: int = 0
    module: str = "/bin/app"


@dataclass
class Call:
    function: object  # a Function, or just a name
    start: int
    end: int
    callees: list = field(default_factory=list)
    entry_flags: int = 0
    exit_flags: int = 0
    arguments: tuple = ()  # texts, or numbers to be shown in decimal
    result: object = None
    color: str = ""
    callers: tuple = ()  # functions, or site numbers
    raw_items: bytes = b""  # further annotations of the entry


@dataclass
class Pause:
    """A wait for the recorder. It goes among a call's callees."""
    start: int
    end: int


def call(function, start, end, *callees, **flags):
    return Call(function, start, end, list(callees), **flags)


class Trace:
    """Functions get the addresses 0x1000, 0x2000 and so on, and the sizes 16, 32 and so on."""

    def __init__(self, command=("app",)):
        self.command = list(command)
        self.tables = {kind: [] for kind in range(RUNS, ENDS + 1)}
        self.sites = {}
        self.blocks = []
        self.last_time = 0

    def add(self, kind, *fields):
        if fields not in self.tables[kind]:
            self.tables[kind].append(fields)
        return self.tables[kind].index(fields) + 1

    def site(self, function):
        function = function if isinstance(function, Function) else Function(function)
        if function not in self.sites:
            module, number = self.add(MODULES, function.module, "abcd"), len(self.sites) + 1
            self.tables[FUNCTIONS].append((module, 0x1000 * number, 16 * number, function.name, ""))
            self.tables[SITES].append((number, 1, 0, module, 0x1000 * number, 0, 0))
            if function.file:
                self.add(LOCATIONS, number, self.add(SOURCES, function.file), function.line)
            self.sites[function] = number
        return self.sites[function]

    def annotations(self, call):
        """The items of its entry, and those of its exit."""
        def item(kind, value):
            return pack(kind, str(value) if isinstance(value, int) else value)

        entry = [item(ARGUMENT, argument) for argument in call.arguments]
        if call.color:
            entry.append(item(COLOR, call.color))
        if call.callers:
            entry.append(item(CALLERS, pack(*(caller if isinstance(caller, int)
                                              else self.site(caller) for caller in call.callers))))
        return (b"".join(entry) + call.raw_items,
                b"" if call.result is None else item(RESULT, call.result))

    def events(self, calls):
        """Time, site, flags and annotations. Not recursive, so that a trace may be deep."""
        pending = list(reversed(calls))
        while pending:
            item = pending.pop()
            if isinstance(item, Call):
                site, (at_entry, at_exit) = self.site(item.function), self.annotations(item)
                yield item.start, site, item.entry_flags, at_entry
                pending += [(item.end, 0, item.exit_flags, at_exit), *reversed(item.callees)]
            elif isinstance(item, Pause):
                yield item.end, 0, item, b""
            else:
                yield item

    def thread(self, *calls, tid=PID, name="app", died_in=()):
        """died_in lists the functions that were open at the end, innermost first."""
        events = list(self.events(calls))
        stack = pack(*map(self.site, died_in))
        number = self.add(THREADS, 1, tid, name, 0, len(died_in), stack)
        first = last = events[0][0]
        tokens, deltas, extra = [], [], bytearray()
        for time, site, flags, items in events:
            assert time >= last, "a thread's times must not go back"
            deltas.append(min(time - last, DELTA_ESCAPE))
            if time - last >= DELTA_ESCAPE:
                extra += pack(time - last - DELTA_ESCAPE)
            if isinstance(flags, Pause):
                tokens.append(TOKEN_NOTE)
                extra += pack(NOTE_PAUSE, struct.pack("<I", flags.end - flags.start))
            elif flags or items:
                tokens.append(TOKEN_GENERAL)
                extra += pack(flags | ANNOTATED, site, items) if items else pack(flags, site)
            else:
                tokens.append(TOKEN_EXIT + site)
            last = time
        count = sum(1 for _, site, flags, _ in events if site and not flags & RESUMED)
        columns = [struct.pack(f"<{len(tokens)}H", *tokens),
                   bytes(low | high << 4 for low, high in zip(deltas[::2], deltas[1::2] + [0])),
                   bytes(extra)]
        self.blocks.append(block(EVENTS, pack(pack(0)) + b"".join(map(compressed, columns)),
                                 head=pack(number, 0, len(events), count, first, last, 0, 0, 0)))
        self.last_time = max(self.last_time, last)
        return self

    def write(self, path="ftr.data", wall=0, status=0, signal=0, lost=0, notes=(), finished=True,
              filters=()):
        wall = wall or self.last_time
        ending = KILLED if signal else EXITED
        self.add(RUNS, "9.9", self.command, "/home/me", "box", "6.1", "x86_64", "Fast CPU", 4,
                 8 * 10**9, "tsc", 86400 * SECOND, 5 * SECOND, list(filters))
        self.add(PROCESSES, 1, PID, 99, self.add(MODULES, "/bin/app", "abcd"), self.command, 0,
                 wall, ending, signal)
        for note in notes:
            self.add(NOTES, note)
        if finished:
            self.add(ENDS, wall, ending, signal or status, 3 * MS, 2 * MS, 10**6, 0, lost, 0, 0, 0)
        header = b"\x89ftr\r\n\x1a\n" + struct.pack("<II", 1, 1)
        tables = [block(kind, b"".join(pack(pack(number, *fields))
                                       for number, fields in enumerate(records, 1)))
                  for kind, records in self.tables.items() if records]
        Path(path).write_bytes(b"".join([header, struct.pack("<I", checksum(header)),
                                         *tables, *self.blocks]))


def write(*calls, **options):
    """A trace of one thread."""
    Trace().thread(*calls).write(**options)


def write_sample(**options):
    """100 us in all, so that each time is also a percentage."""
    write(call("main", 0, 100 * US,
               call("parse", 5 * US, 35 * US,
                    call("read", 10 * US, 12 * US),
                    call("read", 20 * US, 26 * US)),
               call("run", 35 * US, 95 * US,
                    call("read", 40 * US, 41 * US),
                    call("step", 50 * US, 90 * US))), **options)


def write_with_sources():
    write(call(Function("main", "/home/me/src/app.c", 7), 0, 90,
               call(Function("min", "/home/menu/a\x1b.h", 3), 10, 40, exit_flags=INFERRED),
               call("puts", 50, 60)))


def write_long(calls=5000):
    """Enough for any command's output to overflow a pipe."""
    write(call("main", 0, 10 * calls,
               *(call(f"function_{i}", 10 * i, 10 * i + 5) for i in range(calls))))
