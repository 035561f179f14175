#include "sim/text.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

namespace acerlab::sim {

std::optional<std::string> folded(std::string_view text) {
  constexpr auto kOptions =
      static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                     UTF8PROC_IGNORE | UTF8PROC_LUMP | UTF8PROC_STRIPCC | UTF8PROC_NLF2LF);
  utf8proc_uint8_t* mapped = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                 &mapped, kOptions);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(mapped, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (size < 0) return std::nullopt;

  std::string result;
  bool gap = false;
  for (const char letter : std::string_view(reinterpret_cast<const char*>(mapped), size)) {
    if (letter == ' ' || letter == '\n') {
      gap = !result.empty();
      continue;
    }
    if (std::exchange(gap, false)) result += ' ';
    result += letter;
  }
  return result;
}

}  // namespace acerlab::sim
