// RL algorithms whose loss is a Python function. The function runs once, while the step is recorded for
// replay. An action is factored into a summary action and a payload; see docs/glossary.md.
#include <nanobind/stl/pair.h>

#include "engine/autodiff.h"
#include "engine/recording.h"
#include "engine/sequences.h"
#include "python/bindings.h"
#include "python/callbacks.h"
#include "python/writes.h"
#include "rl/actions.h"
#include "rl/algorithm.h"
#include "rl/diagnostics.h"

namespace acerlab::python {
namespace {

/// Computes the attributes of Python's `Batch`. It copies its inputs, since Python may keep it alive.
class Update {
 public:
  explicit Update(const rl::UpdateInputs& inputs)
      : model_(inputs.model),
        batch_(inputs.batch),
        actions_(model_, batch_),
        settings_(inputs.settings),
        hyperparameters_(inputs.hyperparameters),
        scalars_(inputs.scalars),
        average_weights_(inputs.average),
        weights_(variable(inputs.weights)),
        learned_(hyperparameters_.learned ? variable(hyperparameters_.learned) : Tensor()),
        pass_(run(weights_)),
        heads_(pass_.outputs.heads) {
    if (!model_.acts_on_q()) intermediates_.heads = heads_;
  }
  Update(const Update&) = delete;
  Update& operator=(const Update&) = delete;

  Tensor weights() const { return weights_; }
  Tensor learned() const { return learned_; }
  nn::Outputs own_heads() const { return pass_.others; }
  Tensor observation() const { return to_dense(batch_.observation); }
  Tensor hyperparameter(const std::string& name) const { return hyperparameters_[name]; }
  std::vector<double> values(const std::string& name) const { return hyperparameters_.values(name); }

  Tensor seeds() const { return batch_.key.seeds; }
  Tensor batch_number() const { return batch_.key.batch_number; }

  // These have one column. They are computed from the two factors, without enumerating all their pairs.
  Tensor reward() const { return batch_.turns.field(&Turn::reward) * hyperparameters_["reward-scale"]; }
  Tensor log_pi_taken() { return actions_.value_taken(log_pi()); }
  Tensor q_taken() { return actions_.value_taken(q()); }
  Tensor ratio() { return actions_.ratio(actions_.probability_taken(pi()), actions_.behaviour()); }
  Tensor value() {
    return has_value_head() ? actions_.without_bootstrap_gradient(heads_.q)
                            : dot(actions_.marginals(pi()), q());
  }
  Tensor entropy() { return -dot(actions_.marginals(pi()), log_pi()); }
  Tensor divergence() {
    const rl::Sum &average = average_log_pi(), &current = log_pi();
    return dot(actions_.marginals(probability(average)),
               {average.summary - current.summary, average.payload - current.payload});
  }

  // These have one column per action, that is, per valid pair of summary action and payload.
  Tensor all_pi() { return per_action(pi()); }
  Tensor all_log_pi() { return per_action(log_pi()); }
  Tensor all_q() { return per_action(q()); }
  Tensor all_average_log_pi() { return per_action(average_log_pi()); }
  Tensor all_average_q() {
    require(has_q_head(), "a Q head");
    return per_action(actions_.q(average().outputs.heads));
  }
  Tensor average_value() {
    require(has_value_head() || has_q_head(), "a critic");
    const Heads& heads = average().outputs.heads;
    return has_value_head() ? heads.q
                            : dot(actions_.marginals(probability(average_log_pi())), actions_.q(heads));
  }
  nn::Outputs average_heads() { return average().others; }
  Tensor mask() const { return per_action(rl::Product{batch_.mask, actions_.each_payload(1)}); }
  Tensor action() const {
    return per_action(rl::Product{one_hot(batch_.turns.field(&Turn::summary), model_.space().summaries()),
                                  one_hot(batch_.turns.field(&Turn::payload), model_.space().payloads())});
  }
  Tensor mu() const {
    const auto [explore, exploit] = actions_.behaviour();
    const Tensor explored = explore.summary * batch_.mask;
    return side_by_side(explored + exploit.summary, [&, &exploit = exploit](int s) {
      const Tensor by_chance =
          slice(explored, kCols, s, s + 1) / static_cast<float>(model_.space().payloads());
      // A greedy payload is one-hot, so it takes one op instead of two.
      if (!batch_.mu_payload)
        return where(exploit.payload, slice(exploit.summary, kCols, s, s + 1) + by_chance, by_chance);
      return exploit.along(s) + by_chance;
    });
  }

  Tensor retrace(const Tensor& value, const Tensor& q_taken, const Tensor& ratio) {
    intermediates_.q_taken = q_taken;
    intermediates_.ratio = ratio;
    const Tensor pi_taken =
        settings_.trace == rl::Trace::kTreeBackup ? actions_.probability_taken(pi()) : ratio;
    targets_ = acerlab::retrace(settings_.trace, scalars_, batch_, {value, q_taken, pi_taken, ratio});
    label("batch.retrace", {value, q_taken, ratio}, {targets_});
    return targets_;
  }

  Tensor next(const Tensor& x) const {
    return labelled("batch.next", {x}, carry(batch_, Time::kBackwards, {}, constant(x)));
  }
  Tensor terminated() const { return 1 - next(Tensor::filled(weights_.device(), {1}, 1.0F)); }
  Tensor scan(const Tensor& x, const Tensor& decay, bool forwards) const {
    const Time direction = forwards ? Time::kForwards : Time::kBackwards;
    const Tensor terms = where(batch_.turns.field(&Turn::acted), constant(x), 0), factors = constant(decay);
    return labelled(forwards ? "batch.scan forwards" : "batch.scan", {x, decay},
                    terms + factors * carry(batch_, direction, factors, terms));
  }
  void report(const std::string& name, const Tensor& x) {
    reports_.emplace_back(name, mean(stop_gradient(x)));
  }

  rl::Descent descent(const rl::UpdateInputs& inputs, const Tensor& loss) const {
    std::vector targets{weights_};
    if (learned_) targets.push_back(learned_);
    for (const Dependence& path : dependences_of(loss)) {
      const auto is_it = [&](const Tensor& own) {
        return dependences_of(own).front().variable == path.variable;
      };
      if (path.cut == Cut::kGradient || std::ranges::any_of(targets, is_it)) continue;
      throw InputError(
          "the loss depends on a variable of your own, which would never be trained; name it among the "
          "learner's parameters, or give stop_gradient(it) to hold it constant");
    }
    rl::diagnose(inputs, intermediates_);
    const std::vector<Tensor> found = gradients({loss}, targets);
    return {.direction = {found.front()},
            .targets = targets_,
            .learned = learned_ ? found.back() : Tensor(),
            .reports = reports_};
  }

 private:
  rl::ActorCritic::Pass run(const Tensor& weights) const {
    return model_.forward({batch_.observation, batch_.payload_rows, weights});
  }
  const rl::ActorCritic::Pass& average() {
    return average_.outputs.heads.policy ? average_ : average_ = run(average_weights_);
  }
  static Tensor constant(const Tensor& x) { return stop_gradient(to_float(x)); }
  /// The loss's hash sees only the name, so a release may change how the result is computed.
  static Tensor labelled(const char* name, const std::vector<Tensor>& inputs, Tensor result) {
    label(name, inputs, {result});
    return result;
  }
  static void require(bool has, const char* part) {
    if (!has) throw InputError("this learner's network lacks {}; give learner other `heads`", part);
  }

  bool has_value_head() const { return settings_.architecture.heads == rl::HeadSet::kPolicyAndValue; }
  bool has_q_head() const {
    return model_.acts_on_q() || settings_.architecture.heads == rl::HeadSet::kPolicyAndQ;
  }

  const rl::Sum& log_pi() {
    require(!model_.acts_on_q(), "a policy head");
    return log_pi_.summary ? log_pi_ : log_pi_ = actions_.log_pi(heads_);
  }
  const rl::Product& pi() { return pi_.summary ? pi_ : pi_ = probability(log_pi()); }
  const rl::Sum& q() {
    require(has_q_head(), "a Q head");
    return q_.summary ? q_ : q_ = actions_.q(heads_);
  }
  const rl::Sum& average_log_pi() {
    require(!model_.acts_on_q(), "a policy head");
    if (!average_log_pi_.summary)
      average_log_pi_ =
          actions_.log_pi(intermediates_.average = run(model_.actor_part(average_weights_)).outputs.heads);
    return average_log_pi_;
  }

  /// Returns `summary` with the column of each action s that takes a payload replaced by `payloads(s)`.
  Tensor side_by_side(const Tensor& summary, const std::function<Tensor(int)>& payloads) const {
    if (model_.informs().empty()) return summary;
    std::vector<Tensor> parts;
    int done = 0;
    const auto add_up_to = [&](int end) {
      if (done < end) parts.push_back(slice(summary, kCols, done, end));
      done = end + 1;
    };
    for (const int s : model_.informs()) {
      add_up_to(s);
      parts.push_back(payloads(s));
    }
    add_up_to(summary.cols());
    return concat(parts);
  }
  template <class Factors>
  Tensor per_action(const Factors& factors) const {
    return side_by_side(factors.summary, [&](int s) { return factors.along(s); });
  }

  rl::ActorCritic model_;
  Batch batch_;
  rl::Actions actions_;
  rl::Settings settings_;
  rl::HyperparameterValues hyperparameters_;
  Tensor scalars_, average_weights_, weights_, learned_;
  rl::ActorCritic::Pass pass_;
  Heads heads_;
  NamedTensors reports_;
  // These are computed on first use.
  rl::Sum log_pi_, q_, average_log_pi_;
  rl::ActorCritic::Pass average_;
  rl::Product pi_;

  rl::Intermediates intermediates_;
  Tensor targets_;
};

rl::Descent descent_in_python(const rl::UpdateInputs& inputs) {
  return with_gil([&] {
    const nb::object update = nb::cast(new Update(inputs), nb::rv_policy::take_ownership);
    const LossScope scope;
    const nb::object loss =
        nb::module_::import_("acerlab._learners").attr("loss_of")(inputs.settings.algorithm, update);
    return nb::cast<const Update&>(update).descent(inputs, nb::cast<Tensor>(loss));
  });
}

using Choice = std::optional<std::string>;

/// The three choices replace those of the algorithm `like`.
void add_learner(const std::string& name, const std::string& like, const Choice& heads, const Choice& acting,
                 const Choice& data, const std::vector<std::pair<std::string, double>>& keywords,
                 const std::vector<float>& learned) {
  using enum rl::Feature;
  constexpr double kHuge = 1e30;
  // Programs that lack the learner read its files as those of the algorithm with the same heads.
  constexpr std::array kByHeads{"acer", "a2c-er", "enac", "dqn"};
  lab::Value(like).from("like").choice({"acer", "a2c-er", "a2c", "dqn"});
  const rl::Algorithm& model = rl::algorithm_named(like);
  rl::Algorithm algorithm{.name = name,
                          .engine = {.descent = descent_in_python,
                                     .heads = model.engine.heads,
                                     .on_policy = model.engine.on_policy,
                                     .averages_critic = true},
                          .features = model.features,
                          .set_defaults = model.set_defaults,
                          .stand_in = model.name,
                          .learned = learned};
  rl::OnEngine& engine = algorithm.engine;
  std::vector<rl::Feature>& features = algorithm.features;
  std::erase(features, kTrustRegion);
  features.push_back(kAverageNetwork);
  if (heads) {
    const std::size_t chosen =
        lab::Value(*heads).from("heads").choice({"policy+q", "policy+value", "policy", "q"});
    engine.heads = static_cast<rl::HeadSet>(chosen);
    algorithm.stand_in = kByHeads.at(chosen);
  }
  if (data) {
    const std::size_t chosen = lab::Value(*data).from("data").choice({"replay", "latest", "epochs"});
    engine.on_policy = chosen > 0;
    if (chosen == 2) features.push_back(kEpochs);
  }
  if (acting) {
    engine.acting = static_cast<rl::Acting>(lab::Value(*acting).from("acting").choice({"greedy", "sampled"}));
  } else if (engine.on_policy && engine.heads == rl::HeadSet::kQ) {
    engine.acting = rl::Acting::kGreedy;
  }
  if (engine.acting || engine.on_policy) std::erase(features, kActing);
  for (const auto& [keyword, default_value] : keywords)
    algorithm.knobs.push_back({keyword, "A keyword of " + name, default_value, -kHuge, kHuge});
  rl::add_algorithm(algorithm);
}

}  // namespace

void bind_learners(nb::module_& module) {
  nb::class_<Update>(module, "Update")
      .def("weights", &Update::weights)
      .def("seeds", &Update::seeds)
      .def("batch_number", &Update::batch_number)
      .def("observation", &Update::observation)
      .def("reward", &Update::reward)
      .def("log_pi_taken", &Update::log_pi_taken)
      .def("q_taken", &Update::q_taken)
      .def("ratio", &Update::ratio)
      .def("value", &Update::value)
      .def("entropy", &Update::entropy)
      .def("divergence", &Update::divergence)
      .def("pi", &Update::all_pi)
      .def("log_pi", &Update::all_log_pi)
      .def("q", &Update::all_q)
      .def("average_log_pi", &Update::all_average_log_pi)
      .def("average_q", &Update::all_average_q)
      .def("average_value", &Update::average_value)
      .def("average_heads", &Update::average_heads)
      .def("heads", &Update::own_heads)
      .def("learned", &Update::learned)
      .def("terminated", &Update::terminated)
      .def("next", &Update::next)
      .def("scan", &Update::scan)
      .def("report", &Update::report)
      .def("mask", &Update::mask)
      .def("action", &Update::action)
      .def("mu", &Update::mu)
      .def("retrace", &Update::retrace)
      .def("hyperparameter", &Update::hyperparameter)
      .def("values", &Update::values);
  using nb::arg;
  module.def("add_learner", add_learner, arg(), arg(), arg().none(), arg().none(), arg().none(), arg(), arg())
      .def("label", [](const std::string& name, const Tensor& x) { label(name, {}, {x}); });
}

}  // namespace acerlab::python
