#pragma once

#include "transports/datagen/picker.hpp"

// Constructors throw a DiagnosticError for settings that could give a value outside the type.

namespace frun {

/// Makes the stored values of an integer, DECIMAL, date, time, interval or UUID type.
class ExactMaker {
 public:
  ExactMaker(const DataType& type, const FieldSettings& settings);
  /// Makes lengths, by default below `usual_end`. They take no scale.
  static ExactMaker of_lengths(FieldSettings settings, int64_t usual_end);

  int128 make(uint64_t index, Random& random) const {
    return static_cast<int128>(first_ + stride_ * picker_.pick(index, random));
  }
  /// Of lengths.
  double longest() const { return static_cast<double>(first_ + size_ - 1); }

  struct Domain;
  struct Progression;

 private:
  ExactMaker(const Progression& values, const FieldSettings& settings);

  /// The values are `first_ + stride_ * place`, in two's complement.
  uint128 first_;
  uint128 stride_;
  uint128 size_;
  Picker picker_;
};

/// Makes REAL or DOUBLE values.
class RealMaker {
 public:
  RealMaker(const DataType& type, const FieldSettings& settings);
  double make(uint64_t index, Random& random) const;

 private:
  double rounded(double value) const { return is_float_ ? static_cast<float>(value) : value; }

  Strategy strategy_;
  bool is_float_;
  bool has_range_;
  double scale_;
  double start_ = 0;
  double end_ = 0;
  /// The type's last value before `end_`.
  double last_ = 0;
  std::optional<Zipf> zipf_;
};

}  // namespace frun
