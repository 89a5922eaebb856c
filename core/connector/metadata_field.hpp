#pragma once

#include <cstdint>
#include <string>

namespace frun {

/// A member of CONNECTOR_METADATA(), which a transport or a format offers.
struct MetadataField {
  enum class Kind : uint8_t {
    Text,        ///< VARCHAR: `text`.
    Partition,   ///< INT. This and the next come from the MessagePosition.
    Offset,      ///< BIGINT
    Timestamp,   ///< TIMESTAMP. This and the next three come from the Envelope.
    Key,         ///< VARBINARY
    HeaderMap,   ///< MAP<VARCHAR, VARBINARY>, with the last value of each name.
    HeaderList,  ///< See `header_list_type`.
    SchemaId,    ///< INT UNSIGNED: the four big-endian bytes after a message's first.
    IsDelete,    ///< TRUE for a row that stands for a delete, and else NULL.
  };

  std::string name;
  Kind kind = Kind::Text;
  std::string text;
};

/// A member that a transport would offer, were `option` on.
struct WithheldMetadata {
  std::string name;
  std::string option;
};

}  // namespace frun
