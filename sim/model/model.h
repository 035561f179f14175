// A domain and its simulation settings, compiled into the Tables that the dialogue rules run on.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "rl/environment.h"
#include "sim/model/conditions.h"
#include "sim/model/goal_list.h"
#include "sim/model/vocabulary.h"

namespace acerlab::sim {

class DeviceTables {
 public:
  /// Returns the tables to pass to a kernel. An active Recording (engine/recording.h) keeps the arrays alive.
  const Tables& lend() const;

 private:
  friend class Model;
  Tables tables_{};
  std::vector<Tensor> arrays_;
};

class Model {
 public:
  /// Throws InputError for an invalid domain or setting, or if no user could have a goal in the domain.
  Model(const Domain& domain, const Settings& settings);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const Vocabulary& vocabulary() const { return vocabulary_; }
  const rl::Spaces& spaces() const { return spaces_; }
  const GoalList& goal_list() const { return goals_; }
  /// Returns the host tables, whose arrays point into this model.
  const Tables& tables() const { return tables_; }
  /// Returns the tables in `device`'s memory. The copy is made once per device and shared by all callers.
  DeviceTables copy_to(Device device) const;

 private:
  void lay_out_slots(const Domain& domain);
  void index_rows(const Domain& domain);
  void measure_variety();
  void find_neighbours();
  /// Sets each array pointer of `tables` to what `place` returns for the corresponding host array.
  template <class Place>
  void point(Tables& tables, Place place) const;

  Conditions conditions_;
  Vocabulary vocabulary_;
  Tables tables_{};
  rl::Spaces spaces_;

  std::vector<SlotTable> slots_;
  std::vector<int> alphabetical_, requestable_, stated_, values_, first_row_, next_row_, common_name_;
  std::vector<Bits> row_sets_;
  GoalList goals_;
  std::vector<Categorical> type_neighbours_, slot_neighbours_, value_neighbours_;

  mutable std::mutex copying_;
  mutable std::map<int, DeviceTables> copies_;  // by the index of the device
};

}  // namespace acerlab::sim
