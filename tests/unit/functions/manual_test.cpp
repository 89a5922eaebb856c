// Generates docs/functions.md from the registry.

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cctype>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "core/functions/aggregates/aggregate_function.hpp"
#include "core/functions/registry.hpp"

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
| Two integers | The wider type. `%` has the type of its divisor. |
| `DECIMAL(p, s)` and `DECIMAL(q, t)`, `+` or `-` | Scale `max(s, t)`, and one more whole digit than the longer has. |
| The same, `*` | `DECIMAL(p + q, s + t)`. |
| The same, `/` | `p - s + t` whole digits. Scale `max(6, s + q + 1)`, or 6 if that would make over 32 digits. |
| The same, `%` | Scale `max(s, t)`, and as many whole digits as the shorter has. |
| An integer and a `DECIMAL` | As if the integer were a `DECIMAL` of 3, 5, 10 or 19 digits. |
| `REAL` and `REAL`, or `REAL` and an integer | `REAL`. |
| `REAL` or `DOUBLE` and any other number | `DOUBLE`. Division by zero gives infinity or NaN. |

Precision and scale stop at 38. Decimal arithmetic is exact, and cuts off the digits past the result's scale.

Arguments convert implicitly: a number to another number type, a `DATE` to a `TIMESTAMP`, a string to what the
function or the other operand needs, and anything but binary to a string. A string constant that does not convert is
refused. `CASE`, `COALESCE` and `UNION` make a string of a string and a number.

## Casts

| From | To | Rule |
|---|---|---|
| Number | Integer, `DECIMAL` | Rounds towards zero, and fails if the value does not fit. A float counts as the digits it is written with. |
| Number | `REAL`, `DOUBLE` | The nearest value, or infinity. |
| Number | `BOOLEAN`, and back | Zero is `FALSE`; `TRUE` is 1. |
| Number | `TIMESTAMP`, and back | Milliseconds since 1970. |
| Number | Interval of one field, and back | Counts that field. |
| Integer | Binary | Big-endian, cut or padded on the left. |
| String | Anything but binary | Ignores surrounding space. A `DECIMAL` rounds half to even. A `TIMESTAMP` may have an RFC 3339 offset, which is applied. |
| String | Binary | The UTF-8 bytes. |
| Anything | String | Cut to the type's length, and padded for `CHAR`. `CHAR` to `VARCHAR` drops trailing spaces, and so does a comparison of the two. Binary becomes hexadecimal. |
| Binary | Binary | Cut or padded on the right. |
| `TIMESTAMP` | `DATE`, `TIME`, and back | That part. The missing part is midnight, or 1970-01-01. |

## Differences from Feldera

| Case | Here | Feldera |
|---|---|---|
| `GUNZIP` | Not supported. | Supported. |
| `CAST(0.29e0 AS DECIMAL(3, 2))` | 0.29 | 0.28, from multiplying in floating point. |
| `CAST(1500 AS TIMESTAMP)` | Keeps the milliseconds. | Keeps whole seconds. |
| `ROUND(1250, -2)` on an integer | 1300 | 1250 |
| `REPLACE` of an empty string | Changes nothing. | Inserts between all characters. |
| `UPPER` and `LOWER` | Map one character to one, except `ß` to `SS`. | Follow all of Unicode's special cases. |
| An unknown constant time zone | Refused. | NULL. |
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
  page +=
      "\n## Aggregates\n\nAn aggregate skips rows whose argument is NULL, and takes `DISTINCT` and "
      "`FILTER (WHERE ...)`. Over no rows,\n`COUNT` and `COUNTIF` give 0, and the others NULL.\n\n"
      "| Function | Gives |\n|---|---|\n";
  for (const AggregateReference& aggregate : aggregate_reference()) {
    std::string name(aggregate.name);
    for (char& c : name) c = static_cast<char>(std::toupper(c));
    page += fmt::format("| `{}` | {} |\n", name, aggregate.summary);
  }
  return page;
}

TEST_CASE("docs/functions.md is up to date") {
  const std::string page = functions_manual();
  if (std::getenv("FRUN_UPDATE_DOCS") != nullptr) std::ofstream(FRUN_FUNCTIONS_PAGE) << page;
  std::ifstream saved(FRUN_FUNCTIONS_PAGE);
  const bool is_current = std::string(std::istreambuf_iterator<char>(saved), {}) == page;
  CHECK_MESSAGE(is_current, "run this test with FRUN_UPDATE_DOCS=1");
}

}  // namespace
}  // namespace frun
