#include "kernels/matmul.h"

#include "kernels/cpu/product.h"

namespace acerlab::kernels {
namespace {

/// Transposes the first `rows` rows of a matrix that has `cols` columns. `to` has a row for each of those.
SparseMatrix transposed(const SparseMatrix& matrix, int rows, int cols, const Out<Cell>& to) {
  // The first cell of each row holds its count.
  const Matrix<Cell> cells{to.data, to.cols};
  for (int col = 0; col < cols; ++col) cells.at(col)->index = 0;
  for (int row = 0; row < rows; ++row) {
    for (const auto [col, value] : std::span(matrix.cells.at(row), *matrix.counts.at(row))) {
      Cell* const line = cells.at(col);
      line[++line->index] = {row, value};
    }
  }
  return {cells.from(0, 1).read(), {&to.data->index, to.cols * std::int64_t{sizeof(Cell) / sizeof(int)}}};
}

void multiply_sparse(const BatchedProduct& batch, int learner) {
  const Product first = batch.at(learner, 0);
  SparseMatrix a{matrix(batch.cells, learner), matrix(batch.counts, learner)};
  if (batch.transposed_cells) a = transposed(a, first.depth, first.rows, batch.transposed_cells);
  for (int index = 0; index < batch.batch_size(); ++index) {
    const Product one = batch.at(learner, index);
    cpu::multiply(SparseProduct{one.rows, one.cols, a, one.b, one.out, {}, one.relu, {}, one.addend},
                  nullptr);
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
