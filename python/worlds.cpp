// Binds what Python needs of worlds (docs/worlds.md): one episode at a time for acerlab.gym, and evaluation.
#include "engine/ops.h"
#include "lab/runs/evaluate_world.h"
#include "lab/tasks/world.h"
#include "python/bindings.h"
#include "python/callbacks.h"
#include "python/loaded_policy.h"

namespace acerlab::python {
namespace {

template <class T>
Tensor single(T value) {
  return Tensor::filled(Device::cpu(), {1}, value);
}

class OneEpisode {
 public:
  explicit OneEpisode(const lab::Settings& given)
      : environment_(lab::World::compile(given).environment(given, {.observes_ends = true})) {}
  OneEpisode(const OneEpisode&) = delete;
  OneEpisode& operator=(const OneEpisode&) = delete;

  const worlds::Environment& environment() const { return environment_; }

  /// Starts the test episode of that seed and number.
  nb::tuple reset(std::uint64_t seed, int number) {
    episodes_ = environment_.open(Device::cpu(), 1, 1);
    seed_ = single(seed);
    return result(episodes_->reset(seed_, single(number), rl::Purpose::kEvaluation));
  }
  /// The caller has checked the action, and that an episode is running.
  nb::tuple step(int choice, std::uint64_t switches) const {
    return result(episodes_->step(single(rl::Action{choice, switches})));
  }

 private:
  /// Returns the bytes of the observation and of the mask, the reward, terminated, truncated and success.
  nb::tuple result(const rl::TimeStep& now) const {
    episodes_->require_sound(seed_);
    const auto bytes = [](const Tensor& floats) {
      const std::vector<std::byte> all = floats.to_bytes();
      return nb::bytes(all.data(), all.size());
    };
    const auto [reward, status, success] = now.outcome.to_host<rl::Outcome>().front();
    return nb::make_tuple(bytes(to_dense(now.observation)), bytes(now.mask), reward,
                          status == rl::Status::kTerminal, status == rl::Status::kTruncated, success);
  }

  worlds::Environment environment_;
  std::unique_ptr<rl::Episodes> episodes_;
  Tensor seed_;
};

}  // namespace

void bind_worlds(nb::module_& module) {
  nb::class_<OneEpisode>(module, "WorldEpisode")
      .def(nb::init<const lab::Settings&>())
      .def_prop_ro("shape", [](const OneEpisode& self) { return self.environment().program().shape; })
      .def_prop_ro("actions", [](const OneEpisode& self) { return self.environment().program().actions; })
      .def_prop_ro("switches", [](const OneEpisode& self) { return self.environment().program().switches; })
      .def_prop_ro("max_steps", [](const OneEpisode& self) { return self.environment().program().max_steps; })
      .def_prop_ro("constants", [](const OneEpisode& self) { return self.environment().constants(); })
      .def("reset", &OneEpisode::reset)
      .def("step", &OneEpisode::step);
  module.def("world_evaluation_options", lab::world_evaluation_options);
  module.def("evaluate_on_world",
             [](const std::vector<const LoadedPolicy*>& loaded, const lab::Settings& given) {
               std::vector<lab::SavedPolicy> policies;
               for (const LoadedPolicy* const policy : loaded) policies.push_back(policy->saved());
               return array_of(interruptibly([&](const lab::Callbacks& callbacks) {
                                 return lab::evaluate_on_world(policies, given, callbacks);
                               }).episodes);
             });
}

}  // namespace acerlab::python
