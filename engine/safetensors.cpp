// A file holds the header's length as a little-endian u64, the JSON header, and then the arrays, which must
// fill the rest with no gap or overlap.
#include "engine/safetensors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>
#include <system_error>

#include "engine/error.h"
#include "engine/files.h"

namespace acerlab {
namespace {

static_assert(std::endian::native == std::endian::little,
              "arrays are read and written as they lie in memory");

using Json = nlohmann::json;
using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;

constexpr const char* kMetadata = "__metadata__";
constexpr const char* kChecksum = "crc32";
constexpr std::uint64_t kLongestHeader = 100'000'000;  // the format's own limit

struct TypeCode {
  const char* code;
  DType type;
};
/// Arrays are written in this order, widest type first, so that each is aligned.
constexpr std::array kTypeCodes{TypeCode{"U64", DType::of<std::uint64_t>()},
                                TypeCode{"F64", ArrayFile::type_of<double>()},
                                TypeCode{"F32", DType::of<float>()}, TypeCode{"I32", DType::of<int>()},
                                TypeCode{"U8", DType::of<std::uint8_t>()}};

[[noreturn]] void damaged(const ArrayFile& file, const std::string& cause) {
  file.fail(cause + "; give an undamaged safetensors file");
}

std::string describe(DType type, const ArrayFile::Sizes& sizes) {
  return fmt::format("{} [{}]", type.name, fmt::join(sizes, ", "));
}

/// Returns whether an array of this type and these sizes occupies exactly `bytes`.
bool takes(DType type, const ArrayFile::Sizes& sizes, std::uint64_t bytes) {
  std::uint64_t product = type.size;
  for (const std::int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(product, size, &product)) return false;
  }
  return product == bytes;
}

Json parse_header(const ArrayFile& file, const std::string& text) {
  // The format forbids duplicate keys, but the parser would silently keep the last one.
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    constexpr int kDeepest = 3;
    if (depth > kDeepest) damaged(file, "its header is nested too deeply");
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed.get<std::string>()).second)
      damaged(file, fmt::format("its header names {} twice", parsed.dump()));
    return true;
  };
  Json header = Json::parse(text, watch, /*allow_exceptions=*/false);
  if (!header.is_object()) damaged(file, "its header is not a JSON object");
  return header;
}

/// The header's description of one array.
struct Entry {
  std::string name;
  DType type;
  ArrayFile::Sizes sizes;
  std::pair<std::int64_t, std::int64_t> offsets;
};

Entry parse_entry(const ArrayFile& file, const std::string& name, const Json& entry) {
  const auto field = [&](const char* key) { return entry.contains(key) ? entry[key] : Json(); };
  const auto counts = [&](const char* key) {
    const Json list = field(key);
    const auto is_count = [](const Json& item) {
      return item.is_number_unsigned() && item.get<std::int64_t>() >= 0;
    };
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_count))
      damaged(file, fmt::format("the {} of {} is not a list of sizes", key, name));
    return list.get<ArrayFile::Sizes>();
  };
  const ArrayFile::Sizes sizes = counts("shape");
  const ArrayFile::Sizes offsets = counts("data_offsets");
  const Json code = field("dtype");
  const auto* known =
      std::ranges::find_if(kTypeCodes, [&](const TypeCode& type) { return code == type.code; });
  if (known == kTypeCodes.end())
    file.fail("{} has dtype {}, which acerlab does not read; save weights as F32", name, code.dump());
  if (offsets.size() != 2 || offsets[0] > offsets[1] || !takes(known->type, sizes, offsets[1] - offsets[0]))
    damaged(file, fmt::format("{} is {}, which does not fit its offsets [{}]", name,
                              describe(known->type, sizes), fmt::join(offsets, ", ")));
  return {name, known->type, sizes, {offsets[0], offsets[1]}};
}

std::map<std::string, std::string> parse_metadata(const ArrayFile& file, const Json& metadata) {
  if (metadata.is_null()) return {};
  if (!metadata.is_object() ||
      !std::all_of(metadata.begin(), metadata.end(), std::mem_fn(&Json::is_string))) {
    damaged(file, "its metadata is not a map from text to text");
  }
  return metadata.get<std::map<std::string, std::string>>();
}

}  // namespace

ArrayFile ArrayFile::read(const std::filesystem::path& path) {
  ArrayFile result;
  result.source_ = path;
  const auto unreadable = [&](const std::error_code& cause) {
    result.fail(fmt::format("it cannot be read ({}); check the path, or restore the file", cause.message()));
  };
  std::error_code error;
  std::uint64_t left = std::filesystem::file_size(path, error);
  if (error) unreadable(error);
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) unreadable({errno, std::generic_category()});
  // The length comes from the file, so check it before allocating.
  const auto take = [&](auto& buffer, std::uint64_t bytes, const std::string& what) {
    if (bytes <= left) buffer.resize(bytes);
    if (bytes > left || (bytes > 0 && std::fread(buffer.data(), bytes, 1, file.get()) != 1))
      damaged(result, fmt::format("it is cut off in {}", what));
    left -= bytes;
  };

  std::string text;
  std::uint64_t length = 0;
  take(text, sizeof length, "its header");
  std::memcpy(&length, text.data(), sizeof length);
  if (length > kLongestHeader) damaged(result, "it does not start with the length of a header");
  take(text, length, "its header");

  std::vector<Entry> entries;
  const Json header = parse_header(result, text);
  for (const auto& [name, entry] : header.items()) {
    if (name == kMetadata) {
      result.metadata = parse_metadata(result, entry);
    } else {
      entries.push_back(parse_entry(result, name, entry));
    }
  }
  std::ranges::sort(entries, {}, &Entry::offsets);
  for (std::int64_t at = 0; const auto& [name, type, sizes, offsets] : entries) {
    if (offsets.first != at)
      damaged(result,
              fmt::format("{} starts at byte {}, but what precedes it ends at {}", name, offsets.first, at));
    Array& array = result.arrays_[name] = {type, sizes, {}};
    take(array.bytes, offsets.second - at, name);
    at = offsets.second;
  }
  if (left > 0) damaged(result, fmt::format("its last {} bytes belong to no array", left));
  return result;
}

void ArrayFile::write(const std::filesystem::path& path) const {
  Json header = Json::object();
  if (!metadata.empty()) header[kMetadata] = metadata;
  std::vector<std::span<const std::byte>> parts(2);
  std::size_t at = 0;
  for (const auto& [code, type] : kTypeCodes) {
    for (const auto& [name, array] : arrays_) {
      if (array.type != type) continue;
      header[name] = {
          {"dtype", code}, {"shape", array.sizes}, {"data_offsets", {at, at + array.bytes.size()}}};
      parts.emplace_back(array.bytes);
      at += array.bytes.size();
    }
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  while (text.size() % sizeof(std::uint64_t) != 0) text += ' ';
  const std::uint64_t length = text.size();
  parts[0] = std::as_bytes(std::span(&length, 1));
  parts[1] = std::as_bytes(std::span(text));
  write_whole(path, parts);
}

std::uint32_t ArrayFile::checksum() const {
  uLong sum = 0;
  const auto add = [&](const void* data, std::size_t size) {
    if (size > 0) sum = crc32_z(sum, static_cast<const Bytef*>(data), size);
  };
  const auto add_text = [&](const std::string& text) { add(text.c_str(), text.size() + 1); };
  for (const auto& [key, text] : metadata) {
    add_text(key);
    add_text(text);
  }
  for (const auto& [name, array] : arrays_) {
    add_text(name);
    add_text(describe(array.type, array.sizes));
    add(array.bytes.data(), array.bytes.size());
  }
  return sum;
}

void ArrayFile::seal() {
  metadata.erase(kChecksum);
  metadata.emplace(kChecksum, fmt::format("{:08x}", checksum()));
}

std::optional<bool> ArrayFile::unseal() {
  const auto stated = metadata.extract(kChecksum);
  if (!stated) return {};
  return stated.mapped() == fmt::format("{:08x}", checksum());
}

std::vector<std::string> ArrayFile::names() const {
  std::vector<std::string> all;
  for (const auto& [name, array] : arrays_) all.push_back(name);
  return all;
}

const ArrayFile::Sizes& ArrayFile::sizes(const std::string& name) const {
  if (!has(name)) fail("it has no array {}", name);
  return arrays_.at(name).sizes;
}

void ArrayFile::fail(const std::string& message) const {
  std::string line = source_.empty() ? message : fmt::format("{}: {}", source_.string(), message);
  // Names come from the file, and may contain control characters.
  std::ranges::replace_if(
      line, [](unsigned char letter) { return letter < ' '; }, '?');
  throw InputError(line);
}

std::span<const std::byte> ArrayFile::bytes(const std::string& name, DType type, const Sizes& sizes) const {
  const Sizes& found = this->sizes(name);
  const Array& array = arrays_.at(name);
  if (array.type != type || found != sizes)
    fail("{} is {}, not {}", name, describe(array.type, found), describe(type, sizes));
  return array.bytes;
}

void ArrayFile::set(const std::string& name, DType type, const Sizes& sizes,
                    std::span<const std::byte> bytes) {
  if (name == kMetadata || std::ranges::count(kTypeCodes, type, &TypeCode::type) == 0)
    throw TensorError(
        fmt::format("set: a safetensors file cannot hold {} as {}", describe(type, sizes), name));
  if (!takes(type, sizes, bytes.size()))
    throw TensorError(fmt::format("set: {} is {}, but has {} values", name, describe(type, sizes),
                                  bytes.size() / type.size));
  arrays_[name] = {type, sizes, {bytes.begin(), bytes.end()}};
}

void ArrayFile::append(const std::string& name, DType type, std::span<const std::byte> bytes, int parts) {
  if (!has(name)) set(name, type, {0}, {});
  Array& array = arrays_.at(name);
  if (array.type != type || array.sizes.size() != 1)
    throw TensorError(fmt::format("append: {} is {}, not a list of {}", name,
                                  describe(array.type, array.sizes), type.name));
  if (array.bytes.empty()) array.bytes.reserve(bytes.size() * parts);
  array.bytes.insert(array.bytes.end(), bytes.begin(), bytes.end());
  array.sizes[0] += static_cast<std::int64_t>(bytes.size() / type.size);
}

}  // namespace acerlab
