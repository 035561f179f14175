#include "assistant/tables/sheet.h"

#include <csv.h>
#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "assistant/tables/footnotes.h"
#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

using Row = Sheet::Row;

constexpr std::string_view kSaveAsUtf8 =
    "save the file as \"CSV UTF-8\", or name its encoding, as in --encoding windows-1252 or --encoding "
    "utf-16";

/// Feeds libcsv one line at a time, so that each record's starting line number is known.
class Records {
 public:
  Records(std::string_view text, char separator) : rest_(text) {
    csv_init(&parser_, kStrict);
    csv_set_delim(&parser_, separator);
  }
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  ~Records() { csv_free(&parser_); }

  /// Advances to the next record. Returns false at the end of the text, or at a record with bad quoting.
  bool next() {
    record_.cells.clear();
    complete_ = false;
    for (bool fresh = true; !complete_ && !misquoted_ && !rest_.empty();) {
      if (fresh) record_.line = lines_ + 1;
      feed(next_line());
      fresh = fresh && record_.cells.empty() && parser_.quoted == 0;
    }
    if (!complete_ && !misquoted_) misquoted_ = csv_fini(&parser_, on_cell, on_record, this) != 0;
    return complete_;
  }

  Row& record() { return record_; }
  bool misquoted() const { return misquoted_; }

 private:
  static constexpr unsigned char kStrict = CSV_STRICT | CSV_STRICT_FINI;

  static void on_cell(void* text, std::size_t size, void* self) {
    static_cast<Records*>(self)->record_.cells.emplace_back(std::string_view(static_cast<char*>(text), size));
  }
  static void on_record(int /*terminator*/, void* self) { static_cast<Records*>(self)->complete_ = true; }

  std::string_view next_line() {
    const auto* end =
        std::ranges::find_if(rest_, [](char letter) { return letter == '\n' || letter == '\r'; });
    const auto length = static_cast<std::size_t>(end - rest_.begin());
    const std::string_view line = rest_.substr(0, length + (rest_.substr(length, 2) == "\r\n" ? 2 : 1));
    rest_.remove_prefix(line.size());
    ++lines_;
    return line;
  }

  std::size_t parse(std::string_view text) {
    return csv_parse(&parser_, text.data(), text.size(), on_cell, on_record, this);
  }

  /// Strict parsing stops at any stray quote. One in an unquoted cell, as in 15" screen, is kept as text.
  void feed(std::string_view line) {
    for (line.remove_prefix(parse(line)); !line.empty(); line.remove_prefix(parse(line))) {
      misquoted_ = parser_.quoted != 0 || line.front() != '"';
      if (misquoted_) return;
      csv_set_opts(&parser_, 0);
      line.remove_prefix(parse(line.substr(0, 1)));
      csv_set_opts(&parser_, kStrict);
    }
  }

  csv_parser parser_{};
  std::string_view rest_;
  Row record_;
  int lines_ = 0;
  bool complete_ = false;
  bool misquoted_ = false;
};

std::string decoded(const Sheet& sheet, std::string bytes, const std::string& encoding) {
  constexpr std::size_t kMostGrowth = 12;  // one byte of the Tamil encoding TSCII can become four letters
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1 || encoding.empty())
    sheet.refuse(0,
                 fmt::format("there is no encoding {:?}; give one such as windows-1252 or utf-16", encoding));
  std::string text(kMostGrowth * bytes.size(), '\0');
  char *from = bytes.data(), *to = text.data();
  std::size_t unread = bytes.size(), room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread > 0)
    sheet.refuse(1 + static_cast<int>(std::ranges::count(text, '\n')),
                 fmt::format("the text is not {}; {}", encoding, kSaveAsUtf8));
  return text;
}

std::string read_text(const Sheet& sheet, const std::optional<std::string>& encoding) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(sheet.path, ignored)) sheet.refuse(0, "no such file; check the path");
  const std::ifstream file(sheet.path, std::ios::binary);
  if (!file) sheet.refuse(0, "it cannot be read; check its permissions");
  std::ostringstream stream;
  stream << file.rdbuf();
  std::string text = std::move(stream).str();

  if (text.starts_with("PK\3\4")) sheet.refuse(0, "it is a workbook under another name; save it as CSV");
  if (encoding) text = decoded(sheet, std::move(text), *encoding);
  // Zero bytes are valid UTF-8, but they usually mean that the file is UTF-16.
  if (const auto zero = std::ranges::find(text, '\0'); zero != text.end())
    sheet.refuse(1 + static_cast<int>(std::count(text.begin(), zero, '\n')),
                 fmt::format("it holds a zero byte, which UTF-8 text does not; {}", kSaveAsUtf8));
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

/// How well a separator splits the first records. `width` is the most common cell count above one, `records`
/// is how many records have it, and `line` is where the first of them starts.
struct Fit {
  int records = 0;
  std::size_t width = 0;
  int line = 0;
  char separator = 0;

  std::pair<int, std::size_t> merit() const { return {records, width}; }
};

Fit fit_of(std::string_view text, char separator) {
  constexpr int kEnough = 200;
  std::map<std::size_t, Fit> by_width;
  Fit best{.separator = separator};
  Records records(text, separator);
  for (int seen = 0; seen < kEnough && records.next(); ++seen) {
    const auto& [line, cells] = records.record();
    if (cells.size() < 2) continue;
    Fit& fit = by_width.try_emplace(cells.size(), Fit{0, cells.size(), line, separator}).first->second;
    ++fit.records;
    if (fit.merit() > best.merit()) best = fit;
  }
  return best;
}

char find_separator(const Sheet& sheet, std::string_view text) {
  std::vector<Fit> fits;
  for (const char separator : {',', ';', '\t', '|'}) fits.push_back(fit_of(text, separator));
  std::ranges::stable_sort(fits, std::greater(), &Fit::merit);
  if (fits[0].records > 0 && fits[0].merit() == fits[1].merit())
    sheet.refuse(fits[0].line,
                 fmt::format("{:?} and {:?} could each be the separator; put the cells in quotes",
                             fits[0].separator, fits[1].separator));
  return fits[0].separator;
}

std::ptrdiff_t filled_count(const Row& row) {
  return std::ssize(row.cells) - std::ranges::count(row.cells, "");
}

void limit_rows(const Sheet& sheet, std::size_t spare) {
  if (sheet.rows.size() <= kMostRows + spare) return;
  sheet.refuse(0, fmt::format("it has over {0} rows; keep at most {0}", fmt::group_digits(kMostRows)));
}

void read_rows(Sheet& sheet, std::string_view text, bool keeps_fractions) {
  constexpr std::size_t kTitlesAndNotes = 1000;
  Records records(text, sheet.separator);
  while (records.next()) {
    Row& row = records.record();
    sheet.spelt[row.line] = row.cells;
    for (std::string& cell : row.cells) {
      std::optional<std::string> clean = keeps_fractions ? folded(cell) : wholly_folded(cell);
      if (!clean) sheet.refuse(row.line, fmt::format("the text is not UTF-8; {}", kSaveAsUtf8));
      cell = std::move(*clean);
    }
    if (filled_count(row) > 0) {
      sheet.rows.push_back(row);
    } else {
      sheet.spelt.erase(row.line);
    }
    limit_rows(sheet, kTitlesAndNotes);
  }
  if (records.misquoted())
    sheet.refuse(
        records.record().line,
        "a cell opens with a quote but does not close with one; close it, and double any quote inside");
}

/// Removes the rows for which `unwanted` is true, and records their line numbers in `sheet.skipped`.
void skip_rows(Sheet& sheet, const auto& unwanted) {
  for (const Row& row : sheet.rows) {
    if (unwanted(row)) sheet.skipped.push_back(row.line);
  }
  std::erase_if(sheet.rows, unwanted);
  std::ranges::sort(sheet.skipped);
}

void skip_chosen_rows(Sheet& sheet, const ColumnChoices& choices) {
  for (const auto& [flag, lines] :
       {std::pair{"--keep-lines", choices.kept_lines}, {"--skip-lines", choices.skipped_lines}}) {
    for (const int line : lines) {
      if (!std::ranges::binary_search(sheet.rows, line, {}, &Row::line))
        sheet.refuse(line, fmt::format("no row starts here; leave it out of {}", flag));
    }
  }
  skip_rows(sheet, [&](const Row& row) { return std::ranges::count(choices.skipped_lines, row.line) > 0; });
}

/// Takes as the header the first row with over half as many filled cells as the fullest. Earlier ones are
/// titles.
void find_header(Sheet& sheet) {
  std::vector<Row>& rows = sheet.rows;
  if (rows.empty()) sheet.refuse(0, "it is empty; give it a header, then a row for each entity");
  const std::ptrdiff_t most = filled_count(*std::ranges::max_element(rows, {}, filled_count));
  if (most < 2)
    sheet.refuse(rows[0].line,
                 "there is only one column; separate the cells with commas, semicolons or tabs");
  const auto header =
      std::ranges::find_if(rows, [most](const Row& row) { return 2 * filled_count(row) > most; });
  sheet.header = *header;
  rows.erase(header);
  skip_rows(sheet,
            [&](const Row& row) { return row.line < sheet.header.line || row.cells == sheet.header.cells; });
}

void skip_footnotes(Sheet& sheet, const ColumnChoices& choices) {
  const Footnotes found = find_footnotes(sheet.rows, choices);
  skip_rows(sheet, [&](const Row& row) { return std::ranges::binary_search(found.lines, row.line); });
  if (sheet.rows.empty())
    sheet.refuse(sheet.header.line, "no row follows the header; add one for each entity");
  limit_rows(sheet, 0);
  if (!found.lines.empty())
    sheet.assumptions.push_back(fmt::format(
        "notes and totals are skipped; if they are data, give --keep-lines {}", fmt::join(found.lines, ",")));
  if (found.doubtful > 0)
    sheet.assumptions.push_back(
        fmt::format("line {0} is data; if it sums up the others, give --skip-lines {0}", found.doubtful));
}

/// Drops empty trailing cells that the header or most rows also have. Any other row of the wrong width is an
/// error, because there is no telling which cell was lost or split.
void match_header_width(Sheet& sheet) {
  const auto drop_spare_cells = [](Row& row, std::size_t width) {
    while (row.cells.size() > width && row.cells.back().empty()) row.cells.pop_back();
  };
  std::vector<std::size_t> widths;
  for (const Row& row : sheet.rows) widths.push_back(row.cells.size());
  std::ranges::sort(widths);
  const std::size_t padded = std::max(sheet.header.cells.size(), widths[(widths.size() - 1) / 2]);
  drop_spare_cells(sheet.header, 0);
  const std::size_t width = sheet.header.cells.size();
  for (Row& row : sheet.rows) {
    if (row.cells.size() <= padded) drop_spare_cells(row, width);
    if (row.cells.size() == width) continue;
    const std::string remedy =
        row.cells.size() < width
            ? fmt::format("add a {:?} for each empty cell", sheet.separator)
            : fmt::format("name every column, and put quotes around a cell that holds a {:?}",
                          sheet.separator);
    sheet.refuse(row.line, fmt::format("the header on line {} has {} cells, and this row {}; {}",
                                       sheet.header.line, width, row.cells.size(), remedy));
  }
}

void check_header(const Sheet& sheet) {
  const auto& [line, names] = sheet.header;
  std::set<std::string_view> seen;
  std::vector<std::string_view> values;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const std::string& name = names[column];
    if (name.empty()) continue;
    if (!seen.insert(name).second)
      sheet.refuse(line, fmt::format("two columns are named {:?}; rename one", name));
    if (std::ranges::any_of(sheet.rows, [&](const Row& row) { return row.cells[column] == name; }))
      values.push_back(name);
  }
  // A header that recurs as a cell is probably data. One such column may be a tick list: "pool" under "pool".
  if (values.size() > 1 && !seen.contains("name"))
    sheet.refuse(
        line, fmt::format("{:?} and {:?} are values, so this is no header; add a line that names the columns",
                          values[0], values[1]));
}

}  // namespace

void Sheet::refuse(int line, std::string_view cause) const {
  throw InputError("{:?}{}: {}", path, line == 0 ? "" : fmt::format(", line {}", line), cause);
}

Sheet read_sheet(const std::string& path, const ColumnChoices& choices) {
  Sheet sheet{path};
  const std::string text = read_text(sheet, choices.encoding);
  sheet.separator = find_separator(sheet, text);
  read_rows(sheet, text, choices.uses(Heuristic::kFractions));
  skip_chosen_rows(sheet, choices);
  find_header(sheet);
  skip_footnotes(sheet, choices);
  match_header_width(sheet);
  check_header(sheet);
  return sheet;
}

}  // namespace acerlab::assistant
