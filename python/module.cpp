// acerlab._core: what the package needs of C++. acerlab/_core.pyi gives the types.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <memory>

#include "app/chat.h"
#include "app/commands.h"
#include "engine/error.h"
#include "python/callbacks.h"
#include "python/dialogues.h"
#include "python/gym_training.h"
#include "python/retrace.h"
#include "python/saved_policy.h"

namespace acerlab::python {
namespace {

using Names = std::vector<std::string>;
/// By the name of an option: what messages call it, and its text.
using Flags = std::map<std::string, std::pair<std::string, std::string>>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

app::Arguments arguments_of(const Flags& flags) {
  app::Arguments arguments;
  for (const auto& [name, value] : flags) arguments[name] = {value.first, value.second};
  return arguments;
}

/// A new NumPy array of zeros, which `fill` is given a row at a time.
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
    // It may quote a file that is not UTF-8.
    const nb::bytes message(error.what());
    PyErr_SetObject(PyExc_ValueError, message.attr("decode")("utf-8", "replace").ptr());
  }
}

void bind_commands(nb::module_& module) {
  module.def("settings", [] {
    std::vector<std::tuple<std::string, int, bool, bool, std::string>> rows;
    for (const app::Setting& setting : app::settings()) {
      rows.emplace_back(setting.option.name, static_cast<int>(setting.type),
                        setting.count != app::Setting::Count::kOne, setting.option.group == app::kTaskGroup,
                        setting.flag().help);
    }
    return rows;
  });
  module.def("nearest",
             [](const std::string& word, const Names& names) { return app::nearest(word, names); });
  module.def("whole_number", [](const std::string& origin, const std::string& text, double low, double high) {
    return app::Value{origin, text}.number<std::int64_t>({low, high});
  });

  const auto attended = [](nb::handle listener, const std::function<app::Report()>& command) {
    const PythonAudience audience(listener);
    const nb::gil_scoped_release released;
    return command().json.text();
  };
  module.def("train", [=](const Flags& flags, nb::handle audience) {
    return attended(audience, [&] { return app::train_command().run(arguments_of(flags)); });
  });
  module.def("evaluate", [=](const Flags& flags, nb::handle audience) {
    return attended(audience, [&] { return app::eval_command().run(arguments_of(flags)); });
  });
  module.def("train_on_worlds", [=](const Flags& flags, nb::handle audience, nb::handle make,
                                    const Names& cells, int max_cells, const Names& actions, int horizon) {
    return attended(audience, [&] {
      return train_on_worlds(
          arguments_of(flags),
          {.cells = cells, .max_cells = max_cells, .summary_actions = actions, .horizon = horizon},
          [make] { return std::make_unique<PythonWorld>(make); });
    });
  });
}

/// What a policy and the simulator both have.
template <class Owner>
void bind_spaces(nb::class_<Owner>& owner) {
  owner.def_prop_ro("cells", [](const Owner& self) { return self.spaces().cells; })
      .def_prop_ro("summary_actions", [](const Owner& self) { return self.spaces().summary_actions; })
      .def_prop_ro("payload_slots", [](const Owner& self) { return self.spaces().payload_slots; })
      .def_prop_ro("firsts", [](const Owner& self) { return self.numbering().firsts(); })
      .def("action_name", [](const Owner& self, std::int64_t number) {
        return app::action_name(self.spaces(), self.numbering().action(number));
      });
}

void bind_policy(nb::module_& module) {
  nb::class_<SavedPolicy> policy(module, "SavedPolicy");
  bind_spaces(policy);
  policy
      .def("__init__",
           [](SavedPolicy* self, const Flags& flags) { new (self) SavedPolicy(arguments_of(flags)); })
      .def_prop_ro("seed", &SavedPolicy::seed)
      .def("predict",
           [](const SavedPolicy& self, const Array<float, 2>& observations, const Array<bool, 2>& masks) {
             const std::size_t rows = observations.shape(0);
             if (masks.shape(0) != rows) throw InputError("there are not as many masks as observations");
             const auto row_of = [](const auto& array, std::size_t row) {
               return std::span(array.data() + row * array.shape(1), array.shape(1));
             };
             return new_array<std::int64_t>({rows}, [&](std::size_t row, std::int64_t* action) {
               *action = self.predict(row_of(observations, row), row_of(masks, row));
             });
           })
      .def(
          "evaluate",
          [](const SavedPolicy& self, const Flags& flags) {
            const sim::Score score = self.evaluate(arguments_of(flags));
            return std::tuple(score.success, score.reward, score.turns);
          },
          WithoutGil());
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
  dialogues
      .def("__init__", [](Dialogues* self, const Flags& flags,
                          int count) { new (self) Dialogues(arguments_of(flags), count); })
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

void bind_chat(nb::module_& module) {
  nb::class_<app::Chat>(module, "Chat")
      .def("__init__", [](app::Chat* self, const Flags& flags) { new (self) app::Chat(arguments_of(flags)); })
      .def("answer", [](app::Chat& self, const std::string& line) {
        return self.json(self.answer(app::ChatRequest::parse(line))).text();
      });
}

void bind_retrace(nb::module_& module) {
  module.def("retrace", [](const Flags& flags, const Array<float>& rewards, const Array<float>& q_taken,
                           const Array<float>& values, const Array<float>& ratios,
                           const Array<float>& pi_taken, const Array<float>& bootstrap,
                           const Array<std::int64_t>& lengths) {
    const auto all = [](const auto& array) { return std::span(array.data(), array.size()); };
    const std::vector<float> targets = retrace(
        {all(rewards), all(q_taken), all(values), all(ratios), all(pi_taken), all(bootstrap), all(lengths)},
        arguments_of(flags));
    return new_array<float>({targets.size()}, [&](std::size_t i, float* target) { *target = targets[i]; });
  });
}

}  // namespace
}  // namespace acerlab::python

NB_MODULE(_core, module) {
  using namespace acerlab::python;
  nb::register_exception_translator(translate);
  module.attr("version") = ACERLAB_VERSION;
  bind_commands(module);
  bind_policy(module);
  bind_dialogues(module);
  bind_chat(module);
  bind_retrace(module);
}
