#include "engine/windows.h"

#include <algorithm>

#include "engine/autodiff.h"
#include "engine/primitives.h"
#include "engine/views.h"

namespace acerlab {

Tensor assemble(const Layout& layout, const std::vector<Piece>& pieces) {
  std::vector<Tensor> values, places;
  for (const Piece& piece : pieces) values.push_back(piece.values);
  const int channels = std::ranges::max(values, {}, &Tensor::channels).channels();
  const Tensor whole = layout.with(kChannels, channels).empty(values.front().type());

  // A piece that touches no earlier one is copied. If those cover the tensor, it needs no zeros.
  std::vector<bool> is_added;
  std::int64_t covered = 0;
  for (const auto& [window, own] : pieces) {
    const Tensor place = slice(window ? window(whole) : whole, kChannels, 0, own.channels());
    is_added.push_back(std::ranges::any_of(
        places, [&](const Tensor& other) { return may_overlap(place.region(), other.region()); }));
    if (!is_added.back()) covered += place.shape().elements();
    places.push_back(place);
  }
  if (covered < whole.shape().elements()) compute(Function::kIdentity, {0}, whole);
  for (std::size_t i = 0; i < places.size(); ++i)
    is_added[i] ? compute(Function::kAdd, {places[i], values[i]}, places[i])
                : compute(Function::kIdentity, {values[i]}, places[i]);

  std::vector<std::pair<Window, Layout>> inputs;
  for (const auto& [window, own] : pieces) inputs.emplace_back(window, Layout::of(own));
  return attach_general("assemble", whole, values, [inputs](const Pullback& pull, int i) {
    const auto& [window, own] = inputs[i];
    return sum_to(window ? attach_window(pull.cotangent(), window) : pull.cotangent(), own);
  });
}

}  // namespace acerlab
