// Exceptions for a caller's mistakes. All other failures throw std::runtime_error.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace acerlab {

/// A bad file or setting. The message is one line that names the cause and, where there is one, the remedy.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  /// Formats the message with fmt.
  template <class First, class... Rest>
  InputError(fmt::format_string<First, Rest...> message, First&& first, Rest&&... rest)
      : runtime_error(fmt::format(message, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

/// An op was given the wrong shape, type or device. The message names the op and both values.
class TensorError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace acerlab
