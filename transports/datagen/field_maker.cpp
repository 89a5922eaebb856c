#include "transports/datagen/field_maker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/data/text.hpp"
#include "core/data/variant.hpp"
#include "transports/alphanumeric.hpp"
#include "transports/datagen/listed_value.hpp"
#include "transports/datagen/phrase.hpp"

namespace frun {
namespace {

constexpr int64_t kUsualTextEnd = 25;
constexpr int64_t kUsualCollectionEnd = 5;

void check_settings_fit(const Field& field, const FieldSettings& settings) {
  const DataType& type = field.type;
  const auto refuse = [&](const char* name, const char* fitting) {
    settings.fail(name, fmt::format("this \"{}\" is for {}, and \"{}\" is {}", name, fitting,
                                    field.name, type.to_string()));
  };
  if (settings.phrase != nullptr && !type.is_text()) refuse("strategy", "text");
  if (!settings.fields.empty() && type.id != TypeId::Row) refuse("fields", "a ROW");
  if (settings.key && type.id != TypeId::Map) refuse("key", "a MAP");
  if (settings.value && type.id != TypeId::Map && type.id != TypeId::Array && !type.is_binary()) {
    refuse("value", "an ARRAY, a MAP or a binary string");
  }
  if (settings.phrase != nullptr && settings.values) {
    settings.fail("values", "a kind of text takes no \"values\"",
                  "pick among them with increment, uniform or zipf");
  }
  if (settings.null_percentage != 0 && !field.nullable) {
    settings.fail("null_percentage", fmt::format("\"{}\" cannot be NULL", field.name));
  }
}

std::vector<std::string> listed_items(const Field& field, const ConfigNode& values) {
  std::vector<std::string> items;
  for (const ConfigNode& value : values.items) {
    ItemWriter item;
    add_listed_value(item, field, value);
    items.emplace_back(item.bytes());
  }
  return items;
}

/// The values of a type that has no range.
std::vector<std::string> fixed_items(TypeId type, Strategy strategy) {
  ItemWriter item;
  if (type != TypeId::Boolean) {
    type == TypeId::Variant ? add_variant_null(item) : item.add_null();
    return {std::string(item.bytes())};
  }
  std::vector<std::string> items;
  for (const bool second : {false, true}) {
    item.clear();
    item.add_boolean(second != (strategy == Strategy::Zipf));
    items.emplace_back(item.bytes());
  }
  return items;
}

}  // namespace

void check_record_bytes(double bytes, const Span& span) {
  if (bytes <= kMaxGeneratedRecordBytes) return;
  throw DiagnosticError(span,
                        fmt::format("a record could have over {} MiB, which is the limit",
                                    kMaxGeneratedRecordBytes >> 20),
                        "narrow the \"range\" of lengths");
}

FieldMaker::FieldMaker(const Field& field, const FieldSettings& settings)
    : type_(field.type), null_percentage_(settings.null_percentage) {
  check_settings_fit(field, settings);
  recipe_ = plan(field, settings);
  check_record_bytes(max_bytes_, settings.span);
}

FieldMaker::Recipe FieldMaker::plan(const Field& field, const FieldSettings& settings) {
  if (settings.values) return plan_listed(listed_items(field, *settings.values), settings);
  switch (type_.id) {
    case TypeId::Null:
    case TypeId::Boolean:
    case TypeId::Variant: return plan_listed(fixed_items(type_.id, settings.strategy), settings);
    case TypeId::Real:
    case TypeId::Double: return RealMaker(type_, settings);
    case TypeId::Char:
    case TypeId::Varchar: return plan_text(settings);
    case TypeId::Binary:
    case TypeId::Varbinary:
      add_member({"a byte", {TypeId::UTinyInt}, false}, settings.value.get(), settings);
      return Bytes{plan_lengths(settings)};
    case TypeId::Array:
      add_member({"an element", type_.element()}, settings.value.get(), settings);
      return Collection{plan_lengths(settings)};
    case TypeId::Map:
      add_member({"a key", type_.key(), false}, settings.key.get(), settings);
      add_member({"a value", type_.value()}, settings.value.get(), settings);
      return Collection{plan_lengths(settings)};
    case TypeId::Row: {
      const auto matched = match_settings(type_.fields(), settings.fields, settings.span);
      for (size_t i = 0; i < matched.size(); ++i) {
        add_member(type_.fields()[i], &matched[i], settings);
      }
      return Row{};
    }
    default: return ExactMaker(type_, settings);
  }
}

FieldMaker::Recipe FieldMaker::plan_listed(std::vector<std::string> items,
                                           const FieldSettings& settings) {
  max_bytes_ += static_cast<double>(std::ranges::max(items, {}, &std::string::size).size());
  const Picker picker(settings, items.size());
  return Listed{std::move(items), picker};
}

FieldMaker::Recipe FieldMaker::plan_text(const FieldSettings& settings) {
  if (settings.strategy == Strategy::Increment) return Counter{settings.scale};
  const ExactMaker lengths = ExactMaker::of_lengths(settings, kUsualTextEnd);
  const Phrase* phrase = settings.phrase;
  max_bytes_ += phrase != nullptr ? phrase->max_bytes(lengths.longest()) : lengths.longest();
  return Text{lengths, phrase};
}

ExactMaker FieldMaker::plan_lengths(const FieldSettings& settings) {
  const ExactMaker lengths = ExactMaker::of_lengths(settings, kUsualCollectionEnd);
  double entry_bytes = 0;
  for (const FieldMaker& member : members_) entry_bytes += member.max_bytes_;
  max_bytes_ = sizeof(int64_t) + lengths.longest() * (type_.is_binary() ? 1 : entry_bytes);
  return lengths;
}

void FieldMaker::add_member(const Field& field, const FieldSettings* settings,
                            const FieldSettings& owner) {
  const FieldSettings defaults{.span = owner.span};
  max_bytes_ += members_.emplace_back(field, settings != nullptr ? *settings : defaults).max_bytes_;
  check_record_bytes(max_bytes_, owner.span);
}

Column FieldMaker::column(uint64_t key, Ticket records) const {
  ColumnBuilder column(type_.physical(), records.count);
  const auto fill = [&](auto store) {
    for (size_t row = 0; row < records.count; ++row) {
      const uint64_t index = records.first + row;
      Random random(key, index);
      draws_null(random) ? column.set_null(row) : store(row, index, random);
    }
    return column.finish(records.count);
  };
  if (const auto* exact = std::get_if<ExactMaker>(&recipe_)) {
    const bool is_wide = type_.physical() == Physical::Int128;
    return fill([&](size_t row, uint64_t index, Random& random) {
      const int128 value = exact->make(index, random);
      is_wide ? column.set(row, value) : column.set(row, static_cast<int64_t>(value));
    });
  }
  if (const auto* real = std::get_if<RealMaker>(&recipe_)) {
    return fill([&](size_t row, uint64_t index, Random& random) {
      column.set(row, real->make(index, random));
    });
  }
  if (const auto* listed = std::get_if<Listed>(&recipe_)) {
    return fill([&](size_t row, uint64_t index, Random& random) {
      store_item(column, row, type_, listed->pick(index, random));
    });
  }
  Scratch scratch;
  if (!type_.is_nested()) {
    return fill([&](size_t row, uint64_t index, Random& random) {
      column.set_string(row, text(index, random, scratch));
    });
  }
  return fill([&](size_t row, uint64_t index, Random& random) {
    scratch.item.clear();
    add_present_item(index, random, scratch);
    column.set_string(row, scratch.item.bytes());
  });
}

std::string_view FieldMaker::text(uint64_t index, Random& random, Scratch& scratch) const {
  std::string& out = scratch.text;
  const auto room = [&](size_t size) {
    if (out.size() < size) out.resize(size);
    return out.data();
  };
  if (const auto* counter = std::get_if<Counter>(&recipe_)) {
    char* start = room(kMaxScalarTextSize);
    const int128 number = int128{index} * counter->scale;
    return {start, write_decimal(start, number, 0, false)};
  }
  if (const auto* bytes = std::get_if<Bytes>(&recipe_)) {
    const auto size = static_cast<size_t>(bytes->lengths.make(index, random));
    char* start = room(size);
    for (size_t i = 0; i < size; ++i) start[i] = members_.front().byte(i, random);
    return {start, size};
  }
  const Text& recipe = std::get<Text>(recipe_);
  const auto length = static_cast<size_t>(recipe.lengths.make(index, random));
  if (recipe.phrase == nullptr) {
    write_alphanumeric(room(length + kAlphanumericBlock), length, random.next());
    return {out.data(), length};
  }
  out.clear();
  recipe.phrase->append(out, length, random);
  return out;
}

char FieldMaker::byte(uint64_t index, Random& random) const {
  const auto* listed = std::get_if<Listed>(&recipe_);
  return static_cast<char>(listed != nullptr ? listed->pick(index, random).integer()
                                             : std::get<ExactMaker>(recipe_).make(index, random));
}

void FieldMaker::add_item(uint64_t index, Random& random, Scratch& scratch) const {
  draws_null(random) ? scratch.item.add_null() : add_present_item(index, random, scratch);
}

void FieldMaker::add_present_item(uint64_t index, Random& random, Scratch& scratch) const {
  ItemWriter& out = scratch.item;
  if (const auto* exact = std::get_if<ExactMaker>(&recipe_)) {
    out.add_integer(exact->make(index, random));
  } else if (const auto* real = std::get_if<RealMaker>(&recipe_)) {
    out.add_real(canonical(real->make(index, random)));
  } else if (const auto* listed = std::get_if<Listed>(&recipe_)) {
    out.add(listed->pick(index, random));
  } else if (const auto* collection = std::get_if<Collection>(&recipe_)) {
    const size_t start = out.begin_list();
    const auto size = static_cast<size_t>(collection->lengths.make(index, random));
    for (size_t position = 0; position < size; ++position) {
      for (const FieldMaker& member : members_) member.add_item(position, random, scratch);
    }
    type_.id == TypeId::Map ? out.end_map(start) : out.end_list();
  } else if (std::holds_alternative<Row>(recipe_)) {
    out.begin_list();
    for (const FieldMaker& member : members_) member.add_item(index, random, scratch);
    out.end_list();
  } else {
    out.add_string(text(index, random, scratch));
  }
}

}  // namespace frun
