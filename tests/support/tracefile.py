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
COSTS, COST_SAMPLES, CALL_LINES, COUNTERS, SAMPLED_ADDRESSES, GAPS = range(11, 17)
VALUE_NAMES = 17
GAP_OFF, GAP_MAX_SIZE, GAP_DISK, GAP_CONTROL, GAP_TRIGGER = range(1, 6)
EVENTS, WAITS, SAMPLES = range(64, 67)
LAYOUT_SPARSE, TOKEN_NO_DELTA = 1, 0x8000
PATHS, ITEM_PATH, ITEM_DURATIONS, ITEM_SAMPLES = 80, 1, 2, 3
COUNTER_IS_TIME, ADDRESS_IN_TRACER, ADDRESS_IN_KERNEL = 1, 1, 2
CYG, MCOUNT, FENTRY, PATCH, LIBCALL, PYTHON, SYSCALL, REGION = range(1, 9)
SITE_INLINED = 2
SITE_UNTIMED, SITE_COUNTED, SITE_OFF = 16, 32, 64
COUNTER_HAS_KERNEL, COUNTER_ONLY_APPORTIONS = 2, 8
UNTIMED, INTERRUPT = 9, 10  # as styles of costs
WAITS_RECORDED, WAITS_OFF, WAITS_REFUSED = 1, 2, 3
RESUMED, INFERRED, SUSPENDED, UNFINISHED, ANNOTATED = 1, 2, 4, 8, 16
ARGUMENT, RESULT, COLOR, CALLERS = range(1, 5)
OPERAND, NUMBER = 6, 7
EXITED, KILLED = 1, 3
TOKEN_GENERAL, TOKEN_NOTE, TOKEN_EXIT, DELTA_ESCAPE = 0, 1, 15, 15
NOTE_PAUSE, NOTE_TRACER_WORK, NOTE_MARK = 1, 2, 3
US, MS, SECOND = 10**3, 10**6, 10**9
PID = 100


def checksum(data):
    return XXHASH.XXH3_64bits(data, ctypes.c_size_t(len(data))) & 0xffffffff


def compressed(data):
    buffer = ctypes.create_string_buffer(2 * len(data) + 512)
    size = data and ZSTD.ZSTD_compress(buffer, ctypes.c_size_t(len(buffer)), data,
                                       ctypes.c_size_t(len(data)), 1) or 0
    return struct.pack("<I", size) + buffer.raw[:size]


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


def block(kind, body, head=b"", size=None):
    checked = struct.pack("<HHII", kind, len(head), size or len(body), checksum(body)) + head
    return b"\xfbblk" + struct.pack("<I", checksum(checked)) + checked + body


def header(version=1, time_unit=1):
    start = b"\x89ftr\r\n\x1a\n" + struct.pack("<II", version, time_unit)
    return start + struct.pack("<I", checksum(start))


def record(number, *fields):
    return pack(pack(number, *fields))


def event_columns(events, last):
    """Each event is its time, its token and that token's extra bytes. Last is the block's start."""
    tokens, deltas, extra = [], [], bytearray()
    for time, token, more in events:
        assert time >= last, "a thread's times must not go back"
        tokens.append(token)
        deltas.append(min(time - last, DELTA_ESCAPE))
        if time - last >= DELTA_ESCAPE:
            extra += pack(time - last - DELTA_ESCAPE)
        extra += more
        last = time
    return b"".join(map(compressed, [
        struct.pack(f"<{len(tokens)}H", *tokens),
        bytes(low | high << 4 for low, high in zip(deltas[::2], deltas[1::2] + [0])),
        bytes(extra)]))


@dataclass(frozen=True)
class Function:
    name: str
    file: str = ""
    line: int = 0
    module: str = "/bin/app"
    style: int = CYG
    site_flags: int = 0


@dataclass(frozen=True)
class From:
    """A function as called from one line: a site of its own. It goes where a function does."""
    function: object
    file: str
    line: int


@dataclass(frozen=True)
class Counter:
    name: str = "cpu-clock"
    flags: int = COUNTER_IS_TIME
    hz: int = 1000


DEFAULT_CLOCK = Counter("cpu-clock", COUNTER_IS_TIME | COUNTER_ONLY_APPORTIONS, 0)
BLOCKED = Counter("blocked", 16, 100)
FAULTS = Counter("page-faults", 0, 0)
EVERY_FAULT = Counter("page-faults", 4, 0)  # as --faults makes it


@dataclass
class Sample:
    """It goes anywhere among a thread's calls or callees. Its function needs no calls."""
    time: int
    function: object
    weight: int = 1
    offset: int = 0  # of the instruction in the function
    file: str = ""
    line: int = 0
    flags: int = 0
    counter: Counter = Counter()
    callers: tuple = ()  # functions, outermost first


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
    kind = NOTE_PAUSE


class TracerWork(Pause):
    """Time in the tracer's slow paths, likewise."""
    kind = NOTE_TRACER_WORK


@dataclass
class Mark:
    """It goes among a thread's calls or callees."""
    time: int
    text: object


@dataclass
class Blocked:
    """Time off the CPU. It goes anywhere among a thread's calls or callees."""
    start: int
    end: int


class Preempted(Blocked):
    pass


class Sum:
    """A path of an aggregate, with each call's total and self time. None marks merged paths."""

    def __init__(self, function, totals, selves, *children):
        self.function, self.totals, self.selves = function, totals, selves
        self.children = children


def histogram(times):
    def bucket(ns):
        shift = max(ns.bit_length() - 6, 0)
        return 32 * shift + (ns >> shift)

    squares, buckets = sum(ns * ns for ns in times), [bucket(ns) for ns in times]
    result = pack(min(times), max(times), sum(times), squares % 2**64, squares >> 64)
    following = min(buckets)
    for number in sorted(set(buckets)):
        result += pack(number - following, buckets.count(number))
        following = number + 1
    return result


def call(function, start, end, *callees, **flags):
    return Call(function, start, end, list(callees), **flags)


def encoded(event):
    """One of Trace.events, as event_columns takes it."""
    time, site, flags, items = event
    if isinstance(flags, Pause):
        return time, TOKEN_NOTE, pack(flags.kind, struct.pack("<I", flags.end - flags.start))
    if isinstance(flags, Mark):
        return time, TOKEN_NOTE, pack(NOTE_MARK, flags.text)
    if items:
        return time, TOKEN_GENERAL, pack(flags | ANNOTATED, site, items)
    return (time, TOKEN_GENERAL, pack(flags, site)) if flags else (time, TOKEN_EXIT + site, b"")


class Trace:
    """Functions get the addresses 0x1000, 0x2000 and so on, and the sizes 16, 32 and so on."""

    def __init__(self, command=("app",)):
        self.command = list(command)
        self.tables = {kind: [] for kind in range(RUNS, GAPS + 1)}
        self.functions = {}
        self.sites = {}
        self.blocks = []
        self.last_time = 0
        self.runs = [(0, PID)]  # start and pid
        self.run_ends = []
        self.has_waits = False

    def next_run(self, start=None):
        """Later threads and costs belong to a new run. Their times go on from the last run's."""
        self.run_ends.append(self.last_time)
        self.runs.append((self.last_time if start is None else start, PID + len(self.runs)))
        return self

    def cost(self, whole, inside=0, style=CYG, deviation=0, samples=100):
        """What a call's hooks cost in this run, in nanoseconds."""
        self.add(COSTS, len(self.runs), style,
                 *(round(ns * 1000) for ns in (whole, inside, deviation)), samples)
        return self

    def cost_sample(self, time, whole, style=CYG):
        """What they cost from this time on."""
        self.add(COST_SAMPLES, time, style, round(whole * 1000))
        return self

    def gap(self, cause, start, end=0, joined=0, joined_time=0):
        self.add(GAPS, cause, start, end, joined, joined_time)
        return self

    def waits(self, thread, waits, per_block=1000):
        waits = sorted(waits, key=lambda wait: wait.start)
        for sequence, at in enumerate(range(0, len(waits), per_block)):
            body, first = b"", waits[at].start
            last = first
            for wait in waits[at:at + per_block]:
                body += pack(wait.start - last,
                             (wait.end - wait.start) << 1 | isinstance(wait, Preempted))
                last = wait.end
            self.blocks.append(block(WAITS, body, head=pack(thread, sequence, first, last)))
            self.has_waits = True

    def samples(self, thread, samples, per_block=1000):
        samples = sorted(samples, key=lambda sample: sample.time)
        for sequence, at in enumerate(range(0, len(samples), per_block)):
            body, first = b"", samples[at].time
            last = first
            for sample in samples[at:at + per_block]:
                function, counter = self.function(sample.function), sample.counter
                source = self.add(SOURCES, sample.file) if sample.file else 0
                caller = 0
                for outer in sample.callers:
                    caller = self.add(SAMPLED_ADDRESSES, self.function(outer), 0,
                                      4 * (outer == "[stack cut]"), 0, 0, caller)
                address = self.add(SAMPLED_ADDRESSES, function, 0x1000 * function + sample.offset,
                                   sample.flags, source, sample.line, *[caller] * bool(caller))
                body += pack(sample.time - last, address,
                             self.add(COUNTERS, counter.name, counter.flags, counter.hz),
                             sample.weight)
                last = sample.time
            self.blocks.append(block(SAMPLES, body, head=pack(thread, sequence, first, last)))
            self.last_time = max(self.last_time, last)

    def add(self, kind, *fields):
        if fields not in self.tables[kind]:
            self.tables[kind].append(fields)
        return self.tables[kind].index(fields) + 1

    def function(self, function):
        function = function if isinstance(function, Function) else Function(function)
        if function not in self.functions:
            module, number = self.add(MODULES, function.module, "abcd"), len(self.functions) + 1
            self.tables[FUNCTIONS].append((module, 0x1000 * number, 16 * number, function.name, ""))
            if function.file:
                self.add(LOCATIONS, number, self.add(SOURCES, function.file), function.line)
            self.functions[function] = number
        return self.functions[function]

    def site(self, place):
        function = place.function if isinstance(place, From) else place
        function = function if isinstance(function, Function) else Function(function)
        key = (function, place.file, place.line) if isinstance(place, From) else function
        if key not in self.sites:
            number = self.function(function)
            module = self.tables[FUNCTIONS][number - 1][0]
            self.tables[SITES].append((number, function.style, function.site_flags, module,
                                       0x1000 * number, 0, 0))
            self.sites[key] = len(self.tables[SITES])
            if isinstance(place, From):
                self.add(CALL_LINES, self.sites[key], self.add(SOURCES, place.file), place.line)
        return self.sites[key]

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
            elif isinstance(item, Mark):
                yield item.time, 0, item, b""
            else:
                yield item

    def thread(self, *calls, tid=None, name="app", died_in=(), tracer_time=0, counts=None,
               per_block=2**17):
        """died_in lists the functions that were open at the end, innermost first.

        counts gives the calls of counted functions, which need SITE_COUNTED.
        """
        items = list(self.events(calls))
        events = [item for item in items if not isinstance(item, (Blocked, Sample))]
        stack = pack(*map(self.site, died_in))
        number = self.add(THREADS, len(self.runs), self.runs[-1][1] if tid is None else tid, name,
                          0, len(died_in), stack, tracer_time, *self.counts(counts))
        self.waits(number, [item for item in items if isinstance(item, Blocked)])
        self.samples(number, [item for item in items if isinstance(item, Sample)])
        open_sites = []
        for sequence, at in enumerate(range(0, len(events), per_block)):
            self.event_block(number, sequence, events[at:at + per_block], open_sites)
        return self

    def event_block(self, thread, sequence, events, open_sites):
        """It keeps the sites of the open calls up to date."""
        opening, depths = pack(0, *open_sites), [len(open_sites)]
        for _, site, flags, _ in events:
            if site:
                open_sites.append(site)
            elif isinstance(flags, int):
                depths.append(len(open_sites) - 1)
                open_sites.pop()
        first, last = events[0][0], events[-1][0]
        count = sum(1 for _, site, flags, _ in events if site and not flags & RESUMED)
        self.blocks.append(block(
            EVENTS, pack(opening) + event_columns(map(encoded, events), first),
            head=pack(thread, sequence, len(events), count, first, last, depths[0], min(depths),
                      len(open_sites))))
        self.last_time = max(self.last_time, last)

    def counts(self, counts):
        """The last fields of a thread's record."""
        pairs = [pack(self.site(function), calls) for function, calls in (counts or {}).items()]
        return (b"", b"", b"".join(pairs)) if pairs else ()

    def paths(self, *sums):
        """A thread of an aggregate."""
        thread = self.add(THREADS, len(self.runs), self.runs[-1][1], "app", 0, 0, b"", 0)
        body, pending = pack(ITEM_PATH, pack(0, 0, 0)), [(0, path) for path in sums]
        for number, (parent, path) in enumerate(pending, 1):
            site = self.site(path.function) if path.function else 0
            body += pack(ITEM_PATH, pack(number - parent, site, 0, len(path.totals), 0,
                                         sum(path.selves)))
            if path.totals:
                body += pack(ITEM_DURATIONS,
                             pack(site, histogram(path.totals), histogram(path.selves)))
            pending += [(number, child) for child in path.children]
        self.last_time = min(sum(sum(path.totals) for path in sums), 2**60)
        self.blocks.append(block(PATHS, body, head=pack(thread, 0, 0, self.last_time)))
        return self

    def write(self, path="ftr.data", wall=0, status=0, signal=0, lost=0, notes=(), finished=True,
              filters=(), waits=None, waits_remark="", lost_switches=0):
        """Each run loses as much. The wall time, the status and the signal are the last run's."""
        waits = int(self.has_waits) if waits is None else waits
        for run, (start, pid) in enumerate(self.runs, 1):
            is_last = run == len(self.runs)
            end = (wall or self.last_time) if is_last else self.run_ends[run - 1]
            ending = KILLED if signal and is_last else EXITED
            self.tables[RUNS][run - 1:] = [
                ("9.9", self.command, "/home/me", "box", "6.1", "x86_64", "Fast CPU", 4, 8 * 10**9,
                 "tsc", 86400 * SECOND, 5 * SECOND, list(filters), start, waits, waits_remark)]
            self.add(PROCESSES, run, pid, 99, self.add(MODULES, "/bin/app", "abcd"), self.command,
                     start, end, ending, signal * is_last)
            if finished or not is_last:
                self.tables[ENDS][run - 1:] = [(end, ending, (signal or status) * is_last, 3 * MS,
                                                2 * MS, 10**6, 0, lost, 0, 0, 0, lost_switches)]
        for note in notes:
            self.add(NOTES, note)
        tables = [block(kind, b"".join(record(number, *fields)
                                       for number, fields in enumerate(records, 1)))
                  for kind, records in self.tables.items() if records]
        Path(path).write_bytes(b"".join([header(), *tables, *self.blocks]))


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
