#include "core/runtime/rejects_file.hpp"

#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/data/error.hpp"
#include "core/runtime/terminal_text.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

constexpr uint64_t kRejectsShown = 5;
constexpr size_t kRejectsWriteBytes = size_t{1} << 20;
/// Starts the position of an output's row, and so stands in its line.
constexpr std::string_view kRefusalPlace = "its output of step ";

bool is_refusal_line(std::string_view line) {
  static const std::string kMember = fmt::format(R"(,"position":"{})", kRefusalPlace);
  return line.find(kMember) != std::string_view::npos;
}

void append_line(const Reject& reject, const Secrets& secrets, rapidjson::StringBuffer& out) {
  rapidjson::Writer writer(out);
  const auto member = [&](const char* key, const std::string& text) {
    writer.Key(key);
    writer.String(text.data(), text.size());
  };
  const std::string record = as_valid_utf8(reject.record);
  writer.StartObject();
  member("connector", as_valid_utf8(reject.connector));
  member("position", as_valid_utf8(secrets.redact(reject.position)));
  member("reason", as_valid_utf8(reject.reason));
  member("record", record);
  if (record != reject.record) member("record_base64", absl::Base64Escape(reject.record));
  writer.EndObject();
  out.Put('\n');
}

}  // namespace

void RejectsFile::append(std::span<const Reject> rejects) {
  if (rejects.empty()) return;
  count_ += rejects.size();
  const std::lock_guard lock(mutex_);
  append_lines(rejects, early_lines_);
}

void RejectsFile::append_refused(const std::string& output, std::span<const RefusedRow> rows) {
  std::vector<Reject> rejects;
  for (const auto& [step, reason, record] : rows) {
    rejects.push_back(
        {output, fmt::format("{}{}", kRefusalPlace, step), secrets_.redact(reason), record});
  }
  refused_ += rows.size();
  const std::lock_guard lock(mutex_);
  append_lines(rejects, early_refusals_);
  sync();
}

void RejectsFile::append_lines(std::span<const Reject> rejects, LineHashes& known) {
  rapidjson::StringBuffer lines;
  const auto flush = [&] {
    write({lines.GetString(), lines.GetSize()});
    lines.Clear();
  };
  for (const Reject& reject : rejects) {
    if (lines.GetSize() >= kRejectsWriteBytes) flush();
    const size_t start = lines.GetSize();
    append_line(reject, secrets_, lines);
    const std::string_view line(lines.GetString() + start, lines.GetSize() - start);
    if (!known.empty() && known.extract(Fingerprint::of(line).hash)) {
      lines.Pop(line.size());
      continue;
    }
    if (shown_ < kRejectsShown) show(reject);
    if (shown_++ == kRejectsShown) {
      warn("more rejected records go only to " + path_.string(), secrets_);
    }
  }
  flush();
}

void RejectsFile::write(std::string_view lines) {
  try {
    file().append(lines);
  } catch (const RunError& error) {
    throw RunError(
        fmt::format("{}\n  hint: that is the rejects file; --rejects names another", error.what()));
  }
}

void RejectsFile::resume(const RejectsMark& mark) {
  constexpr size_t kReadBytes = size_t{1} << 20;
  const std::lock_guard lock(mutex_);
  count_ = mark.unreported;
  const std::unique_ptr<File> written = open_for_reading();
  if (!written) return;
  const bool is_same_file = mark.file.is_in(written.get());
  if (is_same_file) early_lines_.insert(mark.early_lines.begin(), mark.early_lines.end());

  uint64_t offset = is_same_file ? mark.file.size : 0;
  std::string rest;
  for (std::string more; !(more = written->read(offset, kReadBytes)).empty();
       offset += more.size()) {
    size_t end = rest.size();
    rest += more;
    size_t start = 0;
    for (; (end = rest.find('\n', end)) != std::string::npos; start = ++end) {
      const std::string_view line = std::string_view(rest).substr(start, end + 1 - start);
      (is_refusal_line(line) ? early_refusals_ : early_lines_).insert(Fingerprint::of(line).hash);
    }
    rest.erase(0, start);
  }
  // A crash cut this line off, and it will come again.
  if (!rest.empty()) file().truncate(offset - rest.size());
}

std::unique_ptr<File> RejectsFile::sync() {
  std::unique_ptr<File> written = open_for_reading();
  if (written) {
    written->sync();
    files_.sync_folder(path_.parent_path());
  }
  return written;
}

RejectsMark RejectsFile::checkpoint() {
  const std::lock_guard lock(mutex_);
  const std::unique_ptr<File> written = sync();
  return {FileMark::at(written.get(), written ? written->size() : 0),
          {early_lines_.begin(), early_lines_.end()},
          total()};
}

void RejectsFile::show(const Reject& reject) const {
  warn(fmt::format("{}: rejected a record at {}: {}\n  {}", reject.connector, reject.position,
                   one_line(reject.reason), one_line(reject.record)),
       secrets_);
}

File& RejectsFile::file() {
  if (!file_) file_ = files_.open(path_, FileSystem::Mode::AppendPrivate);
  return *file_;
}

std::unique_ptr<File> RejectsFile::open_for_reading() const {
  return is_special_file(path_) ? nullptr : files_.open(path_, FileSystem::Mode::Read);
}

}  // namespace frun
