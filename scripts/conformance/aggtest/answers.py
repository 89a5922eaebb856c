"""Compares a view's JSON rows with the Python values that Feldera's tests expect."""

import datetime
import json
import struct
from decimal import Decimal
from typing import Any

from conformance.aggtest.suites import Case
from conformance.engine import Fault, Outcome, Verdict, as_array


def compare(case: Case, outcome: Outcome) -> Fault | None:
    """Any refusal or error agrees with an expected one, since the messages are our own."""
    if isinstance(outcome, Fault):
        return None if case.error and outcome.verdict != Verdict.CRASHED else outcome
    if case.error:
        return Fault(Verdict.WRONG, f"no error\n    expected {case.error}\n    got {outcome!r}")
    surplus = json.loads(as_array(outcome), parse_float=Decimal)
    missing = []
    for row in case.rows:
        place = next((i for i, ours in enumerate(surplus) if _same(row, ours)), None)
        if place is None:
            missing.append(row)
        else:
            del surplus[place]
    if not missing and not surplus:
        return None
    return Fault(Verdict.WRONG, f"other rows\n    missing {missing}\n    surplus {surplus}")


def _same(expected: Any, ours: Any) -> bool:
    match expected, ours:
        case str(), _:
            return expected == ours or _same_variant(expected, ours)
        case dict(), dict():
            fields = expected.keys()
            return fields == ours.keys() and all(_same(expected[f], ours[f]) for f in fields)
        case list(), dict():
            return _same_map(expected, ours)
        case list(), list():
            return len(expected) == len(ours) and all(map(_same, expected, ours))
        case bytes(), list():
            return list(expected) == ours
        case float(), int() | Decimal() | "inf" | "-inf":
            return expected in (float(ours), _as_real(float(ours)))
        case datetime.date() | datetime.time(), str():
            return _same_time(expected, ours)
    return bool(expected == ours)


def _same_variant(expected: str, ours: Any) -> bool:
    """pyarrow has a VARIANT as its JSON text, where our output embeds it."""
    try:
        return bool(json.loads(expected, parse_float=Decimal) == ours)
    except ValueError:
        return False


def _same_map(expected: list[Any], ours: dict[str, Any]) -> bool:
    """pyarrow has a MAP as a list of pairs. In JSON, every key is text."""
    if not all(isinstance(entry, tuple) for entry in expected):
        return False
    entries = {key if isinstance(key, str) else json.dumps(key): value for key, value in expected}
    variant_keys = {json.dumps(key, ensure_ascii=False): value for key, value in ours.items()}
    return _same(entries, ours) or _same(entries, variant_keys)


def _same_time(expected: datetime.date | datetime.time, ours: str) -> bool:
    try:
        return expected == type(expected).fromisoformat(ours)
    except ValueError:
        return False


def _as_real(value: float) -> float:
    """We write a REAL's shortest digits, where pyarrow widens it to a double."""
    return float(struct.unpack("f", struct.pack("f", value))[0])
