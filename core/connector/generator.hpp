#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/connector/input_format.hpp"
#include "core/connector/options.hpp"
#include "core/connector/source.hpp"

namespace frun {

/// The most records that a generator's options may put into one step.
inline constexpr int64_t kMaxGeneratedStep = 100'000'000;

/// A source that makes up its records, and so takes no format.
///
/// Its thread only hands tickets to the Feed, and workers turn those into columns. A record is a
/// function of its number, so rows do not depend on who makes them, and a number is a position.
class Generator : public Source {
 public:
  /// Its place in the pipeline.
  struct Binding {
    std::string_view table;
    const Schema& schema;
    bool once;
    /// Where the transport is named.
    const Span& span;
    /// The generators that were bound before it.
    std::span<Generator* const> earlier;
    const OptionContext& context;
  };

  /// Fits it to its table, before anything runs. Reports faults to the context, or throws them.
  virtual void bind(const Binding& binding) = 0;

  /// One of the table's columns, for the records of a ticket that is not empty. Many workers call
  /// it at once.
  virtual Column column(size_t column, Ticket records) const = 0;

  /// A format that a spec may name, to no effect, because Feldera requires it.
  virtual std::string_view ignored_format() const { return {}; }

  /// The format that reads its tickets. The generator must outlive it.
  std::unique_ptr<InputFormat> ticket_format() const;
  std::unique_ptr<InputFormat> own_format(const ConnectorRegistry& /*registry*/) override {
    return ticket_format();
  }

  void open(bool /*once*/) override {}
};

/// A chunk that holds `ticket`, and back.
InputChunk chunk_of_ticket(Ticket ticket);
Ticket ticket_in(const InputChunk& chunk);

}  // namespace frun
