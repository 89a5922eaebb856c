#include "core/connector/delivery.hpp"

#include <doctest/doctest.h>

#include "core/connector/sink.hpp"

namespace frun {
namespace {

OutputChunk chunk_of_messages(const std::vector<std::string>& messages) {
  OutputChunk chunk;
  for (const std::string& message : messages) {
    chunk.bytes += message;
    chunk.message_ends.push_back(chunk.bytes.size());
  }
  return chunk;
}

std::string text_of_batch(Delivery::Batch batch) {
  std::string text;
  for (const MessageRun& run : batch) text += run.bytes();
  return text;
}

Retry silent_retry(std::optional<std::chrono::seconds> patience = {}) {
  return {patience, [](std::string_view /*text*/) {}};
}

}  // namespace

TEST_CASE("batches keep to their limits, and do not depend on where chunks end") {
  const std::vector<std::string> messages{"a", "b", "c", "d", "eeeeeeee", "ff", "ggg", "h"};
  for (auto cut = messages.begin(); cut != messages.end(); ++cut) {
    std::vector<std::string> sent;
    Delivery delivery({.messages = 3, .bytes = 5}, silent_retry(),
                      [&](Delivery::Batch batch) { sent.push_back(text_of_batch(batch)); });
    delivery.write(chunk_of_messages({messages.begin(), cut}));
    delivery.write(chunk_of_messages({cut, messages.end()}));
    delivery.flush();
    delivery.flush();
    CHECK(sent == std::vector<std::string>{"abc", "d", "eeeeeeee", "ffggg", "h"});
    CHECK(delivery.batches_sent() == 5);
  }
}

TEST_CASE("a batch is sent again after a transient fault, even once a stop is requested") {
  const std::stop_source stop;
  stop.request_stop();
  std::vector<std::string> sent;
  const auto send = [&](Delivery::Batch batch) {
    sent.push_back(text_of_batch(batch));
    if (sent.size() < 3) throw TransientError("away");
  };
  Delivery delivery({}, Retry(std::nullopt, SinkContext{.stop = stop.get_token()}), send);
  delivery.write(chunk_of_messages({"a", "b"}));
  delivery.flush();
  CHECK(sent == std::vector<std::string>{"ab", "ab", "ab"});
}

TEST_CASE("retries end with patience, and at any other fault") {
  CHECK_THROWS_WITH(silent_retry(std::chrono::seconds(0)).run([] { throw TransientError("away"); }),
                    "away; gave up after 0 s");
  CHECK_THROWS_WITH(silent_retry().run([] { throw RunError("refused"); }), "refused");
}

}  // namespace frun
