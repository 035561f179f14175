// The object that --json prints.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace acerlab::app {

/// Its fields keep their order. A number that is not finite is written as null.
struct Json {
  using Field = std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, std::vector<Json>,
                             std::shared_ptr<const Json>>;

  Json& add(std::string name, Field field);
  /// On one line.
  std::string text() const;

  std::vector<std::pair<std::string, Field>> fields;
};

}  // namespace acerlab::app
