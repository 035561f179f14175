#include "engine/region.h"

#include <algorithm>
#include <cstdlib>

namespace acerlab {

bool Region::is_contiguous() const {
  const Strides packed = shape.packed_strides();
  return std::ranges::all_of(kAxes,
                             [&](Axis axis) { return shape[axis] == 1 || strides[axis] == packed[axis]; });
}

Region::Extent Region::extent(std::int64_t period) const {
  const auto size = static_cast<std::int64_t>(type.size);
  Extent extent{offset, offset + size};
  for (const Axis axis : kAxes) {
    const std::int64_t step = stride(axis) * size;
    if (period == 0 || step % period != 0) (step < 0 ? extent.begin : extent.end) += (shape[axis] - 1) * step;
  }
  return extent;
}

bool Region::operator==(const Region& other) const {
  return buffer == other.buffer && offset == other.offset && type == other.type &&
         std::ranges::all_of(kAxes, [&](Axis axis) {
           return shape[axis] == other.shape[axis] && stride(axis) == other.stride(axis);
         });
}

bool may_overlap(const Region& a, const Region& b) {
  if (!a || !b) return false;
  // Two buffers share memory if another library lent it twice, or if an arena reused it.
  if (a.buffer != b.buffer && (a.buffer->address == nullptr || b.buffer->address == nullptr)) return false;
  const auto number = [](const Region& x) { return reinterpret_cast<std::intptr_t>(x.buffer->address); };
  const std::int64_t shift = number(b) - number(a);
  if (b.extent().begin + shift >= a.extent().end || a.extent().begin >= b.extent().end + shift) return false;

  // Two slices of an inner axis interleave, but within each period of an outer axis they are apart.
  return std::ranges::none_of(kAxes, [&](Axis axis) {
    const std::int64_t period = std::abs(a.stride(axis)) * static_cast<std::int64_t>(a.type.size);
    if (period == 0) return false;
    const Region::Extent first = a.extent(period), second = b.extent(period);
    const std::int64_t gap = ((second.begin + shift - first.begin) % period + period) % period;
    return gap >= first.end - first.begin && gap + second.end - second.begin <= period;
  });
}

}  // namespace acerlab
