#pragma once

#include <functional>
#include <optional>
#include <pugixml.hpp>
#include <span>
#include <string>
#include <vector>

#include "core/connector/transcoder.hpp"
#include "formats/xml/xml_entities.hpp"
#include "formats/xml/xml_scanner.hpp"

namespace frun {

/// How records are found, and how much of their document must be parsed with them.
struct XmlLayout {
  XmlRecordPath path;
  XmlPrefixes prefixes;
  XmlReach reach = XmlReach::Record;
  /// An XPath may look at text nodes.
  bool needs_text_nodes = false;
  /// The `encoding` option has been applied, so a document's own is out of date.
  bool is_transcoded = false;

  bool takes_whole_documents() const { return reach == XmlReach::Document || path.steps.empty(); }
  XmlScanner scanner(const XmlPlace& place = {}) const;
};

struct XmlRecord {
  pugi::xml_node element;
  /// As the input has it; or the element around it that was parsed, where that cannot be told.
  std::string_view text;
};

/// Parses the records of texts, many to a call of pugixml, on one thread.
class XmlParser {
 public:
  /// They are called in the order of the input. Elements are valid during the call.
  using TakeRecords = std::function<void(std::span<const XmlRecord>)>;
  using TakeFault = std::function<void(std::string_view text, std::string fault)>;

  XmlParser(const XmlLayout& layout, TakeRecords take_records, TakeFault take_fault)
      : layout_(layout),
        take_records_(std::move(take_records)),
        take_fault_(std::move(take_fault)) {}

  /// `text` must stay until `flush`.
  void read(XmlScanner& scanner, std::string_view text, XmlScanner::Ending ending);
  void flush();

 private:
  /// An element that waits in `pending_`.
  struct Waiting {
    std::string_view text;
    size_t size = 0;
  };

  void add(const XmlScanner& scanner, const XmlUnit& unit);
  bool append(const XmlPlace& place, std::string_view text, std::string& out);
  bool transcode(const std::string& encoding, std::string& out, size_t from);
  /// `source` is that of `elements`, with their entities replaced. False, with `fault_`, if any of
  /// them is malformed.
  bool parse(std::string_view source, std::span<const Waiting> elements);
  void select_records(const Waiting& within);
  void rename(pugi::xml_node element);

  const XmlLayout& layout_;
  TakeRecords take_records_;
  TakeFault take_fault_;
  XmlEntities entities_;
  std::string encoding_;
  std::optional<Transcoder> transcoder_;

  std::string pending_;
  std::vector<Waiting> waiting_;
  /// The records are to be found in the one waiting element by XPath.
  bool selects_ = false;
  /// The elements around the waiting ones, if they are needed: as written, and ready to parse.
  std::string start_tags_;
  std::string opening_;
  std::string closing_;
  size_t depth_ = 0;

  std::string buffer_;
  pugi::xml_document document_;
  std::vector<XmlRecord> records_;
  /// The URIs that the open elements declare for each prefix.
  std::map<std::string, std::vector<std::string_view>, std::less<>> scopes_;
  std::string name_;
  std::string fault_;
};

/// The node after `node` in document order, within `root`; or none. Keeps count of `depth`.
inline pugi::xml_node next_xml_node(pugi::xml_node node, pugi::xml_node root, size_t& depth) {
  if (const pugi::xml_node child = node.first_child()) {
    ++depth;
    return child;
  }
  for (; node != root; node = node.parent(), --depth) {
    if (const pugi::xml_node sibling = node.next_sibling()) return sibling;
  }
  return {};
}

}  // namespace frun
