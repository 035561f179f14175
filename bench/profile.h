// Where a step's time goes, and how near each kernel comes to the roofline.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/roofline.h"
#include "bench/training.h"
#include "bench/workload.h"
#include "engine/timeline.h"

namespace acerlab::bench {

/// Work that is the same each time: a pass is `reset`, and then `steps` calls of `step`.
struct RepeatableStep {
  /// One update, with the drawing of its batch. The workload must outlive this.
  static RepeatableStep update(Device device, const Workload& workload, int learners, int steps);
  /// One step of a run that has played `warm_up` dialogues, as one population.
  static RepeatableStep training_step(const Training& training, int warm_up, int steps);

  Device device;
  int steps;
  std::function<void()> reset, step;
};

/// The work of all the ops in one call of `step`.
Work work_in(const std::function<void()>& step);

struct Profile {
  /// A step, a phase, an op or a part of one. Its numbers are means a step.
  struct Row {
    std::string path;  ///< such as "step/update/adam"
    std::string name;
    int depth = 0;
    bool is_op = false;
    bool is_part = false;  ///< of an op, which it may enter many times a call
    double calls = 0, seconds = 0;
    Work work;
    double least_seconds = 0;  ///< what the roofline allows; for a step or a phase, the sum over its ops
    std::string bound;         ///< "FMA", or the level whose bandwidth sets that time
    std::vector<kernels::KernelUse> kernels;  ///< those that it launches itself, each once

    double roofline_fraction() const { return least_seconds / seconds; }
  };

  /// Counts the work in one pass. Then, for `seconds`, it times passes with and without probes by turns.
  static Profile take(const RepeatableStep& target, const Roofline& roofline, double seconds);

  std::vector<Row> rows;     ///< each followed by those within it; the first is the step
  std::vector<Span> spans;   ///< of one pass, with median times; the rows sum them
  double plain_seconds = 0;  ///< of a step with no probes, as training runs it
};

/// The spans in the Trace Event Format, which Perfetto and chrome://tracing open.
std::string chrome_trace(const Profile& profile, const std::string& title);

/// An SVG that needs no other file: the roofs, and a dot for each kernel or part that does arithmetic.
std::string roofline_picture(const Profile& profile, const Roofline& roofline, const std::string& title);

}  // namespace acerlab::bench
