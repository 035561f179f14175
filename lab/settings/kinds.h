// Helpers with which table.cpp declares settings. Each binds a name and its valid values to a field of
// Config, whose initial value is the setting's default.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "lab/settings/config.h"
#include "rl/algorithm.h"

/// Makes an accessor for a field of a Config or a Config::Seed, const or not.
#define ACERLAB_FIELD(name) \
  [](auto& owner) -> auto& { return owner.name; }

namespace acerlab::lab::kinds {

/// A Setting with chainable modifiers.
struct Declared : Setting {
  /// Restricts the setting to algorithms that have the feature.
  Declared needs(rl::Feature feature) && {
    read_by = [feature](const rl::Algorithm& algorithm) { return algorithm.has(feature); };
    return std::move(*this);
  }
  Declared also(std::string other_name) && {
    alias = std::move(other_name);
    return std::move(*this);
  }
  Declared decides(Effect only) && {
    effect = only;
    return std::move(*this);
  }
  Declared located_by(decltype(locate) function) && {
    locate = function;
    return std::move(*this);
  }
};

/// Declares a setting with its own setter and getter. `get` must return something convertible to Value.
Declared custom(Option option, Type type, std::string values, const auto& set, const auto& get) {
  Declared setting{{std::move(option), std::move(values)}};
  setting.type = type;
  setting.set = set;
  setting.get = get;
  return setting;
}

/// Declares a setting that stores `read(value)` in the field.
Declared plain(Option option, Type type, std::string values, auto field, const auto& read) {
  const auto set = [=](Config& config, const Value& value) { field(config) = read(value); };
  return custom(std::move(option), type, std::move(values), set, field);
}

template <class T>
constexpr Type kTypeOf = std::is_integral_v<T> ? Type::kInteger : Type::kReal;

template <class T = int>
Declared number(Option option, Range range, auto field) {
  return plain(std::move(option), kTypeOf<T>, range.text(), field,
               [=](const Value& value) { return value.number<T>(range); });
}

template <class T = int>
Declared numbers(Option option, Range range, auto field) {
  option.takes_list = true;
  return plain(std::move(option), kTypeOf<T>, range.text(), field, [=](const Value& value) {
    std::vector<T> all;
    for (const Value& item : value.items()) all.push_back(item.number<T>(range));
    return all;
  });
}

Declared text(Option option, auto field) {
  return plain(std::move(option), Type::kText, "", field, [](const Value& value) { return value.text(); });
}

/// Declares a list of strings. Commas inside an item also split it.
Declared texts(Option option, auto field) {
  option.takes_list = true;
  return plain(std::move(option), Type::kText, "", field, [](const Value& value) {
    std::vector<std::string> all;
    for (const Value& item : Value::parse(value.text(), Type::kText, true).items())
      all.push_back(item.text());
    return all;
  });
}

/// Declares a choice among `names`, which are in the order of T's values and replace {} in the help text. The
/// field may be a T or a std::optional<T>.
template <class T>
Declared choice(Option option, const std::vector<std::string>& names, auto field) {
  option.help = fmt::format(fmt::runtime(option.help), alternatives(names));
  const auto set = [=](Config& config, const Value& value) {
    field(config) = static_cast<T>(value.choice(names));
  };
  const auto get = [=](const Config& config) {
    const std::optional<T> chosen = field(config);
    return chosen ? Value(names.at(static_cast<std::size_t>(*chosen))) : Value();
  };
  return custom(std::move(option), Type::kText, "", set, get);
}

/// Calls `set(seed, item)` for each seed. The value must have one item for all seeds, or one per seed.
void set_each_seed(Config& config, const Value& value, const auto& set) {
  const std::vector<Value> items = value.items();
  const std::size_t seeds = config.per_seed.size();
  for (std::size_t i = 0; i < std::max(seeds, items.size()); ++i)
    set(config.per_seed[i % seeds], items[i % items.size()]);
  if (items.size() == 1 || items.size() == seeds) return;
  throw InputError("{0} has {1} values for {2}; give one value, one for each seed, or --seeds {1}",
                   value.origin, items.size(), counted(seeds, "seed"));
}

/// Returns the list of `get(seed)` over the seeds, or a single value if they are all equal.
Value get_each_seed(const Config& config, const auto& get) {
  std::vector<Value> each;
  // NOLINTNEXTLINE(performance-for-range-copy): an accessor that is also used to set needs a mutable seed.
  for (Config::Seed seed : config.per_seed) each.emplace_back(get(seed));
  return std::ranges::adjacent_find(each, std::not_equal_to(), &Value::text) == each.end() ? each.front()
                                                                                           : Value(each);
}

/// Declares a setting that takes one number for all seeds, or one per seed.
template <class T = float>
Declared per_seed(Option option, Range range, auto field) {
  const auto set = [=](Config& config, const Value& value) {
    set_each_seed(config, value,
                  [&](Config::Seed& seed, const Value& item) { field(seed) = item.number<T>(range); });
  };
  const auto get = [=](const Config& config) { return get_each_seed(config, field); };
  Declared setting = custom(std::move(option), kTypeOf<T>, range.text(), set, get);
  setting.takes_list = setting.per_seed = true;
  return setting;
}

}  // namespace acerlab::lab::kinds
