#include "transports/kinetica/table_reader.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/connector/random_id.hpp"
#include "transports/kinetica/record_json.hpp"

namespace frun {
namespace {

constexpr const char* kKineticaColumnsNote = "columns";
constexpr const char* kKineticaTopicNote = "topic";
constexpr const char* kKineticaFollowedNote = "followed";

/// How long after a read the monitor may still publish rows that were in it.
constexpr std::chrono::seconds kKineticaSeam{2};
constexpr int32_t kKineticaCleanUpSecs = 2;

std::string kinetica_signature(const KineticaType& type) {
  std::string signature;
  for (const KineticaColumn& column : type.columns) {
    signature += fmt::format("{}{}|{}{}", signature.empty() ? "" : ",", column.name,
                             column.base_name(), column.has("primary_key") ? "|primary_key" : "");
  }
  return signature;
}

}  // namespace

KineticaType existing_kinetica_type(KineticaClient& client, const KineticaSettings& settings) {
  std::optional<KineticaType> type = client.table_type();
  if (!type) throw RunError(fmt::format("Kinetica has no table {}", settings.table()));
  return std::move(*type);
}

KineticaTableReader::KineticaTableReader(const KineticaInputOptions& options, bool once,
                                         const std::optional<InputPosition>& position, Feed& feed,
                                         const std::stop_token& stop)
    : options_(options),
      reads_(options.mode != KineticaMode::Follow),
      follows_(options.mode != KineticaMode::Snapshot && !once),
      feed_(feed),
      stop_(stop),
      retry_(retry_patience(once, options.retry_timeout_secs), feed),
      client_(options, stop),
      ledger_(feed) {
  if (!position) return;
  ledger_.resume(*position);
  columns_ = position->note(kKineticaColumnsNote);
  topic_ = position->note(kKineticaTopicNote);
  has_followed_ = position->notes.contains(kKineticaFollowedNote);
}

KineticaTableReader::~KineticaTableReader() {
  KineticaSettings hurried = options_;
  hurried.stall_timeout_secs = kKineticaCleanUpSecs;
  try {
    KineticaClient client(hurried, {});
    clean_up(client);
  } catch (const TransientError& error) {
    if (topic_.empty()) return;
    feed_.warn(fmt::format("the table monitor {} is left on the server: {}", topic_, error.what()));
  } catch (const RunError&) {
    return;  // The server does not have it.
  }
}

void KineticaTableReader::run() {
  retry_.run(
      [this] {
        try {
          attempt();
        } catch (const TransientError&) {
          subscription_.reset();
          ledger_.flush();
          feed_.report(Progress::Behind, 0);
          throw;
        }
      },
      stop_);
}

void KineticaTableReader::attempt() {
  type_ = existing_kinetica_type(client_, options_);
  try {
    clean_up(client_);
  } catch (const RunError&) {
    // The server has just answered, so it has most likely lost the monitor. A copy expires.
    if (stop_.stop_requested()) return;
    topic_.clear();
    copy_.clear();
  }
  if (follows_) subscribe();
  if (reads_) read_table(RowLedger::Reading::Whole);
  retry_.progressed();
  if (follows_) follow();
}

void KineticaTableReader::clean_up(KineticaClient& client) {
  if (!topic_.empty()) client.clear_monitor(topic_);
  topic_.clear();
  if (!copy_.empty()) client.drop_copy(copy_);
  copy_.clear();
}

void KineticaTableReader::subscribe() {
  // Without an id of its own, a monitor is shared with other clients, and so is its end. The id is
  // its topic, by which it can be cleared even if the answer is lost.
  topic_ = "feldera_run_" + random_hex(16);
  topic_ = client_.create_monitor(topic_);
  note(kKineticaTopicNote, topic_);
  subscription_.emplace(
      MonitorSubscription::Settings{options_.monitor_url, topic_, options_.monitor_queue_messages,
                                    std::chrono::seconds(options_.stall_timeout_secs)},
      stop_);
  if (reads_) return;
  if (std::exchange(has_followed_, true)) {
    feed_.warn(
        "rows that were inserted while the monitor was not followed are missed, because "
        "`mode` is `follow`");
  }
  note(kKineticaFollowedNote, "true");
}

void KineticaTableReader::note(const char* key, const std::string& value) {
  feed_.set_note(key, value);
  feed_.flush();
}

/// With other columns every row would look new.
void KineticaTableReader::check_columns(const KineticaType& type) {
  const std::string signature = kinetica_signature(type);
  if (signature == columns_) return;
  if (!columns_.empty()) {
    throw RunError(fmt::format(
        "the columns of table {} have changed from {} to {}\n  hint: --fresh reads it anew",
        options_.table(), columns_, signature));
  }
  note(kKineticaColumnsNote, columns_ = signature);
}

void KineticaTableReader::read_table(RowLedger::Reading reading) {
  ledger_.begin_read(reading, !type_.primary_key().empty());
  KineticaClient::Page page = client_.page(options_.table(), 0);
  if (!page.has_more) {
    read_page(page);
  } else {
    // Writes would move rows from page to page, so the pages come from a copy.
    copy_ = client_.copy_table(type_);
    for (int64_t offset = 0; page.has_more; offset += std::ssize(page.records)) {
      try {
        page = client_.page(copy_, offset);
      } catch (const RunError& error) {
        // A copy expires, and does not outlive the server's process.
        if (offset == 0) throw;
        throw TransientError(error.what());
      }
      read_page(page);
    }
    client_.drop_copy(copy_);
    copy_.clear();
  }
  const uint64_t gone = ledger_.end_read();
  if (gone == 0) return;
  feed_.warn(fmt::format(
      "table {} has lost {} of the rows that were read from it, and deletes are not passed on",
      options_.table(), gone));
}

void KineticaTableReader::read_page(const KineticaClient::Page& page) {
  const KineticaType type = KineticaType::of_definition(page.definition, type_.properties());
  check_columns(type);
  KineticaJson json(type, options_.target);
  for (const std::string_view record : page.records) {
    const std::string_view row = json.convert(record);
    ledger_.read(row, json.key());
  }
  ledger_.flush();
}

void KineticaTableReader::follow() {
  KineticaJson json(type_, options_.target);
  const MonitorSubscription::OnRecord on_record = [&](std::string_view record) {
    const std::string_view row = json.convert(record);
    reads_ ? ledger_.published(row, json.key()) : ledger_.give(row);
  };
  feed_.report(Progress::AtEnd, 0);
  bool in_seam = reads_;
  Retry::Clock::time_point seam_end = Retry::Clock::now() + kKineticaSeam;
  while (!stop_.stop_requested()) {
    const auto seam_left =
        std::chrono::ceil<std::chrono::milliseconds>(seam_end - Retry::Clock::now());
    receive(on_record);
    if (stop_.stop_requested()) return;
    if (!in_seam || seam_left.count() > 0) {
      feed_.report(Progress::AtEnd, 0);
      subscription_->wait(in_seam ? std::optional(seam_left) : std::nullopt);
    } else if (ledger_.has_doubts()) {
      read_table(RowLedger::Reading::Doubtful);
      seam_end = Retry::Clock::now() + kKineticaSeam;
    } else {
      ledger_.end_seam();
      in_seam = false;
    }
  }
}

void KineticaTableReader::receive(const MonitorSubscription::OnRecord& on_record) {
  try {
    for (int64_t count = 1; !stop_.stop_requested() && subscription_->receive(on_record); ++count) {
      // Only a queue that held so many can have been full.
      if (count != options_.monitor_queue_messages) continue;
      constexpr const char* kOverflow =
          "the table monitor has outrun `monitor_queue_messages`, and may have dropped rows";
      if (reads_) throw TransientError(kOverflow);
      feed_.warn(kOverflow);
    }
  } catch (const KineticaWireError&) {
    throw TransientError("the table monitor published a record that does not fit the table");
  }
  ledger_.flush();
}

}  // namespace frun
