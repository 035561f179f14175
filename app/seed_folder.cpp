#include "app/seed_folder.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/error.h"
#include "engine/files.h"

namespace acerlab::app {
namespace {

using Tree = nlohmann::json;

constexpr const char* kResult = "result.json";
constexpr const char* kResultFormat = "acerlab result 1";
constexpr const char* kTime = "time.json";

}  // namespace

std::optional<Curve> SeedFolder::result() const {
  const std::filesystem::path path = path_ / kResult;
  if (!exists(path)) return {};
  try {
    const Tree tree = Tree::parse(read_whole(path));
    if (tree.at("format") != kResultFormat) {
      throw InputError(fmt::format(
          "{} has the format {}, and this version reads \"{}\"; use the newer acerlab that wrote it",
          path.string(), tree.at("format").dump(), kResultFormat));
    }
    Curve curve{.seed = tree.at("seed"), .diverged = tree.at("diverged")};
    for (const Tree& row : tree.at("snapshots"))
      curve.points.push_back({row.at(0), {row.at(1), row.at(2), row.at(3)}});
    if (curve.diverged || !curve.points.empty()) return curve;
  } catch (const Tree::exception&) {  // NOLINT(bugprone-empty-catch): it is reported below
  }
  throw InputError(
      fmt::format("{} is damaged; restore it, or delete it to train that seed again", path.string()));
}

void SeedFolder::write_result(const Curve& curve) const {
  Tree rows = Tree::array();
  for (const auto& [dialogues, score] : curve.points)
    rows.push_back({dialogues, score.success, score.reward, score.turns});
  const Tree tree{
      {"format", kResultFormat}, {"seed", curve.seed}, {"diverged", curve.diverged}, {"snapshots", rows}};
  write_whole(path_ / kResult, tree.dump() + '\n');
}

double SeedFolder::seconds() const {
  Tree tree = Tree::parse(read_whole(path_ / kTime), nullptr, /*allow_exceptions=*/false);
  return tree.contains("seconds") && tree["seconds"].is_number() ? tree["seconds"].get<double>() : 0;
}

void SeedFolder::write_time(double seconds, const std::string& hardware) const {
  write_whole(path_ / kTime, Tree{{"seconds", seconds}, {"hardware", hardware}}.dump() + '\n');
}

}  // namespace acerlab::app
