#include "core/spec/fault_report.hpp"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "core/sql/characters.hpp"
#include "core/sql/credentials.hpp"

namespace frun {
namespace {

constexpr size_t kMaxShownFaults = 200;

std::string_view without_quotes(std::string_view scalar) {
  const bool quoted = scalar.size() >= 2 && scalar.front() == scalar.back() &&
                      (scalar.front() == '"' || scalar.front() == '\'');
  return quoted ? scalar.substr(1, scalar.size() - 2) : scalar;
}

/// A copy of a file with "*" for each character of a secret, so lines and columns stay the same.
class MaskedFile {
 public:
  MaskedFile(const SourceText& file, const std::vector<Span>& secrets)
      : name_(file.locate(0).file) {
    const std::string_view text = file.text();
    line_starts_.push_back(0);
    for (size_t at = 0; at < text.size(); ++at) {
      if (continues_character(text[at])) continue;
      offsets_.push_back(at);
      if (text[at] == '\n') line_starts_.push_back(offsets_.size());
    }
    offsets_.push_back(text.size());

    std::vector<bool> hidden(offsets_.size());
    for (const Span& secret : secrets) {
      if (!holds(secret) || is_bare_reference(without_quotes(secret.text()))) continue;
      const auto [first, end] = characters_of(secret);
      for (size_t i = first; i < end; ++i) hidden[i] = true;
    }
    std::string masked;
    for (size_t i = 0; i + 1 < offsets_.size(); ++i) {
      const std::string_view character = text.substr(offsets_[i], offsets_[i + 1] - offsets_[i]);
      offsets_[i] = masked.size();
      masked += hidden[i] && character != "\n" ? "*" : character;
    }
    offsets_.back() = masked.size();
    masked_ = SourceText::file(std::string(name_), std::move(masked));
  }

  bool holds(const Span& span) const { return span.source && span.source->locate(0).file == name_; }

  /// The same place in the copy.
  Span move(const Span& span) const {
    const auto [first, end] = characters_of(span);
    return {masked_, offsets_[first], offsets_[std::min(end, offsets_.size() - 1)]};
  }

 private:
  std::pair<size_t, size_t> characters_of(const Span& span) const {
    const auto character_at = [&](size_t offset) {
      const SourceText::Location place = span.source->locate(offset);
      return std::min(line_starts_[place.line - 1] + place.column - 1, offsets_.size() - 1);
    };
    const size_t first = character_at(span.begin);
    return {first, span.end > span.begin ? character_at(span.end - 1) + 1 : first};
  }

  std::string_view name_;
  /// For each line, the number of its first character.
  std::vector<size_t> line_starts_;
  /// For each character, and for the end, its byte offset.
  std::vector<uint32_t> offsets_;
  SourceText::Ptr masked_;
};

/// Also drops repeats, which YAML aliases cause.
Diagnostics in_written_order(std::span<const Diagnostic> faults) {
  std::map<std::tuple<std::string_view, size_t, size_t, std::string_view>, Diagnostic> ordered;
  for (const Diagnostic& fault : faults) {
    const Span& span = fault.span;
    const auto place = span.source ? span.source->locate(span.begin) : SourceText::Location{};
    ordered[{place.file, place.line, place.column, fault.message}] = fault;
  }
  Diagnostics sorted;
  for (auto& [place, fault] : ordered) sorted.push_back(std::move(fault));
  return sorted;
}

void hide_secrets(const Spec& spec, Diagnostics& faults) {
  for (Diagnostic& fault : faults) {
    fault.message = spec.pipeline.secrets.redact(std::move(fault.message));
    fault.hint = spec.pipeline.secrets.redact(std::move(fault.hint));
  }
  if (spec.secret_spans.empty()) return;
  for (const SourceText::Ptr& source : spec.sources) {
    const MaskedFile file(*source, spec.secret_spans);
    for (Diagnostic& fault : faults) {
      if (file.holds(fault.span)) fault.span = file.move(fault.span);
    }
  }
}

}  // namespace

void throw_faults(const Spec& spec) {
  if (spec.faults.empty()) return;
  const size_t shown = std::min(spec.faults.size(), kMaxShownFaults);
  Diagnostics faults = in_written_order(std::span(spec.faults).first(shown));
  hide_secrets(spec, faults);
  if (shown < spec.faults.size()) {
    faults.push_back({{}, fmt::format("{} more faults are not shown", spec.faults.size() - shown)});
  }
  throw DiagnosticError(std::move(faults));
}

}  // namespace frun
