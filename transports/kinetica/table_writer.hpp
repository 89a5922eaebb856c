#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/connector/delivery.hpp"
#include "transports/kinetica/kinetica_client.hpp"
#include "transports/kinetica/record_encoder.hpp"

namespace frun {

/// Applies batches of a KineticaLayout's messages to its table.
///
/// Each batch leaves every key in it with one row, or with none. So a batch that is sent again does
/// no harm, unless its rows have no key.
class KineticaTableWriter {
 public:
  /// What becomes of a row whose primary key the table has.
  enum class OnConflict : uint8_t { Update, Discard, Reject };
  struct Policy {
    OnConflict on_conflict = OnConflict::Reject;
    /// A row that the table cannot hold does not end the run.
    bool skips = false;
  };
  struct Skipped {
    /// That of its message in the batch.
    size_t place = 0;
    std::string reason;
    /// As a JSON object.
    std::string record;
  };
  struct Report {
    size_t messages = 0;
    /// In the order of the batch.
    std::vector<Skipped> skipped;
    uint64_t discarded = 0;
  };

  /// `layout` must outlive this.
  KineticaTableWriter(const KineticaSettings& settings, const KineticaLayout& layout,
                      Policy policy);

  void set_on_conflict(OnConflict on_conflict) { policy_.on_conflict = on_conflict; }

  /// Makes one attempt, and throws a TransientError or a RunError.
  Report write(Delivery::Batch batch);

 private:
  struct Change {
    std::string_view key;
    /// Empty for a delete.
    std::string_view record;
    size_t place = 0;
  };

  std::vector<Change> gather(Delivery::Batch batch);
  void write_by_key(std::vector<Change> changes);
  void remove(std::span<const Change> changes);
  /// Returns the keys of the rows that the server refused, in the order of `changes`.
  std::vector<std::string_view> insert(std::span<const Change> changes);
  /// As `insert`, for OnConflict::Reject.
  std::vector<std::string_view> insert_or_reject(std::span<const Change> changes);
  KineticaClient::Inserted send(std::span<const Change> changes, const KineticaOptions& options);
  void lose_to_key(const Change& change);
  std::string as_json(std::string_view record) const;

  KineticaClient client_;
  const KineticaLayout& layout_;
  Policy policy_;
  bool has_primary_key_;
  Report report_;
};

}  // namespace frun
