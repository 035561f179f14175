// The extension module acerlab._core. Its Python types are declared in acerlab/_core.pyi.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include <algorithm>
#include <memory>

#include "bench/profiler.h"
#include "lab/runs/chat.h"
#include "lab/runs/evaluate.h"
#include "lab/studies/sweep.h"
#include "python/bindings.h"
#include "python/dialogues.h"
#include "python/gymnasium.h"
#include "python/loaded_policy.h"

namespace acerlab::python {
namespace {

using Names = std::vector<std::string>;
using Path = std::filesystem::path;
using lab::Settings;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Allocates a zeroed NumPy array, and calls `fill(row, pointer)` for each of its rows.
template <class T, class Fill>
nb::ndarray<nb::numpy, T> new_array(std::initializer_list<std::size_t> shape, Fill fill) {
  const std::size_t rows = *shape.begin();
  const std::size_t width = shape.size() > 1 ? *std::rbegin(shape) : 1;
  T* const data = new T[rows * width]();
  const nb::capsule owner(data, [](void* block) noexcept { delete[] static_cast<T*>(block); });
  for (std::size_t row = 0; row < rows; ++row) fill(row, data + row * width);
  return {data, shape, owner};
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    // The message may quote a file that is not UTF-8.
    const nb::bytes message(lab::message_of(error).c_str());
    PyErr_SetObject(PyExc_ValueError, message.attr("decode")("utf-8", "replace").ptr());
  }
}

void bind_settings(nb::module_& module) {
  using Item = std::variant<bool, std::int64_t, double, std::string>;
  nb::class_<lab::Value>(module, "Value")
      .def("__init__",
           [](lab::Value* self, const std::string& origin, const std::vector<Item>& items) {
             std::vector<lab::Value> list;
             for (const Item& item : items)
               list.push_back(std::visit([](const auto& one) { return lab::Value(one); }, item));
             new (self) lab::Value((list.size() == 1 ? list.front() : lab::Value(list)).from(origin));
           })
      .def_ro("origin", &lab::Value::origin)
      .def("whole_number", [](const lab::Value& self, double low, double high) {
        return self.number<std::int64_t>({low, high});
      });
  nb::class_<lab::Option>(module, "Option")
      .def_ro("name", &lab::Option::name)
      .def_ro("help", &lab::Option::help)
      .def_ro("default_text", &lab::Option::default_text)
      .def_ro("takes_list", &lab::Option::takes_list)
      .def_ro("alias", &lab::Option::alias)
      .def_ro("heading", &lab::Option::heading)
      .def_prop_ro("type", [](const lab::Option& self) { return static_cast<int>(self.type); });
  nb::class_<lab::Setting, lab::Option>(module, "Setting")
      .def_ro("values", &lab::Setting::values)
      .def_ro("per_seed", &lab::Setting::per_seed)
      .def_prop_ro("effect", [](const lab::Setting& self) { return static_cast<int>(self.effect); })
      .def_prop_ro("readers", &lab::Setting::readers);
  module.def("all_settings", lab::all_settings)
      .def("dialogue_options", lab::dialogue_options)
      .def("training_options", lab::training_options)
      .def("evaluation_options", lab::evaluation_options)
      .def("sweep_options", lab::sweep_options)
      .def("chat_options", lab::chat_options)
      .def("nearest", [](const std::string& word, const Names& names) { return lab::nearest(word, names); });
}

/// Calls `work` with the monitor's callbacks, and without the GIL.
auto monitored(nb::handle monitor, const auto& work) {
  const lab::Callbacks callbacks = callbacks_of(monitor);
  const nb::gil_scoped_release released;
  return work(callbacks);
}

void bind_training(nb::module_& module) {
  nb::class_<lab::Run>(module, "Run")
      .def_ro("folder", &lab::Run::folder)
      .def_ro("complete", &lab::Run::complete)
      .def_ro("seconds", &lab::Run::seconds)
      .def_ro("diverged", &lab::Run::diverged)
      .def_ro("probe_steps", &lab::Run::probe_steps)
      .def_prop_ro("seeds", [](const lab::Run& self) { return self.config.seeds(); })
      .def_prop_ro("snapshots", [](const lab::Run& self) {
        nb::list snapshots;
        for (const auto& [played, by_seed] : self.details) snapshots.append(tuple_of(by_seed));
        return snapshots;
      });
  module.def("train", [](const Settings& settings, nb::handle monitor) {
    return monitored(monitor,
                     [&](const lab::Callbacks& callbacks) { return lab::train(settings, callbacks); });
  });
  module.def("train_on", [](const Settings& settings, nb::handle monitor, nb::handle source) {
    const rl::HostEnvironment environment = environment_of(source);
    return monitored(monitor, [&](const lab::Callbacks& callbacks) {
      return lab::train(settings, environment, callbacks);
    });
  });
  module.def("sweep",
             [](const Path& study, const Settings& settings, nb::handle monitor, nb::handle source_named) {
               const auto environments = [source_named](const std::string& name) {
                 return with_gil([&] { return environment_of(source_named(name)); });
               };
               const auto found = monitored(monitor, [&](const lab::Callbacks& callbacks) {
                 return lab::sweep(study, settings, callbacks, environments);
               });
               return found ? std::optional(found->folder) : std::nullopt;
             });
  module.def("sweep_folder", lab::folder_for).def("networks", lab::networks);
  // Returns whether the seed diverged, how long it trained, and the counts and scores of each periodic test.
  module.def("read_result", [](const Path& seed_folder) -> nb::object {
    const auto result = lab::SeedFolder(seed_folder).read_result();
    if (!result) return nb::none();
    std::vector<std::vector<double>> rows;
    for (const auto& [played, score, counters, diagnostics] : result->curve.snapshots)
      rows.push_back({1.0 * counters.episodes, counters.steps, score.success, score.reward, score.turns});
    return nb::make_tuple(result->curve.diverged, result->played, rows);
  });
  module.attr("diagnostic_names") = rl::kDiagnosticNames;
}

void bind_evaluation(nb::module_& module) {
  using lab::Evaluation;
  const auto handcrafted = [](const Evaluation& self) { return tuple_of(self.handcrafted()); };
  nb::class_<lab::Coverage>(module, "Coverage")
      .def("__init__",
           [](lab::Coverage* self, const Path& run) {
             new (self) lab::Coverage(lab::Coverage::of(lab::RunFolder::open(run)));
           })
      .def_ro("seeds", &lab::Coverage::seeds)
      .def_prop_ro("remarks", &lab::Coverage::remarks);
  nb::class_<Evaluation>(module, "Evaluation")
      .def_prop_ro("mean", [](const Evaluation& self) { return tuple_of(self.mean()); })
      .def_prop_ro("scores", [](const Evaluation& self) { return rows_of(self.scores); })
      .def_prop_ro("summary_actions",
                   [](const Evaluation& self) { return self.task->simulator.spaces().summary_actions; })
      .def("episodes", [](const Evaluation& self) { return array_of(self.episodes); })
      .def_ro("taken", &Evaluation::taken)
      .def_ro("coverage", &Evaluation::coverage)
      .def_prop_ro("slots_per_inform", [](const Evaluation& self) { return self.review.slots_per_inform(); })
      .def("handcrafted", handcrafted, WithoutGil());
  module.def("evaluate", [](const std::string& run, const Settings& given) {
    return interruptibly(
        [&](const lab::Callbacks& callbacks) { return lab::evaluate(run, given, callbacks); });
  });
  module.def("evaluate_policies", [](const std::vector<const LoadedPolicy*>& loaded, const Settings& given) {
    std::vector<lab::SavedPolicy> policies;
    for (const LoadedPolicy* const policy : loaded) policies.push_back(policy->saved());
    return interruptibly(
        [&](const lab::Callbacks& callbacks) { return lab::evaluate_policies(policies, given, callbacks); });
  });
}

/// Binds the observation and action names, which both LoadedPolicy and Dialogues expose.
template <class Owner>
void bind_spaces(nb::class_<Owner>& owner) {
  owner.def_prop_ro("cells", [](const Owner& self) { return self.spaces().cells; })
      .def_prop_ro("summary_actions", [](const Owner& self) { return self.spaces().summary_actions; })
      .def_prop_ro("payload_slots", [](const Owner& self) { return self.spaces().payload_slots; })
      .def_prop_ro("firsts", [](const Owner& self) { return self.numbering().firsts(); })
      .def("action_name", [](const Owner& self, std::int64_t number) {
        return lab::action_name(self.spaces(), self.numbering().action(number));
      });
}

using Observations = Array<float, 2>;
using Masks = Array<bool, 2>;

template <class T>
std::span<const T> row_of(const Array<T, 2>& array, std::size_t row) {
  if (row >= array.shape(0)) throw InputError("there are not as many masks or states as observations");
  return {array.data() + row * array.shape(1), array.shape(1)};
}

using States = Array<float, 2>;

template <class T>
auto for_each_row(T (LoadedPolicy::*ask)(const LoadedPolicy::Question&) const) {
  return [ask](const LoadedPolicy& self, const Observations& observations, const Masks& masks,
               const States& states) {
    return new_array<T>({observations.shape(0)}, [&](std::size_t row, T* answer) {
      *answer = (self.*ask)(
          {row_of<float>(observations, row), row_of<bool>(masks, row), row_of<float>(states, row)});
    });
  };
}

auto for_each_action(double rl::RatedAction::*field, double if_masked) {
  return [=](const LoadedPolicy& self, const Observations& observations, const Masks& masks,
             const States& states) {
    const std::size_t actions = self.listed_actions();
    return new_array<double>({observations.shape(0), actions}, [&](std::size_t row, double* answers) {
      std::fill_n(answers, actions, if_masked);
      for (const rl::RatedAction& rated : self.rated(
               {row_of<float>(observations, row), row_of<bool>(masks, row), row_of<float>(states, row)}))
        answers[self.numbering().number(rated.action)] = rated.*field;
    });
  };
}

auto next_states(const LoadedPolicy& self, const Observations& observations, const Masks& /*masks*/,
                 const States& states) {
  return new_array<float>({observations.shape(0), self.state_size()}, [&](std::size_t row, float* next) {
    std::ranges::copy(self.next_state({row_of<float>(observations, row), {}, row_of<float>(states, row)}),
                      next);
  });
}

/// Returns the network's weights and biases by name, each as raw bytes and a shape.
auto arrays_of(const LoadedPolicy& policy) {
  const ArrayFile file = policy.file();
  std::map<std::string, std::tuple<nb::bytes, ArrayFile::Sizes>> all;
  for (const std::string& name : file.names()) {
    const std::span bytes = file.bytes<float>(name);
    all[name] = {nb::bytes(bytes.data(), bytes.size()), file.sizes(name)};
  }
  return all;
}

void bind_policy(nb::module_& module) {
  nb::class_<LoadedPolicy> policy(module, "LoadedPolicy");
  bind_spaces(policy);
  policy.def(nb::init<const Path&, const Settings&>())
      .def_prop_ro("seed", [](const LoadedPolicy& self) { return self.saved().seed; })
      .def_prop_ro("path", [](const LoadedPolicy& self) { return self.saved().path; })
      .def_prop_ro("metadata", [](const LoadedPolicy& self) { return self.file().metadata; })
      .def("arrays", arrays_of)
      .def_prop_ro("run", &LoadedPolicy::run)
      .def_prop_ro("domains", &LoadedPolicy::domains)
      .def("graph", &LoadedPolicy::graph)
      .def_prop_ro("state_size", &LoadedPolicy::state_size)
      .def_prop_ro("acts_on_q", &LoadedPolicy::acts_on_q)
      .def("next_states", next_states)
      .def_prop_ro("reward_scale", [](const LoadedPolicy& self) { return self.saved().reward_scale; })
      .def("predict", for_each_row<std::int64_t>(&LoadedPolicy::predict))
      .def("value", for_each_row<double>(&LoadedPolicy::value))
      .def("probabilities", for_each_action(&rl::RatedAction::probability, 0))
      .def("q", for_each_action(&rl::RatedAction::q, NAN));
}

template <class T, class Read>
auto of_outcomes(const Dialogues& dialogues, Read read) {
  const std::vector<rl::TimeStep>& now = dialogues.now();
  return new_array<T>(
      {now.size()}, [&](std::size_t row, T* value) { *value = read(now[row].outcome.in<rl::Outcome>()(0)); });
}

auto beliefs(const Dialogues& dialogues) {
  const std::vector<rl::TimeStep>& now = dialogues.now();
  return new_array<float>({now.size(), dialogues.spaces().cells.size()}, [&](std::size_t row, float* belief) {
    const SparseRows& sparse = now[row].observation;
    for (const auto [index, value] :
         std::span(sparse.cells.in<kernels::Cell>().data, sparse.counts.in<int>()(0)))
      belief[index] = value;
  });
}

auto masks(const Dialogues& dialogues) {
  const std::vector<rl::TimeStep>& now = dialogues.now();
  const std::vector<std::int64_t>& firsts = dialogues.numbering().firsts();
  return new_array<bool>({now.size(), static_cast<std::size_t>(firsts.back())},
                         [&](std::size_t row, bool* mask) {
                           const float* const allowed = now[row].mask.in().data;
                           for (std::size_t i = 0; i + 1 < firsts.size(); ++i)
                             std::fill(mask + firsts[i], mask + firsts[i + 1], allowed[i] > 0);
                         });
}

void bind_dialogues(nb::module_& module) {
  nb::class_<Dialogues> dialogues(module, "Dialogues");
  bind_spaces(dialogues);
  dialogues.def(nb::init<const Settings&, int>())
      .def("seed", &Dialogues::seed)
      .def("reset",
           [](Dialogues& self) {
             self.reset();
             return beliefs(self);
           })
      .def("step",
           [](Dialogues& self, const Array<std::int64_t>& actions) {
             self.step({actions.data(), actions.size()});
             return std::tuple(
                 beliefs(self), of_outcomes<double>(self, [](rl::Outcome outcome) { return outcome.reward; }),
                 of_outcomes<bool>(
                     self, [](rl::Outcome outcome) { return outcome.status != rl::Status::kRunning; }),
                 of_outcomes<bool>(self, [](rl::Outcome outcome) { return outcome.success; }));
           })
      .def("masks", masks);
}

void bind_profile(nb::module_& module) {
  const auto as_tuple = [](const bench::ProfileReport& report) {
    return std::tuple(report.text, json_text(report.json));
  };
  module.def("profile_options", bench::profile_options);
  module.def("profile", [=](const Settings& settings, nb::handle monitor) {
    return as_tuple(monitored(
        monitor, [&](const lab::Callbacks& callbacks) { return bench::profile(settings, callbacks); }));
  });
  module.def("profile_on", [=](const Settings& settings, nb::handle monitor, nb::handle source) {
    const rl::HostEnvironment environment = environment_of(source);
    return as_tuple(monitored(monitor, [&](const lab::Callbacks& callbacks) {
      return bench::profile(settings, environment, callbacks);
    }));
  });
  module.def(
      "profile_recording",
      [=](const Settings& settings, const Recording& recording) {
        return as_tuple(bench::profile(settings, recording));
      },
      WithoutGil());
}

}  // namespace
}  // namespace acerlab::python

NB_MODULE(_core, module) {
  using namespace acerlab::python;
  nb::register_exception_translator(translate);
  module.attr("version") = ACERLAB_VERSION;
  bind_settings(module);
  bind_training(module);
  bind_evaluation(module);
  bind_policy(module);
  bind_dialogues(module);
  nb::class_<acerlab::lab::Chat>(module, "Chat")
      .def(nb::init<const Path&, const Settings&>())
      .def("__init__",
           [](acerlab::lab::Chat* self, const LoadedPolicy& policy, const Settings& settings) {
             new (self) acerlab::lab::Chat(policy.saved(), settings);
           })
      .def("answer", &acerlab::lab::Chat::answer_json)
      .def("save", &acerlab::lab::Chat::save);
  bind_worlds(module);
  bind_profile(module);
  bind_tensor(module);
  bind_engine(module);
  bind_modules(module);
  bind_learners(module);
}
