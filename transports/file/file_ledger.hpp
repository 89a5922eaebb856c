#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/connector/source.hpp"
#include "transports/file/input_file.hpp"

namespace frun {

/// How far each file of a glob has been read. It is kept in the input's notes, one for each file.
class FileLedger {
 public:
  struct Entry {
    enum class State : uint8_t {
      Reading,     ///< The input's position may be further on than `position`.
      Unfinished,  ///< More is to come.
      Finished,
    };

    /// Empty once the file has been seen to leave.
    std::string name;
    /// As it was before the last reading.
    FileStatus status;
    State state = State::Unfinished;
    StreamPosition position;
    /// Its `name`, once that is empty.
    std::string former_name;
    /// A compressed copy has gone on from `position`.
    bool has_copy = false;

    static auto fields(auto& self) {
      return std::tie(self.name, self.status, self.state, self.position, self.former_name,
                      self.has_copy);
    }
  };

  FileLedger(const InputPosition& position, Feed& feed);

  /// Entries stay where they are until they are erased, or others depart.
  const Entry* with_id(const std::string& id) const;
  const Entry* with_name(const std::string& name) const;
  /// The names that start with `prefix`.
  std::vector<std::string> names(const std::string& prefix = {}) const;
  /// The ids of the departed, oldest first. Some may have turned up or been erased since.
  const std::deque<std::string>& departed() const { return departed_; }

  /// Replaces the entry with its id. Another that had its name departs.
  void put(Entry entry);
  void erase(const std::string& id);
  void note_copy(const std::string& id);
  /// The file has lost this name. It is remembered for a while, since it may turn up under another.
  void depart(const std::string& name);

 private:
  Feed& feed_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> ids_by_name_;
  std::deque<std::string> departed_;
};

}  // namespace frun
