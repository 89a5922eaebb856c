#pragma once

#include <exception>
#include <filesystem>
#include <optional>
#include <stop_token>

#include "core/connector/chunk.hpp"
#include "core/connector/warning.hpp"

namespace frun {

struct SinkInfo {
  /// Takes separate messages, not a byte stream.
  bool takes_messages = false;
  /// Wants no bytes: the view is computed, and not encoded.
  bool discards = false;
  bool is_standard_output = false;
  /// The local file that it writes.
  std::optional<std::filesystem::path> file;
};

/// What a sink needs while it waits for the outside world.
struct SinkContext {
  /// Tells the user of trouble that is being retried.
  Warn warn = [](std::string_view /*text*/) {};
  /// Makes an `open` that is still waiting fail. Deliveries go on regardless.
  std::stop_token stop;
};

/// Thrown by a sink whose reader has gone, as in `| head`. The run ends quietly.
class OutputClosed : public std::exception {};

/// An output transport: bytes to the outside world. Constructing one touches nothing. After
/// `open`, all calls come from the sink's own thread, and may block. Failures are RunErrors.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual SinkInfo info() const = 0;
  /// Called before `open`.
  virtual void attach(const SinkContext& /*context*/) {}
  virtual void open() = 0;
  virtual void write(const OutputChunk& chunk) = 0;
  /// Called between steps when nothing more is queued. Returns once all that was written has been
  /// delivered.
  virtual void flush() = 0;
  /// Called once, after a last `flush`.
  virtual void close() = 0;
};

}  // namespace frun
