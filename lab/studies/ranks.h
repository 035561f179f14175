// The processes that mpirun or srun started together. Alone, or in a build without MPI, there is one.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace acerlab::lab {

/// Every rank must make the same calls in the same order, from the thread that made this.
class Ranks {
 public:
  /// Joins the ranks that were given the same `job`, such as a folder. An InputError if a launcher started
  /// several that cannot reach each other.
  explicit Ranks(const std::string& job);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  int own() const { return own_; }
  int count() const { return count_; }
  bool is_first() const { return own_ == 0; }
  /// Whether a launcher started this process, alone or not.
  static bool launched();
  /// The launcher started several, but MPI has been used up by an earlier command. So the first works alone,
  /// and the others have nothing to do.
  bool stranded() const { return stranded_; }

  /// This one's place among some.
  struct Share {
    int own, count;
  };
  /// Among the processes on this machine, of any job, that name the same resource.
  Share share_of(const std::string& resource) const;

  /// Waits for all the ranks, and gives the text of each.
  std::vector<std::string> exchange(const std::string& text) const;
  /// Does `work`, and waits for all the ranks. If it throws on any, all throw the error of the first such.
  void together(const std::function<void()>& work) const;

 private:
  struct Communicators;
  std::unique_ptr<Communicators> mpi_;  // null when alone
  bool stranded_ = false;
  int own_ = 0, count_ = 1;
};

}  // namespace acerlab::lab
