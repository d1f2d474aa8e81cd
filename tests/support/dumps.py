"""Reads and writes dump files from the format's description alone."""

import struct
from dataclasses import dataclass

import numpy as np

TYPES = {1: np.float32, 2: np.float16, 3: np.int8, 4: np.uint8, 7: np.int32, 8: np.int64, 11: np.bool_}
FORMATS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "HWCN": 16, "FRACTAL_NZ": 29}
FORMATS |= {"NDHWC": 27, "NCDHW": 30, "NDC1HWC0": 32}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def take_varint(data):
    end = next(i for i, byte in enumerate(data) if byte < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[:end])), data[end:]


def encode(*fields):
    return b"".join(
        varint(key << 3) + varint(value)
        if isinstance(value, int)
        else varint(key << 3 | 2) + varint(len(value)) + value
        for key, value in fields
    )


def decode(data):
    """A list of values for each field number."""
    fields = {}
    while data:
        key, data = take_varint(data)
        value, data = take_varint(data)
        if key & 7 == 2:
            value, data = data[:value], data[value:]
        fields.setdefault(key >> 3, []).append(value)
    return fields


def shape_message(shape):
    return encode((1, b"".join(map(varint, shape))))


def write(path, side, array, layout, origin, *fields, number=None):
    """One operand, with these fields besides. `side` is "input" or "output", and `layout` a name or a number."""
    key, size_key = {"input": (4, 5), "output": (3, 6)}[side]
    number = number or next(number for number, kind in TYPES.items() if kind == array.dtype)
    operand = encode((1, number), (2, FORMATS.get(layout, layout)), (3, shape_message(array.shape)))
    operand += encode((size_key, array.nbytes), *fields)
    operand += encode((size_key + 1, shape_message(origin))) if origin else b""
    header = encode((1, b"2.0"), (key, operand))
    path.write_bytes(struct.pack("<Q", len(header)) + header + array.tobytes())
    return path


def original_op(name, origin_layout):
    return 4, encode((1, name.encode()), (4, FORMATS[origin_layout]))


def write_output(path, array, name, layout="ND", origin=None, origin_layout="NCHW"):
    """One output, made by the user's node `name`. With no name, only the file's own says which node it is."""
    return write(path, "output", array, layout, origin, *([original_op(name, origin_layout)] if name else []))


@dataclass
class Dump:
    name: str
    inputs: list
    outputs: list
    makers: list


def read(path):
    """Like GraphEngine's tools, it fails at an operand whose type it does not know."""
    data = path.read_bytes()
    end = 8 + struct.unpack_from("<Q", data)[0]
    header, rest = decode(data[8:end]), data[end:]
    dump = Dump(header[6][0].decode(), [], [], [])
    for key, size_key, arrays in [(4, 5, dump.inputs), (3, 6, dump.outputs)]:
        for tensor in map(decode, header.get(key, [])):
            dims, shape, size = decode(tensor[3][0]).get(1, [b""])[0], [], tensor.get(size_key, [0])[0]
            while dims:
                dim, dims = take_varint(dims)
                shape.append(dim)
            assert tensor[2] == [FORMATS["ND"]]
            arrays.append(np.frombuffer(rest[:size], TYPES[tensor[1][0]]).reshape(shape))
            rest = rest[size:]
            if key == 3 and 4 in tensor:
                dump.makers.append(decode(tensor[4][0])[1][0].decode())
    assert not rest
    return dump
