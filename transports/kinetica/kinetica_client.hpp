#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "core/connector/http_request.hpp"
#include "transports/kinetica/kinetica_settings.hpp"
#include "transports/kinetica/kinetica_type.hpp"
#include "transports/kinetica/kinetica_wire.hpp"

namespace frun {

/// Kinetica's REST endpoints, for one table. Each call makes one attempt, and throws a
/// TransientError or a RunError. One thread at a time may use it.
class KineticaClient {
 public:
  /// A response's fields. What is read from them as a view lives as long as this.
  struct Response {
    std::unique_ptr<std::string> body;
    KineticaReader fields;
  };
  struct Page {
    Response response;
    std::string_view definition;
    /// kChunkPadding readable bytes follow each.
    std::vector<std::string_view> records;
    bool has_more = false;
  };
  struct Inserted {
    /// How many records were inserted or replaced a row.
    int64_t stored = 0;
    /// The reason for each that was not, under the option `return_individual_errors`.
    std::map<size_t, std::string> refused;
  };

  /// See RequestSettings::is_idempotent.
  enum class Resend : uint8_t { Harmless, Never };

  /// `stop` ends a call with a TransientError.
  KineticaClient(KineticaSettings settings, std::stop_token stop);

  /// Nothing if the table does not exist.
  std::optional<KineticaType> table_type();
  /// Also creates its schema, if that is the `collection`.
  void create_table(const KineticaType& type, bool replicated);

  Inserted insert(const std::vector<std::string_view>& records, const KineticaOptions& options,
                  Resend resend);
  /// Deletes every row that matches any of them.
  void remove(const std::vector<std::string_view>& predicates);
  void remove_all();

  /// As many records as the server gives at once, of the table or of a copy.
  Page page(std::string_view table, int64_t offset);
  /// Makes a temporary copy of the table as it is now, and returns its name.
  std::string copy_table(const KineticaType& type);
  void drop_copy(std::string_view name);

  /// Returns the topic on which inserts will be published.
  std::string create_monitor(const std::string& id);
  void clear_monitor(std::string_view topic);

 private:
  /// `fields` are those of the endpoint's request, in order.
  template <class... Fields>
  static std::string request(const Fields&... fields) {
    std::string bytes;
    KineticaWriter writer(bytes);
    (writer.put(fields), ...);
    return bytes;
  }
  template <class... Fields>
  Response call(std::string_view endpoint, const Fields&... fields) {
    return post(endpoint, request(fields...), Resend::Harmless);
  }
  Response post(std::string_view endpoint, std::string bytes, Resend resend);

  KineticaSettings settings_;
  std::string table_;
  std::stop_token stop_;
  HttpConnections connections_;
};

}  // namespace frun
