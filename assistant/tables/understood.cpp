#include "assistant/tables/understood.h"

#include <fmt/core.h>
#include <zlib.h>

#include <filesystem>

#include "assistant/tables/domain_files.h"
#include "engine/error.h"
#include "engine/files.h"
#include "engine/json.h"

namespace acerlab::sim {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Informable, slot, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scale, before, after, numbers, clock)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Spelling, headers, rows, column_of)
NLOHMANN_JSON_SERIALIZE_ENUM(BeliefKind, {{BeliefKind::kFull, "full"}, {BeliefKind::kCompact, "compact"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Users, {{Users::kPyDial, "pydial"}, {Users::kPeople, "people"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Domain, name, noun, requestable, informable, search_slots, rows, belief,
                                   widens_goals, assumptions, counts_as, scales, users)

}  // namespace acerlab::sim

namespace acerlab::assistant {
namespace {

using Stored = nlohmann::json;

constexpr const char* kDomainFormat = "acerlab domain 1";

std::string place_beside(const std::string& path) { return path + ".understood.json"; }

std::string checksum_of(const std::string& bytes) {
  return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// Returns a checksum of the source files, and the choices. Unset ones are omitted, so new ones can be added.
Stored source_of(const std::string& path, const ColumnChoices& choices) {
  const auto& [name, slots, labels, numbers, lists, missing, kept, skipped, encoding, disabled] = choices;
  std::string bytes;
  for (const std::string& file : domain_files(path)) bytes += read_whole(file);
  const Stored all{{"name_column", name ? Stored(*name) : Stored()},
                   {"search_slots", slots},
                   {"label_columns", labels},
                   {"number_columns", numbers},
                   {"list_columns", lists},
                   {"missing_values", missing},
                   {"keep_lines", kept},
                   {"skip_lines", skipped},
                   {"disabled_heuristics", disabled},
                   {"encoding", encoding ? Stored(*encoding) : Stored()}};
  Stored source{{"crc32", checksum_of(bytes)}};
  for (const auto& [key, value] : all.items()) {
    if (!value.empty()) source[key] = value;
  }
  return source;
}

bool fits_rows(const Spelling& spelling, const Domain& domain) {
  const std::size_t width = spelling.headers.size();
  return spelling.rows.size() == domain.rows.size() &&
         std::ranges::all_of(spelling.rows, [=](const auto& row) { return row.size() == width; }) &&
         std::ranges::all_of(domain.requestable, [&](const std::string& slot) {
           return spelling.column_of.contains(slot) && spelling.column_of.at(slot) < width;
         });
}

}  // namespace

void write_understood(const Domain& domain, const std::string& path, const ColumnChoices& choices) {
  Stored content = domain;
  if (domain.spelling) content["spelling"] = *domain.spelling;
  const Stored file{{"format", kDomainFormat},
                    {"source", source_of(path, choices)},
                    {"domain", content},
                    {"crc32", checksum_of(json_text(content))}};
  write_whole(place_beside(path), json_text(file) + '\n');
}

std::optional<Domain> read_understood(const std::string& path, const ColumnChoices& choices) {
  const std::string place = place_beside(path);
  if (std::error_code error; domain_files(path).empty() || !std::filesystem::exists(place, error)) return {};
  try {
    const Stored file = parse_json(read_whole(place), /*throws=*/true);
    if (file.at("format") != kDomainFormat)
      throw InputError(
          "{} has the format {}, and this version reads {:?}; use the newer acerlab that wrote it", place,
          json_text(file["format"]), kDomainFormat);
    if (file.at("source") != source_of(path, choices)) return {};
    const Stored& content = file.at("domain");
    auto domain = content.get<Domain>();
    if (content.contains("spelling"))
      domain.spelling = std::make_shared<const Spelling>(content["spelling"].get<Spelling>());
    if (file.at("crc32") == checksum_of(json_text(content)) &&
        (!domain.spelling || fits_rows(*domain.spelling, domain))) {
      validate(domain);
      return domain;
    }
  } catch (const Stored::exception&) {  // NOLINT(bugprone-empty-catch): it is reported below
  }
  throw InputError("{} is damaged; restore it, or delete it to have the table read by today's guesses",
                   place);
}

}  // namespace acerlab::assistant
