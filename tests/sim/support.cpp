#include "tests/sim/support.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "sim/rules/observation.h"

namespace acerlab::sim {
namespace {

std::vector<std::string> item_texts(const std::string& act) {
  std::vector<std::string> items(1);
  bool quoted = false;
  for (const char letter : act.substr(act.find('(') + 1)) {
    if (letter == '"') {
      quoted = !quoted;
    } else if (!quoted && (letter == ',' || letter == ')')) {
      items.emplace_back();
    } else if (letter != ' ' || !items.back().empty()) {
      items.back() += letter;
    }
  }
  std::erase(items, "");
  return items;
}

Item item(const Vocabulary& vocabulary, const std::string& text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos) return {vocabulary.slots().number(text), kNone};
  const std::string name = text.substr(0, equals);
  const std::string value = text.substr(equals + 1);
  if (name == "type") return {kTypeSlot, 0};
  if (name.empty()) return {kNoSlot, kDontcare};
  if (name == "name!") return {kNotName, item(vocabulary, "name=" + value).value};
  const int slot = vocabulary.slots().number(name);
  if (value == "dontcare") return {slot, kDontcare};
  return {slot,
          value.empty() || value == "not available" ? kNotAvailable : vocabulary.values(slot).number(value)};
}

}  // namespace

void WithPyDial::SetUp() {
  if (!std::filesystem::exists(path(""))) GTEST_SKIP() << "PyDial's files are not in " << path("");
}

std::string WithPyDial::path(const std::string& file) { return ACERLAB_SHARED_DIR "/pydial/" + file; }

UserAct user_act(const Model& model, const std::string& text) {
  const auto& names = user_act_names();
  UserAct act{static_cast<User>(std::ranges::find(names, text.substr(0, text.find('('))) - names.begin())};
  for (const std::string& part : item_texts(text)) act.items.push(item(model.vocabulary(), part));
  return act;
}

SystemAct system_act(const Model& model, const std::string& text) {
  static const std::map<std::string, System> kTypes{
      {"hello", System::kHello},   {"request", System::kRequest}, {"confirm", System::kConfirm},
      {"select", System::kSelect}, {"reqmore", System::kReqmore}, {"bye", System::kBye},
      {"inform", System::kOffer}};
  SystemAct act{kTypes.at(text.substr(0, text.find('(')))};
  for (const std::string& part : item_texts(text)) {
    if (part == "name=none") {
      act.type = text.find("name!=") == std::string::npos ? System::kNoMatch : System::kNoMore;
    } else {
      act.items.push(item(model.vocabulary(), part));
    }
  }
  return act;
}

std::vector<float> dense_belief(const Model& model, const Belief& belief) {
  std::vector<kernels::Cell> cells(model.spaces().max_cells);
  cells.resize(observe(model.tables(), belief, cells.data()));
  std::vector<float> dense(model.spaces().cells.size());
  for (const auto [index, value] : cells) dense.at(index) = value;
  return dense;
}

}  // namespace acerlab::sim
