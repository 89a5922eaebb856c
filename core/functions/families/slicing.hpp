#pragma once

#include "core/functions/characters.hpp"
#include "core/functions/registry.hpp"

// The functions that cut and join strings, which count Characters, and binary values, which count
// Bytes. Positions count from 1.

namespace frun {

inline DataType unlimited_type_of(const DataType& type) {
  return type.is_text() ? kVarcharType : kVarbinaryType;
}

/// The units from number `begin` up to number `end`, counting from 0; those that exist.
template <class Unit>
std::string_view slice(std::string_view text, int128 begin, int128 end) {
  const auto within = [&](int128 at) { return std::clamp<int128>(at, 0, text.size()); };
  const int64_t count = within(end) - within(begin);
  text.remove_prefix(Unit::offset(text, within(begin)));
  return text.substr(0, Unit::offset(text, count));
}

template <class Unit>
std::string_view slice_from(std::string_view text, int128 begin) {
  return slice<Unit>(text, begin, text.size());
}

template <class Unit>
ExprPtr bind_length(CallBuilder& call) {
  return call.strict(kIntegerType, [](std::string_view text) { return Unit::count(text); });
}

template <class Unit>
ExprPtr bind_left(CallBuilder& call) {
  return call.strict(unlimited_type_of(call.type(0)), [](std::string_view text, int64_t count) {
    return text.substr(0, Unit::offset(text, count));
  });
}

template <class Unit>
ExprPtr bind_right(CallBuilder& call) {
  return call.strict(unlimited_type_of(call.type(0)), [](std::string_view text, int64_t count) {
    return slice_from<Unit>(text, int128{Unit::count(text)} - count);
  });
}

template <class Unit>
ExprPtr bind_substring(CallBuilder& call) {
  const DataType type = unlimited_type_of(call.type(0));
  if (call.args.size() == 2) {
    return call.strict(type, [](std::string_view text, int64_t start) {
      return slice_from<Unit>(text, int128{start} - 1);
    });
  }
  return call.strict(type, [](std::string_view text, int64_t start, int64_t count) {
    // Binary values count from their first byte, even if `start` lies before it.
    const int128 begin = int128{std::is_same_v<Unit, Bytes> && start < 1 ? 1 : start} - 1;
    return slice<Unit>(text, begin, begin + count);
  });
}

/// As SUBSTRING, but a negative start counts from the end, and 0 is 1.
template <class Unit>
ExprPtr bind_substr(CallBuilder& call) {
  const DataType type = unlimited_type_of(call.type(0));
  const auto substr = [](std::string_view text, int64_t start, int64_t count) {
    const int128 begin = start < 0 ? Unit::count(text) + start : std::max<int64_t>(start - 1, 0);
    return slice<Unit>(text, begin, begin + count);
  };
  if (call.args.size() == 3) return call.strict(type, substr);
  return call.strict(type, [substr](std::string_view text, int64_t start) {
    return substr(text, start, INT64_MAX);
  });
}

template <class Unit>
ExprPtr bind_position(CallBuilder& call) {
  return call.strict(kIntegerType, [](std::string_view needle, std::string_view text) {
    const size_t at = text.find(needle);
    return at == std::string_view::npos ? 0 : Unit::count(text.substr(0, at)) + 1;
  });
}

template <class Unit>
ExprPtr bind_overlay(CallBuilder& call) {
  const DataType type = unlimited_type_of(call.type(0));
  const auto overlay = [](StringBuffer& out, std::string_view text, std::string_view part,
                          int64_t start, int64_t count) {
    if (start < 1) return text;
    out.append(slice<Unit>(text, 0, start - 1));
    out.append(part);
    out.append(slice_from<Unit>(text, int128{start} - 1 + std::max<int64_t>(count, 0)));
    return out.view();
  };
  if (call.args.size() == 4) return call.strict(type, overlay);
  return call.strict(type, [overlay](StringBuffer& out, std::string_view text,
                                     std::string_view part, int64_t start) {
    return overlay(out, text, part, start, Unit::count(part));
  });
}

/// Joins all arguments; NULL if any is.
ExprPtr bind_concat(CallBuilder& call);

}  // namespace frun
