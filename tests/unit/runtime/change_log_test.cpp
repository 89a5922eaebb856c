#include "core/runtime/control/change_log.hpp"

#include <doctest/doctest.h>

namespace frun {
namespace {

using EventKind = Subscription::Event::Kind;

std::vector<SharedText> shared_texts(const std::vector<std::string>& texts) {
  std::vector<SharedText> parts;
  for (const std::string& text : texts) parts.push_back(std::make_shared<std::string>(text));
  return parts;
}

std::string read_all(ChangeLog& log, ChangeLog::Reader& reader) {
  std::string all;
  for (auto event = log.next(reader); event.kind != EventKind::Nothing; event = log.next(reader)) {
    all += (event.kind == EventKind::Snapshot ? "=" : "+") + *event.bytes;
  }
  return all;
}

TEST_CASE("a reader gets its snapshot, and then what was appended after it joined") {
  ChangeLog log;
  ChangeLog::Reader early;
  ChangeLog::Reader late;
  log.join(early, nullptr);
  log.append(1, shared_texts({"a", "b"}));
  log.join(late, std::make_shared<std::vector<SharedText>>(shared_texts({"ab"})));
  log.append(4, shared_texts({"c"}));

  CHECK(log.next_step(early) == 1);
  CHECK(log.next_step(late) == 4);
  CHECK(read_all(log, late) == "=ab+c");
  CHECK(log.bytes() != 0);
  CHECK(read_all(log, early) == "+a+b+c");
  CHECK(log.bytes() == 0);
}

TEST_CASE("only the reader that is too far behind is cut off, and what it held is freed") {
  constexpr size_t kLimit = 10'000;
  ChangeLog log;
  int wakings = 0;
  ChangeLog::Reader stalled{.on_ready = [&] { ++wakings; }, .asleep = true};
  ChangeLog::Reader quick;
  log.join(stalled, nullptr);
  log.join(quick, nullptr);
  size_t cut_off = 0;
  for (uint64_t step = 1; step <= 100; ++step) {
    cut_off += log.cut_off_slow_readers(kLimit);
    log.append(step, shared_texts({std::string(1000, 'x')}));
    CHECK(read_all(log, quick).size() == 1001);
    CHECK(log.bytes() < 2 * kLimit);
  }
  CHECK(cut_off == 1);
  CHECK(wakings == 1);
  CHECK(stalled.end->kind == EventKind::Error);
  CHECK(!quick.end);
}

TEST_CASE("one step that is larger than the limit cuts nobody off") {
  ChangeLog log;
  ChangeLog::Reader reader;
  log.join(reader, nullptr);
  log.append(1, shared_texts({std::string(5000, 'x'), std::string(5000, 'y')}));
  log.append(2, shared_texts({"z"}));
  CHECK(log.cut_off_slow_readers(1000) == 0);
  CHECK(read_all(log, reader).ends_with("y+z"));
}

}  // namespace
}  // namespace frun
