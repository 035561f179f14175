#include "tests/engine/softplus/softplus.h"

#include <cmath>

#include "engine/autodiff.h"
#include "engine/check.h"
#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"
#include "tests/support/noise.h"

namespace acerlab::test {
namespace recipe {

Tensor softplus(const Tensor& input) {
  Check("softplus", input).is("input", input, input.shape().with(kChannels, 1));
  const Tensor x = contiguous(stop_gradient(input)), y = Layout::of(x).empty();
  launch(x.device(), kernels::Softplus{x.in(), y.out()});
  return attach_unary(y, input, [x](const Tensor& cotangent) { return cotangent * sigmoid(x); });
}

}  // namespace recipe

namespace {

ACERLAB_BACKEND_SUITE(Recipe)

TEST_P(Recipe, ItsOpHasTheRightValuesAndDerivative) {
  const std::vector<float> values = noise(2 * 3 * 37, 30.F);
  const Tensor x = variable(Tensor::from_host(device(), {2, 3, 37}, values));
  const Tensor y = recipe::softplus(x);
  std::vector<double> expected, slopes;
  for (const double value : values) {
    expected.push_back(std::log1p(std::exp(value)));
    slopes.push_back(1 / (1 + std::exp(-value)));
  }
  EXPECT_TRUE(near(y.to_host(), expected, 1e-5));
  EXPECT_TRUE(near(gradients({sum(y)}, {x}).front().to_host(), slopes, 1e-6));
}

}  // namespace
}  // namespace acerlab::test
