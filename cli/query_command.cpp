#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/connector/http_request.hpp"
#include "core/runtime/warnings.hpp"
#include "core/spec/http_settings.hpp"
#include "core/spec/text_file.hpp"

namespace frun {
namespace {

constexpr std::chrono::seconds kGreetingTimeout{30};
/// A query sends nothing until it has its whole answer.
constexpr std::chrono::hours kAnswerTimeout{24};
constexpr size_t kMaxReplyBytes = size_t{16} << 20;

/// The pipeline's own message about faulty SQL.
class FaultySql : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Empty unless `json` has a string at `pointer`.
std::string json_string_at(const std::string& json, const char* pointer) {
  rapidjson::Document document;
  if (document.Parse<rapidjson::kParseIterativeFlag>(json.c_str()).HasParseError()) return {};
  const rapidjson::Value* value = rapidjson::Pointer(pointer).Get(document);
  return value != nullptr && value->IsString() ? value->GetString() : "";
}

std::string bearer_token(const std::filesystem::path& file) {
  const char* variable = std::getenv(kTokenVariable);
  std::string token = !file.empty() ? read_text_file(file, {}) : variable ? variable : "";
  absl::StripAsciiWhitespace(&token);
  if (std::ranges::any_of(token, absl::ascii_iscntrl)) {
    throw DiagnosticError({}, "the token has a line break or another control character");
  }
  return token;
}

class PipelineClient {
 public:
  explicit PipelineClient(const QueryArguments& arguments) : url_(arguments.url) {
    if (!absl::StrContains(url_, "://")) url_.insert(0, "http://");
    while (url_.ends_with('/')) url_.pop_back();
    if (const std::string fault = check_http_url(url_); !fault.empty()) {
      throw DiagnosticError({}, "--url: " + fault);
    }
    const std::string token = bearer_token(arguments.token_file);
    if (!token.empty()) headers_.push_back("Authorization: Bearer " + token);
  }

  /// Prints the answer as it comes.
  void query(std::string sql, const std::string& format) const {
    std::string pipelines;
    exchange("", std::nullopt, [&](std::string_view bytes) { return keep(pipelines, bytes); });
    const std::string name = json_string_at(pipelines, "/0/name");
    if (name.empty()) throw RunError("the server at --url has no pipeline");
    exchange(fmt::format("/{}/query?format={}", percent_encoded(name), format), std::move(sql),
             [](std::string_view bytes) { return print_result(bytes); });
  }

 private:
  static bool keep(std::string& reply, std::string_view bytes) {
    return reply.append(bytes).size() < kMaxReplyBytes;
  }

  /// `receive` gets the body of a success, and returns whether it wants more.
  void exchange(const std::string& path, std::optional<std::string> body,
                const std::function<bool(std::string_view)>& receive) const {
    const std::chrono::seconds timeout = body ? kAnswerTimeout : kGreetingTimeout;
    HttpRequest request(url_ + "/v0/pipelines" + path, headers_, timeout,
                        {.body = std::move(body), .direct = true, .follow_redirects = false});
    std::string failure;
    const auto on_body = [&](std::string_view bytes) {
      return request.status() == 200 ? receive(bytes) : keep(failure, bytes);
    };
    const HttpRequest::Outcome outcome = request.run({on_body, [] {}}, {});
    if (outcome.kind != HttpRequest::Outcome::Kind::Answered) {
      throw RunError(
          fmt::format("no whole answer came from the pipeline: {}\n"
                      "  hint: it must be running, and serve HTTP where --url says",
                      outcome.cause));
    }
    if (request.status() != 200) fail(request.status(), failure);
  }

  [[noreturn]] static void fail(long status, const std::string& reply) {
    std::string message = json_string_at(reply, "/message");
    if (json_string_at(reply, "/error_code") == "AdHocSqlError") throw FaultySql(message);
    if (message.empty()) message = fmt::format("the server answered with status {}", status);
    if (status == 401) message += "\n  hint: set FELDERA_RUN_TOKEN, or pass --token-file";
    throw RunError(message);
  }

  std::string url_;
  std::vector<std::string> headers_{"Content-Type: text/plain; charset=utf-8"};
};

}  // namespace

int query_command(const Arguments& arguments) {
  const QueryArguments& query = arguments.query;
  const PipelineClient client(query);
  try {
    client.query(query.sql == "-" ? std::string(std::istreambuf_iterator(std::cin), {}) : query.sql,
                 query.format);
  } catch (const FaultySql& error) {
    report_failure(error.what());
    return kExitBadUsage;
  }
  return kExitDone;
}

}  // namespace frun
