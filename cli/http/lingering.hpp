#pragma once

#include <list>

#include "cli/http/event_loop.hpp"

namespace frun::http {

/// Keeps the sockets of refused requests open for a while, and discards what arrives. Closing one
/// with unread bytes would reset it, and a client that is still sending would never see the reason.
class LingeringSockets {
 public:
  explicit LingeringSockets(EventLoop& loop) : loop_(loop) {}

  /// Takes a duplicate of `socket`.
  void add(int socket);

 private:
  struct Entry {
    Entry(LingeringSockets& owner, Descriptor duplicate);
    Entry(const Entry&) = delete;
    ~Entry() { loop.unwatch(socket.get()); }

    EventLoop& loop;
    Descriptor socket;
    EventLoop::Timer deadline;
  };

  void remove(const Entry& entry);

  EventLoop& loop_;
  std::list<Entry> entries_;
};

}  // namespace frun::http
