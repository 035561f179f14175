#include "app/review.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "engine/error.h"
#include "engine/threads.h"

namespace acerlab::app {
namespace {

struct Cause {
  const char* key;
  const char* text;
};

/// By sim::Failure.
constexpr std::array<Cause, sim::kFailures> kCauses{{
    {},
    {"system_left", "the system said bye first"},
    {"turn_limit", "the turns ran out"},
    {"repetition", "the user left as the system repeated itself"},
    {"wrong_venue", "the user left with a venue that misses their goal"},
    {"user_gave_up", "the user left without their answers"},
}};

constexpr std::string_view kLineStart = R"({"seed":)";

Json::Field text_or_null(const std::string& text) { return text.empty() ? Json::Field(nullptr) : text; }

}  // namespace

TranscriptFile::TranscriptFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  if (is_regular_file(path_, error) && !is_empty(path_, error)) {
    std::string start(kLineStart.size(), ' ');
    std::ifstream(path_).read(start.data(), std::ssize(start));
    if (start != kLineStart) {
      throw InputError(fmt::format("{} holds something other than transcripts; give --transcripts a new file",
                                   path_.string()));
    }
  }
  file_.open(path_);
  if (!file_) {
    throw InputError(
        fmt::format("cannot write {}; give --transcripts a file in a folder that exists", path_.string()));
  }
}

void TranscriptFile::add(std::uint64_t seed, std::uint64_t users, int dialogue,
                         const sim::Transcript& transcript) {
  std::vector<Json> exchanges;
  for (const auto& [system, user, heard] : transcript.exchanges)
    exchanges.push_back({{{"system", system}, {"user", text_or_null(user)}, {"heard", text_or_null(heard)}}});
  const char* const cause = kCauses[static_cast<int>(transcript.failure)].key;
  const Json line{{{"seed", static_cast<std::int64_t>(seed)},
                   {"users", static_cast<std::int64_t>(users)},
                   {"dialogue", dialogue},
                   {"goal", transcript.goal},
                   {"success", transcript.success},
                   {"failure", text_or_null(cause == nullptr ? "" : cause)},
                   {"reward", widen(transcript.reward)},
                   {"turns", transcript.turns},
                   {"exchanges", exchanges}}};
  file_ << line.text() << '\n';
}

void TranscriptFile::close() {
  file_.close();
  if (!file_)
    throw std::runtime_error(fmt::format("cannot write all of {}; make room for it", path_.string()));
}

// A GPU takes the policies all at once, and CPU threads one each. One thread keeps transcripts in order.
Reviewed review_policies(const sim::Simulator& simulator, const Hardware& hardware, const Entrants& entrants,
                         int dialogues, TranscriptFile* transcripts) {
  const int count = static_cast<int>(entrants.policies.size());
  const int together = hardware.device.is_cuda() ? count : 1;
  std::vector<rl::Evaluation> evaluations(count);
  std::vector<sim::Review> reviews(count);
  std::vector<std::atomic<std::int64_t>> taken(simulator.spaces().summary_actions.size());
  parallel_for(count / together, transcripts != nullptr ? 1 : hardware.threads, [&](int first) {
    const auto share = [&](const auto& all) {
      return std::vector(all.begin() + first, all.begin() + first + together);
    };
    const auto witness = [&](int learner, int dialogue, std::span<const rl::Action> actions) {
      const int i = first + learner;
      const std::uint64_t users = entrants.users[i];
      reviews[i].add(simulator.replay(actions, users, dialogue));
      for (const rl::Action action : actions) ++taken[action.summary];
      if (transcripts == nullptr) return;
      const auto script = [&, turn = 0](auto /*belief*/, auto /*mask*/) mutable { return actions[turn++]; };
      transcripts->add(entrants.seeds[i], users, dialogue, simulator.play(script, users, dialogue));
    };
    std::ranges::copy(rl::evaluate(hardware.device, simulator, share(entrants.policies),
                                   share(entrants.users), dialogues, witness),
                      evaluations.begin() + first);
  });
  Reviewed reviewed{.scores = scores_of(entrants.seeds, evaluations), .taken = {taken.begin(), taken.end()}};
  for (const sim::Review& review : reviews) reviewed.review.add(review);
  return reviewed;
}

std::string review_text(const sim::Review& review) {
  const std::int64_t all = std::reduce(review.dialogues.begin(), review.dialogues.end());
  const std::int64_t failed = all - review.dialogues[static_cast<int>(sim::Failure::kNone)];
  std::string text = review.informs == 0
                         ? "No inform named a venue."
                         : fmt::format("An inform stated {:.2f} slots on average, besides the name.",
                                       review.slots_per_inform());
  if (failed == 0) return text + " No dialogue failed.\n";
  text += fmt::format(" Of {}, {} failed:\n\n", counted(all, "dialogue"), fmt::group_digits(failed));
  for (int failure = 1; failure < sim::kFailures; ++failure) {
    if (const std::int64_t count = review.dialogues[failure]; count > 0)
      text += fmt::format("  {:>7}   {}\n", fmt::to_string(fmt::group_digits(count)), kCauses[failure].text);
  }
  return text;
}

void add_review(Json& json, const sim::Review& review) {
  Json failures;
  for (int failure = 1; failure < sim::kFailures; ++failure)
    failures.add(kCauses[failure].key, review.dialogues[failure]);
  json.add("slots_per_inform", review.slots_per_inform())
      .add("failures", std::make_shared<const Json>(failures));
}

void add_review(Json& json, const Reviewed& reviewed, const rl::Spaces& spaces) {
  add_review(json, reviewed.review);
  Json actions;
  for (std::size_t i = 0; i < reviewed.taken.size(); ++i)
    actions.add(spaces.summary_actions[i], reviewed.taken[i]);
  json.add("actions", std::make_shared<const Json>(actions));
}

}  // namespace acerlab::app
