#include "core/runtime/control/ingress.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/runtime/chunk_feed.hpp"
#include "core/runtime/inputs.hpp"

namespace frun {
namespace {

/// Clients may ask for any number of different options.
constexpr size_t kMaxIngressRoutes = 256;
/// The first chunk of a request that has several, by which the whole is judged.
constexpr size_t kRequestSampleBytes = size_t{16} << 10;
constexpr size_t kMaxRequestRejects = 250'000;

InputChunk as_utf8(InputChunk body, const InputFormat& format) {
  std::optional<std::string> encoding = format.text_encoding();
  if (!encoding) return body;
  Transcoder transcoder(std::move(*encoding));
  const std::string_view text = transcoder.convert(body.bytes, true);
  return text.data() == body.bytes.data() ? body : padded_chunk(std::string(text));
}

std::vector<QueuedChunk> cut_request(const IngressRoute& route, const InputChunk& body) {
  const std::unique_ptr<Framer> framer = route.connector.format->make_framer(route.target);
  std::vector<QueuedChunk> chunks;
  size_t skipped_lines = 0;
  size_t window = body.bytes.size() > kChunkBytes ? kRequestSampleBytes : kChunkBytes;
  for (std::string_view rest = body.bytes; !rest.empty();) {
    const bool at_end = window >= rest.size();
    const Framer::Cut cut = framer->cut(rest.substr(0, window), at_end, Framer::kNoLimit);
    const size_t taken = cut.skip + cut.size;
    FRUN_ASSERT(taken != 0 || !at_end);
    skipped_lines += count_lines(rest.substr(0, cut.skip));
    if (cut.size != 0) {
      chunks.push_back({.chunk = {rest.substr(cut.skip, cut.size), body.owner},
                        .decoder = framer->decoder(),
                        .skipped_lines = std::exchange(skipped_lines, 0)});
    }
    rest.remove_prefix(taken);
    // A framer must see again all that it has left over.
    window = taken == 0 ? window * 2 : std::max(kChunkBytes, window - taken);
  }
  return chunks;
}

static_assert(IngressResult::kMaxListedRejects <= ChunkInput::kListedRejects);

void list_reject(const Reject& reject, IngressResult& result) {
  if (result.rejects.size() < IngressResult::kMaxListedRejects) result.rejects.push_back(reject);
}

Refusal ingress_closed() {
  return {Refusal::Kind::Unavailable, "the pipeline has stopped taking input"};
}

}  // namespace

std::string ingress_name(const Table& table) { return table.name + ".ingress"; }

JournalRequest FramedRequest::for_journal() const {
  return {route->target.table, route->target.append_only, route->choice, body};
}

void FramedRequest::add_to(ChunkInput& step, size_t input) const {
  const auto stream = std::make_shared<InputStream>(InputStream{"request"});
  for (QueuedChunk chunk : chunks) {
    chunk.stream = stream;
    step.add(input, route->connector, false, std::move(chunk));
  }
}

FramedRequest RequestFramer::frame(const Plan& plan, size_t table, bool append_only,
                                   const FormatChoice& format, InputChunk body) {
  FramedRequest request{route(plan, table, append_only, format), std::move(body)};
  try {
    request.chunks =
        cut_request(*request.route, as_utf8(request.body, *request.route->connector.format));
  } catch (const RunError& error) {
    throw Refusal(Refusal::Kind::Invalid, error.what());
  }
  return request;
}

FramedRequest RequestFramer::frame(const Plan& plan, const JournalRequest& request) {
  try {
    return frame(plan, choices_.table(request.table), request.append_only, request.format,
                 request.body);
  } catch (const Refusal& refusal) {
    throw RunError(
        fmt::format("cannot replay a request to table \"{}\": {}", request.table, refusal.what()));
  }
}

std::shared_ptr<const IngressRoute> RequestFramer::route(const Plan& plan, size_t table,
                                                         bool append_only,
                                                         const FormatChoice& format) {
  const std::lock_guard lock(mutex_);
  const auto known = routes_.find(std::tie(table, append_only, format));
  if (known != routes_.end()) return known->second;

  const Table& declared = program_.tables[table];
  auto made = std::make_shared<IngressRoute>(IngressRoute{
      {.name = ingress_name(declared), .table = table, .format = choices_.input_format(format)},
      format,
      decode_target(declared, plan.tables[table])});
  made->target.append_only = append_only;
  if (const std::string misfit = made->connector.format->check(declared.schema); !misfit.empty()) {
    throw Refusal(Refusal::Kind::Invalid,
                  fmt::format("cannot read table \"{}\": {}", declared.name, misfit));
  }
  made->connector.format->attach({});
  if (routes_.size() == kMaxIngressRoutes) routes_.clear();
  return routes_[{table, append_only, format}] = std::move(made);
}

InputChunk padded_chunk(std::string bytes) {
  const size_t size = bytes.size();
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  owner->resize(size + kChunkPadding);
  return {{owner->data(), size}, owner};
}

std::vector<IngressResult> results_of(std::span<const FramedRequest> requests,
                                      std::span<const ChunkInput::Outcome> outcomes) {
  std::vector<IngressResult> results(requests.size());
  for (size_t i = requests.size(); i-- > 0;) {
    IngressResult& result = results[i];
    const size_t chunks = requests[i].chunks.size();
    for (const ChunkInput::Outcome& outcome : outcomes.last(chunks)) {
      result.rows += outcome.rows - outcome.refused.size();
      result.rejected += outcome.rejected();
      for (const Reject& reject : outcome.rejects) list_reject(reject, result);
      for (const Reject* reject : outcome.refused) list_reject(*reject, result);
    }
    outcomes = outcomes.first(outcomes.size() - chunks);
  }
  return results;
}

std::vector<IngressResult> read_ahead(std::span<const FramedRequest> requests) {
  ChunkInput chunks;
  for (const FramedRequest& request : requests) request.add_to(chunks, 0);
  for (size_t piece = 0; piece < chunks.work().tasks; ++piece) {
    chunks.read(piece, [](size_t /*table*/, const DecodedBatch& /*batch*/) {});
  }
  chunks.end_reading();
  return results_of(requests, chunks.outcomes({}));
}

void refuse_if_hopeless(const FramedRequest& request) {
  if (request.chunks.size() < 2) return;
  const FramedRequest sample{request.route, {}, {request.chunks.front()}};
  const IngressResult read = std::move(read_ahead({&sample, 1}).front());
  const size_t expected =
      read.rejected * request.body.bytes.size() / sample.chunks.front().chunk.bytes.size();
  if (read.rejected < IngressResult::kMaxListedRejects || expected <= kMaxRequestRejects) return;
  throw Refusal(Refusal::Kind::Invalid,
                fmt::format("{} of the first {} records are bad, so none was applied; at {}: {}",
                            read.rejected, read.rejected + read.rows, read.rejects[0].position,
                            read.rejects[0].reason));
}

void IngressQueue::submit(FramedRequest request, bool force, IngressDone done) {
  std::unique_lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    return done({.refusal = ingress_closed()});
  }
  ++unanswered_;
  waiting_.push_back({std::move(request), force, std::move(done)});
}

IngressQueue::Taken IngressQueue::take(size_t bytes, bool paused) {
  Taken taken;
  const std::lock_guard lock(mutex_);
  size_t total = 0;
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    if (paused && !next->force) {
      ++next;
      continue;
    }
    total += next->request.body.bytes.size();
    if (total > bytes && !taken.requests.empty()) break;
    taken.requests.push_back(std::move(next->request));
    taken.replies.push_back(std::move(next->done));
    next = waiting_.erase(next);
  }
  return taken;
}

bool IngressQueue::has_more(bool paused) const {
  const std::lock_guard lock(mutex_);
  return paused ? std::ranges::any_of(waiting_, &Waiting::force) : !waiting_.empty();
}

void IngressQueue::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const std::deque<Waiting> refused = std::exchange(waiting_, {});
  lock.unlock();
  for (const Waiting& waiting : refused) answer(waiting.done, {.refusal = ingress_closed()});
}

void IngressQueue::answer(const IngressDone& reply, IngressResult result) {
  --unanswered_;
  reply(std::move(result));
}

void IngressQueue::refuse(std::span<const IngressDone> replies, const Refusal& refusal) {
  for (const IngressDone& reply : replies) answer(reply, {.refusal = refusal});
}

std::map<size_t, uint64_t> IngressQueue::waiting_bytes() const {
  std::map<size_t, uint64_t> bytes;
  const std::lock_guard lock(mutex_);
  for (const Waiting& waiting : waiting_) {
    bytes[waiting.request.route->connector.table] += waiting.request.body.bytes.size();
  }
  return bytes;
}

}  // namespace frun
