// Generates docs/aggregates.md. tests/e2e/test_aggregates.py runs the examples on that page.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>

#include "core/functions/aggregates/aggregate_function.hpp"
#include "tests/unit/generated_page.hpp"

namespace frun {
namespace {

constexpr std::string_view kAggregatesIntroduction = R"(# Aggregate functions

<!-- Generated from the definitions. To update it, run `FRUN_UPDATE_DOCS=1 scripts/test`. -->

Every aggregate takes `DISTINCT`, `WITHIN DISTINCT (key, ...)` and `FILTER (WHERE ...)`, and works with `GROUP BY`,
[`OVER`](windows.md) and [recursion](recursion.md). It skips a row in which an argument is NULL, unless its entry says
otherwise. Over no rows, the counts give 0, `ARRAY_AGG` and `MAP_AGG` an empty value, and the others NULL.

Each example runs as a test, over these rows:

```sql
)";

constexpr std::string_view kAggregatesNotes = R"(
## Precision

Sums, means and statistics come from exact sums, even of `REAL` and `DOUBLE` values. So they do not depend on the order
of rows or the number of workers, a delete leaves no drift, and a large mean does not cancel a small variance.

- Only the final result can overflow, which is an error of its group. Cast the argument to a wider type to avoid it,
  above all for a variance.
- An integer or `DECIMAL` result rounds towards zero. As in Feldera, a variance or covariance of integers also truncates
  `SUM(x) * SUM(y) / n`, so `STDDEV` of 2 and 3 is 1.
- An infinity or NaN makes a statistic NaN for as long as its row is there.
- Where a number is needed, a string counts as `DECIMAL(38, 19)` and a bare NULL as `INTEGER`.

## Order

`ARRAY_AGG` and `LISTAGG` sort by their `ORDER BY`, then by the arguments of such calls earlier in the query (the first
32), then by their value, NULL first. So `ARRAY_AGG(a)` and `ARRAY_AGG(b)` line up. A result of more than 1 GiB is an
overflow.

- With `DISTINCT`, earlier calls do not count, and the `ORDER BY` may name only the value.
- With `OVER`, earlier calls do not count, and the window's `ORDER BY` is the default.
- An aggregate whose result does not depend on order ignores an `ORDER BY`.

## Cost

For a group of n rows:

| Aggregates | State | A changed row costs |
|---|---|---|
| Counts, sums, `BOOL_*`, `BIT_*`, statistics | O(1) | O(1) |
| `MIN`, `MAX`, `ARG_*`, `SINGLE_VALUE` on append-only input | One value | O(1) |
| The same under deletes; percentiles, `MEDIAN`, `MODE` | Each distinct value | O(log n) |
| `ARRAY_AGG`, `LISTAGG`, `MAP_AGG` | Each distinct row | O(log n), and the result is built again in each step that changes it |

## Differences from Feldera

| Case | Here | Feldera |
|---|---|---|
| Percentiles, `MEDIAN`, `LISTAGG`, `CORR`, `REGR_SLOPE`, `REGR_INTERCEPT`, `REGR_R2` | Supported. | Refused. |
| `SUM(NULL)` and the like | NULL. | Refused. |
| Floating-point sums and statistics | Exact before the result is rounded. | Rounded at each addition. |
| Ties in `ARG_MIN`, `ARG_MAX` and `MODE` | As their entries say. | Not specified. |
| `CREATE AGGREGATE` | Refused. | Written in Rust. |
)";

std::string aggregates_manual() {
  std::string page(kAggregatesIntroduction);
  page += fmt::format("{}\n```\n\n| Function | Gives | Example |\n|---|---|---|\n",
                      kAggregateExampleRows);
  for (const AggregateReference& aggregate : aggregate_reference()) {
    page += fmt::format("| `{}{}`", absl::AsciiStrToUpper(std::string(aggregate.name)),
                        absl::StrReplaceAll(std::string(aggregate.parameters), {{"|", "\\|"}}));
    for (const std::string_view synonym : aggregate.synonyms) {
      page += fmt::format(", `{}`", absl::AsciiStrToUpper(std::string(synonym)));
    }
    page += fmt::format(" | {} | `{}` is `{}` |\n", aggregate.summary, aggregate.example,
                        aggregate.result);
  }
  return page += kAggregatesNotes;
}

TEST_CASE("docs/aggregates.md is up to date") {
  check_generated_page(std::filesystem::path(FRUN_FUNCTIONS_PAGE).replace_filename("aggregates.md"),
                       aggregates_manual());
}

}  // namespace
}  // namespace frun
