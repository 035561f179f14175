// Learners whose loss is a Python function. It is called while the step is recorded, and never again.
#include <nanobind/stl/pair.h>

#include "engine/autodiff.h"
#include "python/bindings.h"
#include "python/callbacks.h"
#include "rl/actions.h"
#include "rl/algorithm.h"
#include "rl/diagnostics.h"

namespace acerlab::python {
namespace {

using rl::AcerScalars;

/// One update, with a column for every action. It has its own copy of all that it reads, since Python may
/// keep it.
class Update {
 public:
  explicit Update(const rl::UpdateInputs& inputs)
      : model_(inputs.model),
        batch_(inputs.batch),
        actions_(model_, batch_),
        settings_(inputs.settings),
        scalars_(inputs.scalars),
        average_weights_(inputs.average),
        weights_(variable(inputs.weights)),
        heads_(run(weights_)) {
    if (!model_.acts_on_q()) findings_.heads = heads_;
  }
  Update(const Update&) = delete;
  Update& operator=(const Update&) = delete;

  const Tensor& weights() const { return weights_; }
  Tensor observation() const { return to_dense(batch_.observation); }
  Tensor mask() const { return spelt_out(rl::Product{batch_.mask, actions_.each_payload(1)}); }
  Tensor reward() const { return batch_.turns.field(&Turn::reward) * scalar(&AcerScalars::reward_scale); }
  Tensor scalar(float AcerScalars::*name) const { return scalars_.field(name); }
  double knob(const std::string& name) const { return rl::knob(settings_, name); }

  Tensor action() const {
    return spelt_out(rl::Product{one_hot(batch_.turns.field(&Turn::summary), model_.space().summaries()),
                                 one_hot(batch_.turns.field(&Turn::payload), model_.space().payloads())});
  }
  Tensor mu() const {
    const auto [explore, exploit] = actions_.behaviour();
    return spelt_out(rl::Product{explore.summary * batch_.mask, explore.payload}) + spelt_out(exploit);
  }

  Tensor log_pi(bool average) {
    require(!model_.acts_on_q(), "a policy head");
    if (average) findings_.average = run(average_weights_);
    return spelt_out(actions_.log_pi(average ? findings_.average : heads_));
  }
  Tensor q(bool average) const {
    require(average ? model_.acts_on_q() : !has_value_head(), average ? "an average of Q" : "a Q head");
    return spelt_out(actions_.q(average ? run(average_weights_) : heads_));
  }
  bool has_value_head() const { return settings_.architecture.heads == rl::HeadSet::kPolicyAndValue; }
  bool backs_up_tree() const { return settings_.trace == rl::Trace::kTreeBackup; }
  Tensor value_head() const { return actions_.taught(heads_.q); }

  Tensor retrace(const Tensor& value, const Tensor& q_taken, const Tensor& pi_taken, const Tensor& ratio) {
    findings_.q_taken = q_taken;
    findings_.ratio = ratio;
    return targets_ = acerlab::retrace(settings_.trace, scalars_, batch_, {value, q_taken, pi_taken, ratio});
  }

  rl::Descent descent(const Tensor& loss) const {
    rl::diagnose(findings_);
    return {{gradients({loss}, {weights_}).front()}, targets_};
  }

 private:
  Heads run(const Tensor& weights) const {
    return model_({batch_.observation, batch_.payload_rows, weights}).heads;
  }

  static void require(bool has, const char* part) {
    if (!has) throw InputError("this learner's network lacks {}; give learner another `like`", part);
  }

  /// A Sum or a Product as one tensor, in which an action with a payload has a column for each.
  template <class Factors>
  Tensor spelt_out(const Factors& f) const {
    if (model_.informs().empty()) return f.summary;
    std::vector<Tensor> parts;
    int done = 0;
    const auto add_up_to = [&](int end) {
      if (done < end) parts.push_back(slice(f.summary, kCols, done, end));
      done = end + 1;
    };
    for (const int s : model_.informs()) {
      add_up_to(s);
      parts.push_back(f.along(s));
    }
    add_up_to(model_.space().summaries());
    return concat(parts);
  }

  rl::ActorCritic model_;
  Batch batch_;
  rl::Actions actions_;
  rl::Settings settings_;
  Tensor scalars_, average_weights_, weights_;
  Heads heads_;
  rl::Findings findings_;
  Tensor targets_;
};

rl::Descent descent_in_python(const rl::UpdateInputs& inputs) {
  return with_gil([&] {
    const nb::object update = nb::cast(new Update(inputs), nb::rv_policy::take_ownership);
    const nb::object loss =
        nb::module_::import_("acerlab._learners").attr("loss_of")(inputs.settings.algorithm, update);
    return nb::cast<const Update&>(update).descent(nb::cast<Tensor>(loss));
  });
}

void add_learner(const std::string& name, const std::string& like,
                 const std::vector<std::pair<std::string, double>>& knobs) {
  constexpr double kHuge = 1e30;
  lab::Value(like).from("like").choice({"acer", "a2c-er", "a2c", "dqn"});
  const rl::Algorithm& model = rl::algorithm_named(like);
  rl::Algorithm algorithm{.name = name,
                          .engine = {descent_in_python, model.engine.heads, true, model.engine.on_policy},
                          .features = model.features,
                          .set_defaults = model.set_defaults,
                          .stand_in = model.name};
  std::erase(algorithm.features, rl::Feature::kTrustRegion);
  for (const auto& [knob, usual] : knobs)
    algorithm.knobs.push_back({knob, "A keyword of " + name, usual, -kHuge, kHuge});
  rl::add_algorithm(algorithm);
}

}  // namespace

void bind_learners(nb::module_& module) {
  nb::class_<Update> update(module, "Update");
  update.def("weights", &Update::weights)
      .def("observation", &Update::observation)
      .def("mask", &Update::mask)
      .def("action", &Update::action)
      .def("reward", &Update::reward)
      .def("mu", &Update::mu)
      .def("log_pi", &Update::log_pi)
      .def("q", &Update::q)
      .def("has_value_head", &Update::has_value_head)
      .def("backs_up_tree", &Update::backs_up_tree)
      .def("value_head", &Update::value_head)
      .def("retrace", &Update::retrace)
      .def("knob", &Update::knob)
      .def("scalars", [](const Update& self) {
        return std::vector{self.scalar(&AcerScalars::discount), self.scalar(&AcerScalars::trace_lambda),
                           self.scalar(&AcerScalars::truncation), self.scalar(&AcerScalars::entropy_weight),
                           self.scalar(&AcerScalars::critic_weight)};
      });
  module.def("add_learner", add_learner);
}

}  // namespace acerlab::python
