// Parses untrusted JSON and writes JSON. No public header may include this: users need not have nlohmann.
#pragma once

#include <nlohmann/json.hpp>

namespace acerlab {

/// Drops values nested deeper than any of our formats need, since copying or printing them could overflow the
/// stack. Invalid JSON throws nlohmann's exception if `throws`, and otherwise returns a discarded value.
template <class Tree = nlohmann::json>
Tree parse_json(auto&& text, bool throws) {
  constexpr int kDeepest = 32;
  const auto keep = [](int depth, Tree::parse_event_t /*event*/, const Tree& /*value*/) {
    return depth <= kDeepest;
  };
  return Tree::parse(text, keep, throws);
}

/// Serialises `tree`, on one line unless `indent` is given. Invalid UTF-8, which a path may contain, becomes
/// U+FFFD, and a non-finite number becomes null.
std::string json_text(const auto& tree, int indent = -1) {
  return tree.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace acerlab
