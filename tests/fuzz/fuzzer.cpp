// libFuzzer on the parser that the variable PARSER names. Its examples seed the folder corpus/PARSER.
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "engine/files.h"
#include "tests/assistant/parsers.h"

namespace {

acerlab::test::Parser parser;
std::filesystem::path scratch;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* const name = std::getenv("PARSER");
  for (const acerlab::test::Parser& candidate : acerlab::test::parsers()) {
    if (name != nullptr && candidate.name == name) parser = candidate;
  }
  if (parser.feed == nullptr)
    throw std::invalid_argument("set PARSER to a name from tests/assistant/parsers.cpp");
  const std::filesystem::path corpus = "corpus/" + parser.name;
  scratch = std::filesystem::temp_directory_path() / ("acerlab-fuzz-" + parser.name);
  create_directories(corpus);
  create_directories(scratch);
  for (int number = 0; const std::string& example : parser.examples)
    acerlab::write_whole(corpus / std::to_string(number++), example);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  parser.feed({data, data + size}, scratch);
  return 0;
}
