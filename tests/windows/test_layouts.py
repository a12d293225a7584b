"""The kernels are compiled on Linux, and code that MinGW compiled fills in their arguments. So both must lay out every
struct alike. Each compiler describes its structs in DWARF, and the PTX gives the size that nvcc expects."""

import re
import subprocess
from dataclasses import dataclass, field

import pytest

from conftest import BUILD, ROOT

MINGW = BUILD / "windows-tools/gcc/bin/x86_64-w64-mingw32"


@dataclass
class Entry:
    tag: str
    attributes: dict = field(default_factory=dict)
    children: list = field(default_factory=list)
    scope: str = ""


def read_dwarf(compiler, objdump, source, flags):
    includes = [f"-I{folder}" for folder in (ROOT / "src", ROOT / "apps", ROOT / "include", BUILD / "generated")]
    output = source.with_suffix(".o")
    debug = ["-g", "-fno-eliminate-unused-debug-types", "-femit-class-debug-always"]
    subprocess.run([compiler, "-std=c++20", "-w", *debug, *flags, *includes, "-c", source, "-o", output], check=True)
    text = subprocess.run([objdump, "--dwarf=info", output], check=True, capture_output=True, text=True).stdout
    entries, parents = {}, []
    for line in text.splitlines():
        if start := re.match(r" <(\d+)><(\w+)>: Abbrev Number: \d+ \(DW_TAG_(\w+)\)", line):
            del parents[int(start[1]) :]
            scope = "::".join(parent.attributes.get("name", "") for parent in parents[1:])
            entries[int(start[2], 16)] = entry = Entry(start[3], scope=scope)
            if parents:
                parents[-1].children.append(entry)
            parents.append(entry)
        elif attribute := re.match(r"\s+<\w+>\s+DW_AT_(\w+)\s*: (?:\(indirect.*?\): )?(.*)", line):
            parents[-1].attributes[attribute[1]] = attribute[2]
    return entries


def type_of(entries, entry):
    """The entry's type, past any aliases and qualifiers. It is None for void."""
    while "type" in entry.attributes:
        entry = entries[int(entry.attributes["type"].strip("<>"), 16)]
        if entry.tag not in ("typedef", "const_type", "volatile_type"):
            return entry
    return None


def layout(entries, kind, depth=0):
    """The size of a type, with the offset and layout of each member, and of what a pointer leads to."""
    if kind is None or depth > 12:
        return None
    if kind.tag in ("pointer_type", "array_type"):
        bounds = [child.attributes.get("upper_bound") for child in kind.children]
        return kind.tag, bounds, layout(entries, type_of(entries, kind), depth + 1)
    places = ("name", "data_member_location", "data_bit_offset")
    return int(kind.attributes.get("byte_size", "0"), 0), [
        ([child.attributes.get(name) for name in places], layout(entries, type_of(entries, child), depth + 1))
        for child in kind.children
        if child.tag in ("member", "inheritance") and "declaration" not in child.attributes
    ]


def argument_layouts(entries):
    """The layout of each listed kernel's arguments by the kernel's symbol, and of each global variable by its name."""
    found = {}
    for entry in entries.values():
        name = entry.attributes.get("name", "")
        if entry.tag == "variable" and name.endswith("_kernel") and entry.scope.startswith("certa"):
            kernel = type_of(entries, entry)
            for parameter in (child for child in kernel.children if child.tag == "template_type_param"):
                found["certa_" + name.removesuffix("_kernel")] = layout(entries, type_of(entries, parameter))
        elif entry.tag == "variable" and name.startswith("of_"):
            found[name] = layout(entries, type_of(entries, entry))
    return found


def on_both_systems(tmp_path, text):
    source = tmp_path / "arguments.cpp"
    source.write_text(text)
    windows_flags = ["-mno-ms-bitfields", "-D_USE_MATH_DEFINES", f"-I{BUILD}/windows-tools/libraries/include"]
    return (
        argument_layouts(read_dwarf("g++", "objdump", source, [])),
        argument_layouts(read_dwarf(f"{MINGW}-g++", f"{MINGW}-objdump", source, windows_flags)),
    )


def test_a_long_is_seen_even_where_padding_hides_its_size(tmp_path):
    linux, windows = on_both_systems(tmp_path, "struct S { long count; double x; }; struct T { S* s; } of_test;")
    assert linux["of_test"] != windows["of_test"]


def test_every_kernel_argument_is_laid_out_alike(tmp_path):
    headers = [*sorted(ROOT.glob("[sa]*/**/kernel_list.hpp")), ROOT / "src/arrays/fft/cuda/fused/pass.hpp"]
    # The arguments of the kernels that are compiled at run time are in no list.
    unlisted = ["lazy::ProgramArguments", "lazy::RowArguments", "fft::fused::PassArguments"]
    text = "".join(f'#include "{header}"\n' for header in headers)
    text += "".join(f"certa::arrays::{name}* of_{number};\n" for number, name in enumerate(unlisted))
    text += "".join(f"static_assert(sizeof(*of_{number}) > 0);\n" for number in range(len(unlisted)))
    linux, windows = on_both_systems(tmp_path, text)
    assert len(linux) > 300
    assert [name for name in linux if windows[name] != linux[name]] == []

    ptx = "".join(file.read_text() for file in (BUILD / "kernels").glob("*/*.ptx"))
    if not ptx:
        pytest.skip("built without CUDA, so nvcc's own sizes are not known")
    sizes = dict(re.findall(r"\.entry (\w+)\(\s*\.param \.align \d+ \.b8 \w+\[(\d+)\]", ptx))
    assert len(sizes) > 300
    assert {name: windows[name][0] for name in sizes} == {name: int(size) for name, size in sizes.items()}
