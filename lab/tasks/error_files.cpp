#include "lab/tasks/error_files.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

#include "assistant/language/conversation.h"
#include "engine/error.h"
#include "engine/files.h"
#include "engine/json.h"
#include "lab/settings/setting.h"

namespace acerlab::lab {
namespace {

using OrderedTree = nlohmann::ordered_json;

constexpr const char* kErrorsFormat = "acerlab errors 1";

/// Calls `visit(path, number, largest)` on every number, where the path is a JSON pointer.
void for_each_number(auto& recogniser, const auto& visit) {
  constexpr double kLargestFactor = 1000;
  const auto by_type = [&](const std::string& path, auto& numbers) {
    for (int type = 0; const std::string& name : sim::user_act_names())
      visit(fmt::format("{}/{}", path, name), numbers.at(type++), 1);
  };
  const auto list = [&](const std::string& path, auto& numbers) {
    for (int place = 0; auto& number : numbers) visit(path + '/' + std::to_string(place++), number, 1);
  };
  visit("/error_rate", recogniser.error_rate, 1);
  by_type("/wrong", recogniser.wrong);
  visit("/after_error", recogniser.after_error, kLargestFactor);
  visit("/after_none", recogniser.after_none, kLargestFactor);
  list("/ranks", recogniser.ranks);
  for (auto* const confusions : {&recogniser.first, &recogniser.later}) {
    const std::string path = confusions == &recogniser.first ? "/first" : "/later";
    by_type(path + "/nothing", confusions->nothing);
    visit(path + "/fewer_items", confusions->fewer_items, 1);
    visit(path + "/other_value", confusions->other_value, 1);
    visit(path + "/extra_item", confusions->extra_item, 1);
    visit(path + "/other_type", confusions->other_type, 1);
    by_type(path + "/types", confusions->types);
    visit(path + "/dontcare", confusions->dontcare, 1);
  }
  list("/score_if_right", recogniser.score_if_right);
  list("/score_if_listed", recogniser.score_if_listed);
  list("/score_if_missing", recogniser.score_if_missing);
  list("/share_if_true", recogniser.share_if_true);
  list("/share_if_false", recogniser.share_if_false);
}

bool holds_errors(const OrderedTree& file) {
  return file.contains("format") && file["format"] == kErrorsFormat;
}

assistant::LoggedAct act_in(const OrderedTree& object) {
  if (!object.contains("act") || !object["act"].is_string())
    throw InputError(R"(it needs an "act" in quotes, as does each entry of its list)");
  return assistant::LoggedAct::read(object["act"]);
}

assistant::LoggedTurn turn_in(const OrderedTree& line) {
  if (!line.contains("heard") || !line["heard"].is_array())
    throw InputError(
        R"x(write a turn as {"call": 1, "act": "affirm()", "heard": [{"act": "ack()", "confidence": 0.6}]})x");
  std::vector<assistant::Utterance> list;
  std::vector<std::pair<assistant::LoggedAct, double>> heard;
  for (const OrderedTree& entry : line["heard"]) {
    heard.emplace_back(act_in(entry), 0);
    if (entry.size() > 1 && !entry.contains("confidence"))
      throw InputError(R"(an entry of the list has no "confidence"; give its score that key)");
    if (!entry.value("confidence", OrderedTree(1)).is_number())
      throw InputError("a confidence must be a number, without quotes");
    list.push_back({entry["act"], entry.value("confidence", 1.0)});
  }
  const double total = assistant::total_confidence(list);
  for (std::size_t i = 0; i < list.size(); ++i) heard[i].second = list[i].confidence / total;
  return {act_in(line), heard};
}

}  // namespace

std::vector<assistant::LoggedCall> read_call_logs(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file || is_directory(path))
    throw InputError("cannot read {}; give a file of JSON lines", path.string());
  std::vector<assistant::LoggedCall> calls;
  std::map<std::string, std::size_t> places;  // by the call's id, since a server's calls overlap
  int number = 0;
  for (std::string text; std::getline(file, text);) {
    ++number;
    if (text.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      const auto line = parse_json<OrderedTree>(text, /*throws=*/false);
      if (line.is_discarded()) throw InputError("it is not one JSON object in UTF-8");
      assistant::LoggedTurn turn = turn_in(line);
      const std::size_t place =
          places.try_emplace(json_text(line.value("call", OrderedTree())), calls.size()).first->second;
      (place < calls.size() ? calls[place] : calls.emplace_back()).push_back(std::move(turn));
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", path.string(), number, message_of(error));
    }
  }
  if (calls.empty()) throw InputError("{} holds no turns", path.string());
  return calls;
}

sim::Recogniser read_recogniser(const std::filesystem::path& path) {
  if (std::error_code error; !exists(path, error))
    throw InputError("there is no file {}; give one that acerlab fit-errors wrote", path.string());
  const auto file = parse_json<OrderedTree>(read_whole(path), /*throws=*/false);
  if (!holds_errors(file))
    throw InputError("{} is no file in the format {:?}; give one that acerlab fit-errors wrote",
                     path.string(), kErrorsFormat);
  const OrderedTree flat = file.flatten();
  sim::Recogniser recogniser{};
  for_each_number(recogniser, [&](const std::string& place, float& number, double largest) {
    const double given = flat.contains(place) && flat[place].is_number() ? flat[place].get<double>() : NAN;
    if (!(given >= 0 && given <= largest))
      throw InputError("{}: {} must be a number from 0 to {}", path.string(), place, largest);
    number = static_cast<float>(given);
  });
  return recogniser;
}

void write_recogniser(const sim::Recogniser& recogniser, const std::filesystem::path& path) {
  std::error_code error;
  if (exists(path, error) && !holds_errors(parse_json<OrderedTree>(read_whole(path), /*throws=*/false)))
    throw InputError("{} holds something other than fitted errors; give --out a new file", path.string());
  if (!is_directory(absolute(path).parent_path(), error))
    throw InputError("cannot write {}; give --out a file in a folder that exists", path.string());
  OrderedTree file{{"format", kErrorsFormat}};
  for_each_number(recogniser, [&](const std::string& place, float number, double /*largest*/) {
    constexpr double kPlaces = 1e4;
    file[OrderedTree::json_pointer(place)] = std::round(number * kPlaces) / kPlaces;
  });
  write_whole(path, json_text(file, 1) + '\n');
}

}  // namespace acerlab::lab
