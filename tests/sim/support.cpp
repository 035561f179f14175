#include "tests/sim/support.h"

#include <filesystem>

#include "assistant/tables/domain_files.h"
#include "sim/rules/observation.h"

namespace acerlab::sim {

void WithPyDial::SetUp() {
  if (!std::filesystem::exists(path(""))) GTEST_SKIP() << "PyDial's files are not in " << path("");
}

std::string WithPyDial::path(const std::string& file) { return ACERLAB_SHARED_DIR "/pydial/" + file; }

Domain example(const std::string& name) { return load_domain("examples/" + name + ".csv"); }

std::vector<float> dense_belief(const Model& model, const Belief& belief) {
  std::vector<kernels::Cell> cells(model.spaces().max_cells);
  cells.resize(observe(model.tables(), belief, cells.data()));
  std::vector<float> dense(model.spaces().cells.size());
  for (const auto [index, value] : cells) dense.at(index) = value;
  return dense;
}

}  // namespace acerlab::sim
