#include "core/connector/generator.hpp"

#include <array>
#include <cstring>
#include <numeric>

namespace frun {
namespace {

Column record_numbers(Ticket ticket) {
  ColumnBuilder numbers(Physical::Int64, ticket.count);
  auto* values = numbers.values<uint64_t>();
  std::iota(values, values + ticket.count, ticket.first);
  return numbers.finish(ticket.count);
}

class TicketDecoder final : public Decoder {
 public:
  TicketDecoder(const Generator& generator, DecodeTarget target)
      : generator_(generator), target_(std::move(target)) {}

  void decode(const InputChunk& chunk, DecodeOutput& out) const override {
    const Ticket ticket = ticket_in(chunk);
    if (ticket.count == 0) return;
    DecodedBatch batch{.rows = {.size = ticket.count}};
    batch.rows.columns.reserve(target_.columns.size());
    for (const size_t column : target_.columns) {
      batch.rows.columns.push_back(generator_.column(column, ticket));
    }
    if (target_.locate_records) batch.records = record_numbers(ticket);
    if (!target_.primary_key.empty()) batch.updated_columns = no_updates_;
    out.rows(std::move(batch));
  }

 private:
  const Generator& generator_;
  DecodeTarget target_;
  Column no_updates_ = Column::constant(Physical::String, {});
};

class TicketFormat final : public InputFormat {
 public:
  explicit TicketFormat(const Generator& generator) : generator_(generator) {}

  bool can_delete() const override { return false; }
  std::unique_ptr<Framer> make_framer(const DecodeTarget& target) const override {
    return std::make_unique<FixedFramer>(std::make_shared<TicketDecoder>(generator_, target));
  }

 private:
  const Generator& generator_;
};

}  // namespace

std::unique_ptr<InputFormat> Generator::ticket_format() const {
  return std::make_unique<TicketFormat>(*this);
}

InputChunk chunk_of_ticket(Ticket ticket) {
  const auto bytes = std::make_shared<std::array<char, sizeof ticket + kChunkPadding>>();
  std::memcpy(bytes->data(), &ticket, sizeof ticket);
  return {{bytes->data(), sizeof ticket}, bytes};
}

Ticket ticket_in(const InputChunk& chunk) {
  Ticket ticket{};
  std::memcpy(&ticket, chunk.bytes.data(), sizeof ticket);
  return ticket;
}

}  // namespace frun
