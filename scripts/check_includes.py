#!/usr/bin/env python3
"""Usage: check_includes.py [CHECKOUT]    Fails for each line of source that runs against docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders from which `#include "..."` names a header.
INCLUDE_ROOTS = ("src", "apps", "bindings")

# From the bottom up: each layer's components, with the public headers that each implements. A component may include its
# own headers and those of lower layers, so there can be no cycle.
LAYERS: list[dict[str, str]] = [
    {
        "base": "array device dtype error host_device random_bits report result "
        "detail/architecture detail/checksum detail/random_formulas"
    },
    {"platform": ""},
    {"math": ""},
    {"cpu": ""},
    {"cuda": ""},
    {"runtime": "context"},
    {"io": "", "arrays/integers": "", "arrays/sorting": ""},
    {"arrays/lazy": "lazy_array operation detail/lazy_routine detail/lazy_runner"},
    {
        "arrays/dense": "dense",
        "arrays/fft": "fft",
        "arrays/functors": "index_space monte_carlo random transform "
        "detail/integer_sum detail/lazy_payoff detail/sweep",
        "arrays/primitives": "primitives",
        "arrays/user_kernels": "user_kernel",
    },
    {
        "arrays/sparse": "sparse",
        "pricing": "pricing",
        "mersenne": "mersenne mersenne_checkup mersenne_work",
        "xva": "cva cva_run",
    },
    {"diagnosis": "doctor certa"},
    {"json": ""},
    {"blas": "", "capi": "", "python": ""},
    {"bridge": ""},
    {"cli": ""},
]
HEIGHT = {component: height for height, layer in enumerate(LAYERS) for component in layer}
OWNER = {header: component for layer in LAYERS for component, headers in layer.items() for header in headers.split()}

# These are reached through include/certa, and their shared code must not depend on the device.
CAPABILITIES = {component for component in HEIGHT if HEIGHT["io"] < HEIGHT[component] < HEIGHT["diagnosis"]}
# A capability's tables of names and of fields, which the front ends share with it.
SHARED_TABLES = {"names.hpp", "schema.hpp"}
# A capability's other headers that a front end may include all the same.
EXCEPTIONS = {
    ("blas", "arrays/dense/front/level3.hpp"),  # BLAS's trsm must not refuse a zero on the diagonal.
    ("blas", "arrays/dense/routine.hpp"),  # The nine routines and their families.
    ("cli", "arrays/dense/backend.hpp"),  # The benchmark times the bare vendor call.
    ("diagnosis", "arrays/dense/cuda/cublas.hpp"),  # What the environment asks of cuBLAS.
    ("cli", "arrays/fft/backend.hpp"),  # The benchmark times the bare vendor call.
    ("cli", "arrays/sparse/file.hpp"),  # Errors name the file's line.
    ("cli", "arrays/sparse/spmv.hpp"),  # Errors name the command, and a wrong shape is refused before the file is read.
}
OPERATING_SYSTEM = re.compile(r"(sys|linux)/.*|(dirent|dlfcn|fcntl|link|poll|pthread|sched|signal|unistd|windows)\.h")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)')
NAMESPACE = re.compile(r"namespace certa::([\w:]+) \{")
DEVICE_BRANCH = re.compile(r"\b(is_cuda|on_gpu)\(\)|[=!]= Device::cpu\(\)")


def component_of(name: Path) -> str | None:
    """The component of a file that is named as an #include would name it."""
    if name.parts[0] == "certa":
        return OWNER.get("/".join(name.with_suffix("").parts[1:]))
    return next((folder for depth in (2, 1) if (folder := "/".join(name.parts[:depth])) in HEIGHT), None)


def is_shared_code(name: Path, component: str) -> bool:
    """Whether the file is a capability's, and serves both devices."""
    return component in CAPABILITIES and not {"certa", "cpu", "cuda"} & set(name.parts)


def objection_to_include(name: Path, component: str, header: str) -> str | None:
    is_public = header.startswith("certa/")
    if ".." in Path(header).parts:
        return "must be named from src/, apps/, bindings/ or include/"
    if OPERATING_SYSTEM.fullmatch(header) and component != "platform":
        return "is the operating system's, which only src/platform may call"
    if name.parts[0] == "certa" and not is_public and "." in header:
        # The standard library's C++ headers have no extension. A functor's file that nvcc compiles has CUDA's.
        return None if header in ("stdint.h", "cuda_runtime.h") else "would be needed by every user of the header"
    other = component_of(Path(header)) if "/" in header else None
    if other is None or other == component:
        return None
    if HEIGHT[other] >= HEIGHT[component]:
        return f"belongs to {other}, which is not below {component}"
    if other == "cuda" and is_shared_code(name, component):
        return f"is the GPU's, so its use belongs in {component}/cuda/"
    if (
        other in CAPABILITIES
        and not is_public
        and Path(header).name not in SHARED_TABLES
        and (component, header) not in EXCEPTIONS
    ):
        return f"is private to {other}; use its public header"
    return None


def objection(name: Path, component: str, line: str) -> str | None:
    if include := INCLUDE.match(line):
        reason = objection_to_include(name, component, include[1])
        return reason and f"{include[1]} {reason}"
    if (opened := NAMESPACE.match(line)) and name.parts[0] != "certa":
        # `detail` is the namespace of include/certa/detail, and Highway adds one for each instruction set.
        own = component.replace("/", "::")
        if not f"{opened[1]}::".startswith((f"{own}::", "detail::", "HWY_NAMESPACE::")):
            return f"the namespace of this folder is certa::{own}"
    if DEVICE_BRANCH.search(line) and is_shared_code(name, component):
        return "shared code must not branch on the device; put the difference behind the capability's kernel interface"
    return None


def problems(checkout: Path) -> Iterator[str]:
    for root in ("include", *INCLUDE_ROOTS):
        for file in sorted((checkout / root).rglob("*.[ch]*")):
            if not re.fullmatch(r"\.(h|c|cpp|hpp|cu|cuh)", file.suffix):
                continue
            name, shown = file.relative_to(checkout / root), file.relative_to(checkout)
            if (component := component_of(name)) is None:
                yield f"{shown}: has no layer; add it to LAYERS in scripts/{Path(__file__).name}"
                continue
            for number, line in enumerate(file.read_text().splitlines(), 1):
                if reason := objection(name, component, line):
                    yield f"{shown}:{number}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1])) or None)
