#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "engine/memory.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // Tests name their files from the project's root, which a bundle has in another place.
  const char* moved = std::getenv("ACERLAB_ROOT");
  std::filesystem::current_path(moved != nullptr ? moved : ACERLAB_ROOT);
  setenv("XDG_CACHE_HOME", (std::filesystem::current_path() / "build/cache").c_str(), /*overwrite=*/1);
  acerlab::poison_new_memory();
  return RUN_ALL_TESTS();
}
