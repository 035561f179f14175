#include "sim/domains/random_tables.h"

#include <algorithm>
#include <set>

#include "kernels/random.h"
#include "sim/domains/namesakes.h"

namespace acerlab::sim {
namespace {

class TableMaker {
 public:
  TableMaker(std::uint64_t seed, int number) : random_(seed, kernels::Purpose::kRandomTables, number) {}

  Domain make() {
    Domain domain{std::string(kRandomTables), "item", {kNameSlot}, {{kNameSlot, words(between(40, 400))}}};
    const int clusters = between(3, 30);
    std::vector<int> cluster_of;
    for (const std::string& name : domain.informable.front().values) {
      domain.rows.push_back({name});
      cluster_of.push_back(random_.below(clusters));
    }
    const int searched = between(2, 12);
    for (const std::string& slot : words(searched + between(2, 10))) {
      const bool is_searched = std::ssize(domain.search_slots) < searched;
      const std::vector<std::string> values = words(random_.chance(0.75F) ? between(2, 8) : between(9, 96));
      add_column(values, cluster_of, clusters, domain);
      domain.requestable.push_back(slot);
      if (!is_searched) continue;
      domain.search_slots.push_back(slot);
      domain.informable.push_back({slot, values});
    }
    return domain;
  }

  void adapt_to_people(Domain& domain) {
    domain.users = Users::kPeople;
    for (std::size_t column = 1; column < domain.informable.size(); ++column) {
      if (random_.chance(0.15F)) make_lists(column, domain);
    }
    const float repeats = random_.uniform() * random_.uniform();
    std::vector<std::string>& names = domain.informable.front().values;
    names.resize(1);
    for (std::size_t row = 1; row < domain.rows.size(); ++row) {
      std::string& name = domain.rows[row].front();
      name = random_.chance(repeats) ? any_of(names) : names.emplace_back(name);
    }
    tell_namesakes_apart(domain);
  }

 private:
  const std::string& any_of(const std::vector<std::string>& words) {
    return words[random_.below(static_cast<int>(words.size()))];
  }

  void make_lists(std::size_t column, Domain& domain) {
    const auto& [slot, values] = domain.informable[column];
    for (std::vector<std::string>& row : domain.rows) {
      std::vector items{row[column]};
      while (!row[column].empty() && random_.chance(0.5F))
        row[column] += ", " + items.emplace_back(any_of(values));
      if (items.size() > 1) domain.counts_as[slot][row[column]] = items;
    }
  }

  int between(int low, int high) { return low + random_.below(high - low + 1); }

  /// Returns distinct three-syllable words, so none can be "name" or another reserved word.
  std::vector<std::string> words(int count) {
    constexpr std::string_view kConsonants = "bdgklmnprstv", kVowels = "aeiou";
    std::vector<std::string> found;
    for (std::set<std::string> seen; std::ssize(found) < count;) {
      std::string word;
      for (const std::string_view letters :
           {kConsonants, kVowels, kConsonants, kVowels, kConsonants, kVowels})
        word += letters[random_.below(static_cast<int>(letters.size()))];
      if (seen.insert(word).second) found.push_back(word);
    }
    return found;
  }

  /// Samples k in [0, count) with weight 1 / (k + 1).
  int zipf(int count) {
    while (true) {
      if (const int rank = random_.below(count); random_.below(rank + 1) == 0) return rank;
    }
  }

  void add_column(const std::vector<std::string>& values, const std::vector<int>& cluster_of, int clusters,
                  Domain& domain) {
    const int count = static_cast<int>(values.size());
    const float follows_cluster = 0.8F * random_.uniform();
    const float gaps = random_.chance(0.25F) ? 0.3F * random_.uniform() : 0;
    std::vector<int> typical(clusters);
    std::ranges::generate(typical, [&] { return zipf(count); });
    for (std::size_t row = 0; row < cluster_of.size(); ++row) {
      const int value = random_.chance(follows_cluster) ? typical[cluster_of[row]] : zipf(count);
      domain.rows[row].push_back(random_.chance(gaps) ? "" : values[value]);
    }
  }

  kernels::Random random_;
};

}  // namespace

Domain random_table(std::uint64_t seed, int number, bool with_people) {
  // Tables cycle through the benchmark's six settings, so switching users every six gives each setting both.
  constexpr int kEnvironments = 6;
  TableMaker maker(seed, number);
  Domain domain = maker.make();
  if (with_people && number / kEnvironments % 2 == 1) maker.adapt_to_people(domain);
  return domain;
}

}  // namespace acerlab::sim
