"""The functions, operators and aggregates that random expressions are made of."""

from dataclasses import dataclass

from differential.dialects import Sql, sql
from differential.schema import Kind


@dataclass(frozen=True)
class Term:
    text: Sql
    kind: Kind


@dataclass(frozen=True)
class Operation:
    result: Kind
    arguments: tuple[Kind, ...]
    template: str
    duckdb: str | None = None

    def apply(self, *arguments: Sql | str) -> Term:
        return Term(sql(self.template, *arguments, duckdb=self.duckdb), self.result)


BOOLEAN, INTEGER, DECIMAL, DOUBLE, STRING, DATE, UNSIGNED, UUID, ZONED, ARRAY, MAP, ROW = Kind

# Values stay small, and exact in every type.
OPERATIONS = [
    Operation(INTEGER, (INTEGER, INTEGER), "({} + {})"),
    Operation(INTEGER, (INTEGER, INTEGER), "({} - {})"),
    Operation(INTEGER, (INTEGER, INTEGER), "(({} % 5) * ({} % 3))"),
    Operation(INTEGER, (INTEGER,), "({} % 2)"),
    Operation(INTEGER, (INTEGER,), "ABS({})"),
    Operation(INTEGER, (INTEGER,), "CAST({} AS BIGINT)"),
    Operation(
        INTEGER,
        (INTEGER, INTEGER),
        "CASE WHEN {1} <> 0 THEN {0} / {1} END",
        "({0} // NULLIF({1}, 0))",
    ),
    Operation(INTEGER, (STRING,), "CHAR_LENGTH({})"),
    Operation(INTEGER, (DATE,), "EXTRACT(MONTH FROM {})"),
    Operation(DECIMAL, (DECIMAL, DECIMAL), "({} + {})"),
    Operation(DECIMAL, (DECIMAL, INTEGER), "({} - {})"),
    Operation(DECIMAL, (DECIMAL,), "CAST({} * 2 AS DECIMAL(18, 3))"),
    Operation(DECIMAL, (INTEGER,), "CAST({} AS DECIMAL(12, 1))"),
    Operation(DOUBLE, (DOUBLE, DOUBLE), "({} + {})"),
    Operation(DOUBLE, (DOUBLE, INTEGER), "({} * ({} % 3))"),
    Operation(DOUBLE, (INTEGER,), "CAST({} AS DOUBLE)"),
    Operation(STRING, (STRING, STRING), "({} || {})"),
    Operation(STRING, (STRING,), "UPPER({})"),
    Operation(STRING, (STRING,), "SUBSTRING({} FROM 1 FOR 1)"),
    Operation(STRING, (INTEGER,), "CAST({} AS VARCHAR)"),
    Operation(DATE, (DATE,), "({} + INTERVAL '1' DAY)", "({} + 1)"),
    Operation(BOOLEAN, (BOOLEAN, BOOLEAN), "({} AND {})"),
    Operation(BOOLEAN, (BOOLEAN, BOOLEAN), "({} OR {})"),
    Operation(BOOLEAN, (BOOLEAN, BOOLEAN, BOOLEAN), "(({0} AND {1}) OR ({2} AND {0}))"),
    Operation(BOOLEAN, (BOOLEAN,), "(NOT {})"),
    Operation(BOOLEAN, (BOOLEAN,), "({} IS NOT TRUE)"),
    Operation(BOOLEAN, (BOOLEAN,), "({} IS FALSE)"),
    Operation(BOOLEAN, (STRING,), "({} LIKE 'a%')"),
    Operation(BOOLEAN, (STRING,), "({} NOT LIKE '%_e%')"),
    Operation(BOOLEAN, (INTEGER,), "({} IN (0, 2, 3))"),
    Operation(BOOLEAN, (INTEGER, INTEGER), "({} NOT IN (1, {}))"),
    Operation(BOOLEAN, (INTEGER, INTEGER), "({} BETWEEN 0 AND {})"),
    Operation(
        BOOLEAN,
        (INTEGER, INTEGER),
        "({0} / {1} >= 0 AND {1} <> 0)",
        "({0} // NULLIF({1}, 0) >= 0 AND {1} <> 0)",
    ),
    *(Operation(k, (k, k), "COALESCE({}, {})") for k in Kind),
    *(Operation(k, (k, k), "NULLIF({}, {})") for k in Kind if k != ROW),
    *(Operation(k, (k, BOOLEAN, k), "CASE WHEN {1} THEN {0} ELSE {2} END") for k in Kind),
    # The functions that each program defines.
    Operation(INTEGER, (INTEGER, INTEGER), "distance({}, {})"),
    Operation(BOOLEAN, (INTEGER, INTEGER), "is_near({}, {})"),
    Operation(STRING, (STRING,), "or_none({})"),
    Operation(UNSIGNED, (INTEGER,), "CAST(ABS({}) AS BIGINT UNSIGNED)", "CAST(ABS({}) AS UBIGINT)"),
    Operation(
        INTEGER,
        (UNSIGNED,),
        "CAST({} % CAST(5 AS BIGINT UNSIGNED) AS BIGINT)",
        "CAST({} % CAST(5 AS UBIGINT) AS BIGINT)",
    ),
    Operation(STRING, (UUID,), "CAST({} AS VARCHAR)"),
    Operation(ZONED, (ZONED,), "({} + INTERVAL '12' HOUR)"),
    Operation(INTEGER, (ZONED,), "EXTRACT(HOUR FROM {})"),
    Operation(INTEGER, (INTEGER,), "CAST(CAST({} AS VARIANT) AS BIGINT)", "{}"),
    Operation(STRING, (STRING,), "CAST(PARSE_JSON('[\"' || {} || '\"]')[1] AS VARCHAR)", "{}"),
    Operation(
        ARRAY,
        (INTEGER, INTEGER),
        "ARRAY[CAST({} AS BIGINT), {}]",
        "[packed({}), packed({})]",
    ),
    Operation(
        ARRAY,
        (ARRAY, INTEGER),
        "ARRAY_APPEND({}, CAST({} AS BIGINT))",
        "({} || [packed({})])",
    ),
    Operation(ARRAY, (ARRAY, ARRAY), "ARRAY_CONCAT({}, {})", "({} || {})"),
    Operation(ARRAY, (ARRAY,), "SORT_ARRAY({})", "list_sort({})"),
    Operation(ARRAY, (ARRAY,), "ARRAY_COMPACT({})", "list_filter({}, lambda e: e <> packed(NULL))"),
    Operation(
        ARRAY,
        (ARRAY, INTEGER),
        "TRANSFORM({}, e -> e + {})",
        "list_transform({}, lambda e: packed(unpacked(e) + {}))",
    ),
    Operation(
        BOOLEAN,
        (ARRAY, INTEGER),
        "(ARRAY_EXISTS({}, e -> e > {}) IS TRUE)",
        "((len(list_filter({}, lambda e: unpacked(e) > {})) > 0) IS TRUE)",
    ),
    Operation(INTEGER, (ARRAY,), "CARDINALITY({})", "len({})"),
    Operation(INTEGER, (ARRAY, INTEGER), "({})[ABS({}) + 1]", "unpacked(({})[ABS({}) + 1])"),
    Operation(INTEGER, (ARRAY,), "ARRAY_MAX({})", "unpacked(list_max({}))"),
    Operation(
        MAP, (INTEGER,), "MAP[CAST('a' AS VARCHAR), CAST({} AS BIGINT)]", "MAP(['a'], [packed({})])"
    ),
    Operation(INTEGER, (MAP, STRING), "({})[{}]", "unpacked(({})[{}])"),
    Operation(INTEGER, (MAP,), "CARDINALITY({})", "CAST(cardinality({}) AS BIGINT)"),
    Operation(ARRAY, (MAP,), "MAP_VALUES({})"),
    Operation(
        ROW, (INTEGER, INTEGER), "spot({}, {})", "struct_pack(x := packed({}), y := packed({}))"
    ),
    *(Operation(INTEGER, (ROW,), f"({{}}).{f}", f"unpacked(({{}}).{f})") for f in "xy"),
]

COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]

# The second part of each template is DISTINCT or nothing, and the third holds FILTER and OVER.
# A second argument is the fourth.
AGGREGATES = [
    Operation(INTEGER, (INTEGER,), "COUNT(*){2}"),
    Operation(INTEGER, (STRING,), "COUNT(*){2}"),
    *(Operation(INTEGER, (k,), "COUNT({1}{0}){2}") for k in Kind),
    *(Operation(k, (k,), f"{name}({{1}}{{0}}){{2}}") for k in Kind for name in ("MIN", "MAX")),
    Operation(INTEGER, (INTEGER,), "SUM({1}{0}){2}", "CAST(SUM({1}{0}){2} AS BIGINT)"),
    Operation(DECIMAL, (DECIMAL,), "CAST(SUM({1}{0}){2} AS DECIMAL(20, 3))"),
    Operation(DOUBLE, (DOUBLE,), "SUM({1}{0}){2}"),
    # Our mean has its argument's type, and rounds towards zero.
    Operation(INTEGER, (INTEGER,), "AVG({1}{0}){2}", "CAST(TRUNC(AVG({1}{0}){2}) AS BIGINT)"),
    Operation(
        DECIMAL,
        (DECIMAL,),
        "AVG({1}CAST({0} AS DECIMAL(20, 3))){2}",
        "CAST(TRUNC(AVG({1}CAST({0} * 1000 AS BIGINT)){2}) / 1000 AS DECIMAL(20, 3))",
    ),
    Operation(DOUBLE, (DOUBLE,), "FLOOR(AVG({1}{0}){2})"),
    *(
        Operation(INTEGER, (INTEGER,), f"BIT_{name}({{1}}{{0}}){{2}}")
        for name in ("AND", "OR", "XOR")
    ),
    Operation(BOOLEAN, (INTEGER,), "EVERY({0} > 0){2}", "BOOL_AND({0} > 0){2}"),
    Operation(BOOLEAN, (INTEGER,), "SOME({0} > 1){2}", "BOOL_OR({0} > 1){2}"),
    Operation(INTEGER, (INTEGER,), "COUNTIF({0} > 0){2}", "COUNT(NULLIF({0} > 0, FALSE)){2}"),
    # Rows that tie on the second argument have the same first one.
    Operation(STRING, (STRING,), "ARG_MIN(UPPER({0}), {0}){2}"),
    Operation(INTEGER, (INTEGER,), "ARG_MAX({0} % 3, {0}){2}"),
    # Inexact results are cut to eighths, at a point that no exact one is near.
    *(
        Operation(DOUBLE, (kind,), f"FLOOR({name}({{1}}CAST({{0}} AS DOUBLE)){{2}} * 8 + 0.3137e0)")
        for name in ("VAR_POP", "VAR_SAMP", "STDDEV_POP", "STDDEV_SAMP")
        for kind in (INTEGER, DOUBLE)
    ),
    Operation(DOUBLE, (DOUBLE, DOUBLE), "FLOOR(COVAR_POP({0}, {3}){2} * 8 + 0.3137e0)"),
    Operation(
        DOUBLE,
        (DOUBLE, DOUBLE),
        "FLOOR(CORR({0}, {3}){2} * 8 + 0.3137e0)",
        "FLOOR(NULLIF(CORR({0}, {3}){2}, 'NaN') * 8 + 0.3137e0)",
    ),
    Operation(INTEGER, (DOUBLE, DOUBLE), "REGR_COUNT({0}, {3}){2}", "COUNT({0} + {3}){2}"),
    Operation(DOUBLE, (DOUBLE,), "MEDIAN({0}){2}"),
]

# DuckDB has none of these over a window.
ORDERED_AGGREGATES = [
    Operation(
        ARRAY,
        (INTEGER,),
        "ARRAY_AGG({1}CAST({0} AS BIGINT) ORDER BY CAST({0} AS BIGINT) DESC){2}",
        "COALESCE(list({1}packed({0}) ORDER BY packed({0}) DESC){2}, [])",
    ),
    Operation(STRING, (STRING, INTEGER), "STRING_AGG({0}, '|' ORDER BY {3} + 0, {0}){2}"),
    Operation(
        STRING,
        (STRING,),
        "LISTAGG({1}{0}, ',') WITHIN GROUP (ORDER BY {0} DESC){2}",
        "STRING_AGG({1}{0}, ',' ORDER BY {0} DESC){2}",
    ),
    Operation(DOUBLE, (DOUBLE,), "PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY {0}){2}"),
    *(
        Operation(k, (k,), "PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY {0}){2}")
        for k in (INTEGER, DECIMAL, DATE)
    ),
]
