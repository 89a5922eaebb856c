#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/connector/input_format.hpp"
#include "core/connector/mapping.hpp"
#include "formats/xml/xml_parser.hpp"

namespace frun {

struct XmlOptions : MappingOptions {
  std::optional<XmlRecordPath> record_path;
  XmlPrefixes prefixes;

  /// Before the columns' paths have a say.
  XmlLayout layout() const;
};

/// What the framer and the decoders of one input share. Immutable.
struct XmlTable {
  XmlTable(const XmlOptions& options, const DecodeTarget& table);

  Mapping mapping;
  DecodeTarget target;
  XmlLayout layout;
  /// For each column; nothing for one that matches by a name.
  std::vector<std::optional<XmlColumnPath>> paths;
};

/// For a byte stream, it decodes the one chunk that starts at `place`.
std::shared_ptr<const Decoder> make_xml_decoder(std::shared_ptr<const XmlTable> table,
                                                XmlPlace place, XmlScanner::Ending ending);

}  // namespace frun
