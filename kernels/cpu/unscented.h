// The two SIMD inner loops of the unscented Kalman filter in Kalman Temporal Differences (KTD).
#pragma once

#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// The function Σ_units output·tanh(from_cells + from_action), whose terms come from the observation and the
/// action. Each matrix has one column per unit. Row 0 is the mean, and the other rows are offsets from it.
struct TanhLayer {
  int units, offsets;
  double spread;
  Matrix<const double> from_cells, from_action, output;
};

/// Adds to `images` the layer's value at each sigma point, in this order: the mean, the mean plus `spread`
/// times each offset, and the mean minus `spread` times each offset.
void add_sigma_point_values(const TanhLayer& layer, double* images);

/// Simultaneously sets column ← keep·column − shed·sum and sum ← sum + weight·column.
void downdate_column(int size, double keep, double shed, double weight, double* column, double* sum);

}  // namespace acerlab::kernels::cpu
