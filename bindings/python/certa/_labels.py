"""Refuses pandas objects whose labels differ.

pandas pairs elements by label, and certa by position. The two agree only where the labels are the same and in the same
order. certa does not align them itself, because its results are plain arrays, which could not show the order chosen.
"""

import sys
from collections.abc import Mapping
from typing import Any

from certa._errors import InputError


def labels_of(value: object) -> list[Any]:
    """The labels of each axis: a Series' index, or a DataFrame's index and columns. Anything else has none.

    A list that holds such objects has None for its own axis, and then their labels.
    """
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, (list, tuple)) and value and not isinstance(value[0], (int, float, complex)):
        inner = next(filter(None, map(labels_of, value)), [])
        return [None, *inner] if inner else []
    return list(value.axes) if pandas and isinstance(value, (pandas.Series, pandas.DataFrame)) else []


def _first_difference(first: Any, second: Any) -> str:
    if len(first) != len(second):
        return f"they have {len(first)} and {len(second)} labels"
    # A bisection on prefixes, as only pandas knows which labels are equal: missing ones are.
    agreeing, differing = 0, len(first)
    while differing - agreeing > 1:
        middle = (agreeing + differing) // 2
        if first[:middle].equals(second[:middle]):
            agreeing = middle
        else:
            differing = middle
    one, other = (labels[agreeing:differing].tolist() for labels in (first, second))
    return f"at position {agreeing} they have {one} and {other}"


def require_equal_labels(first_name: str, first: Any, second_name: str, second: Any) -> None:
    """Compares the labels of two axes. An axis that has none pairs with any other."""
    if first is None or second is None:
        return
    # The lists are compared too, as pandas tells equal labels apart by their dtype, such as Int64 from int64.
    if not first.equals(second) and first.tolist() != second.tolist():
        raise InputError(
            "invalid_input",
            f"{first_name} and {second_name} have different pandas indexes: {_first_difference(first, second)}",
            "Align them first, with reindex() or align(). To pair them by position, pass their to_numpy().",
        )


def require_same_labels(operands: Mapping[str, object]) -> None:
    """Compares operands that broadcast, whose last axes are paired, and then those before them."""
    seen: dict[int, tuple[str, Any]] = {}
    for name, operand in operands.items():
        for place, labels in enumerate(reversed(labels_of(operand))):
            if labels is not None:
                first_name, first_labels = seen.setdefault(place, (name, labels))
                require_equal_labels(first_name, first_labels, name, labels)


def require_product_labels(a: object, b: object, a_axis: int = -1, b_axis: int = 0) -> None:
    """Compares the axis of a and the axis of b over which their product sums."""
    if (a_labels := labels_of(a)) and (b_labels := labels_of(b)):
        require_equal_labels("a", a_labels[a_axis], "b", b_labels[b_axis])
