// Measures where a step's time goes, and how close each kernel comes to the roofline (bench/roofline.h).
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/roofline.h"
#include "bench/training.h"
#include "bench/workload.h"
#include "engine/recording.h"
#include "engine/timeline.h"

namespace acerlab::bench {

/// Work that can be repeated exactly. One pass calls `reset`, and then calls `step` `steps` times.
/// Work that cannot be repeated has no `reset`, and is then timed in a single pass.
struct RepeatableStep {
  /// Makes each step draw a batch and update the weights. The workload must outlive the result.
  static RepeatableStep update(Device device, const Workload& workload, int learners, int steps);
  /// Makes each step play episodes and update all learners together, after `warm_up` dialogues of training.
  static RepeatableStep training_step(const Training& training, int warm_up, int steps);
  /// Does the same for one learner on any environment, with any algorithm, but cannot be repeated.
  static RepeatableStep any_training_step(Device device, const rl::Environment& environment,
                                          const rl::Settings& settings,
                                          const std::vector<rl::LearnerSettings>& learners, int warm_up,
                                          int steps);
  /// Makes each step one replay. The recording must outlive the result, and `reset` undoes its writes.
  static RepeatableStep replay(const Recording& recording, int steps);

  Device device;
  int steps;
  std::function<void()> reset, step;
  std::vector<graph::Launch> graph;  ///< of the part of the step that is recorded, if any
};

/// Returns the FLOPs and bytes of all the ops in one call of `step`.
Work work_in(const std::function<void()>& step);

struct Profile {
  /// The timing of a step, a phase, an op or a part of an op. All numbers are means per step.
  struct Row {
    std::string path;  ///< such as "step/update/adam"
    std::string name;
    int depth = 0;
    bool is_op = false;
    bool is_part = false;  ///< a section of an op, which one call may enter many times
    double calls = 0, seconds = 0;
    Work work;
    double least_seconds = 0;  ///< the roofline's lower bound; for a step or phase, the sum over its ops
    std::string bound;         ///< "FMA", or the memory level that sets `least_seconds`
    std::vector<kernels::KernelUse> kernels;  ///< the distinct kernels that it launches directly

    double roofline_fraction() const { return least_seconds / seconds; }
  };

  /// Counts the work in one pass. Then, for `seconds`, alternates passes with and without per-op timers.
  static Profile take(const RepeatableStep& target, const Roofline& roofline, double seconds);

  std::vector<Row> rows;     ///< in depth-first order; the first is the whole step
  std::vector<Span> spans;   ///< one pass with median times, which `rows` sums up
  double plain_seconds = 0;  ///< the time of a step without per-op timers, as training runs it
};

/// Returns the spans in the Trace Event Format, which Perfetto and chrome://tracing open.
std::string chrome_trace(const Profile& profile, const std::string& title);

/// Returns a self-contained SVG roofline plot, with a dot for each kernel or part that does arithmetic.
std::string roofline_picture(const Profile& profile, const Roofline& roofline, const std::string& title);

}  // namespace acerlab::bench
