#include "cli/http/api.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/http/change_stream.hpp"
#include "cli/http/descriptions.hpp"
#include "cli/http/metrics.hpp"
#include "core/spec/pipeline.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun::http {
namespace {

/// The release whose clients this is tested with. A client of another only warns.
constexpr const char* kFelderaVersion = "0.369.0";
constexpr size_t kQueryThreads = 4;
constexpr size_t kListedRecordBytes = 1024;

/// The segments of `path` at the stars of `pattern`, if it matches.
std::optional<std::vector<std::string>> match(std::string_view pattern,
                                              std::span<const std::string> path) {
  std::vector<std::string> names;
  for (const std::string& segment : path) {
    const std::string_view expected = pattern.substr(0, pattern.find('/'));
    if (expected == "*") {
      names.push_back(segment);
    } else if (expected != segment) {
      return std::nullopt;
    }
    pattern.remove_prefix(std::min(expected.size() + 1, pattern.size()));
  }
  if (!pattern.empty()) return std::nullopt;
  return names;
}

/// A CSV row that starts with a brace and a quote is far less likely than a forgotten `format`.
bool starts_like_json(std::string_view body) {
  const auto take = [&body](char wanted) {
    body.remove_prefix(std::min(body.find_first_not_of(" \t\r\n"), body.size()));
    if (!body.starts_with(wanted)) return false;
    body.remove_prefix(1);
    return true;
  };
  take('[');
  return take('{') && take('"');
}

/// The argument `format`, or else `fallback`, with all arguments but `others` as its options.
FormatChoice requested_format(const Request& request, std::string_view fallback,
                              std::initializer_list<std::string_view> others) {
  FormatChoice choice{std::string(request.argument("format").value_or(fallback))};
  for (const auto& [name, value] : request.arguments) {
    if (name == "format" || std::ranges::count(others, name) != 0) continue;
    if (!choice.options.emplace(name, value).second) {
      throw invalid_argument(fmt::format("the argument \"{}\" is given twice", name));
    }
  }
  return choice;
}

Response accepted() { return {Status::Accepted}; }

Response ingress_response(const IngressResult& result) {
  if (result.refusal) return refusal_response(*result.refusal);
  if (result.rejected == 0) return json_response(Json::object({{"token", result.token}}));
  std::vector<Json> errors;
  for (const Reject& reject : result.rejects) {
    errors.push_back(Json::object({
        {"description", reject.reason},
        {"position", reject.position},
        {"invalid_text", std::string_view(reject.record).substr(0, kListedRecordBytes)},
    }));
  }
  std::string message =
      fmt::format("records rejected: {}; changes accepted: {}", result.rejected, result.rows);
  if (!result.rejects.empty()) message += "; the first reason: " + result.rejects.front().reason;
  const Json details = Json::object({{"num_errors", result.rejected},
                                     {"errors", Json::array(errors)},
                                     {"num_accepted", result.rows},
                                     {"token", result.token}});
  return json_response(ApiError(Status::BadRequest, "ParseErrors", message).json(details),
                       Status::BadRequest);
}

class AnswerStream final : public BodyStream {
 public:
  explicit AnswerStream(Answer answer) : answer_(std::move(answer)) {}

 private:
  std::string next_piece() override {
    std::string piece = answer_.next();
    if (piece.empty()) end(State::Complete);
    return piece;
  }

  Answer answer_;
};

struct AnswerForm {
  std::string_view name;
  /// As AdhocQueries::run takes it.
  std::string_view format;
  std::string_view content_type;
};
constexpr std::array kAnswerForms{AnswerForm{"text", "", "text/plain; charset=utf-8"},
                                  AnswerForm{"json", "json", "application/json"},
                                  AnswerForm{"csv", "csv", "text/csv; charset=utf-8"}};

Response query_response(AdhocQueries& queries, std::string sql, const AnswerForm& form,
                        const std::stop_token& abandoned) {
  const auto failure = [](const char* code, const std::exception& error) {
    const std::string message(absl::StripTrailingAsciiWhitespace(error.what()));
    return ApiError(Status::BadRequest, code, message).response();
  };
  try {
    return {.content_type = form.content_type,
            .stream = std::make_shared<AnswerStream>(
                queries.run(std::move(sql), form.format, abandoned))};
  } catch (const DiagnosticError& error) {
    return failure("AdHocSqlError", error);
  } catch (const RunError& error) {
    return failure("AdHocQueryError", error);
  }
}

/// `relation` is as it is, or in another case, or in double quotes.
template <class Connector>
Response connector_response(const std::vector<Connector>& connectors,
                            std::string Connector::*relation_of, const std::string& relation,
                            const std::string& name) {
  for (const Connector& connector : connectors) {
    const std::string& own = connector.*relation_of;
    if ((connector.name == name || connector.local_name == name) &&
        (own == relation || own == absl::AsciiStrToLower(relation) ||
         '"' + own + '"' == relation)) {
      return json_response(describe_connector(connector));
    }
  }
  throw Refusal(Refusal::Kind::Unknown,
                fmt::format(R"("{}" has no connector "{}")", relation, name));
}

}  // namespace

struct Api::Call {
  Request request;
  /// What the route's stars stand for.
  std::vector<std::string> names;
  Deferral& later;
};

struct Api::Route {
  enum class Under : uint8_t { Root, Pipeline };

  std::string_view method;
  /// `Pipeline` is /v0/pipelines/NAME.
  Under under;
  std::string_view pattern;
  Outcome (Api::*endpoint)(Call&);
};

std::span<const Api::Route> Api::routes() {
  constexpr auto kRoot = Route::Under::Root;
  constexpr auto kPipeline = Route::Under::Pipeline;
  static constexpr auto kRoutes = std::to_array<Route>({
      {"POST", kPipeline, "ingress/*", &Api::ingress},
      {"POST", kPipeline, "egress/*", &Api::egress},
      {"GET", kPipeline, "query", &Api::query},
      {"POST", kPipeline, "query", &Api::query},
      {"GET", kPipeline, "", &Api::get_pipeline},
      {"GET", kPipeline, "completion_status", &Api::completion_status},
      {"GET", kPipeline, "stats", &Api::statistics},
      {"GET", kPipeline, "metrics", &Api::metrics},
      {"POST", kPipeline, "pause", &Api::set_paused<true>},
      {"POST", kPipeline, "resume", &Api::set_paused<false>},
      {"POST", kPipeline, "start", &Api::set_paused<false>},
      {"POST", kPipeline, "stop", &Api::stop},
      {"POST", kPipeline, "checkpoint", &Api::checkpoint},
      {"GET", kPipeline, "checkpoint_status", &Api::checkpoint_status},
      {"POST", kPipeline, "start_transaction", &Api::start_transaction},
      {"POST", kPipeline, "commit_transaction", &Api::commit_transaction},
      {"POST", kPipeline, "tables/*/connectors/*/pause", &Api::set_connector_paused<true>},
      {"POST", kPipeline, "tables/*/connectors/*/start", &Api::set_connector_paused<false>},
      {"GET", kPipeline, "tables/*/connectors/*/completion_token", &Api::completion_token},
      {"GET", kPipeline, "tables/*/connectors/*/stats", &Api::input_statistics},
      {"POST", kPipeline, "views/*/connectors/*/pause", &Api::set_output_paused<true>},
      {"POST", kPipeline, "views/*/connectors/*/start", &Api::set_output_paused<false>},
      {"GET", kPipeline, "views/*/connectors/*/stats", &Api::output_statistics},
      {"GET", kRoot, "v0/config", &Api::config},
      {"GET", kRoot, "v0/pipelines", &Api::list_pipelines},
      {"GET", kRoot, "v0/metrics", &Api::metrics},
      {"GET", kRoot, "metrics", &Api::metrics},
      {"GET", kRoot, "healthz", &Api::health},
      {"GET", kRoot, "readyz", &Api::readiness},
  });
  return kRoutes;
}

Api::Api(EventLoop& loop, const Pipeline& pipeline, PipelineControl& control,
         const ConnectorRegistry& registry)
    : loop_(loop),
      pipeline_(pipeline),
      control_(control),
      queries_(pipeline, control, registry),
      query_threads_(kQueryThreads) {}

bool Api::is_brief(const Request& request) {
  const std::vector<std::string>& path = request.path;
  return path.size() < 4 || (path[3] != "ingress" && path[3] != "egress" && path[3] != "query");
}

std::optional<Response> Api::handle(Request request, Deferral& later) {
  std::span<const std::string> path = request.path;
  Route::Under under = Route::Under::Root;
  if (path.size() >= 3 && path[0] == "v0" && path[1] == "pipelines") {
    if (path[2] != pipeline_.name) {
      throw ApiError(Status::NotFound, "UnknownPipelineName",
                     fmt::format(R"(there is no pipeline "{}"; this process runs "{}")", path[2],
                                 pipeline_.name));
    }
    under = Route::Under::Pipeline;
    path = path.subspan(3);
  }

  std::vector<std::string_view> allowed;
  for (const Route& route : routes()) {
    auto names = route.under == under ? match(route.pattern, path) : std::nullopt;
    if (!names) continue;
    if (route.method == request.method) {
      Call call{std::move(request), std::move(*names), later};
      return (this->*route.endpoint)(call);
    }
    allowed.push_back(route.method);
  }
  if (allowed.empty()) {
    throw ApiError(Status::NotFound, "UnknownEndpoint",
                   fmt::format("there is no endpoint /{}", fmt::join(request.path, "/")));
  }
  const std::string methods = fmt::to_string(fmt::join(allowed, ", "));
  Response response =
      ApiError(Status::MethodNotAllowed, "MethodNotAllowed", "this endpoint takes only " + methods)
          .response();
  response.headers.emplace_back("Allow", methods);
  return response;
}

Api::Outcome Api::health(Call& /*call*/) {
  return json_response(Json::object({{"healthy", true}}));
}

Api::Outcome Api::readiness(Call& /*call*/) {
  const bool ready = control_.is_ready();
  return json_response(Json::object({{"ready", ready}}), ready ? Status::Ok : Status::Unavailable);
}

Api::Outcome Api::metrics(Call& call) {
  if (call.request.argument("format").value_or("prometheus") != "prometheus") {
    throw invalid_argument("the only format of metrics is prometheus; /stats gives JSON");
  }
  return Response{Status::Ok, prometheus_metrics(pipeline_.name, control_.statistics()),
                  // The Python client takes any other spelling of this type for JSON.
                  "text/plain"};
}

Api::Outcome Api::config(Call& /*call*/) {
  return json_response(Json::object({{"edition", "Open source"}, {"version", kFelderaVersion}}));
}

Json Api::describe(const Request& request) {
  Json json = describe_status(pipeline_.name, control_.incarnation(), control_.status());
  if (request.argument("selector").value_or("all") != "all") return json;
  if (!program_info_) program_info_ = describe_program(pipeline_.program);
  return json.add("program_info", *program_info_);
}

Api::Outcome Api::list_pipelines(Call& call) {
  return json_response(Json::array({describe(call.request)}));
}

Api::Outcome Api::get_pipeline(Call& call) { return json_response(describe(call.request)); }

Api::Outcome Api::statistics(Call& /*call*/) {
  return json_response(describe_statistics(control_.statistics(), control_.incarnation()));
}

Api::Outcome Api::input_statistics(Call& call) {
  return connector_response(control_.statistics().inputs, &InputStatistics::table, call.names[0],
                            call.names[1]);
}

Api::Outcome Api::output_statistics(Call& call) {
  return connector_response(control_.statistics().outputs, &OutputStatistics::view, call.names[0],
                            call.names[1]);
}

Api::Outcome Api::ingress(Call& call) {
  const std::string_view fallback = starts_like_json(call.request.body) ? "json" : "csv";
  IngressRequest request{.table = std::move(call.names[0]),
                         .format = requested_format(call.request, fallback, {"force"}),
                         .body = std::move(call.request.body),
                         .force = call.request.flag("force")};
  control_.ingest(std::move(request), [reply = call.later.reply()](const IngressResult& result) {
    reply(ingress_response(result));
  });
  return std::nullopt;
}

Api::Outcome Api::egress(Call& call) {
  // Changes always come in arrays, and no subscriber slows the pipeline, whatever it asks for.
  EgressRequest request{
      .relation = std::move(call.names[0]),
      .format = requested_format(call.request, "csv", {"array", "backpressure", "send_snapshot"}),
      .snapshot = call.request.flag("send_snapshot"),
      .on_ready = call.later.waker()};
  if (request.format.name != "json" && request.format.name != "csv") {
    throw invalid_argument(
        fmt::format("egress writes json or csv, not \"{}\"", request.format.name));
  }
  return Response{.stream = std::make_shared<ChangeStream>(loop_, control_, std::move(request))};
}

Api::Outcome Api::query(Call& call) {
  const std::string_view name = call.request.argument("format").value_or("text");
  const auto* form = std::ranges::find(kAnswerForms, name, &AnswerForm::name);
  if (form == kAnswerForms.end()) {
    throw invalid_argument(fmt::format("a query writes text, json or csv, not \"{}\"", name));
  }
  std::string sql = std::move(call.request.body);
  if (sql.empty() || call.request.argument("sql")) sql = call.request.required("sql");
  query_threads_.submit(call.later.reply(), [this, sql = std::move(sql), form,
                                             abandoned = call.later.abandonment()]() mutable {
    return query_response(queries_, std::move(sql), *form, abandoned);
  });
  return std::nullopt;
}

Api::Outcome Api::completion_token(Call& call) {
  return json_response(
      Json::object({{"token", control_.completion_token(call.names[0], call.names[1])}}));
}

Api::Outcome Api::completion_status(Call& call) {
  const Completion completion = control_.completion(call.request.required("token"));
  return json_response(Json::object(
      {{"status", completion.complete ? "complete" : "inprogress"}, {"step", completion.step}}));
}

template <bool Paused>
Api::Outcome Api::set_paused(Call& /*call*/) {
  control_.set_paused(Paused);
  return accepted();
}

template <bool Paused>
Api::Outcome Api::set_connector_paused(Call& call) {
  control_.set_connector_paused(call.names[0], call.names[1], Paused);
  return Response();
}

template <bool Paused>
Api::Outcome Api::set_output_paused(Call& call) {
  control_.set_output_paused(call.names[0], call.names[1], Paused);
  return Response();
}

Api::Outcome Api::stop(Call& /*call*/) {
  control_.stop();
  return accepted();
}

Api::Outcome Api::checkpoint(Call& /*call*/) {
  return json_response(Json::object({{"checkpoint_sequence_number", control_.request_checkpoint()},
                                     {"incarnation_uuid", control_.incarnation()}}));
}

Api::Outcome Api::checkpoint_status(Call& call) {
  const std::string_view own = control_.incarnation();
  if (call.request.argument("incarnation_uuid").value_or(own) != own) {
    throw ApiError(Status::BadRequest, "IncarnationUuidMismatch",
                   "the pipeline has restarted since that checkpoint was asked for");
  }
  const PipelineControl::CheckpointStatus status = control_.checkpoint_status();
  const Json failure = Json::object({{"sequence_number", status.failed}, {"error", status.error}});
  return json_response(
      Json::object({{"success", status.succeeded != 0 ? Json(status.succeeded) : Json()},
                    {"failure", status.failed != 0 ? failure : Json()}}));
}

Api::Outcome Api::start_transaction(Call& /*call*/) {
  return json_response(Json::object({{"transaction_id", control_.start_transaction()}}));
}

Api::Outcome Api::commit_transaction(Call& /*call*/) {
  control_.commit_transaction();
  return Response();
}

}  // namespace frun::http
