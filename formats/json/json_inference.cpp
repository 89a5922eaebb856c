#include "formats/json/json_inference.hpp"

#include <fmt/core.h>

#include "core/connector/text_input.hpp"
#include "formats/json/json_members.hpp"
#include "formats/json/json_scanner.hpp"

namespace frun {
namespace {

/// Its functions take JSON that has been validated.
class JsonSampler {
 public:
  /// False once it has enough.
  bool add_record(std::string_view record, size_t max_records) {
    if (std::string_view rest = record; !reader_.skip(rest, kMaxJsonDepth)) {
      add_unreadable();
      return true;
    }
    if (update_format_.empty()) update_format_ = form_of(record);
    if (const std::string_view row = row_of(record); row.starts_with('{')) {
      add_value(evidence_, row, 0);
      ++records_;
    }
    return records_ < max_records;
  }

  void add_unreadable() { ++unreadable_; }

  InferredTable table() const {
    InferredTable table = evidence_.table();
    if (table.columns.empty()) throw RunError("the input has no JSON object with a field");
    table.options.emplace_back("update_format", update_format_);
    if (unreadable_ != 0) {
      table.notes.push_back(fmt::format(
          "Records that are not JSON objects will be rejected; the sample has {}.", unreadable_));
    }
    return table;
  }

 private:
  /// Empty if there is none.
  std::string_view member(std::string_view object, std::string_view wanted) {
    std::string_view found;
    for (JsonMembers members(reader_, object); members.next();) {
      if (members.key() == wanted) found = members.value();
    }
    return found;
  }

  std::string_view debezium_payload(std::string_view record) {
    const std::string_view payload = member(record, "payload");
    return payload.starts_with('{') ? payload : record;
  }

  std::string_view enveloped_row(std::string_view record) {
    std::string_view row;
    size_t others = 0;
    for (JsonMembers members(reader_, record); members.next();) {
      const std::string_view name = members.key();
      if (name == "insert" || name == "delete" || name == "update") {
        if (members.value() != "null") row = members.value();
      } else if (name != "table") {
        ++others;
      }
    }
    return others == 0 ? row : std::string_view();
  }

  std::string_view debezium_row(std::string_view record) {
    const std::string_view payload = debezium_payload(record);
    const std::string_view after = member(payload, "after");
    return after.starts_with('{') ? after : member(payload, "before");
  }

  std::string form_of(std::string_view record) {
    if (enveloped_row(record).starts_with('{')) return "insert_delete";
    const bool has_operation = member(debezium_payload(record), "op").size() == 3;
    return has_operation && debezium_row(record).starts_with('{') ? "debezium" : "raw";
  }

  std::string_view row_of(std::string_view record) {
    if (update_format_ == "raw") return record;
    return update_format_ == "debezium" ? debezium_row(record) : enveloped_row(record);
  }

  void add_value(TypeEvidence& evidence, std::string_view value, int depth) {
    if (value[0] == '{' || value[0] == '[') {
      TypeEvidence* elements = value[0] == '[' ? &evidence.add_array() : nullptr;
      if (elements == nullptr) evidence.add_object();
      if (depth > kMaxInferredNesting) return;
      for (JsonMembers members(reader_, value); members.next();) {
        add_value(elements != nullptr ? *elements : evidence.member(members.key()), members.value(),
                  depth + 1);
      }
    } else if (value[0] == '"') {
      value.remove_prefix(1);
      evidence.add_string(*take_json_string(value));
    } else if (value == "null") {
      evidence.add_null();
    } else {
      evidence.add_literal(value);
    }
  }

  JsonReader reader_;
  TypeEvidence evidence_;
  std::string update_format_;
  size_t records_ = 0;
  size_t unreadable_ = 0;
};

}  // namespace

InferredTable infer_json(const Sample& sample) {
  JsonSampler sampler;
  for (std::string_view text : sample.pieces) {
    text = without_byte_order_mark(text);
    for (size_t at = 0; (at = skip_json_separators(text, at)) < text.size();) {
      const auto extent = JsonScanner(false).scan(text.substr(at), !sample.is_cut_off);
      if (!extent) break;
      if (extent->fault != JsonScanner::Fault::None) {
        sampler.add_unreadable();
      } else if (!sampler.add_record(text.substr(at, extent->size), sample.max_records)) {
        return sampler.table();
      }
      at += extent->size;
    }
  }
  return sampler.table();
}

}  // namespace frun
