"""libmortise through its C API, for tests that run too many models to start a process for each."""

import ctypes
import tempfile
from ctypes import POINTER, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path

import numpy as np
import onnx
from harness import BUILD
from onnx import helper, numpy_helper

UNSUPPORTED = 3
OPTIONAL = 4
PLAIN_TYPES = {helper.np_dtype_to_tensor_dtype(np.dtype(code)): np.dtype(code) for code in "?bBhHiIlLefd"}


class MortiseError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


class Type(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("data_type", c_int32),
        ("flags", c_uint32),
        ("rank", c_int32),
        ("dims", POINTER(c_int64)),
    )


class Port(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("name", c_char_p), ("type", c_void_p))


class ModelDesc(ctypes.Structure):
    _fields_ = (("struct_size", c_size_t), ("inputs", POINTER(POINTER(Port))))


class SessionOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("prefer", POINTER(c_char_p)),
        ("exclude", POINTER(c_char_p)),
        ("require", POINTER(c_char_p)),
        ("precision", c_char_p),
        ("input_shapes", c_char_p),
        ("threads", c_size_t),
        ("no_optimize", c_int32),
    )


lib = ctypes.CDLL(str(BUILD / "lib/libmortise.so"))
lib.MortiseStatusMessage.restype = c_char_p
lib.MortiseTensorType.restype = POINTER(Type)
lib.MortiseTensorData.restype = c_void_p
lib.MortiseTensorByteSize.restype = c_size_t
lib.MortiseSessionDesc.restype = POINTER(ModelDesc)


def call(name, *args):
    function = getattr(lib, name)
    function.restype = c_void_p
    status = c_void_p(function(*args))
    if status:
        error = MortiseError(lib.MortiseStatusCode(status), lib.MortiseStatusMessage(status).decode(errors="replace"))
        lib.MortiseStatusRelease(status)
        raise error


host = c_void_p()
call("MortiseHostCreate", None, byref(host))


def fed_inputs(model):
    weights = {tensor.name for tensor in model.graph.initializer}
    return [info for info in model.graph.input if info.name not in weights]


def read_value(path, info):
    return read_proto(path, info.type.WhichOneof("value"))


def read_proto(path, kind):
    message, convert = {
        "sequence_type": (onnx.SequenceProto, numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto, numpy_helper.to_optional),
    }.get(kind, (onnx.TensorProto, numpy_helper.to_array))
    return convert(message.FromString(path.read_bytes()))


def make_tensor(value, info, port):
    """NumPy's own numbers cross as they are, which is quick. All else goes through a file."""
    tensor = c_void_p()
    if info.type.HasField("tensor_type") and value.dtype in PLAIN_TYPES.values():
        kind, dims = helper.np_dtype_to_tensor_dtype(value.dtype), (c_int64 * value.ndim)(*value.shape)
        call("MortiseTensorCreate", kind, 0, dims, c_size_t(value.ndim), None, c_size_t(0), byref(tensor))
        ctypes.memmove(lib.MortiseTensorData(tensor), value.tobytes(), value.nbytes)
        return tensor
    convert = {"sequence_type": numpy_helper.from_list, "optional_type": numpy_helper.from_optional}.get(
        info.type.WhichOneof("value"), numpy_helper.from_array
    )
    with tempfile.NamedTemporaryFile(suffix=".pb", buffering=0) as file:
        file.write(convert(value).SerializeToString())
        call("MortiseTensorLoad", file.name.encode(), c_void_p(port.type), byref(tensor))
    return tensor


def read_tensor(tensor):
    kind = lib.MortiseTensorType(tensor).contents
    if kind.flags == 0 and kind.data_type in PLAIN_TYPES:
        data = ctypes.string_at(lib.MortiseTensorData(tensor), lib.MortiseTensorByteSize(tensor))
        return np.frombuffer(data, PLAIN_TYPES[kind.data_type]).reshape(kind.dims[: kind.rank]).copy()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "value.pb"
        call("MortiseTensorSave", tensor, bytes(path))
        return read_proto(path, "optional_type" if kind.flags & OPTIONAL else "sequence_type" if kind.flags else None)


class Session:
    def __init__(self, model, exclude=(), optimize=True):
        self.model, self.handle = model, c_void_p()
        excluded = (c_char_p * (len(exclude) + 1))(*(name.encode() for name in exclude))
        options = SessionOptions(ctypes.sizeof(SessionOptions), exclude=excluded, no_optimize=not optimize)
        data = model.SerializeToString()
        call("MortiseSessionCreateFromMemory", host, data, c_size_t(len(data)), byref(options), byref(self.handle))

    def __del__(self):
        lib.MortiseSessionRelease(self.handle)

    def run(self, *values):
        """Takes and gives an array for a tensor, a list for a sequence, and None for an empty optional."""
        infos = fed_inputs(self.model)
        inputs, outputs = (c_void_p * len(infos))(), (c_void_p * len(self.model.graph.output))()
        try:
            for i, (value, info) in enumerate(zip(values, infos, strict=True)):
                port = lib.MortiseSessionDesc(self.handle).contents.inputs[i].contents
                inputs[i] = make_tensor(value, info, port)
            call("MortiseSessionRun", self.handle, None, inputs, c_size_t(len(inputs)), outputs, c_size_t(len(outputs)))
            return [read_tensor(c_void_p(output)) for output in outputs]
        finally:
            for tensor in [*inputs, *outputs]:
                lib.MortiseTensorRelease(c_void_p(tensor))
