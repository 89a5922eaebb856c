#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "formats/xml/xml_markup.hpp"
#include "formats/xml/xml_names.hpp"
#include "formats/xml/xml_path.hpp"

namespace frun {

/// How many elements may enclose one another: around a record, and in one.
inline constexpr size_t kMaxXmlNesting = 256;
/// Of a DOCTYPE, and of the start tags around a record.
inline constexpr size_t kMaxXmlContextBytes = size_t{256} << 10;

/// What is known between two records of a stream of documents.
struct XmlPlace {
  /// What the document's declaration names.
  std::string encoding;
  std::string doctype;
  /// Those of the open elements, one after the other.
  std::string start_tags;
  bool has_record = false;
  /// The name of some element below the root that is no record.
  std::string other_element;

  static auto fields(auto& self) {
    return std::tie(self.encoding, self.doctype, self.start_tags, self.has_record,
                    self.other_element);
  }
};

/// An element that the steps lead to, or a fault outside any.
struct XmlUnit {
  std::string_view text;
  /// Empty for an element.
  std::string fault;
  /// It holds an element of its own name.
  bool nests = false;
  /// The fault is such that nothing after it can be read.
  bool is_fatal = false;
};

/// Finds the elements that a plain path leads to, in any number of documents, from their tags
/// alone.
class XmlScanner {
 public:
  /// What follows a text.
  enum class Ending : uint8_t {
    GoesOn,  ///< Anything, so its last markup may not be whole.
    AtCut,   ///< The rest of the stream, from where a scanner stopped.
    Ends,
  };

  /// `steps` and `prefixes` outlive it.
  XmlScanner(std::span<const XmlRecordPath::Step> steps, const XmlPrefixes& prefixes,
             const XmlPlace& place = {});

  /// Takes the next unit, and what comes before it, from the front of `text`. Without one, it
  /// leaves what follows the last whole markup; the next call must then start with that.
  std::optional<XmlUnit> next(std::string_view& text, Ending ending);

  /// Where the last unit stands.
  const XmlPlace& place() const { return place_; }
  /// The tags that would end the open elements.
  std::string end_tags() const;
  size_t depth() const { return open_.size(); }

 private:
  struct Open {
    /// Of its tag in `start_tags`.
    size_t offset;
    /// Bit `i`: its children are candidates for step `i`.
    uint32_t steps;
  };

  std::optional<XmlUnit> take_markup(const XmlMarkup& markup);
  std::optional<XmlUnit> enter(const XmlMarkup& tag, uint32_t steps);
  std::optional<XmlUnit> leave(const XmlMarkup& tag);
  std::optional<XmlUnit> end_text(std::string_view& text);
  XmlUnit take_element(std::string_view& text, size_t size);
  /// The steps that the children of `tag` are candidates for. The bit after the last marks a
  /// record.
  uint32_t steps_within(const XmlMarkup& tag) const;
  bool has_name(const XmlMarkup& tag, std::string_view name) const;
  std::string_view tag_of(size_t level) const;
  void start_document();

  std::span<const XmlRecordPath::Step> steps_;
  const XmlPrefixes* prefixes_;
  XmlPlace place_;
  std::vector<Open> open_;
  /// For an element whose end has not come yet.
  std::optional<XmlEndSearch> search_;
};

}  // namespace frun
