#include "app/packing.h"

#include <map>

#include "app/fingerprint.h"
#include "rl/algorithm.h"

namespace acerlab::app {
namespace {

/// What the learners of a population must have in common.
Fingerprint shape_of(const Config& config) {
  Fingerprint shape = fingerprint(config);
  shape.erase("seed");
  for (const Setting& setting : settings()) {
    if (setting.count == Setting::Count::kPerSeed) shape.erase(setting.option.name);
  }
  return shape;
}

}  // namespace

std::vector<rl::Member> Pack::members() const {
  std::vector<rl::Member> all;
  for (const Seat& seat : seats) all.push_back(seat.config.members().front());
  return all;
}

std::vector<Pack> pack(const Study& study, int most) {
  std::vector<Pack> packs;
  std::map<Fingerprint, std::size_t> open;  // the latest pack of each shape
  for (const Variant& variant : study.variants) {
    const bool for_gpu = most > 0 && !rl::algorithm_named(variant.config.training.algorithm).runs_on_host();
    for (const Config& own : variant.config.each_seed()) {
      std::size_t index = packs.size();
      if (for_gpu) {
        std::size_t& latest = open.try_emplace(shape_of(own), index).first->second;
        if (latest < packs.size() && std::ssize(packs[latest].seats) == most) latest = index;
        index = latest;
      }
      if (index == packs.size()) packs.push_back({.for_gpu = for_gpu});
      packs[index].seats.push_back({&variant, own});
    }
  }
  return packs;
}

}  // namespace acerlab::app
