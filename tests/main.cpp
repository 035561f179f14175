#include <gtest/gtest.h>

#include "engine/memory.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  acerlab::poison_new_memory();
  return RUN_ALL_TESTS();
}
