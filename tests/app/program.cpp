#include "tests/app/program.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "lab/settings/wording.h"

namespace acerlab::test {

namespace fs = std::filesystem;

std::string Finished::field(const std::string& path) const {
  return nlohmann::json::parse(out).at(nlohmann::json::json_pointer('/' + path)).dump();
}

std::string Program::program(const std::string& name) {
  const fs::path path = fs::read_symlink("/proc/self/exe").parent_path() / name;
  return "CUDA_VISIBLE_DEVICES= " + lab::shell_word(path.string());
}

Finished Program::shell(const std::string& command) const {
  const fs::path out = scratch_.root / "out";
  const fs::path err = scratch_.root / "err";
  const std::string line =
      fmt::format("({}) >{} 2>{}", command, lab::shell_word(out.string()), lab::shell_word(err.string()));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(out), read(err)};
}

Finished Program::run(const std::string& arguments) const {
  Finished finished = shell(program() + ' ' + arguments);
  EXPECT_EQ(finished.code, 0) << arguments << '\n' << finished.err;
  return finished;
}

Finished Program::train(const std::string& flags) const {
  return run("train --dialogues 10 --eval-every 4 --eval-dialogues 8 --hidden 12,8 --batch-dialogues 3 " +
             flags);
}

Finished Program::interrupt(const std::string& arguments, const std::string& wait,
                            const std::string& signal) const {
  return shell(fmt::format("{} {} & {}; kill -{} $!; wait $!", program(), arguments, wait, signal));
}

std::string until_exists(const std::string& path) {
  return fmt::format("until [ -e {} ] || ! kill -0 $!; do sleep 0.01; done", path);
}

::testing::AssertionResult Program::refuses(const std::string& arguments, const std::string& words) const {
  const Files before = files(".");
  const auto [code, out, err] = shell(program() + ' ' + arguments);
  const bool changed = files(".") != before;
  if (code == 2 && out.empty() && std::ranges::count(err, '\n') == 1 && !changed) return holds(err, words);
  return ::testing::AssertionFailure()
         << arguments << " exits with " << code << (changed ? ", changes files" : "") << " and prints\n"
         << out << err;
}

std::string Program::read(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  if (!fs::exists(path)) ADD_FAILURE() << "there is no " << path;
  return text.str();
}

void Program::write(const fs::path& path, const std::string& text) {
  std::ofstream(path, std::ios::binary) << text;
}

Program::Files Program::files(const fs::path& folder) {
  Files files;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (path.filename() == "time.json") continue;
    files[path.lexically_relative(folder)] = fs::is_directory(path) ? "" : read(path);
  }
  return files;
}

}  // namespace acerlab::test
