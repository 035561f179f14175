// Saving and restoring one learner of a Population.
#include <fmt/core.h>

#include "engine/error.h"
#include "engine/views.h"
#include "rl/population.h"

namespace acerlab::rl {
namespace {

/// Replay passes through the host this many episodes at a time.
constexpr int kPieceEpisodes = 32;

/// The first release's checkpoints lack them.
constexpr const char* kDiagnosticSums = "diagnostic_sums";

/// Calls `visit(name, tensor, zero of its type)` with the learner's share of each tensor of fixed size.
template <class Visit>
void for_each_tensor(const Population& population, int learner, Visit visit) {
  for (const NamedTensors& tensors :
       {population.learner().optimiser().state(), population.replay().counters(),
        NamedTensors{{kDiagnosticSums, population.learner().diagnostics().tensor()}}}) {
    for (const auto& [name, tensor] : tensors) {
      const Tensor own = slice(tensor, kLearners, learner, learner + 1);
      own.type() == DType::of<int>() ? visit(name, own, 0) : visit(name, own, 0.0F);
    }
  }
}

/// Walks replay's episodes in one order for both directions. Each field is a column of its own, to which
/// `io.value` and `io.size` append, or from which they take.
template <class Io>
void walk(Io& io, std::vector<HostEpisode>& episodes) {
  const auto floats = [&](const char* name, const char* sizes, std::vector<float>& values) {
    io.size(sizes, values);
    for (float& value : values) io.value(name, value);
  };
  for (HostEpisode& episode : episodes) {
    io.size("turns", episode);
    for (auto& [cells, mask, turn, mu_summary, mu_payload] : episode) {
      io.size("cells", cells);
      for (kernels::Cell& cell : cells) {
        io.value("cell_index", cell.index);
        io.value("cell_value", cell.value);
      }
      floats("mask", "mask_size", mask);
      floats("mu_summary", "mu_summary_size", mu_summary);
      floats("mu_payload", "mu_payload_size", mu_payload);
      io.value("summary", turn.summary);
      io.value("payload", turn.payload);
      io.value("greedy_summary", turn.greedy_summary);
      io.value("greedy_payload", turn.greedy_payload);
      io.value("epsilon", turn.epsilon);
      io.value("reward", turn.reward);
      io.value("acted", turn.acted);
    }
  }
}

template <class T>
using Columns = std::map<std::string_view, std::vector<T>>;

std::string array_name(std::string_view column) { return fmt::format("replay.{}", column); }

struct Writer {
  template <class T>
  void value(std::string_view name, T value) {
    std::get<Columns<T>>(columns)[name].push_back(value);
  }
  void size(std::string_view name, const auto& list) { value(name, static_cast<int>(list.size())); }
  void flush(ArrayFile& file, int parts) const {
    const auto write = [&](const auto& typed) {
      for (const auto& [name, column] : typed) file.append(array_name(name), column, parts);
    };
    std::apply([&](const auto&... typed) { (write(typed), ...); }, columns);
  }

  std::tuple<Columns<int>, Columns<float>, Columns<std::uint64_t>> columns;
};

struct Reader {
  template <class T>
  void value(std::string_view name, T& value) {
    const auto [entry, is_new] = rest.try_emplace(name);
    std::span<const std::byte>& column = entry->second;
    if (is_new) column = file.bytes<T>(array_name(name));
    if (column.empty()) file.fail("{} is too short", array_name(name));
    std::memcpy(&value, column.data(), sizeof value);
    column = column.subspan(sizeof value);
  }
  void size(std::string_view name, auto& list) {
    constexpr int kPlausible = 1 << 24;
    int count = 0;
    value(name, count);
    if (count < 0 || count > kPlausible) file.fail("{} holds the size {}", array_name(name), count);
    list.resize(count);
  }

  const ArrayFile& file;
  std::map<std::string_view, std::span<const std::byte>> rest;  ///< of each column
};

}  // namespace

ArrayFile Population::checkpoint(int learner) const {
  ArrayFile file;
  for_each_tensor(*this, learner, [&]<class T>(const std::string& name, const Tensor& tensor, T /*type*/) {
    file.set(name, {tensor.shape().elements()}, tensor.to_host<T>());
  });
  const int held = replay_.held(learner);
  file.set("replay.episodes", {1}, std::vector{held});
  for (int first = 0; first < held; first += kPieceEpisodes) {
    std::vector<HostEpisode> episodes =
        replay_.episodes(learner, first, std::min(kPieceEpisodes, held - first));
    Writer writer;
    walk(writer, episodes);
    writer.flush(file, 2 * kernels::ceil_div(held, kPieceEpisodes));  // room that goes unused takes no memory
  }
  return file;
}

void Population::restore(int learner, const ArrayFile& file) {
  const int held = file.get<int>("replay.episodes", {1}).front();
  const int committed = file.get<int>("replay.committed", {1}).front();
  if (held < 0 || held != std::min(committed, settings_.replay_episodes))
    file.fail("it holds {} episodes of {}, but replay holds {}", held, committed, settings_.replay_episodes);
  Reader reader{file};
  for (int first = 0; first < held; first += kPieceEpisodes) {
    std::vector<HostEpisode> episodes(std::min(kPieceEpisodes, held - first));
    walk(reader, episodes);
    try {
      replay_.assign(learner, first, episodes);
    } catch (const InputError& error) {
      file.fail(error.what());
    }
  }
  for_each_tensor(*this, learner, [&]<class T>(const std::string& name, const Tensor& tensor, T /*type*/) {
    if (name != kDiagnosticSums || file.has(name))
      tensor.assign(file.get<T>(name, {tensor.shape().elements()}));
  });
}

}  // namespace acerlab::rl
