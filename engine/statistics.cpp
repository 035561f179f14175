#include "engine/statistics.h"

#include "engine/check.h"
#include "engine/recording.h"

namespace acerlab {
namespace {

void check_column(const char* op, const Tensor& column) {
  Recording::refuse(op);
  Check(op, column).is("column", column, {column.learners(), column.rows(), 1});
}

Tensor column_like(const Tensor& column) {
  return Tensor::empty(column.device(), column.shape()).with_live(column.live());
}

}  // namespace

std::vector<Statistics> statistics(const Tensor& column) {
  check_column(kernels::Summarise::kName, column);
  const Shape each_learner{column.learners(), 1, 1};
  const Tensor ordered = sorted(column);
  const Tensor moments = Tensor::empty<kernels::Moments>(column.device(), each_learner);
  const Tensor out = Tensor::empty<Statistics>(column.device(), each_learner);
  launch(column.device(),
         kernels::Summarise{ordered.in(), moments.out<kernels::Moments>(), out.out<Statistics>()});
  return out.to_host<Statistics>();
}

Tensor sorted(const Tensor& column) {
  check_column(kernels::Sort::kName, column);
  const Tensor keys = Tensor::empty<std::uint64_t>(column.device(), column.shape());
  Tensor out = column_like(column);
  launch(column.device(), kernels::Sort{column.in(), keys.out<std::uint64_t>(), out.out()});
  return out;
}

Tensor cumulative_sum(const Tensor& column) {
  check_column(kernels::CumulativeSum::kName, column);
  Tensor out = column_like(column);
  launch(column.device(), kernels::CumulativeSum{column.in(), out.out()});
  return out;
}

}  // namespace acerlab
