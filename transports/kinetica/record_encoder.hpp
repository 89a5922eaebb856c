#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/connector/output_format.hpp"
#include "transports/kinetica/kinetica_type.hpp"

namespace frun {

/// The operations of the messages that a KineticaLayout's encoder writes.
inline constexpr std::string_view kKineticaPut = "put";        ///< The message is a record.
inline constexpr std::string_view kKineticaDelete = "delete";  ///< The message is empty.
/// The message is the view's row as JSON, and its key is why the table cannot hold that.
inline constexpr std::string_view kKineticaUnfit = "unfit";

/// How a view's rows are written to one Kinetica table.
struct KineticaLayout {
  KineticaType type;
  /// For each of the table's columns, the view's that fills it.
  std::vector<std::optional<size_t>> sources;
  /// The table's columns by which rows replace one another: the view's key if it can delete, and
  /// otherwise the table's primary key.
  std::vector<size_t> key;
  /// The view can delete, so a message's key is the predicate that finds its row. Otherwise it only
  /// tells rows apart.
  bool has_predicates = false;

  /// Throws RunError if the view does not fit the table.
  static KineticaLayout of(KineticaType type, const EncodeTarget& view);

  /// A row that the table cannot hold ends the run, unless `skips` makes it a kKineticaUnfit.
  std::unique_ptr<Encoder> make_encoder(const Schema& view, bool skips) const;
};

/// Whether a sink that writes `view` may be given a delete.
inline bool kinetica_deletes(const EncodeTarget& view) {
  return !view.append_only && !view.final_contents;
}

}  // namespace frun
