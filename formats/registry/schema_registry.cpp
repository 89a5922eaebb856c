#include "formats/registry/schema_registry.hpp"

#include <fmt/core.h>

#include <array>
#include <set>

#include "core/connector/http_request.hpp"
#include "core/connector/redaction.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "formats/json_tree.hpp"

namespace frun {
namespace {

constexpr int64_t kNoSuchSchema = 40403;
/// By SchemaType.
constexpr std::array<std::string_view, 3> kSchemaTypeCodes{"AVRO", "PROTOBUF", "JSON"};

std::string subject_path(std::string_view subject) {
  return "/subjects/" + percent_encoded(subject);
}

std::string registration_body(SchemaType type, std::string_view text,
                              const std::vector<SchemaReference>& references) {
  std::string listed;
  for (const auto& [name, subject, version] : references) {
    listed += fmt::format(R"({}{{"name":{},"subject":{},"version":{}}})", listed.empty() ? "" : ",",
                          json_quoted(name), json_quoted(subject), version);
  }
  return fmt::format(R"({{"schemaType":"{}","schema":{},"references":[{}]}})",
                     kSchemaTypeCodes[static_cast<size_t>(type)], json_quoted(text), listed);
}

}  // namespace

/// The requests of one call, which hold the registry's lock.
class SchemaRegistry::Exchange {
 public:
  /// `purpose` completes "cannot ...".
  Exchange(SchemaRegistry& registry, std::string purpose, bool gives_up)
      : lock_(registry.mutex_),
        options_(registry.options_),
        stop_(registry.context_.stop),
        url_(registry.url_),
        purpose_(std::move(purpose)),
        retry_(gives_up ? std::optional(std::chrono::seconds(options_.registry_retry_timeout_secs))
                        : std::nullopt,
               registry.context_.warn) {}

  std::shared_ptr<const RegisteredSchema> fetch(uint32_t id) {
    rapidjson::Document answer;
    if (id > INT32_MAX) return nullptr;
    const long status = ask(fmt::format("/schemas/ids/{}", id), std::nullopt, answer);
    if (json_integer_member(answer, "error_code") == kNoSuchSchema) return nullptr;
    expect_success(status, answer);
    auto schema = std::make_shared<RegisteredSchema>();
    const auto* code =
        std::ranges::find(kSchemaTypeCodes, json_string_member(answer, "schemaType"));
    if (code != kSchemaTypeCodes.end()) {
      schema->type = static_cast<SchemaType>(code - kSchemaTypeCodes.begin());
    }
    schema->text = schema_text(answer);
    fetch_dependencies(answer, *schema);
    return schema;
  }

  /// The number `member` of the answer to a POST.
  int32_t post(const std::string& path, const std::string& body, const char* member) {
    rapidjson::Document answer;
    try {
      expect_success(ask(path, body, answer), answer);
    } catch (const ReadingStopped&) {
      fail("the run was stopped");
    }
    const int64_t number = json_integer_member(answer, member).value_or(-1);
    if (number < 0 || number > INT32_MAX) fail(fmt::format("its answer has no \"{}\"", member));
    return static_cast<int32_t>(number);
  }

 private:
  void fetch_dependencies(const JsonTree& referrer, RegisteredSchema& schema) {
    for (const JsonTree& reference : json_array_member(referrer, "references")) {
      const std::string name(json_string_member(reference, "name"));
      if (!fetched_names_.insert(name).second) continue;
      if (fetched_names_.size() > kMaxDependencies) {
        fail(fmt::format("it refers to over {} others, which is the limit", kMaxDependencies));
      }
      // A subject that was deleted softly still serves the schemas that refer to it.
      const std::string path = fmt::format("{}/versions/{}?deleted=true",
                                           subject_path(json_string_member(reference, "subject")),
                                           json_integer_member(reference, "version").value_or(-1));
      rapidjson::Document answer;
      expect_success(ask(path, std::nullopt, answer), answer);
      fetch_dependencies(answer, schema);
      schema.dependencies.push_back({name, schema_text(answer)});
    }
  }

  std::string schema_text(const JsonTree& answer) const {
    const std::string_view text = json_string_member(answer, "schema");
    if (text.empty()) fail("its answer has no \"schema\"");
    return std::string(text);
  }

  /// Returns the status of the first answer that is no outage.
  long ask(const std::string& path, const std::optional<std::string>& body,
           rapidjson::Document& answer) {
    for (size_t attempts = 1;; ++attempts) {
      HttpRequest request(options_.registry_urls[url_] + path, headers(),
                          std::chrono::seconds(options_.registry_timeout_secs),
                          {.body = body,
                           .username = options_.registry_username,
                           .password = options_.registry_password.value_or(""),
                           .proxy = options_.registry_proxy.value_or(""),
                           .follow_redirects = false});
      std::string text;
      const std::string outage = receive(request, text);
      if (outage.empty()) {
        retry_.progressed();
        if (!parse_json_tree(text, answer)) answer.SetNull();
        return request.status();
      }
      const bool tried_all = attempts % options_.registry_urls.size() == 0;
      if (tried_all) retry_.failed(describe(outage));
      if (tried_all && !retry_.back_off(stop_, request.retry_after())) throw ReadingStopped();
      url_ = (url_ + 1) % options_.registry_urls.size();
    }
  }

  /// The cause of an outage, or nothing.
  std::string receive(HttpRequest& request, std::string& text) const {
    using Kind = HttpRequest::Outcome::Kind;
    const auto on_body = [&](std::string_view bytes) {
      if (text.append(bytes).size() <= kMaxResponseBytes) return true;
      fail(fmt::format("its answer is over the limit of {} MiB", kMaxResponseBytes >> 20));
    };
    const HttpRequest::Outcome outcome = request.run({on_body, [] {}}, stop_);
    if (outcome.kind == Kind::Stopped) throw ReadingStopped();
    if (outcome.kind == Kind::Permanent) fail(outcome.cause);
    if (outcome.kind == Kind::Transient) return outcome.cause;
    const long status = request.status();
    return is_transient_http_status(status) ? fmt::format("HTTP status {}", status) : "";
  }

  std::vector<std::string> headers() const {
    std::vector<std::string> lines = options_.registry_headers;
    lines.emplace_back("Accept: application/vnd.schemaregistry.v1+json, application/json");
    lines.emplace_back("Content-Type: application/vnd.schemaregistry.v1+json");
    if (options_.registry_authorization_token) {
      lines.push_back("Authorization: Bearer " + *options_.registry_authorization_token);
    }
    return lines;
  }

  void expect_success(long status, const JsonTree& answer) const {
    if (status == 401 || status == 403) {
      // The answer may repeat what it refuses.
      fail(
          fmt::format("HTTP status {} (access denied); check registry_username and "
                      "registry_password, or registry_authorization_token",
                      status));
    }
    if (status / 100 == 2) return;
    constexpr size_t kMaxMessageBytes = 1000;
    const std::string message = without_secrets(json_string_member(answer, "message"));
    fail(fmt::format("HTTP status {} ({})", status,
                     message.empty() ? "is that a schema registry's URL?"
                                     : message.substr(0, kMaxMessageBytes)));
  }

  std::string without_secrets(std::string_view text) const {
    std::vector<std::string> secrets;
    for (const auto& secret : {options_.registry_password, options_.registry_authorization_token,
                               options_.registry_proxy}) {
      if (secret) secrets.push_back(*secret);
    }
    for (const std::string& line : options_.registry_headers) {
      secrets.push_back(line.substr(line.find(": ") + 2));
    }
    return redact_secrets(std::string(text), secrets);
  }

  std::string describe(std::string_view cause) const {
    return fmt::format("cannot {} the schema registry at {}: {}", purpose_,
                       redact_url(options_.registry_urls[url_]), cause);
  }
  [[noreturn]] void fail(std::string_view cause) const { throw RunError(describe(cause)); }

  const std::lock_guard<std::mutex> lock_;
  const RegistryOptions& options_;
  const std::stop_token& stop_;
  size_t& url_;
  const std::string purpose_;
  Retry retry_;
  std::set<std::string> fetched_names_;
};

std::string_view schema_type_name(SchemaType type) {
  return std::array{"Avro", "Protobuf", "JSON Schema"}[static_cast<size_t>(type)];
}

SchemaRegistry::SchemaRegistry(RegistryOptions options, FormatContext context)
    : options_(std::move(options)), context_(std::move(context)) {}

std::shared_ptr<const RegisteredSchema> SchemaRegistry::find(uint32_t id) {
  Exchange exchange(*this, fmt::format("get schema {} from", id), context_.once);
  if (const auto known = schemas_.find(id); known != schemas_.end()) return known->second;
  return schemas_.emplace(id, exchange.fetch(id)).first->second;
}

uint32_t SchemaRegistry::publish(const std::string& subject, SchemaType type, std::string_view text,
                                 const std::vector<SchemaReference>& references) {
  return Exchange(*this, fmt::format("register subject \"{}\" in", subject), true)
      .post(subject_path(subject) + "/versions", registration_body(type, text, references), "id");
}

SchemaReference SchemaRegistry::publish_dependency(std::string name, const std::string& subject,
                                                   SchemaType type, std::string_view text,
                                                   const std::vector<SchemaReference>& references) {
  publish(subject, type, text, references);
  return {std::move(name), subject,
          Exchange(*this, fmt::format("look up subject \"{}\" in", subject), true)
              .post(subject_path(subject), registration_body(type, text, references), "version")};
}

}  // namespace frun
