// Saves and restores one learner (one seed's training state) of a Population.
#include <fmt/core.h>

#include <cstring>
#include <optional>
#include <tuple>

#include "engine/error.h"
#include "engine/views.h"
#include "rl/population.h"

namespace acerlab::rl {
namespace {

/// The replay buffer is copied through host memory this many episodes at a time.
constexpr int kPieceEpisodes = 32;

/// Calls `visit(name, tensor, zero of its element type)` on the learner's slice of each fixed-size tensor.
template <class Visit>
void for_each_tensor(const Population& population, int learner, Visit visit) {
  for (const NamedTensors& tensors : {population.learner().state(), population.replay().counters(),
                                      NamedTensors{{"acting.state", population.remembered()}}}) {
    for (const auto& [name, tensor] : tensors) {
      if (!tensor) continue;
      const Tensor own = slice(tensor, kLearners, learner, learner + 1);
      own.type() == DType::of<int>() ? visit(name, own, 0) : visit(name, own, 0.0F);
    }
  }
}

/// Returns the name of a column: a checkpoint array that holds one field of every stored turn.
std::string array_name(std::string_view column) { return fmt::format("replay.{}", column); }

/// Collects a column's values, and then appends them to the file.
template <class T>
class WrittenColumn {
 public:
  WrittenColumn(ArrayFile& file, const char* name) : file_(file), name_(name) {}
  void operator()(T value) { values_.push_back(value); }
  void size_of(const auto& list) { values_.push_back(static_cast<int>(list.size())); }
  /// `parts` is the number of appends of this size to reserve capacity for.
  void flush(int parts) {
    if (!values_.empty()) file_.append(array_name(name_), values_, parts);
    values_.clear();
  }

 private:
  ArrayFile& file_;
  const char* name_;
  std::vector<T> values_;
};

/// Reads a column's values from the file in order. A column that is never read may be missing.
template <class T>
class ReadColumn {
 public:
  ReadColumn(const ArrayFile& file, const char* name) : file_(file), name_(name) {}
  void operator()(T& value) {
    if (!rest_) rest_ = file_.bytes<T>(array_name(name_));
    if (rest_->empty()) file_.fail("{} is too short", array_name(name_));
    std::memcpy(&value, rest_->data(), sizeof value);
    rest_ = rest_->subspan(sizeof value);
  }
  void size_of(auto& list) {
    constexpr int kPlausible = 1 << 24;
    int count = 0;
    (*this)(count);
    if (count < 0 || count > kPlausible) file_.fail("{} holds the size {}", array_name(name_), count);
    list.resize(count);
  }

 private:
  const ArrayFile& file_;
  const char* name_;
  std::optional<std::span<const std::byte>> rest_;
};

/// Visits every field of the episodes, in the same order for writing and for reading.
template <template <class> class Column, class File>
struct Columns {
  void walk(std::vector<HostEpisode>& episodes) {
    const auto floats = [](Column<int>& sizes, Column<float>& column, std::vector<float>& values) {
      sizes.size_of(values);
      for (float& value : values) column(value);
    };
    for (HostEpisode& episode : episodes) {
      turns.size_of(episode);
      for (HostTurn& host : episode) {
        cells.size_of(host.cells);
        for (kernels::Cell& cell : host.cells) {
          cell_index(cell.index);
          cell_value(cell.value);
        }
        floats(mask_size, mask, host.mask);
        floats(mu_summary_size, mu_summary, host.mu_summary);
        floats(mu_payload_size, mu_payload, host.mu_payload);
        summary(host.turn.summary);
        payload(host.turn.payload);
        greedy_summary(host.turn.greedy_summary);
        greedy_payload(host.turn.greedy_payload);
        epsilon(host.turn.epsilon);
        reward(host.turn.reward);
        acted(host.turn.acted);
      }
    }
  }
  auto all() {
    return std::tie(turns, cells, cell_index, cell_value, mask_size, mask, mu_summary_size, mu_summary,
                    mu_payload_size, mu_payload, summary, payload, greedy_summary, greedy_payload, epsilon,
                    reward, acted);
  }

  File& file;
  Column<int> turns{file, "turns"}, cells{file, "cells"}, cell_index{file, "cell_index"};
  Column<int> mask_size{file, "mask_size"}, mu_summary_size{file, "mu_summary_size"},
      mu_payload_size{file, "mu_payload_size"};
  Column<int> summary{file, "summary"}, greedy_summary{file, "greedy_summary"};
  Column<std::uint64_t> payload{file, "payload"}, greedy_payload{file, "greedy_payload"};
  Column<float> cell_value{file, "cell_value"}, mask{file, "mask"}, mu_summary{file, "mu_summary"},
      mu_payload{file, "mu_payload"};
  Column<float> epsilon{file, "epsilon"}, reward{file, "reward"}, acted{file, "acted"};
};

}  // namespace

ArrayFile Population::checkpoint(int learner) const {
  ArrayFile file;
  for_each_tensor(*this, learner, [&]<class T>(const std::string& name, const Tensor& tensor, T /*type*/) {
    file.set(name, {tensor.shape().elements()}, tensor.to_host<T>());
  });
  file.set("steps", {1}, std::vector{steps().at(learner)});
  if (episodes_) episodes_->save(learner, file);
  const int held = replay_.held(learner);
  file.set("replay.episodes", {1}, std::vector{held});
  Columns<WrittenColumn, ArrayFile> columns{file};
  const int parts = 2 * kernels::ceil_div(held, kPieceEpisodes);  // untouched capacity costs no RAM
  for (int first = 0; first < held; first += kPieceEpisodes) {
    std::vector<HostEpisode> episodes =
        replay_.episodes(learner, first, std::min(kPieceEpisodes, held - first));
    columns.walk(episodes);
    std::apply([parts](auto&... column) { (column.flush(parts), ...); }, columns.all());
  }
  return file;
}

void Population::restore(int learner, const ArrayFile& file) {
  const int held = file.get<int>("replay.episodes", {1}).front();
  const int committed = file.get<int>("replay.committed", {1}).front();
  if (held < 0 || held != std::min(committed, settings_.replay_episodes))
    file.fail("it holds {} episodes of {}, but replay holds {}", held, committed, settings_.replay_episodes);
  // The file lists episodes in ring-buffer order, but they must be appended oldest first.
  const int oldest = held < committed ? committed % held : 0;
  replay_.assign(learner, {}, committed - held);
  slice(replay_.steps(), kLearners, learner, learner + 1).assign(steps_in(file));
  reserved_steps_ = 0;
  episodes_->restore(learner, file);
  for (const auto& [begin, end] : {std::pair(oldest, held), std::pair(0, oldest)}) {
    Columns<ReadColumn, const ArrayFile> columns{file};
    for (int slot = 0; slot < end;) {
      std::vector<HostEpisode> episodes(std::min(kPieceEpisodes, (slot < begin ? begin : end) - slot));
      columns.walk(episodes);
      try {
        if (slot >= begin) replay_.append(learner, episodes);
      } catch (const InputError& error) {
        file.fail(error.what());
      }
      slot += static_cast<int>(episodes.size());
    }
  }
  for_each_tensor(*this, learner, [&]<class T>(const std::string& name, const Tensor& tensor, T /*type*/) {
    // The sums of diagnostics do not affect what is learned, so a checkpoint need not hold them.
    if (!name.ends_with("_sums") || file.has(name))
      tensor.assign(file.get<T>(name, {tensor.shape().elements()}));
  });
}

}  // namespace acerlab::rl
