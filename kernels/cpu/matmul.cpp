#include "kernels/matmul.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "kernels/cpu/product.h"

namespace acerlab::kernels {
namespace {

/// The rows of a sparse matrix's transpose. The memory is kept for the thread's next product.
struct Transposed {
  /// Transposes the first `rows` rows of a matrix that has `cols` columns.
  SparseMatrix of(const SparseMatrix& matrix, int rows, int cols) {
    const int stride = rows | 1;  // an odd stride spreads the rows over the cache's sets
    cells.resize(std::max(cells.size(), static_cast<std::size_t>(cols) * stride));
    counts.assign(cols, 0);
    for (int row = 0; row < rows; ++row) {
      for (const auto [col, value] : std::span(matrix.cells.at(row), *matrix.counts.at(row)))
        cells[static_cast<std::size_t>(col) * stride + counts[col]++] = {row, value};
    }
    return {{cells.data(), stride}, {counts.data(), 1}};
  }

  std::vector<Cell> cells;
  std::vector<int> counts;
};

void multiply_sparse(const BatchedProduct& batch, int learner) {
  thread_local Transposed transposed;
  thread_local std::vector<int> every_row;
  const Product first = batch.at(learner, 0);
  SparseMatrix a{matrix(batch.cells, learner), matrix(batch.counts, learner)};
  if (batch.are_cells_transposed) a = transposed.of(a, first.depth, first.rows);
  every_row.resize(first.rows);
  std::iota(every_row.begin(), every_row.end(), 0);
  for (int index = 0; index < batch.batch_size(); ++index) {
    const Product one = batch.at(learner, index);
    cpu::multiply(SparseProduct{one.rows, one.cols, a, one.b, one.out, {}, one.relu, {}, one.addend},
                  every_row.data());
  }
}

}  // namespace

void Matmul::on_cpu() const {
  for (const BatchedProduct& batch : products) {
    for (int learner = 0; learner < batch.batches[1]; ++learner) {
      if (batch.cells) {
        multiply_sparse(batch, learner);
        continue;
      }
      for (int index = 0; index < batch.batch_size(); ++index) cpu::multiply_deep(batch.at(learner, index));
    }
  }
}

}  // namespace acerlab::kernels
