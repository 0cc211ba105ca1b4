"""Takes trace files apart, from the format's description and with none of ftr's code."""

import ctypes
import struct
from collections import namedtuple

from support import tracefile as tf

HEADER_SIZE = BLOCK_HEADER_SIZE = 20
# Each record's fields: n for a varint, t for counted bytes.
LAYOUTS = {
    tf.RUNS: "tttttttnntnntnntnt" "ntnnnntnnnn", tf.MODULES: "tt", tf.FUNCTIONS: "nnntttnt",
    tf.SITES: "n" * 7, tf.SOURCES: "t", tf.LOCATIONS: "nnn", tf.PROCESSES: "nnnntnnnn" "nttnnn",
    tf.THREADS: "nntnntntttn", tf.NOTES: "t", tf.ENDS: "n" * 16, tf.COSTS: "n" * 7,
    tf.COST_SAMPLES: "nnn", tf.CALL_LINES: "nnn", tf.COUNTERS: "tnn", tf.SAMPLED_ADDRESSES: "n" * 6,
    tf.GAPS: "nnnnnt", tf.VALUE_NAMES: "nt"}

Block = namedtuple("Block", "type start body end head")
# An entry has a site. A note has its kind, and its payload as the text.
Event = namedtuple("Event", "time site flags note text")


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def take(self, size):
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size:self.at]

    def varint(self):
        number = shift = 0
        while (byte := self.take(1)[0]) >= 0x80:
            number |= (byte & 0x7f) << shift
            shift += 7
        return number | byte << shift

    def counted(self):
        return self.take(self.varint())

    def column(self):
        frame = self.take(int.from_bytes(self.take(4), "little"))
        size = frame and tf.ZSTD.ZSTD_getFrameContentSize(frame, ctypes.c_size_t(len(frame))) or 0
        buffer = ctypes.create_string_buffer(size)
        tf.ZSTD.ZSTD_decompress(buffer, ctypes.c_size_t(size), frame, ctypes.c_size_t(len(frame)))
        return buffer.raw


def each(take, data):
    cursor = Cursor(data)
    while cursor:
        yield take(cursor)


def varints(data):
    return list(each(Cursor.varint, data))


def items(data):
    """The kind and the bytes of each annotation, or of each item in a path block."""
    return list(each(lambda cursor: (cursor.take(1)[0], cursor.counted()), data))


def blocks_of(data):
    """Those that are whole."""
    blocks, start = [], HEADER_SIZE
    while start + BLOCK_HEADER_SIZE <= len(data):
        kind, head_size, body_size = struct.unpack_from("<HHI", data, start + 8)
        body = start + BLOCK_HEADER_SIZE + head_size
        if body + body_size > len(data):
            break
        blocks.append(Block(kind, start, body, body + body_size,
                            varints(data[body - head_size:body])))
        start = body + body_size
    return blocks


def bodies(data, kind):
    return [(block.head, data[block.body:block.end])
            for block in blocks_of(data) if block.type == kind]


def table(data, kind):
    """The fields of each record, by its number."""
    records = {}
    for _, body in bodies(data, kind):
        for record in map(Cursor, each(Cursor.counted, body)):
            number = record.varint()
            records[number] = [record.varint() if field == "n" else record.counted()
                               for field in LAYOUTS[kind] if record]
            assert not record, f"a record of type {kind} has a field that LAYOUTS lacks"
    return records


def columns(body):
    """The opening stack, the tokens, the deltas and the extra bytes of an event block."""
    cursor = Cursor(body)
    return cursor.counted(), cursor.column(), cursor.column(), cursor.column()


def is_sparse(body):
    cursor = Cursor(body)
    cursor.counted()
    for _ in range(3):
        cursor.take(int.from_bytes(cursor.take(4), "little"))
    return bool(cursor) and cursor.varint() == tf.LAYOUT_SPARSE


def events(head, body):
    _, tokens, packed, extra = columns(body)
    extra, time, mark = Cursor(extra), head[4], tf.TOKEN_NO_DELTA * is_sparse(body)
    deltas = (half for byte in packed for half in (byte & 15, byte >> 4))
    for token, in struct.iter_unpack("<H", tokens):
        delta = 0 if token & mark else next(deltas)
        token &= ~mark
        time += delta + (extra.varint() if delta == tf.DELTA_ESCAPE else 0)
        if token >= tf.TOKEN_EXIT:
            yield Event(time, token - tf.TOKEN_EXIT, 0, 0, b"")
        elif token == tf.TOKEN_GENERAL:
            flags, site = extra.varint(), extra.varint()
            yield Event(time, site, flags, 0, extra.counted() if flags & tf.ANNOTATED else b"")
        else:
            yield Event(time, 0, 0, extra.varint(), extra.counted())
    assert not extra and time == head[5]
