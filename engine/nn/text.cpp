// A model's graph as JSON, which docs/formats.md describes.
#include <algorithm>
#include <cmath>

#include "engine/error.h"
#include "engine/json.h"
#include "engine/nn/model.h"

namespace acerlab::nn {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t kLongestText = 32 << 20;

// JSON has no numbers that are not finite, so those are text.
Json json_of(double number) {
  return std::isfinite(number) ? Json(number) : std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf";
}

double number_in(const nlohmann::json& json) {
  return json == "nan" ? NAN : json == "inf" ? HUGE_VAL : json == "-inf" ? -HUGE_VAL : json.get<double>();
}

int integer_in(const nlohmann::json& json) {
  if (!json.is_number_integer() || std::abs(json.get<double>()) > INT_MAX)
    throw InputError("a size or an input is not a 32-bit integer");
  return json;
}

template <class T>
std::vector<T> list_in(const nlohmann::json& step, const char* key, T (*read)(const nlohmann::json&)) {
  std::vector<T> all;
  std::ranges::transform(step.value(key, nlohmann::json::array_t()), std::back_inserter(all), read);
  return all;
}

}  // namespace

std::string Model::text() const {
  Json all = Json::array();
  for (const auto& [op, inputs, sizes, numbers, name] : steps_) {
    Json& step = all.emplace_back(Json{{"op", op}});
    if (!name.empty()) step["name"] = name;
    if (!inputs.empty()) step["inputs"] = inputs;
    if (!sizes.empty()) step["sizes"] = sizes;
    for (const double number : numbers) step["numbers"].push_back(json_of(number));
  }
  std::string text = json_text(Json{{"steps", all}, {"heads", heads_}});
  if (text.size() > kLongestText)
    throw InputError("the network's constants take over {} MB as text; use smaller ones", kLongestText >> 20);
  return text;
}

Model Model::parse(const std::string& text) {
  if (text.size() > kLongestText) throw InputError("it is longer than {} MB", kLongestText >> 20);
  std::vector<Step> steps;
  std::map<std::string, int> heads;
  try {
    const nlohmann::json graph = parse_json(text, /*throws=*/true);
    for (const nlohmann::json& step : graph.at("steps").get_ref<const nlohmann::json::array_t&>())
      steps.push_back({step.at("op"), list_in(step, "inputs", integer_in), list_in(step, "sizes", integer_in),
                       list_in(step, "numbers", number_in), step.value("name", "")});
    for (const auto& [name, step] : graph.at("heads").get_ref<const nlohmann::json::object_t&>())
      heads[name] = integer_in(step);
  } catch (const nlohmann::json::exception&) {
    throw InputError("it is not JSON with a list of steps and their heads");
  }
  return {std::move(steps), std::move(heads)};
}

}  // namespace acerlab::nn
