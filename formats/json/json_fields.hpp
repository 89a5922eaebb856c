#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "core/connector/mapping.hpp"

namespace frun {

/// Mapping::field, which allocates, with a memory of its answers. For one thread.
class JsonFields {
 public:
  JsonFields(const Mapping& mapping, size_t columns) : mapping_(mapping) {
    for (size_t i = 0; i < columns; ++i) has_positions_ |= mapping.rule(i).index.has_value();
  }

  const Mapping& mapping() const { return mapping_; }
  /// Some column takes a field by its position.
  bool has_positions() const { return has_positions_; }

  /// The result lives as long as this.
  const Routes& routes(std::string_view key, size_t position) {
    if (!has_positions_) position = 0;
    if (const auto known = known_.find(Place<std::string_view>{key, position});
        known != known_.end()) {
      return known->second;
    }
    return known_[{std::string(key), position}] = mapping_.field(key, position);
  }

 private:
  template <class Key>
  using Place = std::pair<Key, size_t>;
  using PlaceView = Place<std::string_view>;

  struct Hash {
    using is_transparent = void;
    size_t operator()(const PlaceView& place) const {
      return std::hash<std::string_view>()(place.first) + place.second;
    }
  };
  struct Equal : std::equal_to<PlaceView> {
    using is_transparent = void;
  };

  const Mapping& mapping_;
  bool has_positions_ = false;
  std::unordered_map<Place<std::string>, Routes, Hash, Equal> known_;
};

}  // namespace frun
