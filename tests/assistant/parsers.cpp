#include "tests/assistant/parsers.h"

#include <sqlite3.h>

#include <fstream>
#include <numeric>
#include <stdexcept>

#include "assistant/language/conversation.h"
#include "assistant/language/notation.h"
#include "assistant/tables/domain_files.h"
#include "engine/error.h"
#include "engine/nn/modules.h"
#include "engine/safetensors.h"
#include "engine/views.h"
#include "sim/domains/restaurants.h"
#include "sim/simulator.h"

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;

fs::path written(const fs::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

bool accepts(auto read) {
  try {
    read();
    return true;
  } catch (const InputError& error) {
    require(*error.what() != '\0', "a refusal gives its reason");
    return false;
  }
}

bool feed_safetensors(const std::string& bytes, const fs::path& folder) {
  ArrayFile file;
  if (!accepts([&] { file = ArrayFile::read(written(folder / "in", bytes)); })) return false;
  file.write(folder / "out");
  require(ArrayFile::read(folder / "out").checksum() == file.checksum(),
          "a file that was read can be written back");
  return true;
}

bool feed_graph(const std::string& bytes, const fs::path& /*folder*/) {
  constexpr int kMostEntries = 100'000;  // a larger network is valid, and only slows the fuzzer down
  std::optional<nn::Model> model;
  if (!accepts([&] { model = nn::Model::parse(bytes); })) return false;
  require(nn::Model::parse(model->text()).text() == model->text(), "a graph reads back as it is written");
  const auto is_large = [](const nn::Model::Result& result) {
    return std::abs(std::reduce(result.sizes.begin(), result.sizes.end(), 1.0, std::multiplies())) >
           kMostEntries;
  };
  if (const int size = model->parameters().size();
      size == 0 || size > kMostEntries || std::ranges::any_of(model->results(), is_large))
    return true;
  const Tensor x = Tensor::filled(Device::cpu(), {2, 5, model->inputs()}, 1.0F);
  for (const auto& [name, head] : (*model)(model->initial(Device::cpu(), {1, 2}, 1), x))
    require(head.learners() == 2 && head.shape().sizes().at(1) == 5, "a head has a row for each observation");
  return true;
}

std::vector<std::string> graphs() {
  const auto image = [](const Tensor& x) {
    const Tensor planes =
        nn::Convolution{"a", 4, {2, 2}, {1, 2}, {1, 0}}(reshape(x, Shape::of({1, x.rows(), 2, 2, 2})));
    return nn::Outputs{{"y", nn::Attention{"b", 2}(reshape(planes, Shape::of({1, x.rows(), 3, 4})))}};
  };
  const auto words = [](const Tensor& x) {
    const Tensor vectors = reshape(nn::Embedding{"a", 3, 2}(x), {1, x.rows(), 4});
    return nn::Outputs{{"y", nn::Gru{"b", 2}(nn::MinGru{"c", 2}(nn::LayerNorm{"d"}(vectors)))}};
  };
  const auto indices = [](const Tensor& x) {
    const Tensor places = remainder(to_integer(nn::Linear{"a", 3}(x)), 3);
    return nn::Outputs{{"y", linear_scan(gather(x, places, kCols), flip(x, kCols), kCols)},
                       {"z", scatter_add(x, places, 3, kCols)}};
  };
  return {nn::trace(8, image).text(), nn::trace(2, words).text(), nn::trace(3, indices).text()};
}

/// So that there are numbers to compare.
sim::Domain priced_restaurants() {
  sim::Domain domain = sim::restaurants();
  domain.scales["pricerange"] = {"$", "", {{"cheap", 10}, {"moderate", 20}, {"expensive", 40}}};
  return domain;
}

bool feed_acts(const std::string& bytes, const fs::path& /*folder*/) {
  static const sim::Simulator simulator(priced_restaurants(), {});
  static assistant::Conversation conversation(simulator.model());
  const sim::Model& model = simulator.model();
  const auto reads_back = [&](auto parse) {
    std::string text;
    if (!accepts([&] { text = model.vocabulary().text(parse(model, bytes)); })) return false;
    require(model.vocabulary().text(parse(model, text)) == text, "an act reads back as it is written");
    return true;
  };
  reads_back(assistant::parse_user_act);
  const bool is_system_act = reads_back(
      [](const sim::Model& own, std::string_view text) { return assistant::parse_system_act(own, text); });

  conversation.restart();
  if (!accepts([&] { conversation.hear(std::vector<assistant::Utterance>{{bytes}}); })) return is_system_act;
  for (const kernels::Cell cell : conversation.observation())
    require(cell.value > 0 && cell.value <= 1, "a belief is a probability");
  const std::vector<float> mask = conversation.mask();
  int last = static_cast<int>(mask.size()) - 1;
  while (mask.at(last) == 0) --last;
  conversation.say({last, 0b101});
  require(!conversation.sentence().empty(), "the system has an answer");
  require(accepts([&] { conversation.replay(conversation.turns()); }), "a conversation replays");
  return true;
}

bool plays(const fs::path& domain) {
  return accepts([&] {
    const sim::Simulator simulator(assistant::load_domain(domain), {.env = 4});
    for (const sim::Baseline baseline : {sim::Baseline::kHandcrafted, sim::Baseline::kRandom})
      require(!simulator.play(baseline, 0).text().empty(), "a domain can be played");
  });
}

bool feed_table(const std::string& bytes, const fs::path& folder) {
  return plays(written(folder / "t.csv", bytes));
}

bool feed_ontology(const std::string& bytes, const fs::path& folder) {
  if (const fs::path path = folder / "T-dbase.db"; !fs::exists(path)) {
    sqlite3* database = nullptr;
    sqlite3_open(path.c_str(), &database);
    sqlite3_exec(database,
                 "CREATE TABLE T(name, area, food, phone); INSERT INTO T VALUES ('a', 'east', 'thai', 1), "
                 "('b', 'east', 'thai', NULL), ('c', 'west', 'fish', 3), ('d', 'west', 'fish', 4)",
                 nullptr, nullptr, nullptr);
    sqlite3_close(database);
  }
  return plays(written(folder / "T-rules.json", bytes));
}

std::string safetensors(const std::string& header, std::size_t data) {
  std::string length(sizeof(std::uint64_t), '\0');
  length[0] = static_cast<char>(header.size());
  return length + header + std::string(data, '\1');
}

}  // namespace

std::vector<Parser> parsers() {
  return {
      {"safetensors",
       feed_safetensors,
       {safetensors(R"({"__metadata__":{"k":"v"},"a":{"dtype":"F32","shape":[2,1],"data_offsets":[0,8]},)"
                    R"("b":{"dtype":"U8","shape":[3],"data_offsets":[8,11]}})",
                    11)}},
      {"graph", feed_graph, graphs()},
      {"acts",
       feed_acts,
       {R"(inform(food="thai", area=dontcare))", "request(phone, name)", "reqalts()",
        "select(food=thai, food=italian)", "inform(name=none, food=thai)", "is it cheap? not thai, any area",
        "thai or italian between $10 and 20", "inform(pricerange<=20, food!=thai|italian)"}},
      {"table",
       feed_table,
       {"name,area,stars,phone\na,east,3,007\nb,east,3,\nc,west,4,n/a\n\"d, inn\",west,4,12\n",
        "\xEF\xBB\xBFInns\r\n\r\nid;Name;price;kind\r\n1;\xC3\xA9;1,5 \xE2\x82\xAC;x\r\n2;f;1,5 "
        "\xE2\x82\xAC;x\r\n"
        "3;g;20 \xE2\x82\xAC;y\r\n4;h;20 \xE2\x82\xAC;y\r\n"}},
      {"ontology",
       feed_ontology,
       {R"({"type": "inn", "requestable": ["name", "area", "food", "phone"], "system_requestable": ["area", "food"],)"
        R"( "informable": {"name": ["a", "b", "c", "d"], "area": ["east", "west"], "food": ["thai", "fish"]}})"}},
  };
}

}  // namespace acerlab::test
