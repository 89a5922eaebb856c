#include "core/runtime/chunk_feed.hpp"

#include <doctest/doctest.h>

#include <random>

namespace frun {
namespace {

class LineFramer final : public Framer {
 public:
  Cut cut(std::string_view bytes, bool at_end, size_t max_records) override {
    Cut cut;
    while (cut.size < bytes.size() && cut.records < max_records) {
      const size_t end = bytes.find('\n', cut.size);
      if (end == std::string_view::npos && !at_end) break;
      cut.size = std::min(end, bytes.size() - 1) + 1;
      ++cut.records;
    }
    return cut;
  }
  std::shared_ptr<const Decoder> decoder() override { return nullptr; }
};

class LineFormat final : public InputFormat {
 public:
  bool can_delete() const override { return false; }
  std::unique_ptr<Framer> make_framer(const DecodeTarget& /*target*/) const override {
    return std::make_unique<LineFramer>();
  }
};

/// The bytes of each step when `text` arrives in reads of at most `read_size`.
std::vector<std::string> steps_of(std::string_view text, const ChunkFeed::Settings& settings,
                                  size_t read_size) {
  std::vector<std::string> steps(1);
  const LineFormat format;
  ChunkFeed feed(settings, format, {}, [&](const QueuedChunk& queued) {
    steps.back() += queued.chunk.bytes;
    if (queued.ends_step) steps.emplace_back();
  });
  feed.begin_stream("test");
  while (!text.empty()) {
    const std::span<char> room = feed.reserve();
    const size_t size = text.copy(room.data(), std::min(room.size(), read_size));
    text.remove_prefix(size);
    feed.commit(size);
    feed.flush();
  }
  feed.end_stream();
  return steps;
}

}  // namespace

TEST_CASE("positional steps hold every byte, and do not depend on the size of reads") {
  std::mt19937 random(3);
  std::string text;
  while (text.size() < 300'000) text += std::string(random() % 50 == 0 ? 20'000 : 30, 'x') + '\n';
  const ChunkFeed::Settings settings{.positional = true, .step_bytes = 8192};
  const std::vector<std::string> steps = steps_of(text, settings, text.size());
  CHECK(steps.size() > 5);
  CHECK((steps == steps_of(text, settings, 777)));
  std::string joined;
  for (const std::string& step : steps) joined += step;
  CHECK((joined == text));
}

TEST_CASE("a step takes no more records than its limit") {
  for (const size_t read_size : {1, 100}) {
    CHECK(steps_of("a\nb\nc\nd\ne", {.step_bytes = 8192, .step_records = 2}, read_size) ==
          std::vector<std::string>{"a\nb\n", "c\nd\n", "e"});
  }
}

}  // namespace frun
