"""Compares feldera-run's rows with DuckDB's."""

from collections import Counter
from decimal import Decimal

from benchmark.tpch.duckdb_engine import Answer

TextRow = tuple[str, ...]
ROWS_SHOWN = 3


def _exact_part(row: TextRow, types: list[str]) -> tuple[str | Decimal, ...]:
    return tuple(
        Decimal(text) if text and kind.startswith("DECIMAL") else text
        for text, kind in zip(row, types, strict=True)
        if kind != "DOUBLE"
    )


def _is_near(ours: str, theirs: str) -> bool:
    """DuckDB divides decimals as doubles. We keep them exact, and cut them to their scale."""
    if not ours or not theirs:
        return ours == theirs
    last_digit = 10.0 ** -len(ours.partition(".")[2])
    return abs(float(ours) - float(theirs)) <= last_digit + 1e-12 * abs(float(theirs))


def difference(contents: Counter[TextRow], expected: Answer) -> str | None:
    """How the sum of our changes differs from the answer, as a multiset, if it does."""
    if negative := -contents:
        return f"rows were deleted that never came: {list(negative)[:ROWS_SHOWN]}"
    types = expected.types
    ours = list(contents.elements())
    theirs = [tuple("" if value is None else str(value) for value in row) for row in expected.rows]
    surplus = Counter(_exact_part(row, types) for row in ours)
    surplus.subtract(_exact_part(row, types) for row in theirs)
    if +surplus or -surplus:
        return f"we have {list(+surplus)[:ROWS_SHOWN]}, and lack {list(-surplus)[:ROWS_SHOWN]}"

    # In every query that divides, the other columns tell the rows apart.
    by_exact_part = {_exact_part(row, types): row for row in theirs}
    for row in ours:
        other = by_exact_part[_exact_part(row, types)]
        if not all(_is_near(row[i], other[i]) for i, kind in enumerate(types) if kind == "DOUBLE"):
            return f"we have {row} for {other}"
    return None
