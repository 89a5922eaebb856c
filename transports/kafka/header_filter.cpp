#include "transports/kafka/header_filter.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace frun {
namespace {

/// By HeaderFilter::Kind.
constexpr std::array<std::string_view, 4> kFilterKinds{"header", "and", "or", "not"};

}  // namespace

HeaderFilter::HeaderFilter(const ConfigNode& node) {
  const auto* kind = std::ranges::find(
      kFilterKinds, node.entries.size() == 1 ? node.entries[0].key : std::string());
  if (kind == kFilterKinds.end()) node.fail("a map with one of header, and, or and not");
  kind_ = static_cast<Kind>(kind - kFilterKinds.begin());
  const ConfigNode& body = node.entries[0].value;
  if (kind_ == Kind::Header) {
    read_test(body);
  } else if (kind_ == Kind::Not) {
    operands_.emplace_back(body);
  } else {
    for (const ConfigNode& operand : body.as_list()) operands_.emplace_back(operand);
    if (operands_.empty()) body.fail("at least one filter");
  }
}

void HeaderFilter::read_test(const ConfigNode& node) {
  const ConfigEntry* name = node.find("name");
  const ConfigEntry* pattern = node.find("pattern");
  if (name == nullptr || pattern == nullptr || node.entries.size() != 2) {
    node.fail("{name: NAME, pattern: REGEX}");
  }
  name_ = name->value.as_string();
  pattern_ = std::make_shared<const RE2>(pattern->value.as_string(), RE2::Quiet);
  if (pattern_->ok()) return;
  pattern->value.fail("a regular expression", pattern->value.secret ? "" : pattern_->error());
}

bool HeaderFilter::admits(const rd_kafka_message_t& message) const {
  rd_kafka_headers_t* headers = nullptr;
  rd_kafka_message_headers(&message, &headers);
  return holds_for(headers);
}

bool HeaderFilter::holds_for(const rd_kafka_headers_t* headers) const {
  if (kind_ == Kind::Header) return headers != nullptr && finds_header(headers);
  const auto holds = [&](const HeaderFilter& operand) { return operand.holds_for(headers); };
  if (kind_ == Kind::And) return std::ranges::all_of(operands_, holds);
  return std::ranges::any_of(operands_, holds) == (kind_ == Kind::Or);
}

bool HeaderFilter::finds_header(const rd_kafka_headers_t* headers) const {
  const void* value = nullptr;
  size_t size = 0;
  for (size_t i = 0;
       rd_kafka_header_get(headers, i, name_.c_str(), &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR;
       ++i) {
    if (RE2::FullMatch({static_cast<const char*>(value), size}, *pattern_)) return true;
  }
  return false;
}

std::string HeaderFilter::text() const {
  if (kind_ == Kind::Header) return fmt::format("{} ~ /{}/", name_, pattern_->pattern());
  std::string text(kFilterKinds[static_cast<size_t>(kind_)]);
  for (const HeaderFilter& operand : operands_) text += fmt::format(" ({})", operand.text());
  return text;
}

}  // namespace frun
