#include "sim/domains/restaurants.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "sim/domains/shuffle.h"

namespace acerlab::sim {
namespace {

using Words = std::vector<std::string>;

// Each entry is value:number of restaurants. A few values are common and most are rare, as in a real town.
constexpr const char* kAreas = "old town:64, harbour:14, university:12, hillside:11, riverside:9";
constexpr const char* kPrices = "cheap:24, moderate:33, expensive:53";
constexpr const char* kFoods =
    "italian:20, japanese:16, mexican:14, seafood:11, greek:6, vegan:5, thai:5, georgian:4, peruvian:4, "
    "french:3, turkish:3, ethiopian:2, korean:2, nepalese:2, polish:2, burmese:2, tapas:2, armenian:1, "
    "filipino:1, icelandic:1, senegalese:1, tibetan:1, uzbek:1, yemeni:1";
// Simulated users and recognition errors can also name food that no restaurant serves.
constexpr const char* kUnservedFoods =
    "albanian, algerian, alsatian, andalusian, argentinian, azerbaijani, bagels, baltic, bavarian, bengali, "
    "bhutanese, bolivian, bosnian, breton, bulgarian, burgers, cajun, cambodian, chilean, colombian, creole, "
    "crepes, croatian, cypriot, czech, dim sum, dumplings, dutch, ecuadorian, egyptian, estonian, falafel, "
    "finnish, fondue, galician, ghanaian, goan, gujarati, haitian, hawaiian, hotpot, hunanese, iraqi, "
    "kazakh, "
    "kenyan, keralan, kurdish, laotian, latvian, maltese, mongolian, nigerian, noodles, norwegian, "
    "pakistani, "
    "pancakes, provencal, punjabi, ramen, salads, sardinian, serbian, sichuan, sicilian, somali, sri lankan, "
    "syrian, taiwanese, tunisian, ukrainian";

constexpr const char* kAdjectives =
    "amber, crooked, drowsy, gilded, humble, jolly, misty, nimble, patient, rusty, velvet";
constexpr const char* kNouns =
    "badger, compass, heron, kettle, ladle, lantern, otter, quince, thimble, walnut";
constexpr const char* kStreets =
    "cooper's walk, ferry steps, glovers' row, orchard rise, rope yard, tanner's lane";
constexpr const char* kHours = "8 am to 4 pm, 11 am to 10 pm, noon to midnight, 5 pm to 11 pm";
constexpr const char* kSeating = "a counter only, a dozen tables, a garden, a roof terrace, two floors";
constexpr const char* kSpecialities =
    "the breakfast, the desserts, the set lunch, the soup, the tasting menu";

Words split(const char* list) {
  Words words;
  std::istringstream stream(list);
  for (std::string word; std::getline(stream >> std::ws, word, ',');) words.push_back(word);
  return words;
}

/// Adds a searchable column to `domain`, and returns its cells: each "value:count" entry expanded, shuffled.
Words search_column(Domain& domain, const char* slot, const Words& counted, kernels::Random& random) {
  Words values;
  Words column;
  for (const std::string& entry : counted) {
    const auto colon = entry.find(':');
    values.push_back(entry.substr(0, colon));
    if (colon != std::string::npos)
      column.insert(column.end(), std::stoi(entry.substr(colon + 1)), values.back());
  }
  domain.informable.push_back({slot, values});
  domain.search_slots.emplace_back(slot);
  return shuffled(column, random);
}

}  // namespace

Domain restaurants() {
  kernels::Random random(0, kernels::Purpose::kTables, 0);
  Domain domain{std::string(kRestaurants), "restaurant"};

  Words names;
  for (const std::string& adjective : split(kAdjectives)) {
    for (const std::string& noun : split(kNouns)) names.push_back(fmt::format("the {} {}", adjective, noun));
  }
  domain.informable.push_back({kNameSlot, names});
  names = shuffled(names, random);

  Words menu = split(kFoods);
  std::ranges::copy(split(kUnservedFoods), std::back_inserter(menu));
  const Words foods = search_column(domain, "food", menu, random);
  const Words prices = search_column(domain, "pricerange", split(kPrices), random);
  const Words areas = search_column(domain, "area", split(kAreas), random);

  const auto any = [&random](const char* list) {
    const Words words = split(list);
    return words[random.below(static_cast<int>(words.size()))];
  };
  domain.requestable = {kNameSlot, "area",  "food",    "pricerange", "address",
                        "phone",   "hours", "seating", "speciality"};
  for (std::size_t row = 0; row < names.size(); ++row)
    domain.rows.push_back({names[row], areas[row], foods[row], prices[row],
                           fmt::format("{} {}", row + 1, any(kStreets)), fmt::format("555 {:04}", 100 + row),
                           any(kHours), any(kSeating), random.chance(0.5F) ? any(kSpecialities) : ""});
  return domain;
}

}  // namespace acerlab::sim
