#include "transports/kinetica/record_json.hpp"

#include <algorithm>
#include <cmath>

#include "core/data/calendar.hpp"
#include "core/data/column_matcher.hpp"
#include "core/data/json_syntax.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"

namespace frun {

void append_json_bytes(std::string& out, std::string_view bytes) {
  const size_t start = out.size();
  out.resize(start + 2 + 4 * bytes.size() + kMaxScalarTextSize);
  out.resize(write_json_bytes(&out[start], bytes) - out.data());
}

KineticaJson::KineticaJson(const KineticaType& type, const Schema& table) {
  const ColumnMatcher matcher(table);
  for (const KineticaColumn& column : type.columns) {
    const std::optional<size_t> target = matcher.find(column.name);
    members_.push_back({(members_.empty() ? '{' : ',') + json_quoted(column.name) + ':',
                        form_of(column, target ? table[*target].type : DataType()), column.nullable,
                        column.has("primary_key")});
  }
}

KineticaJson::Form KineticaJson::form_of(const KineticaColumn& column, const DataType& wanted) {
  switch (column.base) {
    case KineticaBase::Int:
      return column.has("boolean") && !wanted.is_numeric() ? Form::Boolean : Form::Integer;
    case KineticaBase::Long: {
      const bool is_time =
          wanted.is_timestamp() || (column.has("timestamp") && !wanted.is_numeric());
      return is_time ? Form::Timestamp : Form::Integer;
    }
    case KineticaBase::Float: return Form::Float;
    case KineticaBase::Double: return Form::Double;
    case KineticaBase::Bytes: return Form::Bytes;
    default:
      return (column.has("json") || column.has("array")) && !wanted.is_text() ? Form::Json
                                                                              : Form::Text;
  }
}

std::string_view KineticaJson::convert(std::string_view record) {
  KineticaReader in(record);
  line_.clear();
  key_.clear();
  for (const Member& member : members_) {
    const size_t start = line_.size();
    line_ += member.opening;
    const int64_t branch = member.nullable ? in.next<int64_t>() : 0;
    if (branch != 0 && branch != 1) throw KineticaWireError();
    if (branch == 0) {
      add_value(member.form, in);
    } else {
      line_ += "null";
    }
    if (member.is_key) key_.append(line_, start);
  }
  in.expect_end();
  return line_ += '}';
}

void KineticaJson::add_value(Form form, KineticaReader& in) {
  char text[kMaxScalarTextSize];
  const auto add_scalar = [&](const char* end, bool quoted = false) {
    if (quoted) return add_text({text, end});
    line_.append(text, end - text);
  };
  switch (form) {
    case Form::Integer: return add_scalar(write_integer(text, in.next<int64_t>()));
    case Form::Boolean: return add_scalar(write_boolean(text, in.next<int64_t>() != 0));
    case Form::Timestamp: {
      const auto millis = in.next<int64_t>();
      const bool fits = millis >= kMinTimestamp / 1000 && millis <= kMaxTimestamp / 1000;
      return add_scalar(fits ? write_timestamp(text, millis * 1000) : write_integer(text, millis),
                        true);
    }
    case Form::Float:
    case Form::Double: {
      const bool narrow = form == Form::Float;
      const double value = narrow ? in.next<float>() : in.next<double>();
      return add_scalar((narrow ? write_real : write_double)(text, value), !std::isfinite(value));
    }
    case Form::Text: return add_text(in.next<std::string_view>());
    case Form::Json: return add_json(in.next<std::string_view>());
    case Form::Bytes: return append_json_bytes(line_, in.next<std::string_view>());
  }
}

void KineticaJson::add_text(std::string_view text) {
  const auto reserve = [this](const char* at, size_t size) {
    const size_t used = at - line_.data();
    line_.resize(used + size);
    return &line_[used];
  };
  line_ += '"';
  const char* end = write_json_escaped(line_.data() + line_.size(), text, reserve);
  line_.resize(end - line_.data());
  line_ += '"';
}

void KineticaJson::add_json(std::string_view text) {
  // Anything but one value could pass for other columns or records.
  std::string_view rest = text;
  if (!checker_.skip(rest, kMaxValueNesting) || !std::ranges::all_of(rest, is_json_space)) {
    return add_text(text);
  }
  for (const char c : text) line_ += is_json_space(c) ? ' ' : c;
}

}  // namespace frun
