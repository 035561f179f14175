#include "app/json.h"

#include <nlohmann/json.hpp>

namespace acerlab::app {
namespace {

using OrderedTree = nlohmann::ordered_json;

struct Convert {
  OrderedTree operator()(const auto& scalar) const { return scalar; }

  OrderedTree operator()(const Json& object) const {
    OrderedTree tree = OrderedTree::object();
    for (const auto& [name, field] : object.fields) tree[name] = std::visit(*this, field);
    return tree;
  }

  OrderedTree operator()(const std::shared_ptr<const Json>& object) const { return (*this)(*object); }

  OrderedTree operator()(const std::vector<Json>& objects) const {
    OrderedTree tree = OrderedTree::array();
    for (const Json& object : objects) tree.push_back((*this)(object));
    return tree;
  }
};

}  // namespace

Json& Json::add(std::string name, Field field) {
  fields.emplace_back(std::move(name), std::move(field));
  return *this;
}

// A path need not be UTF-8, but JSON must be.
std::string Json::text() const {
  return Convert()(*this).dump(-1, ' ', false, OrderedTree::error_handler_t::replace);
}

}  // namespace acerlab::app
