#include "assistant/tables/units.h"

#include <algorithm>

#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

enum class Quantity { kLength, kMass, kVolume, kDuration, kData, kFrequency, kPower, kCharge };

struct Unit {
  std::string_view name;
  Quantity quantity;
  double size;
};

/// Looks up a unit by its singular or plural name. Returns null if it is unknown.
const Unit* unit_named(std::string_view word) {
  using enum Quantity;
  static constexpr Unit kUnits[] = {{"mm", kLength, 1},
                                    {"cm", kLength, 10},
                                    {"m", kLength, 1e3},
                                    {"km", kLength, 1e6},
                                    {"inch", kLength, 25.4},
                                    {"inches", kLength, 25.4},
                                    {"ft", kLength, 304.8},
                                    {"mi", kLength, 1609344},
                                    {"mile", kLength, 1609344},
                                    {"mg", kMass, 1},
                                    {"g", kMass, 1e3},
                                    {"kg", kMass, 1e6},
                                    {"oz", kMass, 28349.523125},
                                    {"lb", kMass, 453592.37},
                                    {"ml", kVolume, 1},
                                    {"cl", kVolume, 10},
                                    {"l", kVolume, 1e3},
                                    {"sec", kDuration, 1},
                                    {"second", kDuration, 1},
                                    {"min", kDuration, 60},
                                    {"minute", kDuration, 60},
                                    {"h", kDuration, 3600},
                                    {"hr", kDuration, 3600},
                                    {"hour", kDuration, 3600},
                                    {"day", kDuration, 86400},
                                    {"week", kDuration, 604800},
                                    {"kb", kData, 1},
                                    {"mb", kData, 1e3},
                                    {"gb", kData, 1e6},
                                    {"tb", kData, 1e9},
                                    {"hz", kFrequency, 1},
                                    {"mhz", kFrequency, 1e6},
                                    {"ghz", kFrequency, 1e9},
                                    {"w", kPower, 1},
                                    {"kw", kPower, 1e3},
                                    {"mah", kCharge, 1}};
  const auto* found = std::ranges::find(kUnits, word, &Unit::name);
  if (found == std::end(kUnits) && word.size() > 2 && word.ends_with('s'))
    found = std::ranges::find(kUnits, word.substr(0, word.size() - 1), &Unit::name);
  return found == std::end(kUnits) ? nullptr : found;
}

}  // namespace

bool is_unit(std::string_view word) { return unit_named(word) != nullptr; }

std::optional<double> conversion(std::string_view from, std::string_view to) {
  const Unit *const one = unit_named(from), *const other = unit_named(to);
  if (one == nullptr || other == nullptr || one->quantity != other->quantity) return std::nullopt;
  return one->size / other->size;
}

bool is_money_header(std::string_view header) {
  return std::ranges::any_of(words_in(header), [](std::string_view word) {
    return is_among(word, {"price", "cost", "fare", "fee", "rent"});
  });
}

}  // namespace acerlab::assistant
