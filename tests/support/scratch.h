// Test helpers: a temporary working directory, and an assertion that a message contains some words.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace acerlab::test {

/// Makes a new, empty folder within `root` the working directory for the lifetime of this object.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "acerlab-XXXXXX";
    EXPECT_NE(mkdtemp(pattern.data()), nullptr);
    root = pattern;
    std::filesystem::create_directory(root / "work");
    std::filesystem::current_path(root / "work");
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::filesystem::current_path(before);
    std::filesystem::remove_all(root);
  }

  std::filesystem::path root;
  std::filesystem::path before = std::filesystem::current_path();
};

inline ::testing::AssertionResult holds(const std::string& text, const std::string& words) {
  if (text.find(words) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "no \"" << words << "\" in:\n" << text;
}

}  // namespace acerlab::test
