#pragma once

#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "cli/http/json.hpp"

namespace frun {
class Refusal;
}

namespace frun::http {

enum class Status : uint16_t {
  Ok = 200,
  Accepted = 202,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  Conflict = 409,
  ContentTooLarge = 413,
  UnsupportedMediaType = 415,
  HeadersTooLarge = 431,
  InternalError = 500,
  Unavailable = 503,
};

struct Request {
  std::string method;
  /// The path's segments, and the query's names and values, all decoded.
  std::vector<std::string> path;
  std::vector<std::pair<std::string, std::string>> arguments;
  /// Has room for kChunkPadding more bytes.
  std::string body;

  std::optional<std::string_view> argument(std::string_view name) const;
  /// These throw an ApiError for an argument that is missing, or neither true nor false.
  std::string_view required(std::string_view name) const;
  bool flag(std::string_view name) const;
};

/// A body of unknown length, made piece by piece. Once it is sent, it lives on the server's thread.
class BodyStream {
 public:
  enum class State : uint8_t {
    Open,
    Complete,
    Broken,  ///< The connection is cut, so that no client takes the body for whole.
  };

  virtual ~BodyStream() = default;

  /// Fills some of `room`, and says how much. After 0, an open stream waits for its waker.
  size_t read(std::span<char> room);
  State state() const { return state_; }

 protected:
  /// Empty if there is none for now.
  virtual std::string next_piece() = 0;
  /// The piece that is being made is the last.
  void end(State state) { state_ = state; }

 private:
  State state_ = State::Open;
  std::string piece_;
  size_t sent_ = 0;
};

struct Response {
  Status status = Status::Ok;
  std::string body;
  /// A literal.
  std::string_view content_type = "application/json";
  std::vector<std::pair<const char*, std::string>> headers;
  /// In place of `body`.
  std::shared_ptr<BodyStream> stream;
};

Response json_response(const Json& body, Status status = Status::Ok);

/// Refuses a request, in the form of Feldera's errors.
class ApiError : public std::runtime_error {
 public:
  ApiError(Status status, const char* code, const std::string& message)
      : std::runtime_error(message), status_(status), code_(code) {}

  Json json(const Json& details = Json::object({})) const;
  Response response() const { return json_response(json(), status_); }

 private:
  Status status_;
  const char* code_;
};

ApiError invalid_argument(const std::string& message);

/// The answer for the exception that is being handled.
Response current_failure();
Response refusal_response(const Refusal& refusal);

/// Answers a request later. Any thread may call it, once.
using Reply = std::function<void(Response)>;

/// What a handler that answers later, or bit by bit, asks of the server before it returns.
class Deferral {
 public:
  virtual ~Deferral() = default;

  virtual Reply reply() = 0;
  /// Is stopped when the client hangs up, or the server ends.
  virtual std::stop_token abandonment() = 0;
  /// Says that a BodyStream has more. Any thread may call it, even after the stream is gone.
  virtual std::function<void()> waker() = 0;
};

}  // namespace frun::http
