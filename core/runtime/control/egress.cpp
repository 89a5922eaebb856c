#include "core/runtime/control/egress.hpp"

#include <fmt/core.h>

#include "core/connector/output_format.hpp"
#include "core/data/column_list.hpp"
#include "core/operators/mailbox.hpp"

namespace frun {
namespace {

/// All waiting changes together may take this many times one subscriber's limit, and so may all
/// snapshots.
constexpr size_t kSharedLimits = 4;

}  // namespace

/// Encodes a relation's batches in the tasks that made them.
class Egress::Channel final : public Operator {
 public:
  struct Encoded {
    std::vector<SharedText> parts;
    /// Why a batch could not be encoded. That ends the subscriptions, and not the run.
    std::string fault;
  };

  Channel(ChannelKey key, std::unique_ptr<OutputFormat> format, const EncodeTarget& target)
      : key(std::move(key)),
        format_(std::move(format)),
        encoder_(format_->make_encoder(target)),
        header_(encoder_->header()) {}

  const std::string& header() const { return header_; }

  void push(size_t /*port*/, const Batch& batch, const Task& task) override {
    try {
      chunks_.post(task.order, encode(batch));
    } catch (const RunError& error) {
      faults_.post(task.order, error.what());
    }
  }

  bool has_changes() const { return !chunks_.peek().empty() || !faults_.peek().empty(); }
  Encoded take() {
    Encoded encoded;
    for (auto& [order, chunk] : chunks_.take()) encoded.parts.push_back(share(std::move(chunk)));
    if (!faults_.peek().empty()) encoded.fault = faults_.take().front().item;
    return encoded;
  }

  OutputChunk encode(const Batch& batch) const {
    OutputChunk chunk;
    encoder_->encode(batch, {}, chunk);
    // Encoders reserve generously, and this may be kept for long.
    if (chunk.bytes.capacity() > 2 * chunk.bytes.size()) chunk.bytes.shrink_to_fit();
    return chunk;
  }
  SharedText share(OutputChunk chunk) {
    encoder_->sequence(chunk);
    return std::make_shared<std::string>(std::move(chunk.bytes));
  }

  const ChannelKey key;
  /// Its contents as they stand, while a subscriber still holds them. The step loop's.
  Snapshot::weak_type snapshot;
  // Under the lock.
  ChangeLog log;
  size_t members = 0;

 private:
  std::unique_ptr<OutputFormat> format_;
  std::unique_ptr<Encoder> encoder_;
  std::string header_;
  Mailbox<OutputChunk> chunks_;
  Mailbox<std::string> faults_;
};

struct Egress::Member {
  std::shared_ptr<Channel> channel;
  bool wants_snapshot = false;
  /// Under the lock.
  ChangeLog::Reader reader;
};

class Egress::Subscriber final : public Subscription {
 public:
  Subscriber(Egress& egress, std::shared_ptr<Member> member)
      : egress_(egress), member_(std::move(member)) {}

  ~Subscriber() override {
    const std::lock_guard lock(egress_.mutex_);
    member_->reader.on_ready = nullptr;
    member_->reader.cut_off({});
    member_->channel->log.leave(member_->reader);
    --member_->channel->members;
    std::erase(egress_.members_, member_);
    std::erase(egress_.newcomers_, member_);
    egress_.has_news_ = true;
  }

  Event next() override {
    const std::lock_guard lock(egress_.mutex_);
    ChangeLog::Reader& reader = member_->reader;
    if (reader.end) return *reader.end;
    Event event = member_->channel->log.next(reader);
    if (event.kind != Event::Kind::Nothing) return event;
    reader.asleep = true;
    return egress_.end_.value_or(event);
  }

  uint64_t steps() const override {
    const std::lock_guard lock(egress_.mutex_);
    const ChangeLog::Reader& reader = member_->reader;
    if (!reader.joined || reader.snapshot || reader.end) return 0;
    const std::optional<uint64_t> next = member_->channel->log.next_step(reader);
    return next ? *next - 1 : egress_.delivered_step_;
  }

  const std::string& header() const override { return member_->channel->header(); }

 private:
  Egress& egress_;
  std::shared_ptr<Member> member_;
};

Egress::Egress(const Program& program, const Choices& choices, size_t limit)
    : program_(program), choices_(choices), limit_(limit) {}

Egress::~Egress() = default;

std::unique_ptr<Subscription> Egress::subscribe(const Plan& plan, EgressRequest request) {
  const ChannelKey key{choices_.relation(request.relation), std::move(request.format)};
  std::string obstacle = why_no_changes(program_, plan, key.first);
  if (obstacle.empty() && request.snapshot) obstacle = why_no_contents(program_, plan, key.first);
  if (!obstacle.empty()) throw Refusal(Refusal::Kind::Invalid, obstacle);

  const std::lock_guard lock(mutex_);
  if (end_) throw Refusal(Refusal::Kind::Unavailable, "the pipeline has stopped");
  auto channel = channels_.find(key);
  if (channel == channels_.end()) channel = channels_.emplace(key, make_channel(plan, key)).first;
  ++channel->second->members;
  const auto member = std::make_shared<Member>(
      Member{channel->second, request.snapshot, {.on_ready = std::move(request.on_ready)}});
  members_.push_back(member);
  newcomers_.push_back(member);
  has_news_ = true;
  return std::make_unique<Subscriber>(*this, member);
}

std::shared_ptr<Egress::Channel> Egress::make_channel(const Plan& plan,
                                                      const ChannelKey& key) const {
  const RelationId relation = key.first;
  const EncodeTarget target{
      .schema = relation_schema(program_, relation),
      .append_only = relation.is_table() ? plan.tables[relation.index].append_only
                                         : plan.views[relation.index].root->properties.append_only,
      .view = relation_name(program_, relation)};
  std::unique_ptr<OutputFormat> format = choices_.output_format(key.second);
  try {
    if (const std::string misfit = format->check(target); !misfit.empty()) throw RunError(misfit);
    format->attach({});
    return std::make_shared<Channel>(key, std::move(format), target);
  } catch (const RunError& error) {
    throw Refusal(
        Refusal::Kind::Invalid,
        fmt::format("cannot write {}: {}", relation_title(program_, relation), error.what()));
  }
}

uint64_t Egress::subscribers() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(members_, [](const auto& member) { return !member->reader.end; });
}

uint64_t Egress::subscribers_cut_off() const {
  const std::lock_guard lock(mutex_);
  return cut_off_;
}

Egress::Delivery Egress::admit(Circuit& circuit) {
  if (!has_news_.exchange(false)) return nullptr;
  std::unique_lock lock(mutex_);
  connect_channels(circuit);
  const std::vector<std::shared_ptr<Member>> newcomers = std::exchange(newcomers_, {});
  lock.unlock();

  std::vector<std::pair<std::shared_ptr<Member>, Snapshot>> joining;
  for (const std::shared_ptr<Member>& member : newcomers) {
    try {
      joining.emplace_back(
          member, member->wants_snapshot ? snapshot_of(*member->channel, circuit) : nullptr);
    } catch (const RunError& error) {
      const std::lock_guard relock(mutex_);
      member->reader.cut_off(error.what());
    }
  }
  return [this, joining = std::move(joining)] {
    const std::lock_guard relock(mutex_);
    for (const auto& [member, snapshot] : joining) {
      if (!member->reader.end) member->channel->log.join(member->reader, snapshot);
    }
  };
}

void Egress::connect_channels(Circuit& circuit) {
  std::erase_if(connected_, [&](const std::shared_ptr<Channel>& channel) {
    if (channel->members == 0) circuit.unsubscribe(channel->key.first, *channel);
    return channel->members == 0;
  });
  std::erase_if(channels_, [](const auto& entry) { return entry.second->members == 0; });
  for (const auto& [key, channel] : channels_) {
    if (std::ranges::count(connected_, channel) != 0) continue;
    circuit.subscribe(key.first, *channel);
    connected_.push_back(channel);
  }
}

Egress::Snapshot Egress::snapshot_of(Channel& channel, const Circuit& circuit) {
  if (Snapshot shared = channel.snapshot.lock()) return shared;
  if (snapshot_bytes_ > kSharedLimits * limit_) {
    throw RunError(fmt::format("subscribers have yet to read {} of snapshots; try again later",
                               format_bytes(snapshot_bytes_)));
  }
  auto parts = std::make_unique<std::vector<SharedText>>();
  size_t bytes = 0;
  const RelationId relation = channel.key.first;
  circuit.contents(relation).scan(
      first_columns(relation_schema(program_, relation).size()), [&](const Batch& rows) {
        const size_t size = parts->emplace_back(channel.share(channel.encode(rows)))->capacity();
        bytes += size;
        note_allocation(size);
        return true;
      });
  if (parts->empty()) parts->push_back(std::make_shared<std::string>());
  snapshot_bytes_ += bytes;
  Snapshot snapshot(parts.release(), [this, bytes](const std::vector<SharedText>* read) {
    snapshot_bytes_ -= bytes;
    delete read;
  });
  channel.snapshot = snapshot;
  return snapshot;
}

Egress::Delivery Egress::collect(uint64_t step) {
  std::vector<std::pair<std::shared_ptr<Channel>, Channel::Encoded>> changes;
  for (const std::shared_ptr<Channel>& channel : connected_) {
    if (!channel->has_changes()) continue;
    channel->snapshot.reset();
    changes.emplace_back(channel, channel->take());
  }
  return [this, step, changes = std::move(changes)] {
    const std::lock_guard lock(mutex_);
    const size_t limit = changes.empty() ? limit_ : current_limit();
    delivered_step_ = step;
    for (const auto& [channel, encoded] : changes) {
      if (!encoded.fault.empty()) channel->log.cut_off_all(encoded.fault);
      cut_off_ += channel->log.cut_off_slow_readers(limit);
      channel->log.append(step, encoded.parts);
    }
  };
}

size_t Egress::current_limit() const {
  size_t bytes = 0;
  for (const auto& [key, channel] : channels_) bytes += channel->log.bytes();
  const size_t shared = kSharedLimits * limit_;
  return bytes <= shared ? limit_ : std::min(limit_, shared / channels_.size());
}

void Egress::finish(const std::string& error) {
  using Kind = Subscription::Event::Kind;
  const std::lock_guard lock(mutex_);
  end_ = {error.empty() ? Kind::End : Kind::Error, std::make_shared<std::string>(error)};
  for (const std::shared_ptr<Member>& member : members_) {
    if (member->wants_snapshot && !member->reader.joined) {
      member->reader.cut_off("the pipeline stopped before the snapshot was taken");
    }
    member->reader.wake();
  }
}

}  // namespace frun
