// The two inner loops of KTD's unscented Kalman filter, in vectors of doubles.
#pragma once

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// The sum over units of output·tanh(from_cells + from_action). Each matrix has a unit a column. Its first
/// row is the mean, and the others are offsets from that.
struct TanhLayer {
  int units, offsets;
  double spread;
  Matrix<const double> from_cells, from_action, output;
};

/// Adds its value at each sigma point: the mean, the mean plus `spread` times each offset, and then minus.
void add_images(const TanhLayer& layer, double* images);

/// At once, column ← keep·column − shed·sum, and sum ← sum + weight·column.
void downdate_column(int size, double keep, double shed, double weight, double* column, double* sum);

}  // namespace acerlab::kernels::cpu
