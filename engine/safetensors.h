// Named host arrays, and the safetensors files that hold them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/error.h"
#include "engine/shape.h"

namespace acerlab {

/// What a safetensors file holds: row-major arrays of f64, f32, i32, u64 or u8, and text about them.
class ArrayFile {
 public:
  using Sizes = std::vector<std::int64_t>;

  /// No tensor holds doubles, but the state of a learner on the host does.
  template <class T>
  static constexpr DType type_of() {
    if constexpr (std::is_same_v<T, double>) {
      return {"f64", sizeof(T)};
    } else {
      return DType::of<T>();
    }
  }

  /// A missing, cut-off or malformed file is an InputError that names it.
  static ArrayFile read(const std::filesystem::path& path);
  /// Writes beside `path` and renames, so a reader finds the old file or the new one, whole.
  void write(const std::filesystem::path& path) const;

  /// The CRC-32 of the metadata and the arrays, as docs/formats.md defines it.
  std::uint32_t checksum() const;
  /// Notes the checksum in the metadata. Nothing may change after it.
  void seal();
  /// Takes that note out again, and tells whether it was right. Nothing if there is none.
  std::optional<bool> unseal();

  bool has(const std::string& name) const { return arrays_.contains(name); }
  std::vector<std::string> names() const;
  /// An InputError if there is no such array.
  const Sizes& sizes(const std::string& name) const;

  /// An InputError, naming the file, the array and both values, unless it has this type and these sizes.
  template <class T = float>
  std::vector<T> get(const std::string& name, const Sizes& sizes) const {
    const std::span<const std::byte> found = bytes(name, type_of<T>(), sizes);
    std::vector<T> values(found.size() / sizeof(T));
    if (!found.empty()) std::memcpy(values.data(), found.data(), found.size());
    return values;
  }
  /// An array of this type and any sizes, where it lies.
  template <class T>
  std::span<const std::byte> bytes(const std::string& name) const {
    return bytes(name, type_of<T>(), sizes(name));
  }
  template <class T>
  void set(const std::string& name, const Sizes& sizes, const std::vector<T>& values) {
    set(name, type_of<T>(), sizes, std::as_bytes(std::span(values)));
  }

  /// Adds to an array of one axis, which is made if it is new. It then reserves room for so many `parts` of
  /// this size, so that it need not be copied as it grows.
  template <class T>
  void append(const std::string& name, const std::vector<T>& values, int parts) {
    append(name, type_of<T>(), std::as_bytes(std::span(values)), parts);
  }

  /// Throws an InputError that names the file.
  [[noreturn]] void fail(const std::string& message) const;
  template <class First, class... Rest>
  [[noreturn]] void fail(fmt::format_string<First, Rest...> message, First&& first, Rest&&... rest) const {
    fail(fmt::format(message, std::forward<First>(first), std::forward<Rest>(rest)...));
  }

  std::map<std::string, std::string> metadata;

 private:
  struct Array {
    DType type;
    Sizes sizes;
    std::vector<std::byte> bytes;
  };

  std::span<const std::byte> bytes(const std::string& name, DType type, const Sizes& sizes) const;
  void set(const std::string& name, DType type, const Sizes& sizes, std::span<const std::byte> bytes);
  void append(const std::string& name, DType type, std::span<const std::byte> bytes, int parts);

  std::filesystem::path source_;
  std::map<std::string, Array> arrays_;
};

}  // namespace acerlab
