// Safetensors files, and the parameters that they hold.
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cmath>
#include <csignal>
#include <fstream>
#include <sstream>

#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/parameters.h"
#include "engine/safetensors.h"
#include "engine/views.h"
#include "tests/engine/errors.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;

class Safetensors : public ::testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  std::string contents() const { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }
  ::testing::AssertionResult rejects(const std::string& bytes, const std::string& cause) const {
    std::ofstream(path) << bytes;
    return refuses<InputError>([&] { ArrayFile::read(path); }, {path.string(), cause});
  }

  const fs::path folder = fs::temp_directory_path() / fmt::format("acerlab-safetensors-{}", getpid());
  const fs::path path = folder / "arrays.safetensors";
};

std::string file_of(const std::string& header, const std::string& data) {
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + data;
}

ArrayFile sample() {
  ArrayFile file;
  file.set<std::uint8_t>("a", {3}, {1, 2, 255});
  file.set<float>("b \"é\"", {2, 1}, {0.5F, -HUGE_VALF});
  file.set<int>("scalar", {}, {-7});
  file.set<std::uint64_t>("wide", {1}, {1ULL << 63U});
  file.set<float>("empty", {0, 4}, {});
  file.metadata["note"] = "two\nlines";
  return file;
}

TEST_F(Safetensors, RoundTrip) {
  sample().write(path);
  const ArrayFile file = ArrayFile::read(path);
  EXPECT_EQ(file.names(), sample().names());
  EXPECT_EQ(file.metadata, sample().metadata);
  EXPECT_EQ(file.get<std::uint8_t>("a", {3}), (std::vector<std::uint8_t>{1, 2, 255}));
  EXPECT_EQ(file.get("b \"é\"", {2, 1}), (std::vector{0.5F, -HUGE_VALF}));
  EXPECT_EQ(file.get<int>("scalar", {}), std::vector{-7});
  EXPECT_EQ(file.get<std::uint64_t>("wide", {1})[0], 1ULL << 63U);
  EXPECT_TRUE(file.get("empty", {0, 4}).empty());
  EXPECT_TRUE(refuses<InputError>([&] { file.get("a", {3}); }, {path.string(), "u8 [3]", "f32 [3]"}));
  EXPECT_TRUE(refuses<InputError>([&] { file.get<int>("scalar", {1}); }, {"i32 []", "i32 [1]"}));
  EXPECT_TRUE(refuses<InputError>([&] { file.sizes("c"); }, {path.string(), "no array c"}));
  EXPECT_TRUE(refuses([] { ArrayFile().set<int>("a", {2}, {1}); }, {"[2]", "1 values"}));
}

TEST_F(Safetensors, WritesTheFormatWithEveryArrayAligned) {
  ArrayFile file;
  file.set<std::uint8_t>("a", {1}, {'z'});
  file.set<int>("b", {1}, {0x64636261});
  file.write(path);
  EXPECT_EQ(contents(), file_of(R"({"a":{"data_offsets":[4,5],"dtype":"U8","shape":[1]},)"
                                R"("b":{"data_offsets":[0,4],"dtype":"I32","shape":[1]}}      )",
                                "abcdz"));
}

TEST_F(Safetensors, AFileCutAnywhereIsBadInput) {
  sample().write(path);
  const std::string whole = contents();
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_TRUE(rejects(whole.substr(0, size), "cut off"));
}

TEST_F(Safetensors, AMalformedFileIsBadInput) {
  const auto entry = [](const char* name, const char* shape, const char* offsets,
                        const char* type = "\"U8\"") {
    return fmt::format(R"("{}":{{"dtype":{},"shape":{},"data_offsets":{}}})", name, type, shape, offsets);
  };
  const std::vector<std::pair<std::string, std::string>> faults{
      {"\"a\"", "not a JSON object"},
      {"\"a\":1e999", "not a JSON object"},
      {"\"\xff\":1", "not a JSON object"},
      {"\"a\":" + std::string(100'000, '['), "nested"},
      {"\"a\":3", "shape of a"},
      {R"("__metadata__":{"steps":3})", "metadata"},
      {entry("a\\nb", "[-4]", "[0,4]"), "shape of a?b"},
      {entry("a", "[4.0]", "[0,4]"), "shape of a"},
      {entry("a", "[4]", "[0,18446744073709551615]"), "data_offsets of a"},
      {entry("a", "[2]", "[0,4]", "\"F16\""), "F16"},
      {entry("a", "[4]", "[0,4]", "8"), "dtype 8"},
      {entry("a", "[4]", "[4]"), "does not fit"},
      {entry("a", "[4]", "[4,0]"), "does not fit"},
      {entry("a", "[3]", "[0,4]"), "does not fit"},
      {entry("a", "[4,4611686018427387905]", "[0,4]"), "does not fit"},  // 4, modulo 2^64
      {entry("a", "[4611686018427387904]", "[0,4611686018427387904]"), "cut off"},
      {entry("a", "[3]", "[0,3]"), "no array"},
      {entry("a", "[3]", "[1,4]"), "starts at byte 1"},
      {entry("a", "[3]", "[0,3]") + "," + entry("b", "[2]", "[2,4]"), "starts at byte 2"},
      {entry("a", "[4]", "[0,4]") + "," + entry("a", "[4]", "[0,4]"), "twice"},
  };
  for (const auto& [members, cause] : faults)
    EXPECT_TRUE(rejects(file_of("{" + members + "}", "data"), cause));
  EXPECT_TRUE(rejects(file_of("[]", ""), "not a JSON object"));
  EXPECT_TRUE(rejects("some other kind of file", "length of a header"));
  for (const fs::path& unreadable : {folder, folder / "missing"}) {
    EXPECT_TRUE(
        refuses<InputError>([&] { ArrayFile::read(unreadable); }, {unreadable.string(), "cannot be read"}));
  }
}

TEST_F(Safetensors, AFailedWriteIsReportedAndLeavesTheOldFile) {
  sample().write(path);
  const std::string old = contents();
  ArrayFile large;
  large.set("a", {500}, std::vector<float>(500));

  // A limit on the size of files acts as a full disk does.
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const auto reported =
      refuses<std::runtime_error>([&] { large.write(path); }, {"cannot write", path.string()});
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_TRUE(reported);
  EXPECT_EQ(contents(), old);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  EXPECT_TRUE(refuses<std::runtime_error>([&] { large.write(folder / "missing" / "a"); }, {"cannot write"}));
}

/// Two layers, whose weights count up from 1 in PyTorch's order.
struct Model {
  Model() {
    file.set<float>("p.first.weight", {3, 2}, {1, 2, 3, 4, 5, 6});
    file.set<float>("p.first.bias", {3}, {7, 8, 9});
    file.set<float>("p.second.weight", {1, 3}, {10, 11, 12});
    file.set<float>("p.second.bias", {1}, {13});
  }
  std::vector<float> flat() const { return parameters.load(file, "p.", parameters.size()); }

  Parameters parameters;
  Linear first = parameters.linear("first", 2, 3);
  Linear second = parameters.linear("second", 3, 1);
  ArrayFile file;
};

ACERLAB_BACKEND_SUITE(Layers)

TEST_P(Layers, RunOnLoadedWeightsAndGiveAFlatGradient) {
  const Model model;
  const Tensor flat = variable(Tensor::from_host(device(), {1, model.parameters.size()}, model.flat()));
  const Weights weights = model.parameters.unpack(flat);
  const Tensor hidden = model.first(weights, Tensor::from_host<float>(device(), {1, 2}, {1, -2}));
  EXPECT_TRUE(near(hidden, {4, 3, 2}, 0));
  const Tensor out = model.second(weights, hidden);
  EXPECT_TRUE(near(out, 110, 0));

  Model expected;
  expected.file.set<float>("p.first.weight", {3, 2}, {10, -20, 11, -22, 12, -24});
  expected.file.set<float>("p.first.bias", {3}, {10, 11, 12});
  expected.file.set<float>("p.second.weight", {1, 3}, {4, 3, 2});
  expected.file.set<float>("p.second.bias", {1}, {1});
  const Tensor gradient = gradients({out, sum(weights[0].bias)}, {flat})[0];
  EXPECT_TRUE(near(slice(gradient, kChannels, 0, 1), expected.flat(), 0));
  EXPECT_TRUE(near(sum(slice(gradient, kChannels, 1, 2)), 3, 0));
}

TEST_P(Layers, StartNormalWithZeroBiasesAndDependOnTheirSeedAlone) {
  Parameters parameters;
  parameters.linear("layer", 100, 50);
  const Tensor flat = parameters.initial(device(), {7, 8}, 0.5F);
  const auto [weight, bias] = parameters.unpack(flat)[0];
  // Four standard errors of 5,000 draws.
  EXPECT_TRUE(near(mean(weight), {0, 0}, 0.029));
  EXPECT_TRUE(near(mean(square(weight)), {0.25, 0.25}, 0.02));
  EXPECT_TRUE(near(mean(square(weight) < 0.25F), {0.6827, 0.6827}, 0.027));
  EXPECT_TRUE(near(sum(square(flat) > 0), {5000, 5000}, 0)) << "biases and padding are zero";
  const std::vector<float> alone = parameters.initial(Device::cpu(), {8}, 0.5F).to_host();
  EXPECT_EQ(slice(flat, kLearners, 1, 2).to_host(), alone);
  EXPECT_NE(slice(flat, kLearners, 0, 1).to_host(), alone);
}

TEST(Parameters, StoreWhatTheyLoadedUpToAnyLayer) {
  const Model model;
  const int first_size = model.parameters.layers()[1].offset;
  ArrayFile stored;
  model.parameters.store(model.parameters.load(model.file, "p.", first_size), "q.", stored);
  EXPECT_EQ(stored.names(), (std::vector<std::string>{"q.first.bias", "q.first.weight"}));
  EXPECT_TRUE(near(stored.get("q.first.weight", {3, 2}), {1, 2, 3, 4, 5, 6}, 0));
  EXPECT_TRUE(near(stored.get("q.first.bias", {3}), {7, 8, 9}, 0));

  const Tensor flat = zeros(Device::cpu(), {1, first_size});
  EXPECT_TRUE(refuses([&] { model.second(model.parameters.unpack(flat), flat); }, {"linear", "2", "1"}));
  EXPECT_TRUE(refuses([&] { model.parameters.unpack(slice(flat, kCols, 0, 5)); }, {"unpack", "5 weights"}));
}

TEST(Parameters, RefuseBadFilesAndSizes) {
  Model model;
  EXPECT_TRUE(refuses<InputError>([&] { model.parameters.load(model.file, "q.", model.parameters.size()); },
                                  {"q.first.weight"}));
  model.file.set<float>("p.second.bias", {1}, {NAN});
  EXPECT_TRUE(refuses<InputError>([&] { model.flat(); }, {"p.second.bias", "not finite"}));
  model.file.set<float>("p.first.weight", {2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(refuses<InputError>([&] { model.flat(); }, {"p.first.weight", "[2, 3]", "[3, 2]"}));
  for (const auto& size : {std::pair{0, 1}, {1, -1}, {INT_MAX, 1}, {1, INT_MAX}, {65536, 65536}}) {
    EXPECT_TRUE(
        refuses<InputError>([&] { model.parameters.linear("third", size.first, size.second); }, {"third"}));
  }
}

}  // namespace
}  // namespace acerlab::test
