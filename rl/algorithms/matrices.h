// Stores Eigen matrices in safetensors files.
#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "engine/safetensors.h"

namespace acerlab::rl {

/// Stores the matrix in Eigen's column-major order, so the file holds its transpose.
template <class Matrix>
void store(ArrayFile& file, const std::string& name, const Matrix& matrix) {
  file.set(name, {matrix.cols(), matrix.rows()}, std::vector(matrix.data(), matrix.data() + matrix.size()));
}

/// Throws InputError unless the stored matrix has this shape and is finite.
template <class Matrix = Eigen::MatrixXd>
Matrix load(const ArrayFile& file, const std::string& name, Eigen::Index rows, Eigen::Index cols = 1) {
  const std::vector values = file.get<typename Matrix::Scalar>(name, {cols, rows});
  const Eigen::Map<const Matrix> matrix(values.data(), rows, cols);
  if (!matrix.allFinite()) file.fail(name + " holds a number that is not finite; use an undamaged copy");
  return matrix;
}

inline Eigen::Index stored_rows(const ArrayFile& file, const std::string& name) {
  if (file.sizes(name).size() != 2) file.fail(name + " is not a matrix");
  return file.sizes(name)[1];
}

}  // namespace acerlab::rl
