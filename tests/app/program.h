// Runs the built programs as a user would, in an empty folder.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <string>

#include "tests/support/scratch.h"

namespace acerlab::test {

struct Finished {
  /// A field of standard output, which must be one JSON object, by a path such as "seeds/0/reward".
  std::string field(const std::string& path) const;
  double number(const std::string& path) const { return std::stod(field(path)); }

  int code = -1;
  std::string out, err;
};

/// Each test starts in a folder of its own, which is the working directory until it ends.
class Program : public ::testing::Test {
 protected:
  /// The contents of files, by their paths.
  using Files = std::map<std::string, std::string>;

  /// The path of a built program, for a shell. It sees no real GPU, so every machine gives the same result.
  static std::string program(const std::string& name = "acerlab");
  /// The root of the sources, where tests start.
  const std::filesystem::path& project() const { return scratch_.before; }
  Finished shell(const std::string& command) const;
  /// Runs acerlab, and fails the test unless it exits with 0.
  Finished run(const std::string& arguments) const;
  /// A run of a few dialogues. Later flags replace the earlier ones.
  Finished train(const std::string& flags) const;
  /// Starts acerlab, and sends it `signal` once the shell command `wait` returns. Gives its exit code.
  Finished interrupt(const std::string& arguments, const std::string& wait, const std::string& signal) const;
  /// Whether acerlab exits with 2, says one line that holds `words`, and changes no file.
  ::testing::AssertionResult refuses(const std::string& arguments, const std::string& words) const;

  static std::string read(const std::filesystem::path& path);
  static void write(const std::filesystem::path& path, const std::string& text);
  /// Folders too, as empty texts. The times taken are left out, since no two runs share them.
  static Files files(const std::filesystem::path& folder);

 private:
  Scratch scratch_;
};

/// A `wait` for `Program::interrupt`.
std::string until_exists(const std::string& path);

}  // namespace acerlab::test
