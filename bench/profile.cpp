#include "bench/profile.h"

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>

#include "bench/saved_state.h"
#include "bench/updates.h"
#include "rl/population.h"
#include "rl/trainer.h"

namespace acerlab::bench {
namespace {

using Row = Profile::Row;

/// An op's time outside its named parts gets its own row only above this fraction of the op's time.
constexpr double kNegligible = 0.01;

/// Sums the FLOPs and bytes of each op, and of each named part of an op, by path.
struct Counter : kernels::Observer {
  void begin(const char* name, const void* /*op*/) override {
    open.push_back(open.empty() ? name : open.back() + '/' + name);
  }
  void end() override { open.pop_back(); }
  bool counts_work() const override { return true; }
  void did(const char* part, Work work) override {
    if (part == nullptr) all += work;
    totals[part == nullptr ? open.back() : open.back() + '/' + part] += work;
  }

  Work all;
  std::map<std::string, Work> totals;
  std::vector<std::string> open;  ///< the paths of the spans that have begun and not ended
};

std::map<std::string, Work> count_work(const RepeatableStep& target) {
  if (target.reset) target.reset();
  Counter counter;
  const kernels::Observer::Scope scope(&counter);
  for (int i = 0; i < target.steps; ++i) kernels::probed("step", target.step);
  return counter.totals;
}

/// Returns pointers to the spans' begin and end times, in chronological order.
std::vector<double*> event_times(std::vector<Span>& spans) {
  std::vector<double*> moments;
  std::vector<double*> ends;
  for (Span& span : spans) {
    for (; std::ssize(ends) > span.depth; ends.pop_back()) moments.push_back(ends.back());
    moments.push_back(&span.begin);
    ends.push_back(&span.end);
  }
  moments.insert(moments.end(), ends.rbegin(), ends.rend());
  return moments;
}

/// Builds a timeline in which each interval between consecutive events takes its median time over the passes.
/// This filters out interruptions, of which every real pass has some.
std::vector<Span> median_pass(std::vector<std::vector<Span>> passes) {
  std::vector<Span> spans = passes.front();
  const std::vector<double*> result = event_times(spans);
  std::vector<std::vector<double>> stretches(result.size());
  for (std::vector<Span>& pass : passes) {
    const std::vector<double*> moments = event_times(pass);
    if (moments.size() != result.size())
      throw std::runtime_error("two passes of a profile did different work");
    for (std::size_t i = 1; i < moments.size(); ++i) stretches[i].push_back(*moments[i] - *moments[i - 1]);
  }
  for (std::size_t i = 1; i < result.size(); ++i) *result[i] = *result[i - 1] + Rate::of(stretches[i]).median;
  return spans;
}

/// The sum of all spans that have the same name and the same parent.
struct Node {
  Row row;
  std::vector<Node> children;

  Node& child(const Span& span) {
    const auto found =
        std::ranges::find_if(children, [&](const Node& node) { return node.row.name == span.name; });
    if (found != children.end()) return *found;
    const std::string path = row.path.empty() ? span.name : row.path + '/' + span.name;
    return children.emplace_back(Node{{path, span.name, span.depth, span.is_op, row.is_op || row.is_part}});
  }
};

Node tree_of(const std::vector<Span>& spans) {
  Node root;
  std::vector<Node*> open{&root};
  for (const Span& span : spans) {
    open.resize(span.depth + 1);
    open.push_back(&open.back()->child(span));
    Row& row = open.back()->row;
    row.calls += 1;
    row.seconds += span.end - span.begin;
    for (const kernels::KernelUse& use : span.kernels) {
      if (std::ranges::count(row.kernels, use) == 0) row.kernels.push_back(use);
    }
  }
  return std::move(root.children.at(0));
}

struct RowBuilder {
  const Roofline& roofline;
  std::map<std::string, Work> totals;
  int steps;
  std::vector<Row> rows;

  /// Appends rows for the node and its descendants. `op_calls` is the enclosing op's call count, if any.
  Row add(const Node& node, double op_calls = 0) {
    const std::size_t place = rows.size();
    rows.emplace_back();
    Row row = node.row;
    if (row.is_op) op_calls = row.calls;
    if (op_calls > 0) {
      const Work total = totals[row.path];
      const Roofline::Bound bound = roofline.bound({total.flops / op_calls, total.bytes / op_calls});
      row.work = {total.flops / steps, total.bytes / steps};
      row.least_seconds = bound.seconds * op_calls / steps;
      row.bound = bound.name;
    }
    double own_seconds = row.seconds / steps;
    for (const Node& child : node.children) {
      const Row within = add(child, op_calls);
      own_seconds -= within.seconds;
      if (op_calls > 0) continue;
      row.work += within.work;
      row.least_seconds += within.least_seconds;
    }
    if (row.is_op && !node.children.empty() && own_seconds > kNegligible * row.seconds / steps) {
      rows.push_back({row.path + "/the rest", "the rest", row.depth + 1, false, true, 0, own_seconds});
    }
    row.calls /= steps;
    row.seconds /= steps;
    return rows[place] = row;
  }
};

std::vector<graph::Launch> graph_of(const std::optional<Recording>& recording) {
  return recording ? recording->graph() : std::vector<graph::Launch>();
}

}  // namespace

Work work_in(const std::function<void()>& step) {
  Counter counter;
  const kernels::Observer::Scope scope(&counter);
  step();
  return counter.all;
}

RepeatableStep RepeatableStep::update(Device device, const Workload& workload, int learners, int steps) {
  const auto loop = std::make_shared<UpdateLoop>(device, workload, learners);
  return {device, steps, [loop] { loop->reset(); }, [loop] { loop->update(); }, graph_of(loop->recording())};
}

RepeatableStep RepeatableStep::training_step(const Training& training, int warm_up, int steps) {
  // Make replay too large to wrap around, so that restoring its counters discards the later episodes.
  rl::Settings settings = training.settings;
  settings.replay_episodes =
      std::max(settings.replay_episodes, warm_up + (steps + 1) * settings.episodes_per_step);
  const auto population = std::make_shared<rl::Population>(training.device, *training.simulator, settings,
                                                           training.learner_settings());
  for (int played = 0; played < warm_up; played += settings.episodes_per_step) population->step();
  SavedState start;
  start.add(population->learner().optimiser().state());
  start.add(population->replay().counters());
  return {training.device, steps, [start] { start.restore(); }, [population] { population->step(); },
          graph_of(population->recording())};
}

RepeatableStep RepeatableStep::any_training_step(Device device, const rl::Environment& environment,
                                                 const rl::Settings& settings,
                                                 const std::vector<rl::LearnerSettings>& learners,
                                                 int warm_up, int steps) {
  if (!rl::algorithm_named(settings.algorithm).runs_on_host()) {
    const auto population = std::make_shared<rl::Population>(device, environment, settings, learners);
    population->train(warm_up);
    return {device, steps, {}, [population] { population->step(); }, graph_of(population->recording())};
  }
  const auto trainer = std::make_shared<rl::Trainer>(device, environment, settings, learners, 1);
  trainer->train(kernels::round_up(warm_up, settings.episodes_per_step));
  return {device, steps, {}, [trainer, episodes = settings.episodes_per_step] { trainer->train(episodes); }};
}

RepeatableStep RepeatableStep::replay(const Recording& recording, int steps) {
  return {recording.device(), steps, recording.save_state(), [&recording] { recording.replay(); },
          recording.graph()};
}

Profile Profile::take(const RepeatableStep& target, const Roofline& roofline, double seconds) {
  constexpr std::size_t kLeastPasses = 3, kMostPasses = 101;
  RowBuilder builder{roofline, count_work(target), target.steps};
  std::vector<std::vector<Span>> passes;
  std::vector<double> plain;
  const auto both_passes = [&] {
    if (target.reset) target.reset();
    passes.push_back(timeline(target.device, target.steps, target.step));
    if (target.reset) target.reset();
    target.device.synchronize();
    plain.push_back(seconds_of([&] {
      for (int i = 0; i < target.steps; ++i) target.step();
      target.device.synchronize();
    }));
  };
  for (double spent = seconds_of(both_passes);
       target.reset && (passes.size() < kLeastPasses || (spent < seconds && passes.size() < kMostPasses));)
    spent += seconds_of(both_passes);
  std::vector<Span> spans = median_pass(std::move(passes));
  builder.add(tree_of(spans));
  return {std::move(builder.rows), std::move(spans), Rate::of(plain).median / target.steps};
}

}  // namespace acerlab::bench
