#include "engine/nn/loops.h"

#include <algorithm>
#include <bitset>
#include <numeric>

#include "engine/error.h"

namespace acerlab::nn {
namespace {

using States = std::bitset<64>;

std::vector<Loop::State> states_in(const std::vector<Step>& steps) {
  std::vector<Loop::State> states;
  for (int i = 0; i < std::ssize(steps); ++i) {
    if (steps[i].op == "state") states.push_back({i, -1});
    if (steps[i].op != "keep") continue;
    const auto state = std::ranges::find(states, steps[i].inputs[0], &Loop::State::before);
    if (state == states.end()) throw InputError("step {} keeps a value in what is not a state", i);
    if (state->after >= 0)
      throw InputError("the state {:?} is set twice in one turn; give each use a module of its own",
                       steps[state->before].name);
    state->after = steps[i].inputs[1];
  }
  for (const auto [before, after] : states) {
    if (after < 0)
      throw InputError("the state {:?} is read and never set; give it its next value", steps[before].name);
  }
  if (states.size() > States().size())
    throw InputError("there are {} states, and at most {}", states.size(), States().size());
  return states;
}

std::optional<Loop::Linear> as_linear(const std::vector<Step>& steps, const Loop& loop) {
  const auto [state, after] = loop.states.front();
  if (loop.states.size() > 1 || after == state) return {};
  if (loop.body.empty()) return {{{}, after}};
  if (loop.body.size() != 2 || steps[loop.body[0]].op != "multiply" || steps[after].op != "add") return {};
  const auto other_input = [&](int step, int known) {
    const std::vector<int>& inputs = steps[step].inputs;
    return inputs[inputs[0] == known ? 1 : 0];
  };
  const int factor = other_input(loop.body[0], state), term = other_input(after, loop.body[0]);
  if (factor == state || term == state || term == loop.body[0]) return {};
  return {{factor, term}};
}

bool is_gru(const std::vector<Step>& steps, const Readers& readers, const Loop& loop) {
  const auto [state, after] = loop.states.front();
  if (loop.states.size() > 1 || loop.body.size() != 2 || loop.body[1] != after || steps[after].op != "gru")
    return false;
  const int layer = loop.body[0];
  constexpr int kReadersOfState = 3;  // the layer, the gru and the keep
  return steps[layer].op == "linear" && steps[after].inputs[1] == layer && steps[after].inputs[2] == state &&
         readers[layer].size() == 1 && readers[state].size() == kReadersOfState;
}

}  // namespace

Schedule schedule_of(const std::vector<Step>& steps, const Readers& readers) {
  const std::vector<Loop::State> states = states_in(steps);
  const int count = static_cast<int>(steps.size());

  // For each step, the states that it depends on in any earlier turn, and those whose next values need it.
  std::vector<States> reads(count), feeds(count);
  for (std::size_t s = 0; s < states.size(); ++s)
    reads[states[s].before][s] = feeds[states[s].after][s] = true;
  for (std::size_t turn = 0; turn <= states.size(); ++turn) {
    for (int i = 0; i < count; ++i) {
      for (const int input : steps[i].inputs) reads[i] |= reads[input];
    }
    for (const auto [before, after] : states) reads[before] |= reads[after];
  }
  for (int i = count - 1; i >= 0; --i) {
    for (const int input : steps[i].inputs) feeds[input] |= feeds[i];
  }

  Schedule schedule{std::vector<int>(count)};
  std::iota(schedule.order.begin(), schedule.order.end(), 0);
  std::ranges::stable_sort(schedule.order, {}, [&](int i) { return reads[i].count(); });

  // Two states depend on each other exactly if they depend on the same states, since each counts as reading
  // itself.
  States done;
  for (std::size_t first = 0; first < states.size(); ++first) {
    if (done[first]) continue;
    Loop& loop = schedule.loops.emplace_back();
    States own;
    for (std::size_t s = first; s < states.size(); ++s) {
      own[s] = reads[states[s].before] == reads[states[first].before];
      if (own[s]) loop.states.push_back(states[s]);
    }
    done |= own;
    for (int i = 0; i < count; ++i) {
      if ((reads[i] & own).any() && (feeds[i] & own).any() && steps[i].op != "state") loop.body.push_back(i);
    }
    loop.linear = as_linear(steps, loop);
    loop.is_gru = is_gru(steps, readers, loop);
  }
  return schedule;
}

}  // namespace acerlab::nn
