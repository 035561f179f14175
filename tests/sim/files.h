// What the tests of domain files share.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/error.h"

namespace acerlab::sim {

using Words = std::vector<std::string>;

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

/// `act` throws an InputError of one line that holds all of `words`.
template <class Act>
void expect_refusal(Act act, const Words& words) {
  try {
    act();
    ADD_FAILURE() << "nothing was refused";
  } catch (const InputError& error) {
    const std::string message = error.what();
    EXPECT_EQ(message.find('\n'), std::string::npos) << message;
    for (const std::string& word : words) EXPECT_NE(message.find(word), std::string::npos) << message;
  }
}

class InScratchFolder : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& file) const { return folder_ + "/" + file; }

 private:
  std::string folder_ = ::testing::TempDir() + "acerlab-domain-XXXXXX";
};

}  // namespace acerlab::sim
