// Usage: small_requests PORT TARGET CONNECTIONS REQUESTS
//
// Posts one JSON row a request to 127.0.0.1. Each connection waits for its answer before it sends
// again. Prints the seconds in all, then the median and the 99th percentile of one request.
#include <arpa/inet.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

using Clock = std::chrono::steady_clock;

struct Client {
  int socket;
  Clock::time_point sent_at;
  std::string answer;
};

static void require(bool holds, const std::string& failure) {
  if (holds) return;
  std::fprintf(stderr, "small_requests: %s\n", failure.c_str());
  std::exit(1);
}

static double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

static void send_row(Client& client, const std::string& target, size_t number) {
  const std::string body = "{\"id\":" + std::to_string(number) +
                           ",\"account\":" + std::to_string(number % 1000) + ",\"amount\":1}";
  const std::string request =
      "POST " + target +
      " HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: " + std::to_string(body.size()) +
      "\r\n\r\n" + body;
  client.sent_at = Clock::now();
  require(write(client.socket, request.data(), request.size()) == ssize_t(request.size()),
          "cannot send");
}

/// Whether the answer, whose body is one line of JSON, is now whole.
static bool receive(Client& client) {
  char bytes[4096];
  const ssize_t size = read(client.socket, bytes, sizeof bytes);
  require(size > 0, "the server hung up");
  client.answer.append(bytes, size);
  if (!client.answer.ends_with("}\n")) return false;
  require(client.answer.starts_with("HTTP/1.1 200"), client.answer);
  client.answer.clear();
  return true;
}

int main(int argc, char** argv) {
  require(argc == 5, "usage: small_requests PORT TARGET CONNECTIONS REQUESTS");
  const sockaddr_in address{AF_INET, htons(std::atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {}};
  const std::string target = argv[2];
  const size_t requests = std::stoul(argv[4]);
  std::vector<Client> clients(std::min(std::stoul(argv[3]), requests));

  const int poller = epoll_create1(0);
  for (Client& client : clients) {
    client.socket = socket(AF_INET, SOCK_STREAM, 0);
    require(
        connect(client.socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
        "cannot connect");
    epoll_event event{EPOLLIN, {&client}};
    epoll_ctl(poller, EPOLL_CTL_ADD, client.socket, &event);
  }

  const Clock::time_point start = Clock::now();
  size_t sent = 0;
  for (Client& client : clients) send_row(client, target, sent++);
  std::vector<double> times;
  std::vector<epoll_event> events(clients.size());
  while (times.size() < requests) {
    const int ready = epoll_wait(poller, events.data(), events.size(), 60'000);
    require(ready > 0, "no answer came");
    for (int i = 0; i < ready; ++i) {
      Client& client = *static_cast<Client*>(events[i].data.ptr);
      if (!receive(client)) continue;
      times.push_back(seconds_since(client.sent_at));
      if (sent < requests) send_row(client, target, sent++);
    }
  }
  const double total = seconds_since(start);
  std::ranges::sort(times);
  std::printf("%f %f %f\n", total, times[requests / 2], times[requests * 99 / 100]);
}
