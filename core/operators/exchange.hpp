#pragma once

#include "core/operators/mailbox.hpp"
#include "core/operators/operator.hpp"

namespace frun {

/// Carries rows to the partition that owns their key. Each partition gets them in input order.
class Exchange {
 public:
  using Parcels = std::vector<Mailbox<Batch>::Parcel>;

  explicit Exchange(size_t partitions) : mailboxes_(partitions) {}

  size_t partitions() const { return mailboxes_.size(); }

  /// Splits `batch` by a hash of the columns numbered `keys`. With no keys, partition 0 gets it.
  void send(const Batch& batch, std::span<const size_t> keys, const Task& task);
  /// The same by the upper halves of given hashes, one for each row.
  void send_by_hashes(const Batch& batch, std::span<const uint64_t> hashes, const Task& task);

  /// A task for each partition, if any has rows waiting.
  Operator::Work work() const;
  size_t waiting_rows(size_t partition) const;
  Parcels take(size_t partition) { return mailboxes_[partition].take(); }

 private:
  std::vector<Mailbox<Batch>> mailboxes_;
};

}  // namespace frun
