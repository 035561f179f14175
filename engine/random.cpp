// Implements the random numbers of engine/ops.h.
#include <fmt/core.h>

#include "engine/layout.h"
#include "engine/primitives.h"

namespace acerlab {
namespace {

Tensor draw(const char* op, Function function, const Tensor& like, const RandomAddress& address) {
  const auto& [seeds, counter, stream] = address;
  const Check check = Check(op, like).holds("the tensor whose shape to take", like, like.type());
  check.holds("the seeds", seeds, seeds.holds_integers() ? seeds.type() : DType::of<std::uint64_t>())
      .holds<int>("the counter", counter);
  const Layout layout =
      broadcast(check, Layout::of(like), {like.device(), Shape::of({seeds.learners()}), {}});
  for (const Tensor& part : {seeds, counter})
    check_repeats(check, Layout::of(part), Shape::of({layout.shape[kLearners]}));
  if (stream < 0 || stream >= 1 << 23)
    check.fail(fmt::format("the stream must be from 0 to 2^23 - 1, not {}", stream));
  return compute({function, kCols, stream}, {seeds, counter}, layout.empty());
}

}  // namespace

Tensor uniform(const Tensor& like, const RandomAddress& address) {
  return draw("uniform", Function::kUniform, like, address);
}
Tensor normal(const Tensor& like, const RandomAddress& address) {
  return draw("normal", Function::kNormal, like, address);
}

}  // namespace acerlab
