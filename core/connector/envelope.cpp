#include "core/connector/envelope.hpp"

#include "core/connector/fields.hpp"

// A packed envelope is a byte of flags, and then the parts that those name.

namespace frun {
namespace {

enum EnvelopeFlag : uint8_t { IsTombstone = 1, HasTimestamp = 2, HasKey = 4, HasHeaders = 8 };

}  // namespace

size_t Envelope::max_packed_size() const {
  return 1 + 3 * sizeof(uint64_t) + key.value_or("").size() + headers.value_or("").size();
}

void Envelope::pack(std::string& out) const {
  FieldWriter writer(out);
  writer.put(static_cast<uint8_t>((is_tombstone ? IsTombstone : 0) |
                                  (timestamp ? HasTimestamp : 0) | (key ? HasKey : 0) |
                                  (headers ? HasHeaders : 0)));
  if (timestamp) writer.put(*timestamp);
  if (key) writer.put(*key);
  if (headers) writer.put(*headers);
}

const DataType& header_list_type() {
  static const DataType type =
      array_type(row_type({{"name", {TypeId::Varchar}}, {"value", {TypeId::Varbinary}}}));
  return type;
}

std::vector<Envelope> unpack_envelopes(const InputChunk& chunk) {
  if (chunk.messages.empty() || chunk.messages.back().end == chunk.bytes.size()) return {};
  FieldReader reader(chunk.bytes.substr(chunk.messages.back().end));
  std::vector<Envelope> envelopes(chunk.messages.size());
  for (Envelope& envelope : envelopes) {
    const auto flags = reader.next<uint8_t>();
    envelope.is_tombstone = (flags & IsTombstone) != 0;
    if ((flags & HasTimestamp) != 0) envelope.timestamp = reader.next<int64_t>();
    if ((flags & HasKey) != 0) envelope.key = reader.next<std::string_view>();
    if ((flags & HasHeaders) != 0) envelope.headers = reader.next<std::string_view>();
  }
  return envelopes;
}

}  // namespace frun
