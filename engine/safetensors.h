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

/// The contents of a safetensors file: row-major arrays of f64, f32, i32, u64 or u8, and text metadata.
class ArrayFile {
 public:
  using Sizes = std::vector<std::int64_t>;

  /// Extends DType::of to double, which no tensor holds but CPU-only algorithms store.
  template <class T>
  static constexpr DType type_of() {
    if constexpr (std::is_same_v<T, double>) {
      return {"f64", sizeof(T)};
    } else {
      return DType::of<T>();
    }
  }

  /// Throws InputError, naming the file, if it is missing, truncated or malformed.
  static ArrayFile read(const std::filesystem::path& path);
  /// Writes atomically: a reader sees either the complete old file or the complete new one.
  void write(const std::filesystem::path& path) const;

  /// Returns the CRC-32 of the metadata and the arrays, as docs/formats.md defines it.
  std::uint32_t checksum() const;
  /// Stores the checksum in the metadata. The contents must not change afterwards.
  void seal();
  /// Removes the stored checksum and returns whether it matched, or nothing if there was none.
  std::optional<bool> unseal();

  bool has(const std::string& name) const { return arrays_.contains(name); }
  std::vector<std::string> names() const;
  /// Throws InputError if there is no such array.
  const Sizes& sizes(const std::string& name) const;

  /// Throws InputError unless the array has this element type and these sizes.
  template <class T = float>
  std::vector<T> get(const std::string& name, const Sizes& sizes) const {
    const std::span<const std::byte> found = bytes(name, type_of<T>(), sizes);
    std::vector<T> values(found.size() / sizeof(T));
    if (!found.empty()) std::memcpy(values.data(), found.data(), found.size());
    return values;
  }
  /// Returns the bytes of an array of T of any sizes, without copying them.
  template <class T>
  std::span<const std::byte> bytes(const std::string& name) const {
    return bytes(name, type_of<T>(), sizes(name));
  }
  template <class T>
  void set(const std::string& name, const Sizes& sizes, const std::vector<T>& values) {
    set(name, type_of<T>(), sizes, std::as_bytes(std::span(values)));
  }

  /// Appends to a one-dimensional array, creating it if needed. The first call reserves capacity for `parts`
  /// appends of this size, which avoids copying as the array grows.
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
