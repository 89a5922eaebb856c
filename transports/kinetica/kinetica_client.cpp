#include "transports/kinetica/kinetica_client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/connector/chunk.hpp"
#include "core/data/text.hpp"

namespace frun {
namespace {

using KineticaStrings = std::vector<std::string_view>;

constexpr size_t kMaxKineticaResponseBytes = size_t{1} << 30;
constexpr size_t kMaxKineticaMessageBytes = 1000;
/// As a limit on records: the most that the server gives.
constexpr int64_t kKineticaEndOfSet = -9999;

/// The vendor's clients take an error with one of these for an outage, whatever its HTTP status.
constexpr auto kKineticaOutages = std::to_array<std::string_view>(
    {"Kinetica is exiting", "Kinetica is offline", "System shutting down", "system-limited-fatal",
     "Connection refused", "Connection reset", "Draining HA queue"});

struct KineticaEnvelope {
  std::string_view status;
  std::string_view message;
  std::string_view data;
};

/// Nothing for a body that is not Kinetica's, such as a proxy's page.
std::optional<KineticaEnvelope> open_kinetica_envelope(std::string_view body) {
  try {
    KineticaReader reader(body);
    KineticaEnvelope envelope{reader.next<std::string_view>(), reader.next<std::string_view>()};
    reader.skip<std::string_view>();
    envelope.data = reader.next<std::string_view>();
    if (envelope.status == "OK" || envelope.status == "ERROR") return envelope;
    return std::nullopt;
  } catch (const KineticaWireError&) {
    return std::nullopt;
  }
}

HttpRequest::Outcome kinetica_failure(const HttpRequest& request,
                                      const std::optional<KineticaEnvelope>& envelope) {
  HttpRequest::Outcome failure = request.refusal();
  const bool answered = request.status() == 200;
  if (!envelope) {
    if (answered) failure.cause = "the response is not Kinetica's";
    return failure;
  }
  const std::string_view message = envelope->message;
  failure.cause = (answered ? "" : failure.cause + ": ") +
                  std::string(message.substr(0, kMaxKineticaMessageBytes));
  const auto is_named = [&](std::string_view outage) {
    return message.find(outage) != std::string_view::npos;
  };
  if (std::ranges::any_of(kKineticaOutages, is_named)) {
    failure.kind = HttpRequest::Outcome::Kind::Transient;
  }
  return failure;
}

}  // namespace

KineticaClient::KineticaClient(KineticaSettings settings, std::stop_token stop)
    : settings_(std::move(settings)), table_(settings_.table()), stop_(std::move(stop)) {}

KineticaClient::Response KineticaClient::post(std::string_view endpoint, std::string bytes,
                                              Resend resend) {
  RequestSettings settings{.body = std::move(bytes),
                           .password = settings_.password,
                           .follow_redirects = false,
                           .connections = &connections_,
                           .is_idempotent = resend == Resend::Harmless};
  if (!settings_.username.empty()) settings.username = settings_.username;
  HttpRequest http(settings_.url + std::string(endpoint),
                   {"Content-Type: application/octet-stream", "Accept: application/octet-stream"},
                   std::chrono::seconds(settings_.stall_timeout_secs), settings);
  const std::string action = fmt::format("Kinetica's {} failed for table {}", endpoint, table_);
  auto body = std::make_unique<std::string>();
  http.collect(*body, kMaxKineticaResponseBytes, stop_).raise(action);
  const size_t size = body->size();
  if (size > kMaxKineticaResponseBytes) throw RunError(action + ": the response is over 1 GiB");
  body->resize(size + kChunkPadding);

  const auto envelope = open_kinetica_envelope({body->data(), size});
  if (!envelope || envelope->status != "OK") {
    kinetica_failure(http, envelope).raise(action, http.retry_after());
  }
  return {std::move(body), KineticaReader(envelope->data)};
}

std::optional<KineticaType> KineticaClient::table_type() {
  Response has = call("/has/table", table_, KineticaOptions{});
  has.fields.skip<std::string_view>();
  if (!has.fields.next<bool>()) return std::nullopt;

  Response shown = call("/show/table", table_, KineticaOptions{{"show_children", "false"}});
  KineticaReader& fields = shown.fields;
  fields.skip<std::string_view, KineticaStrings, std::vector<KineticaStrings>, KineticaStrings>();
  const auto definitions = fields.next<KineticaStrings>();
  fields.skip<KineticaStrings>();
  const auto properties = fields.next<std::vector<KineticaProperties>>();
  if (definitions.size() != 1 || properties.size() != 1 || definitions[0].empty()) {
    throw RunError(fmt::format("{} is not a table in Kinetica", table_));
  }
  return KineticaType::of_definition(definitions[0], properties[0]);
}

void KineticaClient::create_table(const KineticaType& type, bool replicated) {
  KineticaOptions options{{"no_error_if_exists", "true"}};
  if (!settings_.collection.empty()) call("/create/schema", settings_.collection, options);
  Response created =
      call("/create/type", type.definition(), "feldera-run", type.properties(), KineticaOptions{});
  options["is_replicated"] = replicated ? "true" : "false";
  call("/create/table", table_, created.fields.next<std::string_view>(), options);
}

KineticaClient::Inserted KineticaClient::insert(const KineticaStrings& records,
                                                const KineticaOptions& options, Resend resend) {
  Response response = post("/insert/records",
                           request(table_, records, KineticaStrings{}, "binary", options), resend);
  KineticaReader& fields = response.fields;
  fields.skip<KineticaStrings>();
  Inserted inserted{fields.next<int64_t>()};
  inserted.stored += fields.next<int64_t>();
  constexpr std::string_view kPrefix = "error_";
  for (const auto& [key, reason] : fields.next<KineticaOptions>()) {
    if (!key.starts_with(kPrefix)) continue;
    const std::optional<int64_t> index = parse_integer(key.substr(kPrefix.size()));
    if (index && static_cast<size_t>(*index) < records.size()) inserted.refused[*index] = reason;
  }
  return inserted;
}

void KineticaClient::remove(const KineticaStrings& predicates) {
  call("/delete/records", table_, predicates, KineticaOptions{});
}

void KineticaClient::remove_all() {
  call("/delete/records", table_, KineticaStrings{},
       KineticaOptions{{"delete_all_records", "true"}});
}

KineticaClient::Page KineticaClient::page(std::string_view table, int64_t offset) {
  Page page{call("/get/records", table, offset, kKineticaEndOfSet, "binary", KineticaOptions{})};
  KineticaReader& fields = page.response.fields;
  fields.skip<std::string_view, std::string_view>();
  page.definition = fields.next<std::string_view>();
  page.records = fields.next<KineticaStrings>();
  fields.skip<KineticaStrings, int64_t>();
  page.has_more = fields.next<bool>();
  if (page.has_more && page.records.empty()) throw KineticaWireError();
  return page;
}

std::string KineticaClient::copy_table(const KineticaType& type) {
  const KineticaOptions options{{"create_temp_table", "true"}};
  Response response =
      post("/create/projection", request(table_, "", type.names(), options), Resend::Never);
  response.fields.skip<std::string_view>();
  std::string name = response.fields.next<KineticaOptions>()["qualified_projection_name"];
  // It will be dropped, and to drop an empty name is to drop every table.
  if (name.empty() || name == table_) throw KineticaWireError();
  return name;
}

void KineticaClient::drop_copy(std::string_view name) {
  call("/clear/table", name, "", KineticaOptions{{"no_error_if_not_exists", "true"}});
}

std::string KineticaClient::create_monitor(const std::string& id) {
  const KineticaOptions options{{"event", "insert"}, {"monitor_id", id}};
  return post("/create/tablemonitor", request(table_, options), Resend::Never)
      .fields.next<std::string>();
}

void KineticaClient::clear_monitor(std::string_view topic) {
  call("/clear/tablemonitor", topic, KineticaOptions{});
}

}  // namespace frun
