// Reading JSON that comes from outside, and writing it. Only source files may include this, since users need
// not have the library.
#pragma once

#include <nlohmann/json.hpp>

namespace acerlab {

/// Leaves out whatever lies deeper than in any format here, since copying or printing it could overflow the
/// stack. Text that is not JSON throws the library's exception, or else gives a value that `is_discarded`.
template <class Tree = nlohmann::json>
Tree parse_json(auto&& text, bool throws) {
  constexpr int kDeepest = 32;
  const auto keep = [](int depth, Tree::parse_event_t /*event*/, const Tree& /*value*/) {
    return depth <= kDeepest;
  };
  return Tree::parse(text, keep, throws);
}

/// On one line unless there is an `indent`. Bytes that are not UTF-8, as a path may have, become U+FFFD, and
/// a number that is not finite becomes null.
std::string json_text(const auto& tree, int indent = -1) {
  return tree.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace acerlab
