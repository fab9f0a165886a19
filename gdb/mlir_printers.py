"""GDB pretty printers for MLIR's C API handles and C++ wrappers, in any program.

A value is first decoded from memory, which needs neither debug information for MLIR nor a live
process, and which finds out whether it is damaged. Only a sound value is then given to MLIR's own
printer, if there is a process to run that in. `set mlir-printer-calls off` stops those calls, and
`set mlir-printer-regions on` shows what is inside an op.

The offsets are those of MLIR 22 on 64-bit Linux.
"""
import functools
import re
import struct
from typing import Any, Callable, NamedTuple, Optional

import gdb

TEXT_LIMIT = 2000
NAME = "mlir"


class Damaged(Exception):
    """The memory does not hold what the value's type says."""


def read(address: int, size: int) -> bytes:
    try:
        return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""
    except (gdb.error, OverflowError, ValueError) as error:
        raise Damaged from error


def word(address: int, code: str = "Q") -> int:
    return int(struct.unpack(code, read(address, struct.calcsize(code)))[0])


def text_at(data: int, length: int) -> str:
    if length >> 32:
        raise Damaged
    text = read(data, min(length, TEXT_LIMIT)).decode(errors="replace")
    return text + "..." * (length > TEXT_LIMIT)


def string_ref(address: int) -> str:
    return text_at(word(address), word(address + 8))


def quoted(text: str) -> str:
    return '"' + re.sub(r'[\x00-\x1f\x7f"\\]', lambda m: f"\\{ord(m[0]):02X}", text) + '"'


def kind_of(storage: int) -> str:
    """The registered name of a type or attribute, such as builtin.integer."""
    abstract = word(storage)
    dialect = string_ref(word(abstract) + 8)
    if not re.fullmatch(r"\w+", dialect):
        raise Damaged
    # The name is the last member, after some whose size depends on the standard library.
    for offset in range(8, 256, 8):
        try:
            name = string_ref(abstract + offset) if word(abstract + offset + 8) < 200 else ""
        except Damaged:
            continue
        if re.fullmatch(dialect + r"\.[\w.]+", name):
            return name
    return dialect + ".?"


def identifier(storage: int) -> str:
    if kind_of(storage) != "builtin.string":
        raise Damaged
    return string_ref(storage + 16)


def elements(array_ref: int, size: int) -> list[int]:
    """The address of each element of an ArrayRef."""
    if word(array_ref + 8) >> 32:
        raise Damaged
    return [word(array_ref) + index * size for index in range(min(word(array_ref + 8), 32))]


def decode_type(storage: int) -> str:
    kind = kind_of(storage)
    short = kind.removeprefix("builtin.")
    if short == "integer":
        bits = word(storage + 8, "I")
        return ("i", "si", "ui", "?")[bits >> 30] + str(bits & (1 << 30) - 1)
    if short in ("tensor", "memref", "vector"):
        sizes = (word(size, "q") for size in elements(storage + 8, 8))
        shape = "".join(f"{'?' if size < 0 else size}x" for size in sizes)
        return f"{short}<{shape}{decode_type(word(storage + 24))}>"
    return short if re.fullmatch(r"b?f\d\w*|index|none", short) else f"!{kind}<...>"


def decode_named(address: int) -> str:
    return f"{identifier(word(address))} = {decode_attribute(word(address + 8))}"


def decode_attribute(storage: int) -> str:
    kind = kind_of(storage)
    decoders: dict[str, Callable[[], str]] = {
        "string": lambda: quoted(identifier(storage)),
        "integer": lambda: f"{word(storage + 16, 'q')} : {decode_type(word(storage + 8))}",
        "type": lambda: decode_type(word(storage + 8)),
        "unit": lambda: "unit",
        "dictionary": lambda: "{" + ", ".join(map(decode_named, elements(storage + 8, 16))) + "}",
        "unknown_loc": lambda: "loc(unknown)",
        "name_loc": lambda: f"loc({quoted(identifier(word(storage + 8)))})",
        "file_line_range": lambda: "loc(%s:%d)" % (quoted(identifier(word(storage + 8) & ~7)),
                                                   word(storage + 16, "I")),
    }
    return decoders.get(kind.removeprefix("builtin."), lambda: f"#{kind}<...>")()


def decode_op_name(name: int) -> str:
    return identifier(word(name + 8))


def decode_operation(operation: int) -> str:
    return f"{decode_op_name(word(operation + 48))} at {decode_attribute(word(operation + 24))}"


def decode_value(value: int) -> str:
    kind, type_text = word(value + 8) & 7, decode_type(word(value + 8) & ~7)
    if kind == 7:
        return f"block argument {word(value + 24)} : {type_text}"
    # Results lie before their op, last first: six of 16 bytes, and then larger ones.
    extra = word(value + 16) + 1 if kind == 6 else 0
    number = 5 + extra if extra else kind
    owner = value + 24 * extra + 16 * min(kind + 1, 6)
    return f"result {number} of {decode_op_name(word(owner + 48))} : {type_text}"


def decode_pass_manager(manager: int) -> str:
    anchor = string_ref(word(manager))
    if not re.fullmatch(r"[\w.]*", anchor):
        raise Damaged
    return f"{anchor or 'any'}(...)"


def call(symbol: str, *arguments: int) -> int:
    """Calls a function of the process by its linkage name. Everything fits in a register."""
    types = ", ".join(["unsigned long"] * len(arguments))
    values = ", ".join(map(str, arguments))
    return int(gdb.parse_and_eval(f"((unsigned long (*)({types}))'{symbol}')({values})"))


def with_stream(printer: Callable[[int, int], object], handle: int) -> str:
    """Builds an llvm::raw_string_ostream in the process, and has `printer` write to it.

    The printer gets the stream and some scratch memory, which starts with `handle`.
    """
    stream = call("calloc", 512, 1)
    string, scratch = stream + 128, stream + 256
    table = int(gdb.parse_and_eval("(unsigned long)&'_ZTVN4llvm18raw_string_ostreamE'")) + 16
    for address, value in ((stream, table), (stream + 48, string), (string, string + 16),
                           (scratch, handle)):
        gdb.selected_inferior().write_memory(address, struct.pack("Q", value))
    printer(stream, scratch)
    text = string_ref(string)
    if word(string) != string + 16:
        call("free", word(string))
    call("free", stream)
    return text.strip()


def print_wrapper(name: str) -> Callable[[int], str]:
    symbol = f"_ZNK4mlir{len(name)}{name}5printERN4llvm11raw_ostreamE"
    return lambda handle: with_stream(lambda stream, this: call(symbol, this, stream), handle)


def print_attribute(handle: int) -> str:
    symbol = "_ZNK4mlir9Attribute5printERN4llvm11raw_ostreamEb"
    return with_stream(lambda stream, this: call(symbol, this, stream, 0), handle)


def print_operation(operation: int) -> str:
    def printer(stream: int, flags: int) -> None:
        call("_ZN4mlir15OpPrintingFlagsC1Ev", flags)
        call("_ZN4mlir15OpPrintingFlags13useLocalScopeEb", flags, 1)
        call("_ZN4mlir15OpPrintingFlags23elideLargeElementsAttrsEl", flags, 16)
        if not gdb.parameter("mlir-printer-regions"):
            call("_ZN4mlir15OpPrintingFlags11skipRegionsEb", flags, 1)
        call("_ZN4mlir9Operation5printERN4llvm11raw_ostreamERKNS_15OpPrintingFlagsE",
             operation, stream, flags)
    name, text = decode_op_name(word(operation + 48)), with_stream(printer, 0)
    return text if name in text else f"{name}: {text}"


def print_pass_manager(manager: int) -> str:
    symbol = "_ZNK4mlir13OpPassManager22printAsTextualPipelineERN4llvm11raw_ostreamE"
    try:
        return with_stream(lambda stream, _: call(symbol + "b", manager, stream, 0), 0)
    except gdb.error:  # The printers serve any program, and an older MLIR's function takes no flag.
        return with_stream(lambda stream, _: call(symbol, manager, stream), 0)


class Kind(NamedTuple):
    decode: Callable[[int], str]
    print_live: Optional[Callable[[int], str]] = None


OPERATION = Kind(decode_operation, print_operation)
VALUE = Kind(decode_value, print_wrapper("Value"))
TYPE = Kind(decode_type, print_wrapper("Type"))
ATTRIBUTE = Kind(decode_attribute, print_attribute)
IDENTIFIER = Kind(lambda storage: quoted(identifier(storage)))
PASS_MANAGER = Kind(decode_pass_manager, print_pass_manager)

# The types that wrap one pointer. A class derived from one of these counts too.
HANDLES = {
    "MlirOperation": OPERATION, "MlirModule": OPERATION, "mlir::OpState": OPERATION,
    "MlirValue": VALUE, "mlir::Value": VALUE,
    "MlirType": TYPE, "mlir::Type": TYPE,
    "MlirAttribute": ATTRIBUTE, "mlir::Attribute": ATTRIBUTE, "mlir::DictionaryAttr": ATTRIBUTE,
    "MlirLocation": ATTRIBUTE, "mlir::Location": ATTRIBUTE,
    "MlirIdentifier": IDENTIFIER, "mlir::StringAttr": IDENTIFIER,
    "MlirPassManager": PASS_MANAGER, "MlirOpPassManager": PASS_MANAGER,
    "mlir::OperationName": Kind(decode_op_name),
}


class Switch(gdb.Parameter):  # type: ignore[misc]
    """A setting of MLIR's pretty printers."""

    def __init__(self, name: str, meaning: str, value: bool) -> None:
        self.set_doc, self.show_doc = f"Set whether {meaning}.", f"Show whether {meaning}."
        super().__init__(name, gdb.COMMAND_DATA, gdb.PARAM_BOOLEAN)
        self.value = value


def may_call() -> bool:
    connection = gdb.selected_inferior().connection
    return bool(gdb.parameter("mlir-printer-calls") and connection and connection.type != "core")


def describe(kind: Kind, pointer: int) -> str:
    if not pointer:
        return "<null>"
    try:
        text = kind.decode(pointer)
    except (Damaged, RecursionError):
        return f"<damaged: {pointer:#x}>"
    if not kind.print_live or not may_call():
        return text
    try:
        with gdb.with_parameter("unwindonsignal", True), gdb.with_parameter("language", "c"):
            return kind.print_live(pointer)
    except (gdb.error, Damaged):
        return text


def words_of(value: Any, count: int) -> list[int]:
    """The first words of an object, which may be in registers or lack debug information."""
    if value.address is not None:
        return [word(int(value.address) + 8 * index) for index in range(count)]
    if value.type.strip_typedefs().code != gdb.TYPE_CODE_STRUCT:
        return [int(value)]
    fields = [field for field in value.type.fields() if hasattr(field, "bitpos")]
    return [each for field in fields for each in words_of(value[field], count)][:count]


class Printer:
    def __init__(self, value: Any, count: int, show: Callable[..., str]) -> None:
        self.value, self.count, self.show = value, count, show

    def to_string(self) -> str:
        try:
            return self.show(*words_of(self.value, self.count))
        except (Damaged, gdb.error):
            return "<damaged>"


def handle_kind(type_: Any) -> Optional[Kind]:
    if type_.tag in HANDLES:
        return HANDLES[type_.tag]
    bases = [field.type.strip_typedefs() for field in type_.fields() if field.is_base_class]
    return handle_kind(bases[0]) if bases and type_.sizeof == 8 else None


class Lookup:
    """Finds the printer for a value."""

    name = NAME
    enabled = True

    def __call__(self, value: Any) -> Optional[Printer]:
        type_ = value.type.strip_typedefs().unqualified()
        if type_.code == gdb.TYPE_CODE_PTR and type_.target().unqualified().tag == "mlir::Operation":
            return Printer(value, 1, lambda pointer: describe(OPERATION, pointer))
        if type_.code != gdb.TYPE_CODE_STRUCT or not type_.tag:
            return None
        if type_.tag == "mlir::Operation" and value.address is not None:
            return Printer(value, 0, lambda: describe(OPERATION, int(value.address)))
        if type_.tag == "MlirStringRef":
            return Printer(value, 2, lambda data, length: quoted(text_at(data, length)))
        if type_.tag in ("MlirNamedAttribute", "mlir::NamedAttribute"):
            return Printer(value, 2, lambda name, attribute: "%s = %s" % (
                describe(Kind(identifier), name), describe(ATTRIBUTE, attribute)))
        kind = handle_kind(type_)
        return Printer(value, 1, functools.partial(describe, kind)) if kind else None


# Both the program and libMLIR may load this file.
if not any(getattr(printer, "name", None) == NAME for printer in gdb.pretty_printers):
    Switch("mlir-printer-calls", "MLIR's own printer is called in the process", True)
    Switch("mlir-printer-regions", "an op is printed with its regions", False)
    gdb.pretty_printers.append(Lookup())
