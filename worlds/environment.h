// A compiled world (program.h) as an environment that learners can train on.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rl/environment.h"
#include "worlds/program.h"

namespace acerlab::worlds {

class Environment : public rl::Environment {
 public:
  struct Options {
    std::map<std::string, double> constants;
    int segment = 0;             ///< as in rl::Spaces
    int horizon = 0;             ///< if this is not 0, it cuts episodes shorter than the world does
    bool is_checked = false;     ///< whether the CPU makes every move under the checks of checked.h
    bool observes_ends = false;  ///< as in Batch
  };
  /// Returns the same world, compiled for that GPU. Several threads may call it at once.
  using ForGpu = std::function<Program(Device)>;

  /// Throws InputError for a constant that the world lacks or does not allow. Playing throws it, and names
  /// the step, if the world breaks a rule. Without `for_gpu`, a GPU needs a program that has its kernels.
  Environment(Program program, Options options, ForGpu for_gpu = {});

  const Program& program() const { return program_; }
  const Options& options() const { return options_; }
  /// Returns the value of each of the world's constants.
  const std::map<std::string, double>& constants() const { return constants_; }

  const rl::Spaces& spaces() const override { return spaces_; }
  bool recordable() const override { return true; }
  bool suits_any_stream() const override { return true; }
  std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override;

 private:
  Program program_;
  Options options_;
  ForGpu for_gpu_;
  rl::Spaces spaces_;
  std::map<std::string, double> constants_;
  std::vector<std::uint64_t> prototype_;
};

}  // namespace acerlab::worlds
