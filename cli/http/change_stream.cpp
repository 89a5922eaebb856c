#include "cli/http/change_stream.hpp"

#include <fmt/core.h>

#include "core/data/json_writer.hpp"

namespace frun::http {
namespace {

constexpr std::chrono::seconds kHeartbeatInterval{3};

/// `lines` holds compact JSON values, each ended by a newline.
void append_as_array(std::string& out, std::string_view lines) {
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  out += '[';
  size_t at = out.size();
  out += lines;
  while ((at = out.find('\n', at)) != std::string::npos) out[at] = ',';
  out += ']';
}

}  // namespace

ChangeStream::ChangeStream(EventLoop& loop, PipelineControl& control, EgressRequest request)
    : is_json_(request.format.name == "json"),
      owes_chunk_(!request.snapshot),
      awaits_snapshot_(request.snapshot),
      heartbeat_(loop,
                 [this, wake = request.on_ready] {
                   owes_chunk_ = true;
                   wake();
                 }),
      subscription_(control.subscribe(std::move(request))) {
  heartbeat_.start(kHeartbeatInterval);
  if (!subscription_->header().empty()) {
    ahead_ = {awaits_snapshot_ ? Event::Kind::Snapshot : Event::Kind::Changes,
              std::make_shared<const std::string>(subscription_->header())};
  }
}

ChangeStream::Event ChangeStream::take_event() {
  Event event = subscription_->next();
  if (event.kind == Event::Kind::Snapshot) {
    awaits_snapshot_ = false;
    // The first chunk that is no snapshot tells the client that it has all of that.
    owes_chunk_ = true;
  }
  return event;
}

std::string ChangeStream::next_piece() {
  const Event event =
      ahead_.kind == Event::Kind::Nothing ? take_event() : std::exchange(ahead_, {});
  switch (event.kind) {
    case Event::Kind::Nothing: return owes_chunk_ ? empty_chunk() : "";
    case Event::Kind::Snapshot:
    case Event::Kind::Changes: return data_chunk(event);
    case Event::Kind::End: end(State::Complete); return empty_chunk();
    case Event::Kind::Error: end(State::Broken); return error_chunk(*event.bytes);
  }
  FRUN_UNREACHABLE();
}

std::string ChangeStream::data_chunk(const Event& event) {
  std::string chunk = open_chunk(event.kind == Event::Kind::Snapshot);
  if (is_json_) {
    append_as_array(chunk.append(R"(,"json_data":)"), *event.bytes);
  } else {
    chunk.append(R"(,"text_data":)").append(json_quoted(*event.bytes));
  }
  ahead_ = take_event();
  close_chunk(chunk, ahead_.kind == Event::Kind::Nothing);
  return chunk;
}

std::string ChangeStream::empty_chunk() {
  std::string chunk = open_chunk(awaits_snapshot_);
  owes_chunk_ = false;
  close_chunk(chunk, true);
  return chunk;
}

std::string ChangeStream::error_chunk(const std::string& message) {
  std::string chunk = open_chunk(false).append(R"(,"error":)");
  chunk += ApiError(Status::InternalError, "ChangesLost", message).json().text();
  close_chunk(chunk, false);
  return chunk;
}

std::string ChangeStream::open_chunk(bool is_snapshot) {
  if (!is_snapshot) owes_chunk_ = false;
  return fmt::format(R"({{"sequence_number":{},"snapshot":{})", sequence_number_++, is_snapshot);
}

void ChangeStream::close_chunk(std::string& chunk, bool is_up_to_date) {
  if (is_up_to_date) chunk += fmt::format(R"(,"processed_steps":{})", subscription_->steps());
  chunk += "}\r\n";
  heartbeat_.start(kHeartbeatInterval);
}

}  // namespace frun::http
