// Says where in the user's program an op was called, for faults, profiles and printed graphs.
#pragma once

#include <string>

namespace acerlab {

struct CallSite {
  /// Returns the site of the op that this thread is running.
  static CallSite current();
  /// Sets the function that names the line of an interpreted program. It returns "" if there is none.
  static void find_lines_with(std::string (*finder)());

  std::string scope;  ///< the names of the enclosing Scopes, joined by dots
  std::string line;   ///< such as "model.py:12"
};

/// Names the ops that are called during its lifetime, and their derivatives. Scopes nest.
class Scope {
 public:
  explicit Scope(const std::string& name);
  /// Attributes the ops to an earlier site, as the backward pass does with a derivative's.
  explicit Scope(CallSite earlier);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  CallSite outer_;
};

}  // namespace acerlab
