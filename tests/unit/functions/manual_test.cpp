// Generates docs/functions.md from the registry.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "core/functions/registry.hpp"
#include "tests/unit/generated_page.hpp"

namespace frun {
namespace {

constexpr std::string_view kManualIntroduction = R"(# Functions and operators

<!-- Generated from the function registry. To update it, run `FRUN_UPDATE_DOCS=1 scripts/test`. -->

A function gives NULL for a NULL argument unless its entry says otherwise. Overflow, division by zero and a failed
cast are errors of the row. A constant pattern, format, unit or time zone that is malformed is refused by `check`.
Every example runs as a test.

## Types of results

| Operands | Result |
|---|---|
| Two integers | The wider type; unsigned if they are equally wide and one is. `%` has the type of its divisor. |
| `DECIMAL(p, s)` and `DECIMAL(q, t)`, `+` or `-` | Scale `max(s, t)`, and one more whole digit than the longer has. |
| The same, `*` | `DECIMAL(p + q, s + t)`. |
| The same, `/` | `p - s + t` whole digits. Scale `max(6, s + q + 1)`, or 6 if that would make over 32 digits. |
| The same, `%` | Scale `max(s, t)`, and as many whole digits as the shorter has. |
| An integer and a `DECIMAL` | As if the integer were a `DECIMAL` of 3, 5, 10 or 19 digits; 20 for `BIGINT UNSIGNED`. |
| `REAL` and `REAL`, or `REAL` and an integer | `REAL`. |
| `REAL` or `DOUBLE` and any other number | `DOUBLE`. Division by zero gives infinity or NaN. |

Precision and scale stop at 38. Decimal arithmetic is exact, and cuts off the digits past the result's scale.

[Types](types.md) has the casts and the implicit conversions, and [Aggregates](aggregates.md) the aggregate functions.

## Limits

| What | At most | Past that |
|---|---|---|
| A string, binary or nested result | 1 GiB | Overflow |
| The elements that `SEQUENCE`, `ARRAY_REPEAT` or `ARRAY_INSERT` make | 10,000,000 | Overflow |
| The result of `GUNZIP` | 128 MiB | Overflow |
| A regular expression with its `\w` written out for Unicode | 64 MiB compiled | It counts as malformed |
| Nesting in a `VARIANT` | 128 levels | NULL from `PARSE_JSON`; overflow from `VARIANT_MAP` and `VARIANT_DEEP_MAP` |

Arrays and maps are stored as sequences, so `array[i]`, `map[key]` and `CARDINALITY` take time in proportion to their
size. A constant one, or one that a lambda reads for each element, is indexed once for each batch.

## Differences from Feldera

| Case | Here | Feldera |
|---|---|---|
| `REGEXP_EXTRACT` | Supported. | Not supported. |
| A signed and an unsigned operand | Only the result must fit its type. | Both operands must too. |
| `SEQUENCE` of `BIGINT`s | A `BIGINT ARRAY`. | An `INTEGER ARRAY`. |
| `PARSE_JSON` of malformed text, and a NULL inside a `VARIANT` | NULL. | A `VARIANT` whose `TYPEOF` is `NULL`, but for which `IS NULL` is false. |
| `ARRAY_TO_STRING` with a NULL `for_null` | Leaves NULL elements out, as Feldera's manual says. | NULL. |
| `ROUND(1250, -2)` on an integer | 1300 | 1250 |
| `REPLACE` of an empty string | Changes nothing. | Inserts between all characters. |
| `UPPER` and `LOWER` | Map one character to one, except `ß` to `SS`. | Follow all of Unicode's special cases. |
| A string that is no constant, as a number | A `DOUBLE`, unless the function needs an integer. | A `DECIMAL`, or the type of the other operand. |
| A string as a date or time, and a `DATE` with a `TIMESTAMP` in periods | Converted. | Refused by some functions. |
| A constant interval divided by a constant | Cut to the microsecond, as for columns. | Rounded. |
| A constant format with too few fields for `PARSE_DATE` and the like | Refused. | Fails on a string that fits it. |
| An unknown constant time zone | Refused. | NULL. |
| An offset in `PARSE_TIMESTAMP` | Applied. | Read and dropped. |
| `GUNZIP` of several concatenated members | The text of all. | That of the first. |
)";

/// A bar would end a table's cell.
std::string manual_cell(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return cell;
}

std::string functions_manual() {
  std::string page(kManualIntroduction);
  std::string_view family;
  for (const FunctionRegistry::Entry& entry : builtin_functions().entries()) {
    if (entry.family != family) {
      family = entry.family;
      page += fmt::format("\n## {}\n\n| Function | Gives | Example |\n|---|---|---|\n", family);
    }
    const FunctionInfo& info = entry.info;
    page += fmt::format("| `{}` | {} | `{}` is `{}` |\n", manual_cell(info.usage), info.summary,
                        manual_cell(info.example.sql), info.example.result);
  }
  return page;
}

TEST_CASE("docs/functions.md is up to date") {
  check_generated_page(FRUN_FUNCTIONS_PAGE, functions_manual());
}

}  // namespace
}  // namespace frun
