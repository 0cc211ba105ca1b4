"""Takes trace files apart and builds them, with valid checksums, without the tracer's code."""

import ctypes
import struct
from collections import namedtuple

RUNS, MODULES, FUNCTIONS, SITES, SOURCES, LOCATIONS, PROCESSES, THREADS, NOTES, ENDS = range(1, 11)
EVENTS = 64
HEADER_SIZE = 20
TOKEN_EXIT = 15
MOST_EVENTS = 1 << 17

xxhash, zstd = ctypes.CDLL("libxxhash.so.0"), ctypes.CDLL("libzstd.so.1")
xxhash.XXH3_64bits.restype = ctypes.c_uint64
zstd.ZSTD_compress.restype = ctypes.c_size_t

Block = namedtuple("Block", "type start body end head")


def checksum(data):
    return struct.pack("<I", xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data))) & 0xffffffff)


def varints(*numbers):
    result = bytearray()
    for number in numbers:
        while number >= 0x80:
            result.append(number & 0x7f | 0x80)
            number >>= 7
        result.append(number)
    return bytes(result)


def read_varints(data):
    numbers, number, shift = [], 0, 0
    for byte in data:
        number |= (byte & 0x7f) << shift
        shift += 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers


def counted(data):
    return varints(len(data)) + data


def header(version=1, time_unit=8):
    start = b"\x89ftr\r\n\x1a\n" + struct.pack("<II", version, time_unit)
    return start + checksum(start)


def block(kind, body, head=b"", size=None):
    rest = struct.pack("<HHI", kind, len(head), size or len(body)) + checksum(body) + head
    return b"\xfbblk" + checksum(rest) + rest + body


def record(number, *fields):
    return counted(varints(number) + b"".join(
        counted(field) if isinstance(field, bytes) else varints(field) for field in fields))


def column(data):
    room = ctypes.create_string_buffer(len(data) + 1024)
    size = data and zstd.ZSTD_compress(room, ctypes.c_size_t(len(room)), data,
                                       ctypes.c_size_t(len(data)), 1) or 0
    return struct.pack("<I", size) + room[:size]


def events_body(tokens, opening=b"\0", extra=b"", delta=0):
    """The tokens are bytes, two for each event; all events are the same time apart."""
    return (counted(opening) + column(tokens) +
            column(bytes([delta * 0x11]) * ((len(tokens) // 2 + 1) // 2)) + column(extra))


def events_block(body, events, calls=0, thread=1, sequence=0, times=(0, 0), depths=(0, 0, 0)):
    return block(EVENTS, body, varints(thread, sequence, events, calls, *times, *depths))


def blocks_of(data):
    blocks, start = [], HEADER_SIZE
    while start < len(data):
        kind, head_size, body_size = struct.unpack_from("<HHI", data, start + 8)
        body = start + 20 + head_size
        blocks.append(Block(kind, start, body, body + body_size,
                            read_varints(data[start + 20:body])))
        start = body + body_size
    return blocks
