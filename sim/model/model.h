// A domain under one environment, compiled into the tables that the rules run on.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "rl/environment.h"
#include "sim/model/conditions.h"
#include "sim/model/goal_list.h"
#include "sim/model/vocabulary.h"

namespace acerlab::sim {

/// Tables whose arrays lie in one device's memory.
class DeviceTables {
 public:
  /// For an op. A step being recorded keeps the arrays alive.
  const Tables& lend() const;

 private:
  friend class Model;
  Tables tables_{};
  std::vector<Tensor> arrays_;
};

class Model {
 public:
  /// Throws InputError, as Simulator's constructor does.
  Model(const Domain& domain, const Settings& settings);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const Vocabulary& vocabulary() const { return vocabulary_; }
  const rl::Spaces& spaces() const { return spaces_; }
  const GoalList& goal_list() const { return goals_; }
  /// These point into the model itself.
  const Tables& tables() const { return tables_; }
  /// Each device gets one copy, which all callers share.
  DeviceTables copy_to(Device device) const;

 private:
  void lay_out_slots(const Domain& domain);
  void index_rows(const Domain& domain);
  void measure_variety();
  void find_neighbours();
  /// `place` is given each array, and says where the tables are to find it.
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
  std::vector<Lottery> type_neighbours_, slot_neighbours_, value_neighbours_;

  mutable std::mutex copying_;
  mutable std::map<int, DeviceTables> copies_;  // by the index of the device
};

}  // namespace acerlab::sim
