// What the simulator's tests share: a dense belief, and the way to PyDial's files.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "assistant/language/notation.h"
#include "assistant/tables/domain_files.h"
#include "sim/model/model.h"
#include "sim/rules/belief.h"

namespace acerlab::sim {

using namespace assistant;  // NOLINT(google-build-using-namespace)

/// Skips where PyDial's files are absent.
class WithPyDial : public ::testing::Test {
 protected:
  void SetUp() override;
  static std::string path(const std::string& file);
  static Domain domain(const std::string& name) { return load_domain(path(name + "-rules.json")); }
};

/// A table of examples/, by its name.
Domain example(const std::string& name);

/// The belief with its zeros.
std::vector<float> dense_belief(const Model& model, const Belief& belief);

}  // namespace acerlab::sim
