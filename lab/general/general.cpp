#include "lab/general/general.h"

#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "engine/files.h"
#include "lab/settings/config.h"

// lab/CMakeLists.txt writes this header, with the bytes of the two files.
#include "general_files.h"

namespace acerlab::lab {
namespace {

class Unpacked {
 public:
  Unpacked() {
    std::string name = std::filesystem::temp_directory_path() / "acerlab-general-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), "cannot make " + name + "; set TMPDIR");
    folder = name;
    write_whole(folder / "config.toml", kGeneralConfig);
    const std::filesystem::path seed =
        folder / ("seed-" + read_config(folder / "config.toml").at("seed").text());
    create_directory(seed);
    write_whole(seed / "policy.safetensors", kGeneralWeights);
  }
  Unpacked(const Unpacked&) = delete;
  Unpacked& operator=(const Unpacked&) = delete;
  ~Unpacked() {
    std::error_code ignored;
    if (getpid() == owner_) remove_all(folder, ignored);
  }

  std::filesystem::path folder;

 private:
  pid_t owner_ = getpid();  // a forked child leaves the folder to its parent
};

}  // namespace

bool is_general(const std::filesystem::path& path) { return path == kGeneralPolicy && !exists(path); }

const std::filesystem::path& general_folder() {
  static const Unpacked unpacked;
  return unpacked.folder;
}

}  // namespace acerlab::lab
