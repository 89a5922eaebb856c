#include "core/runtime/rejects_file.hpp"

#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <unistd.h>
#include <utf8proc.h>

#include "core/data/error.hpp"
#include "core/runtime/warnings.hpp"

namespace frun {
namespace {

constexpr uint64_t kRejectsShown = 5;
constexpr size_t kExcerptBytes = 300;

/// With U+FFFD for each byte that is not part of a character.
std::string as_valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    utf8proc_int32_t code_point = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code_point);
    valid += size > 0 ? text.substr(0, size) : "\uFFFD";
    text.remove_prefix(size > 0 ? size : 1);
  }
  return valid;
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

std::string one_line(std::string_view text) {
  std::string line = as_valid_utf8(text.substr(0, kExcerptBytes));
  for (char& c : line) {
    if (static_cast<unsigned char>(c) < ' ') c = ' ';
  }
  return text.size() > kExcerptBytes ? line + "..." : line;
}

void RejectsFile::append(std::span<const Reject> rejects) {
  if (rejects.empty()) return;
  rapidjson::StringBuffer lines;
  for (const Reject& reject : rejects) {
    if (count_ < kRejectsShown) show(reject);
    if (count_++ == kRejectsShown) {
      warn("more rejected records go only to " + path_.string(), secrets_);
    }
    append_line(reject, secrets_, lines);
  }
  write({lines.GetString(), lines.GetSize()});
}

void RejectsFile::show(const Reject& reject) const {
  warn(fmt::format("{}: rejected a record at {}: {}\n  {}", reject.connector, reject.position,
                   one_line(reject.reason), one_line(reject.record)),
       secrets_);
}

void RejectsFile::write(std::string_view bytes) {
  if (!file_)
    file_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  while (!bytes.empty()) {
    const ssize_t written = file_ ? ::write(file_.get(), bytes.data(), bytes.size()) : -1;
    if (written < 0) throw_system_error("cannot write the rejects file " + path_.string());
    bytes.remove_prefix(written);
  }
}

}  // namespace frun
