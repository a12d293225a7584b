"""Einstein's summation convention, for one operand or two."""

import re
from collections.abc import Sequence

from certa._array.array import Array, Operand
from certa._array.products import contracted, promoted
from certa._array.routines import converted
from certa._errors import InputError

_TERM = re.compile(r"([a-zA-Z]*)(\.\.\.)?([a-zA-Z]*)")


def _refusal(subscripts: object, problem: str, remedy: str) -> InputError:
    return InputError("invalid_argument", f"einsum: in {subscripts!r}, {problem}", remedy)


def _unnamed(count: int) -> list[str]:
    """Labels for the axes of an ellipsis. They count from the end, as broadcasting does."""
    return [f"...[{place}]" for place in range(-count, 0)]


def _split(subscripts: str, term: str) -> tuple[str, bool, str]:
    """A term's letters before its ellipsis, whether it has one, and its letters after it."""
    parts = _TERM.fullmatch(term)
    if parts is None:
        raise _refusal(subscripts, f"{term!r} is not a list of axes", "Use letters, and at most one ellipsis.")
    return parts[1], bool(parts[2]), parts[3]


def _operand_labels(subscripts: str, term: str, x: Array) -> list[str]:
    before, has_ellipsis, after = _split(subscripts, term)
    spare = x.ndim - len(before + after)
    if spare < 0 or (spare > 0 and not has_ellipsis):
        raise _refusal(subscripts, f"{term!r} is for an array of shape {x.shape}", "Give one letter for each axis.")
    return [*before, *_unnamed(spare), *after]


def _result_labels(subscripts: str, term: str | None, used: list[str]) -> list[str]:
    """Without a term, the result has the axes of the ellipsis, and then the letters that are used once, in order."""
    unnamed = _unnamed(len({label for label in used if not label.isalpha()}))
    if term is None:
        return unnamed + sorted(label for label in used if label.isalpha() and used.count(label) == 1)
    before, has_ellipsis, after = _split(subscripts, term)
    if unnamed and not has_ellipsis:
        raise _refusal(subscripts, "the result lacks the operands' ellipsis", "Add '...' to the result.")
    labels = [*before, *unnamed, *after]
    if len(set(labels)) < len(labels) or not set(labels) <= set(used):
        raise _refusal(subscripts, f"the result is {term!r}", "Use only the operands' letters, each at most once.")
    return labels


class _Tensor:
    """An array with a different label on each axis. Axes that were given one label become their diagonal."""

    def __init__(self, x: Array, labels: Sequence[str]) -> None:
        self.lengths: dict[str, int] = {}
        strides = dict.fromkeys(labels, 0)
        for label, length, stride in zip(labels, x.shape, x._strides, strict=True):
            _require_equal(label, self.lengths.setdefault(label, length), length)
            strides[label] += stride
        self.array: Array = x._with_strides(list(self.lengths.values()), list(strides.values()))

    def stretched_to(self, other: "_Tensor") -> "_Tensor":
        """Broadcasts the axes of length 1 that the other has too."""
        shape = [other.lengths.get(label, 1) if length == 1 else length for label, length in self.lengths.items()]
        return _Tensor(self.array._broadcast_to(shape), list(self.lengths))

    def reduced_to(self, kept: list[str]) -> Array:
        """The array with these axes in this order, summed over its others."""
        labels = list(self.lengths)
        x = self.array._transpose([labels.index(label) for label in dict.fromkeys(kept + labels)])
        return converted(x._sum(range(len(kept), x.ndim)), x.dtype) if x.ndim > len(kept) else x


def _require_equal(label: str, first: int, second: int) -> None:
    if first != second:
        raise InputError(
            "shape_mismatch", f"einsum: axis {label} has the lengths {first} and {second}", "Give it one length."
        )


def _product(a: _Tensor, b: _Tensor, result: list[str]) -> _Tensor:
    a, b = a.stretched_to(b), b.stretched_to(a)
    common = [label for label in a.lengths if label in b.lengths]
    for label in common:
        _require_equal(label, a.lengths[label], b.lengths[label])
    shared, summed = [label for label in result if label in common], [label for label in common if label not in result]
    left, right = ([label for label in result if label in x.lengths and label not in common] for x in (a, b))
    first, second = a.reduced_to(shared + left + summed), b.reduced_to(shared + summed + right)
    return _Tensor(contracted(first, second, len(shared), len(summed)), shared + left + right)


def einsum(subscripts: str, /, *operands: Operand) -> Array:
    """Returns the sum of products that `subscripts` describes for one operand or two, such as "ij,jk->ik" or "ii".

    Each letter names an axis, and an ellipsis stands for axes that broadcast. Letters that do not follow the arrow are
    summed over. With no arrow, the result has the letters that occur once, in alphabetical order. A contraction that is
    a product of matrices goes to `matmul`, and any other is recorded and fused.
    """
    if not isinstance(subscripts, str):
        raise InputError(
            "unsupported", f"einsum: the first argument is a {type(subscripts).__name__}", "Begin with the subscripts."
        )
    if len(operands) not in (1, 2):
        raise InputError(
            "unsupported", f"einsum: {len(operands)} operands were given", "Contract one or two at a time."
        )
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms, arrays = inputs.split(","), promoted("einsum", *operands)
    if len(terms) != len(arrays):
        raise _refusal(subscripts, f"{len(terms)} terms are for {len(arrays)} operands", "Give one term for each.")
    labels = [_operand_labels(subscripts, term, x) for term, x in zip(terms, arrays, strict=True)]
    result = _result_labels(subscripts, output if arrow else None, [label for own in labels for label in own])
    tensors = list(map(_Tensor, arrays, labels))
    return (tensors[0] if len(tensors) == 1 else _product(tensors[0], tensors[1], result)).reduced_to(result)
