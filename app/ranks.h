// The processes that mpirun or srun started together. Alone, or in a build without MPI, there is one.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace acerlab::app {

/// Every rank must make the same calls in the same order, from the thread that made this.
class Ranks {
 public:
  Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  int own() const { return own_; }
  int count() const { return count_; }
  bool is_first() const { return own_ == 0; }
  /// The same among the ranks on this machine.
  int own_here() const { return own_here_; }
  int count_here() const { return count_here_; }

  /// Waits for all the ranks, and gives the text of each.
  std::vector<std::string> exchange(const std::string& text) const;
  /// Does `work`, and waits for all the ranks. If it throws on any, all throw the error of the first such.
  void together(const std::function<void()>& work) const;

 private:
  bool launched_ = false;
  int own_ = 0, count_ = 1, own_here_ = 0, count_here_ = 1;
};

}  // namespace acerlab::app
