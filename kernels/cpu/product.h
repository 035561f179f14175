// Register-tiled products. Every matrix but a dense product's `a` and `b` has contiguous columns. None needs
// padding, but columns that fill whole vectors are faster: AMD's masked stores are slow.
#pragma once

#include "kernels/cpu/matrix_rows.h"
#include "kernels/product.h"

namespace acerlab::kernels::cpu {

/// The floats in a vector.
int lanes();

/// A large one is packed into blocks that fit the caches, and shared among `own_threads()`. Neither changes
/// its bits.
void multiply(const Product& product);
/// The same for a product of any depth, without `start`, `relu` or `gate`. A deep one is summed in blocks,
/// whose sums are doubles, so that its error does not grow with the depth.
void multiply_deep(const Product& product);
/// Row i takes the cells of row `picked[i]`, if that is given.
void multiply(const SparseProduct& product, const int* picked = nullptr);

}  // namespace acerlab::kernels::cpu
