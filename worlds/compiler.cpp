// The cache has a folder for each combination of a header, the flags and our own sources. The folder lists
// the files that the header included, and holds a library for each version of those. So a world that is in
// the cache needs no compiler.
#include "worlds/compiler.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <system_error>

#include "carried_sources.h"
#include "engine/files.h"
#include "engine/graph/hash.h"

namespace acerlab::worlds {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets one
  return value != nullptr ? value : "";
}

/// Returns the words of an environment variable, as in CXX="ccache g++", or else `usual`.
Words program_in(const char* name, const std::string& usual) {
  std::istringstream text(variable(name));
  const Words words(std::istream_iterator<std::string>(text), {});
  return words.empty() ? Words{usual} : words;
}

fs::path cache_folder() {
  if (const fs::path given = variable("XDG_CACHE_HOME"); given.is_absolute()) return given / "acerlab";
  if (const fs::path home = variable("HOME"); home.is_absolute()) return home / ".cache" / "acerlab";
  throw InputError("there is no folder for compiled worlds; set XDG_CACHE_HOME or HOME");
}

/// A new folder, which is deleted with all that it then holds.
struct WorkFolder {
  explicit WorkFolder(const fs::path& parent) {
    std::string name = parent / "work-XXXXXX";
    std::error_code error;
    fs::create_directories(parent, error);
    if (mkdtemp(name.data()) == nullptr)
      throw InputError(
          "compiled worlds cannot be kept in {}; set XDG_CACHE_HOME to a folder that can be written",
          parent.parent_path().string());
    path = name;
  }
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder() {
    std::error_code error;
    fs::remove_all(path, error);
  }

  fs::path path;
};

/// Runs a program without a shell, and returns whether it succeeded. All that it prints goes to `log`.
bool succeeds(Words words, const fs::path& log) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&streams, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.front(), &streams, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + words.front());
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

/// Returns the prerequisites in a rule for make, as a compiler writes it, except those within `ours`.
Words prerequisites(std::string_view rule, const fs::path& ours) {
  Words files(1);
  for (std::size_t i = rule.find(':') + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++i];
    } else if (rule[i] == ' ' || rule[i] == '\n' || pair == "\\\n") {
      files.emplace_back();
    } else {
      files.back() += rule[i];
    }
  }
  std::erase_if(files,
                [&](const std::string& file) { return file.empty() || file.starts_with(ours.string()); });
  return files;
}

/// Hashes the contents of the files that are listed, one on a line.
std::string digest_of(const std::string& list) {
  graph::Digest digest;
  std::istringstream lines(list);
  for (std::string file; std::getline(lines, file);) digest.add(read_whole(file));
  return fmt::format("{:016x}", digest.value);
}

/// Puts the library and the list of its sources into `entry`.
void build(const fs::path& header, const Compiler& compiler, const fs::path& entry) {
  const WorkFolder work(entry);
  for (const auto& [path, text] : kCarriedSources) {
    fs::create_directories((work.path / path).parent_path());
    std::ofstream(work.path / path) << text;
  }
  const fs::path library = work.path / "world.so", rule = work.path / "rule", log = work.path / "log";
  Words words = compiler.program;
  words.insert(words.end(), compiler.flags.begin(), compiler.flags.end());
  words.insert(words.end(), {"-std=c++20", "-shared", "-I", work.path, "-include", header, "-MMD", "-MT",
                             "world", "-MF", rule, work.path / "worlds/plugin.cpp", "-o", library});
  if (!succeeds(words, log)) {
    std::string output = read_whole(log);
    output.erase(output.find_last_not_of('\n') + 1);
    throw CompileError("{} did not compile with {}:\n{}", header.string(), compiler.program.back(), output);
  }
  const std::string list = fmt::format("{}\n", fmt::join(prerequisites(read_whole(rule), work.path), "\n"));
  std::ofstream(work.path / "sources") << list;
  fs::rename(library, entry / (digest_of(list) + ".so"));
  fs::rename(work.path / "sources", entry / "sources");
}

Program load(const fs::path& library) {
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = handle != nullptr ? dlsym(handle, "acerlab_program") : nullptr;
  if (entry == nullptr)
    throw InputError("the world compiled, and cannot be loaded: {}",
                     dlerror());  // NOLINT(concurrency-mt-unsafe)
  Program program{};
  reinterpret_cast<void (*)(Program*)>(entry)(&program);
  return program;
}

}  // namespace

// Neither compiler may fuse multiply-adds, so that both devices round alike.
Compiler Compiler::for_cpu(bool checks_bounds) {
  Compiler compiler{program_in("CXX", "c++"),
                    {"-O3", "-ffp-contract=off", "-fPIC", "-fvisibility=hidden", "-Werror=return-type"},
                    "install the package g++, or name another in CXX"};
  if (checks_bounds)
    compiler.flags.insert(compiler.flags.end(),
                          {"-O1", "-fsanitize=bounds,integer-divide-by-zero", "-D_GLIBCXX_ASSERTIONS",
                           "-DACERLAB_CHECK_BOUNDS", "-Wl,-Bsymbolic-functions"});
  return compiler;
}

Compiler Compiler::nvcc(int architecture) {
  constexpr const char* kInstalled = "/usr/local/cuda/bin/nvcc";  // NVIDIA's installer leaves it off the PATH
  return {
      program_in("CUDACXX",
                 Compiler{{"nvcc"}}.is_installed() || !fs::exists(kInstalled) ? "nvcc" : kInstalled),
      {"-x", "cu", "-O3", fmt::format("-arch=sm_{}", architecture), "--expt-relaxed-constexpr", "-ftz=true",
       "--fmad=false", "-Werror=cross-execution-space-call", "-Xcompiler=-fPIC,-fvisibility=hidden"},
      "install the CUDA toolkit (the package cuda-toolkit, or Debian's nvidia-cuda-toolkit), name its nvcc "
      "in CUDACXX, or give --device cpu"};
}

bool Compiler::is_installed() const {
  const fs::path name = program.front();
  if (name.has_parent_path()) return access(name.c_str(), X_OK) == 0;
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((folder / name).c_str(), X_OK) == 0) return true;
  }
  return false;
}

Compiled compile(const fs::path& header, const Compiler& compiler, const std::function<void()>& on_compile) {
  std::error_code error;
  if (!fs::is_regular_file(header, error))
    throw InputError("there is no file {}; give the header of a world", header.string());
  const fs::path source = fs::canonical(header);
  graph::Digest key;
  key.add(source.string()).add(read_whole(source));
  for (const std::string& flag : compiler.flags) key.add(flag);
  for (const auto& [path, text] : kCarriedSources) key.add(text);
  const fs::path entry = cache_folder() / fmt::format("{:016x}", key.value);

  const auto digest = [&] { return digest_of(read_whole(entry / "sources")); };
  if (!fs::exists(entry / (digest() + ".so"), error)) {
    if (!compiler.is_installed())
      throw InputError("a world needs a compiler, and there is no {}; {}", compiler.program.front(),
                       compiler.advice);
    on_compile();
    build(source, compiler, entry);
  }
  return {load(entry / (digest() + ".so")), digest()};
}

}  // namespace acerlab::worlds
