// Every general op and view beside its reference, and the awkward operands on which each is tried.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/tensor.h"
#include "tests/engine/reference.h"

namespace acerlab::test {

/// What an op may choose from, as Tensors or as Arrays.
template <class T>
struct Operands {
  T a;       ///< of the scene's shape
  T b;       ///< the same, but for the axis along which it repeats
  T weight;  ///< a matrix that `a` can multiply
  T mask;    ///< as `a`. Each row allows something, and the first of them just one column.
  T index;   ///< three columns of `a` a row, which may be the same
  T fewer;   ///< counts of live rows, none above those of `a`
};

struct OpCase {
  std::string name;
  std::function<Tensor(const Operands<Tensor>&)> op;
  std::function<Array(const Operands<Array>&)> reference;
  bool differentiable = true;
};

enum class Storage { kPacked, kSpaced, kColumnMajor };

struct Scene {
  std::string name;
  Shape shape;
  std::vector<int> live;
  Storage storage = Storage::kPacked;
  std::optional<Axis> repeats;  ///< where `b` and `weight` have size 1
};

const std::vector<OpCase>& op_cases();
const std::vector<Scene>& scenes();

/// Floats of either sign, with magnitudes from 0.25 to 2.
Array random_array(const Shape& shape, const std::vector<int>& live, int seed);
Operands<Array> operands(const Scene& scene);

/// Leaves the live counts to the caller. NaN lies in the gaps of spaced storage.
Tensor upload(Device device, const Array& array, Storage storage = Storage::kPacked);
Operands<Tensor> upload(Device device, const Operands<Array>& arrays, Storage storage);
Array download(const Tensor& tensor);

}  // namespace acerlab::test
