#pragma once

#include <optional>
#include <stop_token>

#include "core/connector/source.hpp"
#include "transports/kinetica/kinetica_client.hpp"
#include "transports/kinetica/monitor_subscription.hpp"
#include "transports/kinetica/row_ledger.hpp"

namespace frun {

enum class KineticaMode : uint8_t { SnapshotAndFollow, Snapshot, Follow };

struct KineticaInputOptions : KineticaSettings {
  KineticaMode mode = KineticaMode::SnapshotAndFollow;
  std::string monitor_url;
  int32_t monitor_queue_messages = 100'000;
  /// The columns of the SQL table.
  Schema target;
};

/// The table's type. Throws a RunError if there is no such table.
KineticaType existing_kinetica_type(KineticaClient& client, const KineticaSettings& settings);

/// Reads a Kinetica table and follows its monitor, as messages of JSON lines.
class KineticaTableReader {
 public:
  /// `position` is that of a run which keeps state.
  KineticaTableReader(const KineticaInputOptions& options, bool once,
                      const std::optional<InputPosition>& position, Feed& feed,
                      const std::stop_token& stop);
  /// Removes what it has made on the server, if that answers soon.
  ~KineticaTableReader();

  /// As Source::run.
  void run();

 private:
  void attempt();
  void subscribe();
  void note(const char* key, const std::string& value);
  void check_columns(const KineticaType& type);
  void read_table(RowLedger::Reading reading);
  void read_page(const KineticaClient::Page& page);
  void follow();
  /// Takes all that is waiting.
  void receive(const MonitorSubscription::OnRecord& on_record);
  void clean_up(KineticaClient& client);

  const KineticaInputOptions& options_;
  const bool reads_;
  const bool follows_;
  Feed& feed_;
  std::stop_token stop_;
  Retry retry_;
  KineticaClient client_;
  RowLedger ledger_;
  KineticaType type_;
  /// Stands for the columns of the rows that were given.
  std::string columns_;
  /// What exists on the server for our sake; empty for nothing.
  std::string topic_;
  std::string copy_;
  std::optional<MonitorSubscription> subscription_;
  bool has_followed_ = false;
};

}  // namespace frun
