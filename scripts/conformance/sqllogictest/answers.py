"""Compares a view's rows with a query's expected values, as sqllogictest renders them."""

import functools
import hashlib
import itertools
import json
import re
from collections.abc import Callable
from decimal import Decimal

from conformance.engine import Fault, Verdict, as_array
from conformance.sqllogictest.records import Query

Value = bool | int | Decimal | str

HASHED = re.compile(r"\d+ values hashing to [0-9a-f]{32}")

RENDERERS: dict[str, Callable[[Value], str]] = {
    "I": lambda value: "0" if isinstance(value, str) else str(int(value)),
    "R": lambda value: "0.000" if isinstance(value, str) else f"{float(value):.3f}",
    "T": lambda value: re.sub("[^ -~]", "@", str(value)) or "(empty)",
}


def compare(query: Query, output: str) -> Fault | None:
    values, digest = _rendered(output, query.types, query.sort)
    hashed = len(query.expected) == 1 and HASHED.fullmatch(query.expected[0])
    actual = [digest] if hashed else values
    if actual == query.expected:
        return None
    return Fault(Verdict.WRONG, f"other values\n    expected {query.expected}\n    got {actual}")


# Most files ask each question in several ways.
@functools.lru_cache(maxsize=64)
def _rendered(output: str, types: str, sort: str) -> tuple[list[str], str]:
    """The values, and the line that stands for them in a long result."""
    renderers = [RENDERERS[letter] for letter in types]
    rows = [
        [
            "NULL" if value is None else render(value)
            for render, value in zip(renderers, row.values(), strict=True)
        ]
        for row in json.loads(as_array(output), parse_float=Decimal)
    ]
    if sort == "rowsort":
        rows.sort()
    values = list(itertools.chain.from_iterable(rows))
    if sort == "valuesort":
        values.sort()
    digest = hashlib.md5("\n".join([*values, ""]).encode(), usedforsecurity=False).hexdigest()
    return values, f"{len(values)} values hashing to {digest}"
