// Lets Python pass a tensor or a number wherever an op takes an Operand (engine/ops.h).
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "engine/ops.h"

template <>
struct nanobind::detail::type_caster<acerlab::Operand> {
  using Value = acerlab::Operand;
  static constexpr auto Name = const_name("Tensor | float");  // NOLINT(readability-identifier-naming)
  template <class>
  using Cast = const Value&;
  template <class>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    if (acerlab::Tensor tensor; try_cast(source, tensor, false)) {
      value = std::move(tensor);
      return true;
    }
    std::int64_t whole = 0;
    value.is_whole = PyIndex_Check(source.ptr()) != 0 && try_cast(source, whole, true);
    return try_cast(source, value.number);
  }
  explicit operator const Value&() const { return value; }

  Value value{0.0F};
};
