#include "sim/domains/pydial_files.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <memory>
#include <utility>

#include "engine/error.h"
#include "engine/json.h"
#include "sim/domains/text.h"

namespace acerlab::sim {
namespace {

using Json = nlohmann::ordered_json;  // the file's key order decides the layout of the observation

[[noreturn]] void refuse(const std::string& path, std::string_view cause) {
  throw InputError("{:?}: {}", path, cause);
}

std::string tidy(const std::string& path, std::string_view text) {
  const std::optional<std::string> result = wholly_folded(text);
  if (!result) refuse(path, fmt::format("{:?} is not UTF-8; convert it", text));
  return *result;
}

void require_file(const std::string& path, std::string_view remedy) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) refuse(path, fmt::format("no such file; {}", remedy));
}

class Rules {
 public:
  explicit Rules(std::string path) : path_(std::move(path)) {
    require_file(path_, "check the path");
    std::ifstream file(path_);
    if (!file) refuse(path_, "it cannot be read; check its permissions");
    try {
      json_ = parse_json<Json>(file, /*throws=*/true);
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();  // "[json.exception.KIND] cause"
      refuse(path_,
             fmt::format("not JSON ({}); repair it, and save it as UTF-8", what.substr(what.find(' ') + 1)));
    }
  }

  Domain ontology() const {
    Domain domain;
    domain.noun = word(key("type"), "type");
    domain.requestable = words(key("requestable"), "requestable");
    domain.search_slots = words(key("system_requestable"), "system_requestable");
    const Json& informable = key("informable");
    if (!informable.is_object()) refuse(path_, "\"informable\" must map each slot to a list of its values");
    for (const auto& [slot, values] : informable.items())
      domain.informable.push_back({tidy(path_, slot), words(values, slot)});
    return domain;
  }

 private:
  const Json& key(const char* name) const {
    if (!json_.contains(name)) refuse(path_, fmt::format("it has no key \"{}\"; add it", name));
    return json_[name];
  }

  std::string word(const Json& value, std::string_view where) const {
    if (value.is_number()) return value.dump();
    if (!value.is_string())
      refuse(path_, fmt::format("{:?} holds a JSON {}; put a string there", where, value.type_name()));
    return tidy(path_, value.get_ref<const std::string&>());
  }

  std::vector<std::string> words(const Json& list, std::string_view where) const {
    if (!list.is_array())
      refuse(path_, fmt::format("{:?} is a JSON {}; make it a list of strings", where, list.type_name()));
    std::vector<std::string> result;
    for (const Json& value : list) result.push_back(word(value, where));
    return result;
  }

  std::string path_;
  Json json_;
};

class SqlTable {
 public:
  SqlTable(std::string path, const std::string& name) : path_(std::move(path)), name_(name) {
    require_file(path_, "put the domain's database beside its rules");
    // SQLite would take a relative path that starts with "file:" for a URI.
    sqlite3* database = nullptr;
    const int opened =
        sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &database, SQLITE_OPEN_READONLY, nullptr);
    database_.reset(database);
    if (opened != SQLITE_OK) fail();

    // %w doubles the quotes in an identifier.
    const std::unique_ptr<char, decltype(&sqlite3_free)> sql(
        sqlite3_mprintf("SELECT * FROM \"%w\"", name.c_str()), sqlite3_free);
    sqlite3_stmt* statement = nullptr;
    if (sqlite3_prepare_v2(database, sql.get(), -1, &statement, nullptr) != SQLITE_OK) fail();
    statement_.reset(statement);
  }

  int column(const std::string& slot) const {
    std::vector<std::string> names(sqlite3_column_count(statement_.get()));
    for (int i = 0; i < std::ssize(names); ++i) {
      names[i] = tidy(path_, sqlite3_column_name(statement_.get(), i));
      if (names[i] == slot) return i;
    }
    refuse(path_,
           fmt::format("the ontology's slot {:?} is none of the columns ({}); spell it alike in both files",
                       slot, fmt::join(names, ", ")));
  }

  bool next_row() {
    const int status = sqlite3_step(statement_.get());
    if (status != SQLITE_ROW && status != SQLITE_DONE) fail();
    return status == SQLITE_ROW;
  }

  std::string value(int column) const {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
    const std::string value = tidy(path_, text != nullptr ? text : "");
    return value == "not available" ? "" : value;
  }

 private:
  [[noreturn]] void fail() const {
    refuse(path_, fmt::format("{}; it must be an intact SQLite file with a table named {:?}",
                              tidy(path_, sqlite3_errmsg(database_.get())), name_));
  }

  std::string path_;
  std::string name_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> statement_{nullptr, sqlite3_finalize};
};

}  // namespace

std::string database_beside(const std::string& rules_path) {
  return rules_path.substr(0, rules_path.size() - kRulesSuffix.size()) + "-dbase.db";
}

Domain read_pydial_files(const std::string& rules_path) {
  const std::string stem = rules_path.substr(0, rules_path.size() - kRulesSuffix.size());
  Domain domain = Rules(rules_path).ontology();
  domain.name = std::filesystem::path(stem).filename();
  domain.widens_goals = false;

  SqlTable table(database_beside(rules_path), domain.name);
  std::vector<int> columns;
  for (const std::string& slot : domain.requestable) columns.push_back(table.column(slot));
  while (table.next_row()) {
    auto& row = domain.rows.emplace_back();
    for (const int column : columns) row.push_back(table.value(column));
  }
  return domain;
}

}  // namespace acerlab::sim
