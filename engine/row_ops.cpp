// Implements the row-wise ops and the reductions of engine/ops.h.
#include <fmt/core.h>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "kernels/general.h"

namespace acerlab {
namespace {

using kernels::Reduction;

/// Returns x broadcast to `cols` contiguous columns.
Tensor with_packed_cols(const Tensor& x, int cols) {
  const Tensor wide = broadcast_to(stop_gradient(x), x.shape().with(kCols, cols));
  return cols == 1 || wide.strides()[kCols] == 1 ? wide : contiguous(wide);
}

/// Returns x's layout with one column, so that operands of different widths can broadcast on the other axes.
Layout column_of(const Tensor& x) { return Layout::of(x).with(kCols, 1); }

kernels::Indices indices_of(const Check& check, const Tensor& indices, int limit) {
  if (indices.type() == DType::of<std::uint64_t>()) {
    check.holds<std::uint64_t>("the index", indices);
    return {{}, indices.in<std::uint64_t>(), indices.cols(), limit};
  }
  check.holds<int>("the index", indices);
  return {indices.in<int>(), {}, indices.cols(), limit};
}

Tensor scatter(const Check& check, const Tensor& values, const Tensor& indices, const Layout& layout) {
  const kernels::Indices columns = indices_of(check, indices, layout.shape[kCols]);
  Tensor out = layout.empty();
  launch(out.device(), kernels::ScatterCols{values.in(), columns, out.out()});
  return out;
}

Tensor reduce(const char* op, Reduction reduction, const Tensor& x, Axis axis) {
  const Check check = Check(op, x).holds("x", x);
  if (axis != kRows && axis != kCols)
    check.fail(
        fmt::format("it runs over rows or columns, not {}", axis == kChannels ? "channels" : "learners"));
  if (axis == kCols && x.cols() == 1) return copy(stop_gradient(x));
  Tensor out = Layout::of(x).with(axis, 1).empty();
  if (axis == kCols) {
    launch(x.device(), kernels::ReduceCols{reduction, x.in(), out.out()});
  } else {
    launch(x.device(), kernels::ReduceRows{reduction, x.in(), out.out(), x.reduced_rows().in()});
  }
  return out;
}

/// Zeroes `share` in the rows that the reduction to `y` skipped (see Tensor::reducing_only).
Tensor in_reduced_rows(const Tensor& share, const Layout& y) {
  const Tensor flags = share.reduced_rows();
  return flags && !y.live ? where(flags, share, 0).with_live(share.live()) : share;
}

Tensor attach_max(const Tensor& y, const Tensor& x) {
  return attach_unary(y, x, [=](const Tensor& g) {
    const Tensor ties = in_reduced_rows(equal(x, y), Layout::of(y));
    return ties * (g / sum_to(ties, Layout::of(y)));
  });
}

}  // namespace

Tensor log_softmax(const Tensor& logits, const Tensor& mask) {
  const Check check = Check("log_softmax", logits).holds("the logit", logits);
  const Layout input = Layout::of(logits);
  const Tensor y = (mask ? broadcast(check.holds("the mask", mask), input, Layout::of(mask)) : input).empty();
  const Tensor packed_logits = with_packed_cols(logits, y.cols());
  const Tensor packed_mask = mask ? with_packed_cols(mask, y.cols()) : mask;
  launch(y.device(), kernels::LogSoftmax{packed_logits.in(), packed_mask.in(), y.out()});
  return attach_unary(y, logits, [=](const Tensor& cotangent) {
    const Tensor g = packed_mask ? where(packed_mask, cotangent, 0) : cotangent;
    return sum_to(g - exp(y) * sum(g, kCols), input);
  });
}

Tensor gather(const Tensor& x, const Tensor& indices) {
  const Check check = Check("gather", x).holds("x", x);
  const kernels::Indices columns = indices_of(check, indices, x.cols());
  const Tensor out = broadcast(check, column_of(x), Layout::of(indices)).empty();
  launch(out.device(), kernels::GatherCols{x.in(), columns, out.out()});
  return attach_unary(out, x, [=, input = Layout::of(x)](const Tensor& g) {
    return sum_to(scatter(check, g, indices, Layout::of(g).with(kCols, input.shape[kCols])), input);
  });
}

Tensor one_hot(const Tensor& indices, int width) {
  return scatter(Check("one_hot", indices), {}, indices, Layout::of(indices).with(kCols, width));
}

Tensor concat(const std::vector<Tensor>& parts) {
  if (parts.empty()) Check("concat", Device::cpu()).fail("it needs at least 1 part, not 0");
  const Check check("concat", parts[0]);
  Layout column = column_of(parts[0]);
  std::vector<Layout> inputs;
  std::vector<int> edges{0};
  for (const Tensor& part : parts) {
    column = broadcast(check.holds("a part", part), column, column_of(part));
    inputs.push_back(Layout::of(part));
    edges.push_back(edges.back() + part.cols());
  }
  const auto share = [edges](const Tensor& all, std::size_t i) {
    return slice(all, kCols, edges[i], edges[i + 1]);
  };
  const Tensor out = column.with(kCols, edges.back()).empty();
  for (std::size_t i = 0; i < parts.size(); ++i) copy_into(share(out, i), parts[i]);
  return attach({out}, parts, [=](const Pullback& pull) {
    std::vector<Tensor> shares(inputs.size());
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (pull.wanted[i]) shares[i] = sum_to(share(pull.cotangents[0], i), inputs[i]);
    }
    return shares;
  })[0];
}

Tensor sum(const Tensor& x, Axis axis) {
  return attach_unary(reduce("sum", Reduction::kSum, x, axis), x, [input = Layout::of(x)](const Tensor& g) {
    return in_reduced_rows(repeat_to(g, input), Layout::of(g));
  });
}

Tensor mean(const Tensor& x, Axis axis) {
  const Tensor total = sum(x, axis);
  if (axis == kCols || !x.live()) return total / static_cast<float>(x.shape()[axis]);
  const Tensor ones = column_of(x).with(kChannels, 1).empty();
  fill(ones, 1);
  return total / sum(ones, kRows);
}

Tensor max(const Tensor& x, Axis axis) { return attach_max(reduce("max", Reduction::kMax, x, axis), x); }

Tensor sum(const Tensor& x) { return x.cols() == 1 ? sum(x, kRows) : sum(sum(x, kRows), kCols); }
Tensor mean(const Tensor& x) { return x.cols() == 1 ? mean(x, kRows) : mean(mean(x, kRows), kCols); }
Tensor max(const Tensor& x) { return attach_max(max(max(stop_gradient(x), kRows), kCols), x); }

}  // namespace acerlab
