#include "cli/http/message.hpp"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include "core/runtime/control/requests.hpp"

namespace frun::http {

std::optional<std::string_view> Request::argument(std::string_view name) const {
  for (const auto& [key, value] : arguments) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::string_view Request::required(std::string_view name) const {
  if (const std::optional<std::string_view> value = argument(name)) return *value;
  throw ApiError(Status::BadRequest, "MissingUrlEncodedParam",
                 fmt::format("the URL needs the argument \"{}\"", name));
}

bool Request::flag(std::string_view name) const {
  const std::string value(argument(name).value_or("false"));
  if (absl::EqualsIgnoreCase(value, "true")) return true;
  if (absl::EqualsIgnoreCase(value, "false")) return false;
  throw invalid_argument(fmt::format("\"{}\" must be true or false, not \"{}\"", name, value));
}

size_t BodyStream::read(std::span<char> room) {
  size_t filled = 0;
  while (filled < room.size()) {
    if (sent_ == piece_.size()) {
      piece_ = state_ == State::Open ? next_piece() : std::string();
      sent_ = 0;
      if (piece_.empty()) break;
    }
    const size_t size = piece_.copy(room.data() + filled, room.size() - filled, sent_);
    sent_ += size;
    filled += size;
  }
  return filled;
}

Response json_response(const Json& body, Status status) { return {status, body.text() + "\n"}; }

Json ApiError::json(const Json& details) const {
  return Json::object({{"message", what()}, {"error_code", code_}, {"details", details}});
}

ApiError invalid_argument(const std::string& message) {
  return {Status::BadRequest, "InvalidParam", message};
}

Response refusal_response(const Refusal& refusal) {
  const auto error = [&](Status status, const char* code) {
    return ApiError(status, code, refusal.what()).response();
  };
  switch (refusal.kind()) {
    case Refusal::Kind::Invalid: return error(Status::BadRequest, "InvalidParam");
    case Refusal::Kind::Unknown: return error(Status::NotFound, "UnknownName");
    case Refusal::Kind::Conflict: return error(Status::Conflict, "Conflict");
    // Clients retry this status, so it is only for a request of which nothing was applied.
    case Refusal::Kind::Unavailable: return error(Status::Unavailable, "PipelineUnavailable");
    case Refusal::Kind::Failed: return error(Status::InternalError, "PipelineFailed");
  }
  FRUN_UNREACHABLE();
}

Response current_failure() {
  try {
    throw;
  } catch (const ApiError& error) {
    return error.response();
  } catch (const Refusal& refusal) {
    return refusal_response(refusal);
  } catch (const std::exception& error) {
    return ApiError(Status::InternalError, "InternalError", error.what()).response();
  }
}

}  // namespace frun::http
