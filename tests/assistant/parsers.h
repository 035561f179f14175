// The parsers that we wrote, for the seeded test beside this and for libFuzzer in tests/fuzz.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace acerlab::test {

struct Parser {
  std::string name;
  /// Takes any bytes, and says whether they were accepted. What is accepted must work: it is used, and
  /// written back where that is possible. Any exception is a fault. It may put files in the folder.
  bool (*feed)(const std::string& bytes, const std::filesystem::path& folder);
  std::vector<std::string> examples;  ///< which it accepts
};

std::vector<Parser> parsers();

}  // namespace acerlab::test
