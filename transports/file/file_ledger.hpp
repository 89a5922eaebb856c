#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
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

    static auto fields(auto& self) {
      return std::tie(self.name, self.status, self.state, self.position);
    }
  };

  FileLedger(const InputPosition& position, Feed& feed);

  /// Entries stay where they are until they are erased, or others depart.
  const Entry* with_id(const std::string& id) const;
  const Entry* with_name(const std::string& name) const;
  /// The names that start with `prefix`.
  std::vector<std::string> names(const std::string& prefix = {}) const;
  /// The departed files that the one at the path `compressed` may be a copy of, by their paths when
  /// they were last read: "app.log" or "app.log.1" for "app.log.2.gz".
  std::vector<const Entry*> departed_kin(const std::string& compressed) const;

  /// Replaces the entry with its id. Another that had its name departs.
  void put(Entry entry);
  void erase(const std::string& id);
  /// The file has lost this name. It is remembered for a while, since it may turn up under another.
  void depart(const std::string& name);

 private:
  void add_departed(const Entry& entry);
  /// Takes an entry out of the indexes.
  void unlist(const Entry& entry);

  Feed& feed_;
  std::map<std::string, Entry> entries_;
  std::map<std::string, std::string> ids_by_name_;
  /// Oldest first. Some may have turned up since.
  std::deque<std::string> departed_;
  /// The name before rotation and the id of each departed file that was not compressed.
  std::set<std::pair<std::string, std::string>> departed_logs_;
};

}  // namespace frun
