// What one seed of a run keeps on disk. docs/formats.md describes each file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/simulator.h"

namespace acerlab::app {

/// A seed's snapshots.
struct Curve {
  struct Point {
    int dialogues;
    sim::Score score;
  };

  std::uint64_t seed = 0;
  std::vector<Point> points;
  bool diverged = false;  ///< after the last of them
};

class SeedFolder {
 public:
  explicit SeedFolder(std::filesystem::path path) : path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path policy() const { return path_ / "policy.safetensors"; }
  std::filesystem::path checkpoint() const { return path_ / "checkpoint.safetensors"; }

  /// Nothing until the seed has finished. An InputError if the file is damaged.
  std::optional<Curve> result() const;
  void write_result(const Curve& curve) const;

  /// The time spent on the seed so far, or 0 if that is not known.
  double seconds() const;
  void write_time(double seconds, const std::string& hardware) const;

 private:
  std::filesystem::path path_;
};

}  // namespace acerlab::app
