#pragma once

#include <map>
#include <stdexcept>

#include "core/functions/call_builder.hpp"

namespace frun {

/// A string argument in the form that a function works with, such as a compiled pattern. A
/// constant is prepared once, when the call is bound. Other values are prepared once for each
/// batch, in that batch's copy of the function.
template <class T>
class Prepared {
 public:
  /// Makes a `T(text, options...)`, which throws std::invalid_argument with the cause if it must.
  /// That refuses a constant argument.
  template <class... Options>
  Prepared(const CallBuilder& call, size_t index, Options... options)
      : prepare_(
            [=](std::string_view text) { return std::make_shared<const T>(text, options...); }) {
    const std::optional<std::string_view> text = call.text_constant(index);
    try {
      if (text) constant_ = prepare_(*text);
    } catch (const std::invalid_argument& error) {
      call.refuse(error.what());
    }
  }

  bool can_fail() const { return constant_ == nullptr; }

  /// Null if `text` is invalid.
  const T* get(std::string_view text) {
    return constant_ ? constant_.get() : find_or_prepare(text);
  }

 private:
  [[gnu::noinline]] const T* find_or_prepare(std::string_view text) {
    const auto found = seen_.find(text);
    if (found != seen_.end()) return found->second.get();
    if (seen_.size() == kMaxSeen) seen_.clear();
    std::shared_ptr<const T>& prepared = seen_[std::string(text)];
    try {
      prepared = prepare_(text);
    } catch (const std::invalid_argument&) {
      return nullptr;
    }
    return prepared.get();
  }

  static constexpr size_t kMaxSeen = 64;

  std::function<std::shared_ptr<const T>(std::string_view)> prepare_;
  std::shared_ptr<const T> constant_;
  std::map<std::string, std::shared_ptr<const T>, std::less<>> seen_;
};

}  // namespace frun
