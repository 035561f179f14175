#include "lab/settings/presets.h"

#include <algorithm>

namespace acerlab::lab {

const std::vector<Preset>& presets() {
  // clang-format off
  static const std::vector<Preset> all{
      {"default", false, {}},
      {"thesis", false, {{"payload-head", "joint"}, {"steady-updates", 0}}},
      {"tuned", true,
       {{"belief", "situated"},     {"acting", "sampled"},    {"trust-region", "off"},
        {"batch-dialogues", 16},    {"updates", 2},           {"weight-deviation", 0.05},
        {"discount", 0.9},          {"trace-lambda", 0.85},   {"entropy-weight", 0.03},
        {"reward-scale", 0.3},      {"steady-updates", 1000}, {"epsilon-start", 0.2},
        {"epsilon-dialogues", 1000}}},
      {"general", true,
       {{"network", "shared"},      {"acting", "sampled"},    {"trust-region", "off"},
        {"batch-dialogues", 16},    {"updates", 2},           {"replay-dialogues", 4000},
        {"weight-deviation", 0.05}, {"discount", 0.97},       {"trace-lambda", 0.7},
        {"truncation", 2},          {"entropy-weight", 0.02}, {"critic-weight", 1},
        {"reward-scale", 0.3},      {"learning-rate", 0.003}, {"steady-updates", 1500},
        {"epsilon-start", 0.02},    {"epsilon-end", 0.01},    {"epsilon-dialogues", 2000}}},
      {"gymnasium", true,
       {{"dialogues", 40'000},   {"eval-every", 1000},       {"segment-steps", 10},
        {"hidden", {64, 64}},    {"weight-deviation", 0.2},  {"acting", "sampled"},
        {"trust-region", "off"}, {"batch-dialogues", 32},    {"replay-dialogues", 10'000},
        {"updates", 2},          {"trace-lambda", 0.85},     {"steady-updates", 10'000},
        {"epsilon-start", 0.3},  {"epsilon-dialogues", 2000}, {"target-bounds", "on"},
        {"critic-weight", 4}}},
      {"memory", true,
       {{"dialogues", 10'000},   {"eval-every", 250},        {"segment-steps", 64},
        {"hidden", {64, 64}},    {"weight-deviation", 0.2},  {"acting", "sampled"},
        {"trust-region", "off"}, {"batch-dialogues", 12},    {"replay-dialogues", 2500},
        {"updates", 2},          {"trace-lambda", 0.7},      {"steady-updates", 5000},
        {"epsilon-start", 0.3},  {"epsilon-dialogues", 1000}, {"target-bounds", "on"},
        {"critic-weight", 0.5},  {"entropy-weight", 0.02},   {"max-gradient-norm", 20}}},
      {"world", true,
       {{"segment-steps", 32},      {"dialogues-per-step", 4},  {"hidden", 144},
        {"weight-deviation", 0.07}, {"acting", "sampled"},      {"trust-region", "off"},
        {"batch-dialogues", 7},     {"replay-dialogues", 5000}, {"trace-lambda", 0.84},
        {"entropy-weight", 0.08},   {"learning-rate", 0.0039},  {"schedule", "linear"},
        {"critic-weight", 2.4},     {"discount", 0.995},        {"adam-beta1", 0.54},
        {"adam-epsilon", 0.001},    {"epsilon-start", 1},       {"epsilon-end", 0.005},
        {"epsilon-dialogues", 2000}}}};
  // clang-format on
  return all;
}

const Preset& preset_named(const std::string& name) {
  return *std::ranges::find(presets(), name, &Preset::name);
}

}  // namespace acerlab::lab
