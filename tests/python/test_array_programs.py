"""Random programs, run on `certa.Array` and on NumPy's arrays, must give the same elements.

A program is Python source, so a failure prints one that can be run as it is. Every operation in it is exact or
correctly rounded, which lets the comparison be exact. CERTA_PROGRAMS sets how many programs each test runs.
"""

import functools
import math
import os

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import certa

PROGRAMS = int(os.environ.get("CERTA_PROGRAMS", "80"))
INTEGERS = ["int64", "int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64"]
TYPES = ["float64", *INTEGERS, "bool", "float32", "complex64", "complex128"]
MAX_SIZE = 6000

# Each operation is listed under the kinds of type that its operands may promote to. Nothing divides by a floating-point
# zero, whose sign NumPy leaves open after a sum or an extreme.
UNARY = {
    "biufc": ["xp.logical_not({})", "xp.isnan({})", "copy({})"],
    "iufc": ["(-{})"],
    "iuf": ["abs({})", "xp.sign({})", "xp.square({})"],
    "biu": ["(~{})"],
    "f": ["xp.sqrt({})", "xp.floor({})", "xp.round({})"],
    "c": ["xp.conj({})", "copy(xp.real({}))", "copy(xp.imag({}))"],
}
BINARY = {
    "biufc": ["({0} + {1})", "({0} == {1})", "({0} != {1})", "xp.logical_and({0}, {1})"],
    "iufc": ["({0} - {1})"],
    "biuf": ["({0} * {1})", "({0} < {1})", "({0} >= {1})", "xp.minimum({0}, {1})", "xp.maximum({0}, {1})"],
    "iuf": ["({0} / nonzero({1}))", "(finite({0}) // nonzero({1}))", "({0} % nonzero({1}))"],
    "biu": ["({0} & {1})", "({0} | {1})", "({0} ^ {1})"],
    "iu": ["({0} << {1})", "({0} >> {1})", "({0} // {1})", "({0} % {1})"],
}
REDUCTIONS = {"biufc": ["sum", "any", "all", "count_nonzero"], "biuf": ["min", "max"]}


def sample(seed, shape, dtype):
    """Mostly small numbers, with a few at the limits of the type."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    small = random.integers(0 if dtype.kind in "bu" else -9, 2 if dtype.kind == "b" else 10, shape)
    if dtype.kind == "b":
        return np.array(small, dtype)
    if dtype.kind in "iu":
        rare = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    else:
        rare = np.array([np.nan, np.inf, -np.inf, 1e30, 0.1], dtype)
        small = small / 4 + (1j * random.integers(-9, 10, shape) if dtype.kind == "c" else 0)
    return np.where(random.random(shape) < 0.1, random.choice(rare, shape), np.array(small, dtype))


def vocabulary(xp):
    """The names that a program can use."""

    def copy(x):
        return np.array(x, order="C") if xp is np else certa.asarray(x, copy=True)

    def nonzero(x):
        return (x or type(x)(1)) if type(x) in (bool, int, float) else xp.where(x == 0, xp.ones_like(x), x)

    def finite(x):
        """An infinity's floored quotient is infinite in the standard, and NaN in NumPy."""
        return x if type(x) in (bool, int, float) else xp.where(xp.isinf(x), xp.ones_like(x), x)

    def tame(x):
        """Floating-point numbers become small whole ones, which sum exactly and fit every type."""
        if x.dtype.kind == "c":
            return tame(xp.real(x)) + 1j * tame(xp.imag(x))
        return xp.floor(xp.where(abs(x) < 100, abs(x), 7)) if x.dtype.kind == "f" else x

    def convert(x, dtype):
        x = xp.real(x) if x.dtype.kind == "c" and np.dtype(dtype).kind not in "bc" else x
        return xp.astype(xp.asarray(tame(x) if np.dtype(dtype).kind in "iu" else x), dtype)

    def indices(x, length):
        return convert(x, "int64") % (2 * length) - length

    loans = []

    def shared(*arguments):
        """An array whose memory another library can see. NumPy's own cannot be on a GPU, so there certa's is lent."""
        x = xp.asarray(sample(*arguments))
        if x.device == "cpu":
            return xp.asarray(sample(*arguments), copy=False)
        loans.append(x.__dlpack__())
        return x

    return {
        "xp": xp,
        "new": lambda *arguments: xp.asarray(sample(*arguments)),
        "shared": shared,
        "evaluate": (lambda *arrays: None) if xp is np else certa.eval,
        # NumPy does not promise to read all of an assignment's operands before it writes. certa does.
        "before": copy if xp is np else lambda x: x,
        # NumPy's results may be scalars or column-major. That would change which later reshapes are views.
        "result": copy if xp is np else lambda x: x,
        **{function.__name__: function for function in (copy, nonzero, finite, tame, convert, indices)},
    }


class Program:
    """Draws statements that suit the arrays so far, and runs each on both libraries."""

    def __init__(self, data):
        self.draw, self.names, self.made = data.draw, [], 0
        self.expected, self.actual = vocabulary(np), vocabulary(certa)

    def choose(self, choices):
        return choices[self.integer(0, len(choices) - 1)]

    def integer(self, least, greatest):
        return self.draw(st.integers(least, greatest))

    def value(self, source):
        return eval(source, self.expected)

    def run(self, statement):
        note(statement)
        exec(statement, self.expected)
        exec(statement, self.actual)

    def define(self, source):
        if np.size(self.value(source)) <= MAX_SIZE:
            name, self.made = f"v{self.made}", self.made + 1
            self.run(f"{name} = {source}")
            self.names.append(name)

    def pick(self, is_suitable=lambda x: True):
        """The name and NumPy's value of a suitable array, which is made if there is none."""
        while not (names := [name for name in self.names if is_suitable(self.expected[name])]):
            self.define(f"new(0, (3, 4), {self.choose(TYPES)!r})")
        name = self.choose(names[::-1])
        return name, self.expected[name]

    def compare(self, name):
        note(f"compare({name})")
        assert type(self.actual[name]) is certa.Array
        assert_array_equal(np.asarray(self.actual[name]), self.expected[name], strict=True)

    # Expressions

    def window(self, length, wanted):
        """A slice that takes `wanted` elements of an axis, forwards or backwards."""
        if wanted == 0:
            return "0:0"
        step = self.choose([1, 2]) if 2 * wanted - 1 <= length else 1
        first = self.integer(0, length - 1 - step * (wanted - 1))
        last = first + step * (wanted - 1)
        return self.choose([f"{first}:{last + 1}:{step}", f"{last}:{first - 1 if first else ''}:{-step}"])

    def operand(self, shape):
        """A view of some array that broadcasts to `shape`."""
        name, x = self.pick(lambda x: x.size > 0)
        if x.ndim > 1 and self.integer(0, 3) == 3:
            name, x = f"xp.matrix_transpose({name})", np.matrix_transpose(x)
        if x.shape == shape and self.integer(0, 1) == 0:
            return name
        extra = max(x.ndim - len(shape), 0)
        key = [str(self.integer(0, length - 1)) for length in x.shape[:extra]]
        pairs = zip(x.shape[extra:], shape[len(shape) - x.ndim + extra :], strict=True)
        key += [self.window(length, wanted if wanted <= length else 1) for length, wanted in pairs]
        return f"{name}[{', '.join([*key, '...'])}]"

    def operation(self, table, *operands):
        kind = np.result_type(*map(self.value, operands)).kind
        return self.choose([entry for kinds, entries in table.items() if kind in kinds for entry in entries])

    def expression(self, shape, depth=2):
        """An element-wise expression that broadcasts to `shape`."""
        form = (
            self.choose(["operand", "binary", "binary", "number", "unary", "where", "convert"]) if depth else "operand"
        )
        if form == "operand":
            return self.operand(shape)
        a = self.expression(shape, depth - 1)
        if form == "unary":
            return self.operation(UNARY, a).format(a)
        if form == "convert":
            return f"convert({a}, {self.choose(TYPES)!r})"
        b = self.choose(["1", "3", "0", "0.5", "True"]) if form == "number" else self.expression(shape, depth - 1)
        a, b = self.choose([(a, b), (b, a)])
        return (
            f"xp.where({self.mask(shape)}, {a}, {b})" if form == "where" else self.operation(BINARY, a, b).format(a, b)
        )

    def mask(self, shape):
        return f"(xp.real({self.operand(shape)}) > {self.integer(0, 2)})"

    def basic_key(self, shape):
        key = []
        for length in shape[: self.integer(0, len(shape))]:
            form = self.choose(["window", "window", "all", "integer", "new axis"]) if length else "all"
            if form == "window":
                key.append(self.window(length, self.choose([length, *range(max(length - 4, 0), length), 1])))
            else:
                key.append(str(self.integer(-length, length - 1)) if form == "integer" else ":")
                key += ["None"] * (form == "new axis")
        return ", ".join([*key, "..."])

    def advanced_key(self, shape):
        """A mask, or integer arrays among slices. Repeated indices and negative ones are common."""
        if self.integer(0, 2) == 0:
            first = self.integer(0, len(shape) - 1)
            masked = shape[first : self.integer(first + 1, len(shape))]
            return ", ".join([":"] * first + [f"before(xp.broadcast_to({self.mask(masked)}, {masked}))"])
        count, indexed = (self.integer(1, 5),), self.integer(0, len(shape) - 1)
        return ", ".join(
            f"before(xp.broadcast_to(indices({self.operand(count)}, {length}), {count}))"
            if axis == indexed or self.integer(0, 2) == 2
            else self.choose([":", "::-1", "0"])
            for axis, length in enumerate(shape)
        )

    # Statements

    def create(self):
        shape = [self.choose([3, 4, 2, 5, 1, 6, 0]) for _ in range(self.choose([1, 2, 2, 3, 0]))]
        if shape and self.integer(0, 5) == 5:
            # A long axis crosses the blocks in which kernels work.
            shape[self.integer(0, len(shape) - 1)] = self.choose([33, 130, 1100])
        shape, dtype = tuple(shape), self.choose(TYPES)
        arguments = f"({self.integer(0, 9)}, {shape}, {dtype!r})"
        constant = f"xp.ones({shape}, dtype={dtype!r})"
        positions = f"xp.reshape(xp.arange({math.prod(shape)}), {shape})"
        self.define(self.choose([f"new{arguments}"] * 4 + [constant, positions, f"shared{arguments}"]))

    def compute(self):
        name, x = self.pick()
        other = self.expression(x.shape)
        self.define(f"result({self.operation(BINARY, name, other).format(name, other)})")

    def slice(self):
        name, x = self.pick()
        self.define(f"{name}[{self.basic_key(x.shape)}]")

    def transpose(self):
        name, x = self.pick(lambda x: x.ndim > 1)
        self.define(f"xp.permute_dims({name}, {tuple(self.draw(st.permutations(range(x.ndim))))})")

    def reshape(self):
        name, x = self.pick(lambda x: x.size > 0)
        shape = []
        for _ in range(self.integer(0, 2)):
            shape.append(self.choose([n for n in (2, 3, 4, 5, 6, 1) if x.size // math.prod(shape) % n == 0]))
        shape.insert(self.integer(0, len(shape)), -1)
        self.define(f"xp.reshape({name}, {tuple(shape)})")

    def broadcast(self):
        name, x = self.pick(lambda x: x.ndim < 4)
        shape = (self.integer(1, 3), *(self.integer(1, 3) if length == 1 else length for length in x.shape))
        self.define(f"xp.broadcast_to({name}, {shape})")

    def reduce(self):
        name, x = self.pick()
        source = self.choose([name, self.expression(x.shape, depth=1)])
        function, shape = self.operation(REDUCTIONS, source), np.shape(self.value(source))
        axes = [axis for axis, length in enumerate(shape) if (length or function == "sum") and self.integer(0, 2) < 2]
        source = f"tame({source})" if function == "sum" else source
        self.define(f"result(xp.{function}({source}, axis={tuple(axes)}, keepdims={self.choose([False, True])}))")

    def call(self):
        name, x = self.pick(lambda x: x.ndim > 0 and x.dtype.kind != "c")
        axis = self.integer(0, x.ndim - 1)
        calls = [f"xp.sort({name}, axis={axis})", f"xp.argsort({name}, axis={axis}, stable=True)"]
        if x.ndim > 1 and x.dtype.kind == "f":
            calls.append(f"tame({name}) @ xp.matrix_transpose(tame({name}) // 8)")
        self.define(f"result({self.choose(calls)})")

    def gather(self):
        name, x = self.pick(lambda x: x.ndim > 0 and x.size > 0)
        self.define(f"copy({name}[{self.advanced_key(x.shape)}])")

    def assign_to(self, name, key):
        target = self.value(f"{name}[{key}]")
        if self.integer(0, 5) == 5:
            self.run(f"{name}[{key}] = {self.choose(['0', '1'])}")
            return
        source = self.expression(target.shape, depth=self.integer(0, 2))
        if not np.can_cast(self.value(source).dtype, target.dtype):
            source = f"convert({source}, {target.dtype.name!r})"
        self.run(f"{name}[{key}] = before({source})")

    def assign(self):
        name, x = self.pick(lambda x: x.flags.writeable)
        self.assign_to(name, self.basic_key(x.shape))

    def scatter(self):
        name, x = self.pick(lambda x: x.flags.writeable and x.ndim > 0 and x.size > 0)
        self.assign_to(name, self.advanced_key(x.shape))

    def shift(self):
        """Assigns part of an array to another part of it."""
        name, x = self.pick(lambda x: x.flags.writeable and x.ndim > 0 and x.size > 0)
        shape = [max(length - self.integer(0, 2), 1) for length in x.shape]
        target, source = (", ".join(map(self.window, x.shape, shape)) for _ in range(2))
        self.run(f"{name}[{target}] {self.choose(['=', '+='])} before({name}[{source}])")

    def update(self):
        name, x = self.pick(lambda x: x.flags.writeable)
        target = self.choose([name, f"{name}[{self.basic_key(x.shape)}]"])
        source = self.expression(self.value(target).shape, depth=1)
        operator = self.choose({"b": "+*^", "f": "+-*", "c": "+-"}.get(x.dtype.kind, "+-*^"))
        self.run(f"{target} {operator}= before(convert({source}, {x.dtype.name!r}))")

    def iterate(self):
        """Makes a graph that is too deep, or has too many paths, for one kernel."""
        name, x = self.pick(lambda x: x.flags.writeable and x.ndim > 0)
        mirrored = f"{name}[{', '.join(map(self.window, x.shape, x.shape))}]"
        source = f"convert({mirrored} + {self.expression(x.shape, depth=1)}, {x.dtype.name!r})"
        self.run(f"for _ in range({self.choose([3, 8, 50])}): {name} += before({source})")

    def forget(self):
        name, _ = self.pick()
        self.names.remove(name)
        self.run(f"del {name}")

    def evaluate(self):
        self.run(f"evaluate({', '.join(self.pick()[0] for _ in range(self.integer(1, 3)))})")

    def look(self):
        self.compare(self.pick()[0])

    STATEMENTS = (compute, compute, compute, create, slice, transpose, reshape, broadcast, reduce, reduce, gather)
    STATEMENTS += (assign, assign, scatter, shift, update, iterate, forget, evaluate, look, call)


@pytest.mark.filterwarnings("ignore::certa.CertaWarning")
@settings(max_examples=PROGRAMS)
@given(data=st.data(), non_finite=st.sampled_from(["ignore", "warn"]))
def test_a_program_gives_what_numpy_does(device, data, non_finite):
    program = Program(data)
    with certa.errstate(integer="wrap", non_finite=non_finite), np.errstate(all="ignore"):
        program.create()
        for statement in data.draw(st.lists(st.sampled_from(Program.STATEMENTS), min_size=4, max_size=20)):
            statement(program)
        for name in data.draw(st.permutations(program.names)):
            program.compare(name)


def fits(numbers, dtype):
    return all(np.iinfo(dtype).min <= number <= np.iinfo(dtype).max for number in numbers.flat)


@functools.cache
def integers_of(dtype):
    """Small numbers, and those at which a sum, a product or a conversion begins to overflow."""
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    marks = [least, greatest, greatest // 2, least // 2, math.isqrt(greatest), 127, 255, 2**31, 2**63]
    near = {mark + offset for mark in marks for offset in (-1, 0, 1)}
    rare = st.sampled_from(sorted(number for number in near if least <= number <= greatest))
    return st.tuples(st.integers(0, 3), st.integers(max(least, -3), 5), rare).map(lambda x: x[2 if x[0] == 3 else 1])


def integer_step(data, dtype):
    """Draws source that makes a new `x` from every element of the last, with its operand `y` and its type."""
    form = data.draw(st.sampled_from(["binary", "binary", "number", "unary", "astype", "sum"]))
    if form == "unary":
        return (
            data.draw(st.sampled_from(["-x", "abs(x)", "x**2", "x**3", "x[::-1]", "x.T", "x - x[::-1]"])),
            None,
            dtype,
        )
    if form == "astype":
        dtype = np.dtype(data.draw(st.sampled_from(INTEGERS)))
        return f"astype(x, {dtype.name!r})", None, dtype
    if form == "sum":
        axis = data.draw(st.sampled_from([0, 1, None]))
        return f"xp.sum(x, axis={axis}, keepdims=True)", None, np.dtype(f"{dtype.kind}8")
    source = data.draw(st.sampled_from(["x + y", "x - y", "y - x", "x * y", "x // y", "y // x", "x % y"]))
    if form == "number":
        return source, data.draw(integers_of(dtype)), dtype
    other = data.draw(st.sampled_from([dtype] + [own for own in INTEGERS if np.promote_types(own, dtype).kind != "f"]))
    return source, integer_matrix(data, other), np.promote_types(other, dtype)


def integer_matrix(data, dtype):
    shape = data.draw(st.sampled_from([(1, 1), (1, 3), (3, 1), (3, 3)]))
    size = math.prod(shape)
    return np.array(data.draw(st.lists(integers_of(dtype), min_size=size, max_size=size)), dtype).reshape(shape)


def unbounded(source, x, y, dtype):
    """A step's result in Python's integers, or None if it does not exist or does not fit."""
    y = y.astype(object) if isinstance(y, np.ndarray) else y
    try:
        result = eval(source, {"xp": np, "astype": lambda x, dtype: x, "x": x, "y": y})
    except ZeroDivisionError:
        return None
    return result if fits(result, dtype) else None


@settings(max_examples=PROGRAMS)
@given(data=st.data(), dtype=st.sampled_from(INTEGERS).map(np.dtype))
def test_an_integer_program_raises_exactly_when_it_overflows(device, data, dtype):
    start = integer_matrix(data, dtype)
    note(f"x = {start!r}")
    x, expected = certa.asarray(start), start.astype(object)
    for _ in range(data.draw(st.integers(1, 6))):
        source, y, dtype = integer_step(data, dtype)
        note(f"y = {y!r}; x = {source}")
        operand = certa.asarray(y) if isinstance(y, np.ndarray) else y
        x = eval(source, {"xp": certa, "astype": certa.astype, "x": x, "y": operand})
        assert x.dtype == dtype
        if expected is not None:
            expected = unbounded(source, expected, y, dtype)
        if expected is not None and data.draw(st.integers(0, 3)) == 3:
            note("certa.eval(x)")
            certa.eval(x)
    if expected is not None:
        assert np.asarray(x).tolist() == expected.tolist()
        return
    # The error must come again, as a failed evaluation leaves no value behind.
    for _ in range(2):
        with pytest.raises(certa.InputError):
            np.asarray(x)
