#include "tests/kernels/cases.h"

#include <algorithm>

namespace acerlab::test {
namespace {

constexpr auto kJoint = PayloadHead::kJoint;
constexpr auto kSlots = PayloadHead::kSlots;

/// 64 dialogues, with room for 26 rows each.
Case training(const char* name) { return {name, {1664, {510}, {255}}, true}; }
Case alone(const char* name, int rows) { return {name, {rows, {rows}, {(rows + 1) / 2}}}; }
/// Unequal learners: full, empty, with no payload rows and with only those.
Case ragged(const char* name, int rows) {
  return {name, {rows, {rows, 0, rows / 2 + 1, 3}, {rows / 3, 0, 0, 3}}};
}
/// Room for so many rows that a GPU takes its tuned kernels for populations. Only the first two learners and
/// the last have any.
Case many(const char* name, int learners, int rows, bool training = false) {
  Extent extent{std::max(1664, 4096 / learners + 1), std::vector(learners, 0), std::vector(learners, 0)};
  extent.live[0] = rows;
  extent.payload_rows[0] = rows / 2;
  extent.live[1] = extent.payload_rows[1] = 1;
  extent.live.back() = 17;
  return {name, extent, training};
}

}  // namespace

const std::vector<NetworkCase>& network_cases() {
  static const std::vector<NetworkCase> cases{
      {training("summary"), 268, {130, 50}, 15},
      {training("joint"), 268, {130, 50}, 15, 256},
      {training("slots"), 268, {130, 50}, 15, 8, true, false},
      {alone("acting", 1), 268, {130, 50}, 15, 8, false},
      {alone("all_ones", 1), 1, {1}, 1, 1},
      {alone("below_a_tile", 7), 5, {3, 7}, 2, 3},
      {alone("past_a_vector", 17), 17, {17, 9}, 17, 33, true, false},
      {alone("past_a_tile", 49), 9, {65, 33}, 5, 81, false},
      {alone("past_a_span", 33), 6, {161}, 70},
      {alone("many_rows", 257), 3, {4}, 2},
      {ragged("four_layers", 35), 7, {16, 5, 32, 6}, 3, 4},
      // A CPU takes repeated rows once, in blocks of 64, and packs the products of wide layers.
      {ragged("duplicate rows", 150), 9, {20, 49}, 5, 65, true, true, true},
      {alone("wide_duplicates", 30), 5, {130, 257}, 3, 2, true, false, true},
      // A CPU makes these inputs dense, in tiles of more than 64 rows, since the first layer is wide.
      {alone("half_dense_and_wide", 70), 40, {1520}, 2, 0, false},
      // Room for this many rows gives a GPU of up to 200 multiprocessors the mapping for throughput.
      {{"population", {8576, {130, 0, 17}, {65, 0, 1}}}, 9, {162, 18}, 66, 5, true, false},
      // For the tensor cores. With 24 learners a GPU of up to 160 multiprocessors takes the thesis' batch in
      // one slice, as it does in a run of 256 seeds.
      {many("many_slots", 24, 407, true), 268, {130, 50}, 15, 8, true, false},
      {many("many_joint", 3, 150, true), 100, {130, 50}, 15, 256},
      {many("many_whole_squares", 3, 128), 31, {32, 64}, 16, 32},
      {many("many_with_one_channel", 3, 65), 20, {81, 17}, 5, 3, false, false},
      {many("many_with_one_layer", 3, 33), 128, {3}, 100},
      {many("many_deep", 3, 40), 7, {16, 130, 65, 6}, 3, 4},
      {{"wide_on_tensor_cores", {64, {19}, {0}}}, 2, {256, 130}, 2, 0, false},
      // These two are past what the fused kernels take, the second only on a GPU.
      {alone("seventeen_layers", 3), 4, std::vector(17, 8), 2, 2, true, false},
      {alone("wide_layer", 2), 2, {512}, 512, 0, false},
  };
  return cases;
}

const std::vector<TurnCase>& turn_cases() {
  static const std::vector<TurnCase> cases{
      {training("summary"), 15},
      {training("joint"), 15, 8, kJoint},
      {training("slots"), 15, 8, kSlots},
      {alone("one_row", 1), 2},
      {alone("one_action_left", 9), 17, 2, kJoint, false, 0},
      {alone("one_payload", 9), 5, 0, kJoint},
      {alone("one_slot", 9), 5, 1, kSlots},
      {alone("large_logits", 12), 15, 4, kJoint, false, 1, 200},
      {alone("large_slot_logits", 12), 15, 4, kSlots, false, 1, 200},
      {alone("1024_payloads", 6), 6, 10, kJoint},
      {alone("ten_slots", 6), 6, 10, kSlots, true},
      {ragged("70_actions", 9), 70, 3, kSlots},
      {ragged("sampled_summary", 9), 33, -1, kJoint, true},
      {ragged("sampled_joint", 13), 9, 6, kJoint, true},
      {ragged("exploring_payloads", 13), 9, 3, kSlots, false, 0.6F, 3, true},
      // For four rows to a warp.
      {many("many_slots", 3, 70), 15, 8, kSlots},
      {many("many_with_one_slot", 3, 9), 5, 1, kSlots},
      {many("many_with_ten_slots", 3, 9), 17, 10, kSlots, true},
      {many("many_joint", 3, 21), 9, 5, kJoint, true},
      {many("many_summaries", 3, 21), 64},
  };
  return cases;
}

const std::vector<RetraceCase>& retrace_cases() {
  static const std::vector<RetraceCase> cases{
      {training("dialogues"), 15},
      {alone("one_row", 1), 1},
      {alone("past_a_vector", 17), 17, false},
      {alone("past_a_warp", 33), 33, false, true},
      {ragged("long_segments", 200), 70, true, true},
      {ragged("short_segments", 21), 3, true, true},
  };
  return cases;
}

const std::vector<TrustCase>& trust_cases() {
  static const std::vector<TrustCase> cases{
      {{"weights", {1, {1}, {0}}, true}, 47'936},
      {training("joint_logits"), 15, 256},
      {alone("one_column", 9), 1},
      {ragged("past_a_warp", 9), 33, 17},
      {{"long_rows", {2, {2, 1}, {1, 0}}}, 2049, 40},
  };
  return cases;
}

const std::vector<AdamCase>& adam_cases() {
  const Extent three{1, {1, 1, 1}, {0, 0, 0}};
  static const std::vector<AdamCase> cases{
      {{"summary", {1, {1}, {0}}, true}, 48'752, 47'936},
      {alone("one_weight", 1), 1, 1},
      {{"past_a_piece", three}, 257, 0, false},
      {{"average_ends_inside_a_vector", three}, 600, 275},
      {{"in_fours", three}, 516, 260},
      {{"clipped", three}, 9'001, 260, true, true},
      {{"in_fours_with_no_average", three}, 4, 0, false},
  };
  return cases;
}

}  // namespace acerlab::test
