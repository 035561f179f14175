#include "lab/dialogues/phrasebook_file.h"

#include "lab/settings/toml_settings.h"

namespace acerlab::lab {
namespace {

void add_synonyms(const TomlEntry& entry, assistant::Phrasebook& book) {
  for (const Value& word : entry.value(*entry.node, {.type = Type::kText, .takes_list = true}).items()) {
    const auto [known, added] = book.synonyms.emplace(word.text(), entry.key);
    if (!added && known->second != entry.key)
      throw InputError("{}: {:?} stands for {:?} already; keep one", entry.place, word.text(), known->second);
  }
}

/// TOML parses a dotted key such as `request.area` as a nested table, so this joins the parts again.
void add_sentences(const TomlEntry& entry, assistant::Phrasebook& book) {
  if (!entry.node->is_table()) {
    book.sentences[entry.key] = entry.value(*entry.node, {.type = Type::kText}).text();
    return;
  }
  for (const TomlEntry& own : entries_of(*entry.node->as_table(), entry.file))
    book.sentences[entry.key + '.' + own.key] = own.value(*own.node, {.type = Type::kText}).text();
}

}  // namespace

assistant::Phrasebook read_phrasebook(const std::filesystem::path& file) {
  const toml::table whole = parse_toml(file);
  assistant::Phrasebook book;
  for (const TomlEntry& part : entries_of(whole, file)) {
    const bool synonyms = canonical(part.key) == "synonyms";
    if (!part.node->is_table() || (!synonyms && canonical(part.key) != "sentences"))
      throw InputError("{}: {} has no place here; put it under [synonyms] or [sentences]", part.place,
                       part.key);
    for (const TomlEntry& entry : entries_of(*part.node->as_table(), file))
      synonyms ? add_synonyms(entry, book) : add_sentences(entry, book);
  }
  return book;
}

}  // namespace acerlab::lab
