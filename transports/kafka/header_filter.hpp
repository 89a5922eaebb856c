#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <string>
#include <vector>

#include "core/connector/config.hpp"

namespace re2 {
class RE2;
}

namespace frun {

/// The option `header_filter`: regular expressions over a message's headers, joined by `and`, `or`
/// and `not`.
class HeaderFilter {
 public:
  /// Throws a DiagnosticError for a fault.
  explicit HeaderFilter(const ConfigNode& node);

  bool admits(const rd_kafka_message_t& message) const;
  /// Differs between filters that are written differently.
  std::string text() const;

 private:
  enum class Kind : uint8_t { Header, And, Or, Not };

  void read_test(const ConfigNode& node);
  /// `headers` is null for none.
  bool holds_for(const rd_kafka_headers_t* headers) const;
  bool finds_header(const rd_kafka_headers_t* headers) const;

  Kind kind_ = Kind::Header;
  std::vector<HeaderFilter> operands_;
  std::string name_;
  std::shared_ptr<const re2::RE2> pattern_;
};

}  // namespace frun
