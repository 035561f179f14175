// The source that compiler.cpp builds into a shared library, with a user's header included ahead of it.
#include "worlds/compiled.h"

#ifdef ACERLAB_WORLDS_ON_CUDA
#include "kernels/cuda/launch.cu"  // NOLINT(bugprone-suspicious-include): the library's copy is not exported
#endif

constexpr acerlab::worlds::Declared<void> acerlab_declared(acerlab::worlds::Rank<-1> /*lowest*/) {
  return {};
}

namespace {

template <class World>
acerlab::worlds::Program declared_program(acerlab::worlds::Declared<World> declared) {
  static_assert(!std::is_void_v<World>,
                "the header declares no world; end it with ACERLAB_WORLD(YourStruct)");
  if constexpr (!std::is_void_v<World>) return acerlab::worlds::program_of<World>(declared.name);
  return {};
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void acerlab_program(acerlab::worlds::Program* program) {
  *program = declared_program(acerlab_declared(acerlab::worlds::Rank<__COUNTER__>()));
}

// These replace the handlers that the sanitizer, assert and libstdc++'s assertions call, which would end the
// process.
#ifdef ACERLAB_CHECK_BOUNDS
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-std-namespace-modification)
namespace {
struct SourcePlace {
  const char* file;
  std::uint32_t line;
};

[[noreturn]] void leave(const std::string& what, SourcePlace place) {
  acerlab::worlds::escape.leave(what + ", at " + place.file + ':' + std::to_string(place.line));
}
}  // namespace

extern "C" void __ubsan_handle_out_of_bounds(void* data, void* /*index*/) {
  leave("an index is outside its array", *static_cast<const SourcePlace*>(data));
}

extern "C" void __ubsan_handle_divrem_overflow(void* data, void* /*left*/, void* /*right*/) {
  leave("it divided an integer by zero", *static_cast<const SourcePlace*>(data));
}

extern "C" void __assert_fail(const char* __assertion, const char* __file, unsigned __line,
                              const char* /*function*/) noexcept {
  leave(std::string(__assertion) + " does not hold", {__file, __line});
}

void std::__glibcxx_assert_fail(const char* /*file*/, int /*line*/, const char* function,
                                const char* condition) noexcept {
  acerlab::worlds::escape.leave(std::string(condition) + " does not hold in " + function);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-std-namespace-modification)
#endif
