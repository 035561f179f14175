// The engine alone: a small network learns the sine, on a GPU if there is one.
#include <cmath>
#include <cstdio>
#include <vector>

#include "engine/adam.h"
#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/parameters.h"
#include "engine/recording.h"

using namespace acerlab;

int main() {
  const Device device = Device::why_no_cuda().empty() ? Device::cuda() : Device::cpu();

  constexpr int kPoints = 128;
  std::vector<float> xs;
  std::vector<float> ys;
  for (int i = 0; i < kPoints; ++i) {
    xs.push_back(6.0F * i / kPoints - 3);
    ys.push_back(std::sin(xs.back()));
  }
  const Tensor x = Tensor::from_host(device, {kPoints, 1}, xs);
  const Tensor y = Tensor::from_host(device, {kPoints, 1}, ys);

  Parameters parameters;
  const Linear hidden = parameters.linear("hidden", 1, 32);
  const Linear output = parameters.linear("output", 32, 1);
  const Tensor flat = parameters.initial(device, /*seeds=*/{1}, /*deviation=*/0.5F);
  const Adam adam(flat, {{.learning_rate = 0.01F}});

  // The graph is built and differentiated once. A replay only launches its kernels.
  Tensor loss;
  const Recording step(device, [&] {
    const Tensor leaf = variable(flat);
    const Weights weights = parameters.unpack(leaf);
    loss = mean(square(output(weights, tanh(hidden(weights, x))) - y));
    adam.step({gradients({loss}, {leaf}).front()});
  });
  for (int i = 0; i < 2000; ++i) step.replay();

  const float error = loss.to_host().front();
  std::printf("mean squared error on %s: %.6f\n", device.name().c_str(), error);
  return error < 1e-3F ? 0 : 1;
}
