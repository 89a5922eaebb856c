#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/functions/fault.hpp"
#include "core/sql/source_text.hpp"

namespace frun {

/// A record that was not applied, as the rejects file lists it.
struct Reject {
  std::string connector;
  std::string position;
  std::string reason;
  std::string record;
  /// The table or view whose LATENESS it missed, if that is the reason.
  std::string late_for;
  /// The piece of this step's input that held the record, if one did.
  std::optional<size_t> piece;
  /// See DecodeOutput::halt.
  bool halts = false;
};

/// An expression that has no value for a row.
struct SqlError {
  Fault fault = Fault::Overflow;
  Span expression;
  /// As "a = 1, b = 'x'".
  std::string row;
  /// That of the row: negative if it was being deleted.
  int64_t weight = 0;
};

/// Collects what went wrong in one step. Each entry has the order of the task that made it, so
/// that the lists do not depend on timing.
///
/// Threads: any may add.
class StepLog {
 public:
  /// Errors of one `site` on equal rows add up, and cancel if their weights do.
  void add_error(size_t order, const void* site, SqlError error);
  void add_reject(size_t order, Reject reject);

  std::vector<SqlError> take_errors();
  std::vector<Reject> take_rejects();

 private:
  template <class T>
  struct Ordered {
    /// The task's order, then the order of arrival.
    std::pair<size_t, size_t> order;
    T item;
  };

  std::mutex mutex_;
  size_t arrivals_ = 0;
  std::map<std::tuple<const void*, std::string>, Ordered<SqlError>> errors_;
  std::vector<Ordered<Reject>> rejects_;
};

}  // namespace frun
