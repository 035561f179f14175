#include "sim/model/conditions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "engine/error.h"
#include "sim/domains/shuffle.h"
#include "sim/model/dstc2.h"

namespace acerlab::sim {
namespace {

/// Statistics of n-best lists: weights of lengths and true ranks, and the moments of each rank's confidence.
struct ErrorStatistics {
  std::array<double, kRanks> length_if_right, length_if_wrong, rank_if_wrong;
  std::array<double, kRanks + 1> mean, variance, mean_if_demoted, variance_if_demoted;
};

constexpr ErrorStatistics kStatisticsA{
    .length_if_right = {.264, .215, .138, .099, .080},
    .length_if_wrong = {.300, .068, .085, .072, .079},
    .rank_if_wrong = {0, .179, .063, .027, .017},
    .mean = {.871, .103, .045, .032, .027, .049},
    .variance = {.029, .010, .002, .001, 0, .001},
    .mean_if_demoted = {.757, .179, .077, .048, .037, .065},
    .variance_if_demoted = {.052, .014, .003, .001, 0, .002},
};

constexpr ErrorStatistics kStatisticsB{
    .length_if_right = {.147, .430, .212, .147, .048},
    .length_if_wrong = {.351, .388, .158, .071, .020},
    .rank_if_wrong = {0, .116, .027, .007, .002},
    .mean = {.905, .101, .017, .008, .005, .010},
    .variance = {.016, .013, .002, .001, 0, .001},
    .mean_if_demoted = {.871, .164, .065, .043, .030, .054},
    .variance_if_demoted = {.029, .020, .005, .002, .001, .003},
};

struct Environment {
  double error_rate;
  const ErrorStatistics& statistics;
  bool masks;
  bool friendly;
};

constexpr std::array<Environment, 6> kEnvironments{{
    {.error_rate = 0, .statistics = kStatisticsA, .masks = true, .friendly = true},
    {.error_rate = 0, .statistics = kStatisticsA, .masks = false, .friendly = true},
    {.error_rate = 0.15, .statistics = kStatisticsA, .masks = true, .friendly = true},
    {.error_rate = 0.15, .statistics = kStatisticsA, .masks = false, .friendly = true},
    {.error_rate = 0.15, .statistics = kStatisticsA, .masks = true, .friendly = false},
    {.error_rate = 0.3, .statistics = kStatisticsB, .masks = true, .friendly = true},
}};

std::vector<Range> habits(bool friendly) {
  std::vector<Range> of(kHabits);
  of[kMerge] = of[kAffirmMerge] = friendly ? Range{.2F, .7F} : Range{0, .4F};
  of[kGreet] = friendly ? Range{.3F, .7F} : Range{.1F, .4F};
  of[kRelax] = friendly ? Range{.5F, .8F} : Range{.2F, .5F};
  of[kAnnounce] = friendly ? Range{.4F, .6F} : Range{.2F, .4F};
  of[kReject] = of[kChange] = of[kDoubt] = {.01F, .3F};
  of[kOverrule] = of[kToConfirm] = of[kThank] = of[kAck] = of[kAddName] = of[kMoreAffirm] = {.01F, .2F};
  of[kFixNegate] = of[kFixDeny] = {.3F, .5F};
  of[kPending] = {.4F, .6F};
  of[kAskMore] = {.2F, .4F};
  of[kBareDontcare] = {.7F, .9F};
  of[kDodgeToGoal] = of[kDodgeBare] = {.1F, .4F};
  of[kNoMore] = {.8F, .9F};
  of[kYesMore] = {.2F, .3F};
  return of;
}

/// Returns the categorical distribution that draws i with probability proportional to `weights[i]`.
Categorical lottery(std::span<const double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Categorical result;
  double so_far = 0;
  for (const double weight : weights) {
    so_far += weight;
    result.choices.push({result.choices.size(), static_cast<float>(so_far / total)});
  }
  return result;
}

/// Inverts the standard normal CDF by Newton's method, which converges from 0 without overshooting.
double normal_quantile(double share) {
  constexpr int kSteps = 16;
  double z = 0;
  for (int step = 0; step < kSteps; ++step) {
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    z -= (std::erfc(-z / std::numbers::sqrt2) / 2 - share) / density;
  }
  return z;
}

NoiseTable noise_table(double error_rate, const ErrorStatistics& statistics) {
  const auto normal = [](double mean, double variance) {
    return Normal{static_cast<float>(mean), static_cast<float>(std::sqrt(variance))};
  };
  NoiseTable noise{static_cast<float>(error_rate), lottery(statistics.length_if_right),
                   lottery(statistics.length_if_wrong), lottery(statistics.rank_if_wrong)};
  for (int rank = 0; rank <= kRanks; ++rank) {
    noise.score.push(normal(statistics.mean[rank], statistics.variance[rank]));
    noise.score_if_demoted.push(
        normal(statistics.mean_if_demoted[rank], statistics.variance_if_demoted[rank]));
  }
  for (int i = 0; i < NoiseTable::kQuantiles; ++i) {
    noise.standard_normal.push(static_cast<float>(normal_quantile((i + 0.5) / NoiseTable::kQuantiles)));
  }
  return noise;
}

Recogniser recogniser_of(const Settings& settings) {
  constexpr double kWorse = 1.5;
  Recogniser recogniser = settings.recogniser.value_or(kDstc2);
  if (settings.error_rate && recogniser.error_rate == 0)
    throw InputError("the logs of these errors had none, so their rate cannot be changed");
  const double own = recogniser.error_rate;
  const double factor = settings.error_rate            ? *settings.error_rate / own
                        : settings.env > kFirstRealEnv ? kWorse
                                                       : 1;
  for (float& chance : recogniser.wrong) chance = static_cast<float>(factor * chance);
  return recogniser;
}

/// Returns the edit distance between the first 48 bytes of two words.
int levenshtein(std::string_view from, std::string_view to) {
  constexpr std::size_t kLetters = 48;
  from = from.substr(0, kLetters);
  to = to.substr(0, kLetters);
  std::array<int, kLetters + 1> row{};
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const int replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row[to.size()];
}

}  // namespace

Conditions conditions_of(const Settings& settings) {
  if (settings.env < 1 || settings.env > kLastEnv)
    throw InputError("there is no environment {}; choose 1 to {}", settings.env, kLastEnv);
  if (const double rate = settings.error_rate.value_or(0); !(rate >= 0 && rate <= 0.5))
    throw InputError("the error rate {} is out of range; choose 0 to 0.5", rate);
  if (settings.env >= kFirstRealEnv)
    return {.masks = false, .habits = habits(true), .recogniser = recogniser_of(settings)};
  const Environment& environment = kEnvironments[settings.env - 1];
  const double error_rate = settings.error_rate.value_or(environment.error_rate);
  Conditions conditions{environment.masks, habits(environment.friendly)};
  if (error_rate > 0 || environment.error_rate > 0)
    conditions.noise = noise_table(error_rate, environment.statistics);
  return conditions;
}

std::vector<Categorical> neighbours(const std::vector<std::string>& words) {
  constexpr double kFloor = 0.15;  // added to each neighbour's probability before renormalising
  std::vector<int> tie_order(words.size());
  std::iota(tie_order.begin(), tie_order.end(), 0);
  // Tie-breaking decides whether `affirm` can be misheard as `negate`, which is worth half a point of reward.
  // With this seed it can, as with most seeds and as in dialogues recorded from the PyDial toolkit.
  kernels::Random random(2, kernels::Purpose::kTables, 1);
  tie_order = shuffled(tie_order, random);

  constexpr int kMostComparedInFull = 300;
  const int count = static_cast<int>(words.size());
  const int reach = count <= kMostComparedInFull ? count : Categorical::kChoices;
  std::vector<int> places(count);  // indices into `tie_order`, sorted by word
  std::iota(places.begin(), places.end(), 0);
  const auto word_at = [&](int place) -> const std::string& { return words[tie_order[place]]; };
  std::ranges::sort(places, {}, word_at);

  std::vector<Categorical> result(count);
  std::vector<std::pair<int, int>> nearest;  // edit distance, and index into `tie_order`
  for (int own = 0; own < count; ++own) {
    nearest.clear();
    for (int other = std::max(own - reach, 0); other < std::min(own + reach + 1, count); ++other) {
      if (other == own) continue;
      nearest.emplace_back(std::max(levenshtein(word_at(places[own]), word_at(places[other])), 1),
                           places[other]);
    }
    std::vector<double> weights(std::min<std::size_t>(nearest.size(), Categorical::kChoices));
    std::ranges::partial_sort(nearest, nearest.begin() + std::ssize(weights));
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = 1.0 / nearest[i].first;
    const double closeness = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight = weight / closeness + kFloor;

    Categorical& confusions = result[tie_order[places[own]]] = lottery(weights);
    for (Categorical::Choice& choice : confusions.choices)
      choice.value = tie_order[nearest[choice.value].second];
  }
  return result;
}

}  // namespace acerlab::sim
