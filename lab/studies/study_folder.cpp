#include "lab/studies/study_folder.h"

#include <fmt/core.h>

#include "engine/error.h"
#include "engine/files.h"
#include "engine/json.h"

namespace acerlab::lab {
namespace {

namespace fs = std::filesystem;
using OrderedTree = nlohmann::ordered_json;

constexpr const char* kManifest = "study.json";
constexpr const char* kStudyFormat = "acerlab study 1";

void require_format(const fs::path& manifest) {
  const auto tree = parse_json(read_whole(manifest), /*throws=*/false);
  if (tree.contains("format") && tree["format"] == kStudyFormat) return;
  throw InputError("{} is not in the format '{}'; use the acerlab that wrote it, or another --out",
                   manifest.string(), kStudyFormat);
}

void require_same(const RunFolder& folder, const Config& config) {
  const std::vector<Config> before = configure(folder.settings()).each_seed();
  const std::vector<Config> now = config.each_seed();
  for (std::size_t i = 0; i < before.size(); ++i) {
    Fingerprint known = fingerprint_with_files(before[i]);
    // Only a seed's own files have the hashes of its module and its loss.
    if (auto result = i == 0 ? folder.of_seed(before[i].seed).read_result() : std::nullopt)
      known.merge(result->settings);
    const std::string change = i < now.size()
                                   ? difference(known, fingerprint_with_files(now[i]), Growth::kRefused)
                                   : fmt::format("--seeds {}, not {}", before.size(), now.size());
    if (change.empty()) continue;
    throw InputError("{} was run with {}; put that back, delete that folder, or give another --out",
                     folder.path().string(), change);
  }
}

std::string manifest_of(const Study& study) {
  OrderedTree variants = OrderedTree::array();
  for (const Variant& variant : study.variants)
    variants.push_back({{"name", variant.name}, {"folder", variant.folder}});
  const OrderedTree tree{{"format", kStudyFormat},
                         {"title", study.title},
                         {"test_error_rates", study.test_error_rates},
                         {"variants", variants}};
  return json_text(tree, 2) + '\n';
}

}  // namespace

FolderLock set_up_study(const fs::path& path, const Study& study) {
  std::error_code error;
  const bool begun = fs::exists(path / kManifest, error);
  FolderLock lock = begun ? FolderLock::take(path) : FolderLock::take_new(path);
  if (begun) require_format(path / kManifest);
  const auto is_run = [&](const Variant& variant) {
    return fs::exists(path / variant.folder / "config.toml");
  };
  for (const Variant& variant : study.variants)
    is_run(variant) ? require_same(RunFolder::open(path / variant.folder), variant.config)
                    : RunFolder::require_untrained(path / variant.folder);

  write_whole(path / kManifest, manifest_of(study));
  for (const Variant& variant : study.variants) {
    if (is_run(variant)) {
      RunFolder::open(path / variant.folder).fill(variant.config);
    } else {
      RunFolder::create(path / variant.folder, variant.config);
    }
  }
  return lock;
}

std::vector<Curve> results_of(const fs::path& path, const Variant& variant, bool with_unfinished) {
  const RunFolder folder = RunFolder::open(path / variant.folder);
  std::vector<Curve> curves;
  for (const std::uint64_t seed : variant.config.seeds()) {
    const SeedFolder own = folder.of_seed(seed);
    if (const auto result = own.read_result()) {
      curves.push_back(result->curve);
    } else if (with_unfinished && exists(own.checkpoint())) {
      Curve curve = own.read_checkpoint().first.curve;
      curve.seed = seed;
      if (!curve.snapshots.empty()) curves.push_back(std::move(curve));
    }
  }
  return curves;
}

}  // namespace acerlab::lab
