// The processes (ranks) that mpirun or srun started together. Without a launcher or MPI, there is one.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace acerlab::lab {

/// Every rank must make the same calls in the same order, from the thread that constructed this object.
class Ranks {
 public:
  /// Connects the ranks that pass the same `job`, such as a folder name. Throws InputError if a launcher
  /// started several processes that cannot communicate.
  explicit Ranks(const std::string& job);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  int own() const { return own_; }
  int count() const { return count_; }
  bool is_first() const { return own_ == 0; }
  /// Returns whether mpirun or srun started this process, even as the only one.
  static bool launched();
  /// Returns true if an earlier command of this launch has already used MPI, which can start only once. Rank
  /// 0 then works alone, and the others have nothing to do.
  bool mpi_already_used() const { return mpi_already_used_; }

  /// This process's index among the `count` processes that share a resource.
  struct Share {
    int own, count;
  };
  /// Counts the processes on this machine, of any job, that name the same resource.
  Share share_of(const std::string& resource) const;

  /// Waits for all the ranks, and returns the text that each one passed.
  std::vector<std::string> exchange(const std::string& text) const;
  /// Runs `work` and waits for all the ranks. If it throws on any, all throw the lowest such rank's error.
  void together(const std::function<void()>& work) const;

 private:
  struct Communicators;
  std::unique_ptr<Communicators> mpi_;  // null if MPI is not in use
  bool mpi_already_used_ = false;
  int own_ = 0, count_ = 1;
};

}  // namespace acerlab::lab
