#include "lab/general/general.h"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

// lab/CMakeLists.txt generates this header from config.toml and policy.safetensors.
#include "general_bytes.h"

namespace acerlab::lab {
namespace {

std::filesystem::path in_memory(std::string_view bytes) {
  const int file = memfd_create("general", MFD_CLOEXEC);
  if (file < 0 || write(file, bytes.data(), bytes.size()) != std::ssize(bytes))
    throw std::system_error(errno, std::generic_category(), "cannot open the policy general");
  return "/proc/self/fd/" + std::to_string(file);
}

}  // namespace

const GeneralFiles& general_files() {
  static const GeneralFiles files{in_memory(kGeneralConfig), in_memory(kGeneralWeights)};
  return files;
}

}  // namespace acerlab::lab
