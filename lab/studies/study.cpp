// study.h explains studies and variants. A grid lists values per setting, and expands to all combinations.
#include "lab/studies/study.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "engine/error.h"
#include "lab/migration/migration.h"
#include "lab/runs/run_folder.h"
#include "lab/runs/warm_start.h"
#include "lab/settings/toml_settings.h"
#include "lab/tasks/dialogues.h"
#include "lab/tasks/domain_files.h"
#include "lab/tasks/gymnasium.h"
#include "worlds/compiler.h"

namespace acerlab::lab {
namespace {

constexpr std::size_t kMostVariants = 10'000;
constexpr std::size_t kLongestFolder = 200;
constexpr std::size_t kFolderStem = 60;  // the prefix kept when a checksum is appended to a name

struct Draft {
  std::vector<std::string> name;  ///< the parts of the variant's name, one per grid axis
  Settings settings;
};

/// The top level of the study file, or one [[variant]] table.
struct Section {
  Draft own;
  std::vector<TomlEntry> grid;
};

[[noreturn]] void refuse(const TomlEntry& entry, std::string_view wanted) {
  throw InputError("{}: {} must be {}", entry.place, entry.key, wanted);
}

[[noreturn]] void refuse_twice(const TomlEntry& axis) {
  throw InputError("{}: {} is in the grid, and set beside it too; keep one", axis.place, axis.key);
}

std::string text_of(const TomlEntry& entry) {
  std::string text = entry.node->value_or(std::string());
  if (canonical(text).empty() || std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; }))
    refuse(entry, "a line of text in quotes");
  return text;
}

const toml::array& list_of(const TomlEntry& entry) {
  if (!entry.node->is_array() || entry.node->as_array()->empty())
    refuse(entry, "a list of values, as in [1, 2]");
  return *entry.node->as_array();
}

void add(Section& section, const TomlEntry& entry) {
  if (canonical(entry.key) == "grid") {
    if (!entry.node->is_table()) refuse(entry, "a table, written [grid]");
    section.grid = entries_of(*entry.node->as_table(), entry.file);
  } else if (entry.node->is_table() || entry.node->is_array_of_tables()) {
    throw InputError("{}: a study has no table [{}], but only [grid], [[variant]] and [variant.grid]",
                     entry.place, entry.key);
  } else {
    entry.add_to(section.own.settings);
  }
}

Section read_variant(const toml::table& table, const std::filesystem::path& path) {
  Section section;
  for (const TomlEntry& entry : entries_of(table, path)) {
    if (canonical(entry.key) == "name") {
      section.own.name = {text_of(entry)};
    } else {
      add(section, entry);
    }
  }
  return section;
}

/// Returns one part of a variant's name, such as "truncation 5".
std::string name_of(const Setting& setting, const Value& value) {
  std::vector<std::string> items;
  for (const Value& item : value.items()) {
    const std::filesystem::path text = item.text();
    const double* const real = std::get_if<double>(&item.data);
    items.push_back(real != nullptr ? fmt::to_string(*real)
                                    : valid_utf8(text.is_absolute() ? text.filename() : text));
  }
  return fmt::format("{} {}", setting.name, fmt::join(items, ","));
}

/// Returns the Cartesian product of the drafts with the values of one grid axis.
std::vector<Draft> crossed(const std::vector<Draft>& drafts, const TomlEntry& axis, const Settings& given) {
  const Setting& setting = axis.setting();
  const std::string& name = setting.name;
  if (given.contains(name))
    throw InputError("{}: the grid varies {}; leave out --{}", axis.place, axis.key, name);
  if (drafts.size() * list_of(axis).size() > kMostVariants)
    throw InputError("{}: the grid passes {}; split the study", axis.place,
                     counted(kMostVariants, "variant"));
  std::vector<Draft> all;
  for (const Draft& draft : drafts) {
    for (const toml::node& item : list_of(axis)) {
      Draft& next = all.emplace_back(draft);
      if (!next.settings.emplace(name, axis.value(item)).second) refuse_twice(axis);
      next.name.push_back(name_of(setting, next.settings.at(name)));
    }
  }
  return all;
}

/// Replaces each draft that was given several networks by one draft for each.
std::vector<Draft> with_each_network(const std::vector<Draft>& drafts) {
  std::vector<Draft> all;
  for (const Draft& draft : drafts) {
    const auto given = draft.settings.find("network");
    const auto* const named =
        given != draft.settings.end() ? std::any_cast<Networks>(&given->second.object) : nullptr;
    if (named == nullptr) {
      all.push_back(draft);
      continue;
    }
    for (const auto& [name, network] : *named) {
      Draft& next = all.emplace_back(draft);
      next.name.push_back("network " + name);
      next.settings["network"] = network;
    }
  }
  return all;
}

/// Returns the name in lower case, with each run of spaces and punctuation replaced by a dash.
std::string folder_of(const std::string& name) {
  std::string folder;
  for (const unsigned char letter : name) {
    const bool after_digit = !folder.empty() && std::isdigit(static_cast<unsigned char>(folder.back())) != 0;
    if (letter > 127 || std::isalnum(letter) != 0 || (letter == '.' && after_digit)) {
      folder += static_cast<char>(std::tolower(letter));
    } else if (!folder.empty() && !folder.ends_with('-')) {
      folder += '-';
    }
  }
  if (folder.ends_with('-')) folder.pop_back();
  return folder;
}

/// Makes the variants' names and folders unique. Neither depends on later variants, so a study can grow.
void tell_apart(std::vector<Variant>& variants) {
  std::set<std::string> names;
  std::set<std::string> folders;
  for (auto& [name, folder, config, task, takes_varied_knobs] : variants) {
    const std::string given = name;
    for (int copy = 2; !names.insert(name).second; ++copy) name = fmt::format("{} ({})", given, copy);
    folder = folder_of(name);
    for (uLong sum = 0; folder.empty() || folder.size() > kLongestFolder || !folders.insert(folder).second;) {
      sum = crc32_z(sum, reinterpret_cast<const Bytef*>(name.data()), name.size());
      folder = folder_of(fmt::format("{} {:08x}", valid_utf8(folder_of(name).substr(0, kFolderStem)), sum));
    }
  }
}

/// Builds each variant's config and task. Simulator variants with equal task settings share one task.
struct TaskLoader {
  void load(Variant& variant, Settings given, const std::optional<RunFolder>& begun) {
    const TaskKind& kind = !environments && given.contains("gymnasium") ? kDialogueTask : kind_of(given);
    require_kind(kind, given);
    if (begun) given.merge(migration::changed_defaults(begun->settings()));
    given.merge(warm_defaults(given));
    if (&kind == &kDialogueTask) load_simulator(variant, given, begun);
    if (&kind == &kGymnasiumTask) load_environment(variant, given, begun);
    if (&kind == &kWorldTask) load_world(variant, given, begun);
    trace_network(variant.config, variant.task->environment().spaces());
  }

  void load_simulator(Variant& variant, Settings& given, const std::optional<RunFolder>& begun) {
    given.merge(table_defaults(given));
    Config& config = variant.config = configure(given);
    if (begun && begun->holds_inputs_of(config)) config = with_domain_copies(config, absolute(begun->path()));
    std::vector<std::string> values;
    for (const Option& option : dialogue_options()) values.push_back(setting(option.name).get(config).text());
    std::shared_ptr<const Task>& task = simulators[values];
    if (!task) task = std::make_shared<const DialogueTask>(config);
    variant.task = task;
  }

  void load_environment(Variant& variant, Settings& given, const std::optional<RunFolder>& begun) {
    const rl::HostEnvironment environment = environments(given.at("gymnasium").text());
    auto defaults = GymnasiumTask::defaults(environment, given);
    given.merge(defaults.settings);
    probe_steps += defaults.probe_steps;
    if (!environment.arguments.empty() && (!begun || begun->settings().contains(kGymnasiumArguments)))
      given[kGymnasiumArguments] = environment.arguments;
    variant.config = configure(given);
    variant.task = std::make_shared<const GymnasiumTask>(environment, variant.config);
  }

  void load_world(Variant& variant, Settings& given, const std::optional<RunFolder>& begun) const {
    const World world = World::compile(given, on_compile);
    given["world"] = world.name;
    if (!begun || begun->settings().contains(kWorldDigest)) given[kWorldDigest] = world.digest;
    given.merge(world.defaults(given));
    given.merge(world.hardware(given));
    variant.config = configure(given);
    variant.task = std::make_shared<const WorldTask>(world, variant.config);
  }

  const Environments& environments;
  const World::Note& on_compile;
  std::map<std::vector<std::string>, std::shared_ptr<const Task>> simulators;
  int probe_steps = 0;
};

/// Merges a draft's settings: `given` overrides the draft's own, which override the file's top level.
Settings settings_of(const Draft& draft, const Section& top, Settings given) {
  for (const Settings* const weaker : {&draft.settings, &top.own.settings}) merge_defaults(given, *weaker);
  if (const Settings hardware = only(given, hardware_options()); !hardware.empty()) {
    const auto& [name, value] = *hardware.begin();
    throw InputError("{} is no part of a study; give --{} to sweep", value.origin, name);
  }
  return given;
}

std::string name_of(const Draft& draft, Settings settings) {
  if (!draft.name.empty()) return fmt::to_string(fmt::join(draft.name, ", "));
  settings.merge(warm_defaults(settings));
  return configure(only(settings, options_named({"algo"}))).training.algorithm;
}

}  // namespace

Value networks(Networks named) {
  if (named.empty()) throw InputError("there are no networks to compare; give at least one");
  Value value("module");
  value.object = std::move(named);
  return value;
}

Study Study::read(const std::filesystem::path& path, const Settings& given, const Environments& environments,
                  const std::filesystem::path& folder, const World::Note& on_compile) {
  const toml::table table = parse_toml(path);
  Study study{.title = path.stem()};
  Section top;
  std::vector<Section> sections;
  for (const TomlEntry& entry : entries_of(table, path)) {
    const std::string key = canonical(entry.key);
    if (key == "title") {
      study.title = text_of(entry);
    } else if (key == "test-error-rates") {
      for (const toml::node& rate : list_of(entry))
        study.test_error_rates.push_back(entry.value(rate, {.type = Type::kReal}).number<double>({0, 0.5}));
    } else if (key == "variant") {
      if (!entry.node->is_array_of_tables()) refuse(entry, "a list of tables, each written [[variant]]");
      for (const toml::node& variant : list_of(entry))
        sections.push_back(read_variant(*variant.as_table(), path));
    } else {
      add(top, entry);
    }
  }
  for (const TomlEntry& axis : top.grid) {
    if (top.own.settings.contains(axis.setting().name)) refuse_twice(axis);
  }
  if (sections.empty()) sections.emplace_back();

  std::vector<Draft> all;
  for (Section& section : sections) {
    std::vector drafts{section.own};
    section.grid.insert(section.grid.end(), top.grid.begin(), top.grid.end());
    for (const TomlEntry& axis : section.grid) drafts = crossed(drafts, axis, given);
    all.insert(all.end(), drafts.begin(), drafts.end());
  }
  for (Draft& draft : all) draft.settings = settings_of(draft, top, given);
  all = with_each_network(all);
  for (const Draft& draft : all) study.variants.push_back({.name = name_of(draft, draft.settings)});
  tell_apart(study.variants);
  TaskLoader loader{environments, on_compile};
  for (auto draft = all.begin(); Variant & variant : study.variants) {
    std::error_code error;
    const bool is_begun = !folder.empty() && exists(folder / variant.folder / "config.toml", error);
    try {
      loader.load(variant, draft->settings,
                  is_begun ? std::optional(RunFolder::open(folder / variant.folder)) : std::nullopt);
    } catch (const worlds::CompileError&) {
      throw;
    } catch (const InputError& refusal) {
      if (draft->name.empty()) throw;
      throw InputError("in the variant '{}': {}", variant.name, message_of(refusal));
    }
    ++draft;
  }
  study.probe_steps = loader.probe_steps;
  return study;
}

}  // namespace acerlab::lab
