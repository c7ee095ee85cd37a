"""Runs the kernel `iota` through ctypes, on the first device that an image fits.

cmake --build build --target contract_images
LD_LIBRARY_PATH=build/lib/lighter python3 examples/client.py build/tests/contract.cpu.so
"""

import sys
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, byref, sizeof
from ctypes import c_bool, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path

ALLOC_TYPE_MANAGED, SYMBOL_KIND_KERNEL, GROUPS, ITEMS, BASE = 2, 0, 4, 64, 1000
library = CDLL("libLLVMOffload.so.22.1")


class Error(Structure):
    _fields_ = [("code", c_uint32), ("details", c_char_p)]


class Shape(Structure):
    _fields_ = [("dimensions", c_size_t), ("groups", c_uint32 * 3), ("items", c_uint32 * 3),
                ("group_memory", c_size_t)]


class Arguments(Structure):
    _fields_ = [("out", POINTER(c_uint32)), ("base", c_uint32)]


def call(name: str, *arguments: object) -> None:
    function = library[name]
    function.restype = POINTER(Error)
    if error := function(*arguments):
        sys.exit(error.contents.details.decode())


def take_first(found: int, _: object) -> bool:
    device.value = found
    return False


image = Path(sys.argv[1]).read_bytes()
device, program, kernel, out = c_void_p(), c_void_p(), c_void_p(), POINTER(c_uint32)()
call("olInit")
call("olxIterateCompatibleDevices", image, c_size_t(len(image)),
     CFUNCTYPE(c_bool, c_void_p, c_void_p)(take_first), None)
call("olCreateProgram", device, image, c_size_t(len(image)), byref(program))
call("olGetSymbol", program, b"iota", SYMBOL_KIND_KERNEL, byref(kernel))
call("olMemAlloc", device, ALLOC_TYPE_MANAGED, c_size_t(4 * GROUPS * ITEMS), byref(out))
call("olLaunchKernel", None, device, kernel, byref(Arguments(out, BASE)),
     c_size_t(sizeof(Arguments)), byref(Shape(1, (GROUPS, 1, 1), (ITEMS, 1, 1), 0)))
is_right = out[: GROUPS * ITEMS] == list(range(BASE, BASE + GROUPS * ITEMS))
call("olShutDown")
print(f"{GROUPS * ITEMS} work items gave the {'right' if is_right else 'wrong'} numbers")
sys.exit(not is_right)
