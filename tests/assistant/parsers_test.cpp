// A thousand damaged inputs for each parser, from a fixed seed. `make fuzz` goes further.
#include "tests/assistant/parsers.h"

#include <random>

#include "tests/sim/files.h"

namespace acerlab::test {
namespace {

/// Drops, repeats or overwrites a few short stretches.
std::string mutated(std::string bytes, std::mt19937& random) {
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    const std::size_t at = random() % bytes.size();
    const std::size_t length = 1 + random() % 6;
    switch (random() % 4) {
      case 0: bytes.erase(at, length); break;
      case 1: bytes.insert(at, bytes.substr(random() % bytes.size(), length)); break;
      case 2: bytes[at] = bytes[random() % bytes.size()]; break;
      default: bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

using Parsers = sim::InScratchFolder;

TEST_F(Parsers, RefuseDamagedInputOrMakeSenseOfIt) {
  constexpr int kTrials = 1000;
  std::mt19937 random(1);
  for (const auto& [name, feed, examples] : parsers()) {
    for (const std::string& example : examples) EXPECT_TRUE(feed(example, path(""))) << example;
    int accepted = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const std::string bytes = mutated(examples[trial % examples.size()], random);
      EXPECT_NO_THROW(accepted += feed(bytes, path("")) ? 1 : 0)
          << name << ": " << ::testing::PrintToString(bytes);
    }
    EXPECT_GT(accepted, 0) << name;
    EXPECT_LT(accepted, kTrials) << name;
  }
}

}  // namespace
}  // namespace acerlab::test
