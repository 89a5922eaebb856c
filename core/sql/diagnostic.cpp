#include "core/sql/diagnostic.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/sql/characters.hpp"
#include "core/sql/credentials.hpp"

namespace frun {
namespace {

constexpr size_t kExcerptWidth = 120;
constexpr size_t kLongestSuggestion = 200;

/// One column of an echoed line.
struct Cell {
  std::string_view text;
  bool marked = false;
};

/// The characters of `line`, with columns [first, last) marked and each credential as "***".
std::vector<Cell> cells_of(std::string_view line, size_t first, size_t last) {
  constexpr size_t kMaskWidth = 3;
  const std::vector<bool> secret = find_credentials(line);
  std::vector<Cell> cells;
  size_t column = 1;
  for (size_t at = 0, end = 0; at < line.size(); at = end, ++column) {
    for (end = at + 1; end < line.size() && continues_character(line[end]);) ++end;
    const bool marked = column >= first && column < last;
    if (!secret[at]) {
      cells.push_back({absl::ascii_iscntrl(line[at]) ? " " : line.substr(at, end - at), marked});
      continue;
    }
    if (at == 0 || !secret[at - 1]) cells.insert(cells.end(), kMaskWidth, {"*"});
    if (marked) std::fill(cells.end() - kMaskWidth, cells.end(), Cell{"*", true});
  }
  if (first >= column) cells.push_back({"", true});
  return cells;
}

/// The line of `start` and a second one that marks `span`, clipped around the mark.
std::string marked_line(const Span& span, const SourceText::Location& start) {
  const auto end = span.source->locate(std::max(span.end, span.begin + 1) - 1);
  const size_t last = end.line == start.line ? std::max(end.column, start.column) + 1 : SIZE_MAX;
  const std::vector<Cell> cells = cells_of(start.line_text, start.column, last);
  const size_t caret = std::ranges::find_if(cells, &Cell::marked) - cells.begin();
  const size_t to = std::min(cells.size(), std::max(kExcerptWidth, caret + kExcerptWidth / 2));
  const size_t from = to - std::min(to, kExcerptWidth);

  std::string text = from > 0 ? "  ..." : "  ";
  std::string marks(text.size() + caret - from, ' ');
  for (size_t i = from; i < to; ++i) {
    text += cells[i].text;
    if (cells[i].marked) marks += i == caret ? '^' : '~';
  }
  return fmt::format("{}{}\n{}\n", text, to < cells.size() ? "..." : "", marks);
}

/// Counts insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1), previous(b.size() + 1), current(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    current[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      current[j] = std::min({replace, previous[j] + 1, current[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
    older.swap(previous);
    previous.swap(current);
  }
  return previous[b.size()];
}

}  // namespace

std::string Diagnostic::render() const {
  std::string text = fmt::format("error: {}\n", message);
  if (span.source) {
    const auto start = span.source->locate(span.begin);
    text = fmt::format("{}:{}:{}: {}", start.file, start.line, start.column, text);
    if (!start.line_text.empty()) text += marked_line(span, start);
  }
  if (!hint.empty()) text += fmt::format("  hint: {}\n", hint);
  return text;
}

DiagnosticError::DiagnosticError(Diagnostics diagnostics) : diagnostics_(std::move(diagnostics)) {}

DiagnosticError::DiagnosticError(Span span, std::string message, std::string hint)
    : DiagnosticError(Diagnostics{{std::move(span), std::move(message), std::move(hint)}}) {}

const char* DiagnosticError::what() const noexcept {
  if (rendered_.empty()) {
    for (const Diagnostic& diagnostic : diagnostics_) rendered_ += diagnostic.render();
  }
  return rendered_.c_str();
}

std::string did_you_mean(std::string_view name, std::span<const std::string> candidates) {
  if (name.size() > kLongestSuggestion) return {};
  const std::string wanted = absl::AsciiStrToLower(std::string(name));
  // A third of the name may be wrong.
  size_t too_far = (name.size() + 1) / 3 + 1;
  const std::string* nearest = nullptr;
  for (const std::string& candidate : candidates) {
    const size_t gap =
        std::max(name.size(), candidate.size()) - std::min(name.size(), candidate.size());
    if (gap >= too_far || candidate == name) continue;
    const size_t distance = edit_distance(wanted, absl::AsciiStrToLower(candidate));
    if (distance < too_far) {
      too_far = distance;
      nearest = &candidate;
    }
  }
  return nearest ? fmt::format("did you mean \"{}\"?", *nearest) : std::string();
}

}  // namespace frun
