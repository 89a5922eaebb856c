#pragma once

#include <mutex>
#include <thread>

#include "core/runtime/replicas/peer_links.hpp"
#include "core/runtime/replicas/peer_turn.hpp"
#include "core/runtime/sink_writer.hpp"

namespace frun {

class Journal;

/// Writes a replica's messages to the repartition topic, and reads its own partition of that, each
/// on a thread. A failure fails the Shutdown.
///
/// What it has read is not bounded here: replicas stop sending to one that does not answer.
class Courier {
 public:
  /// Opens the topic. `journal` is null unless state is kept. The arguments must outlive this.
  Courier(Pipeline& pipeline, Journal* journal, Shutdown& shutdown);
  ~Courier();

  /// Reads from `offset`, or else from the end, and calls `on_mail` whenever there is some to take.
  void listen(std::optional<int64_t> offset, std::function<void()> on_mail);
  /// Fills in the messages and the offset.
  void take(PeerTurn& turn);
  /// The result deletes the messages before `offset`, on any thread, unless it does not listen yet.
  std::function<void()> purger(int64_t offset) const;

  /// They are written once the journal has `step`. Blocks while too many wait.
  void send(std::vector<PeerLinks::Mail> messages, uint64_t step);
  /// It is ready once all that was sent has been delivered.
  std::future<std::string> checkpoint() { return writer_.checkpoint(topic_.outbox); }

 private:
  class Inbox;

  InputPosition position_at(int64_t offset) const;

  Pipeline& pipeline_;
  RepartitionTopic& topic_;
  Journal* journal_;
  Shutdown& shutdown_;
  OutputMeter meter_;
  SinkWriter writer_;
  std::unique_ptr<Inbox> inbox_;
  std::jthread reader_;
};

}  // namespace frun
