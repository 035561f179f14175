#include "engine/autodiff.h"

#include <set>
#include <thread>

#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "tests/engine/errors.h"
#include "tests/engine/op_cases.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(Autodiff)

Tensor number(float value) { return Tensor::filled(Device::cpu(), {1, 1}, value); }
Tensor same(const Tensor& cotangent) { return cotangent; }

TEST_P(Autodiff, SeveralCotangentsInOneSweepEqualSeparateSweeps) {
  const Operands<Tensor> in = upload(device(), operands({"", {2, 9, 17}, {9, 4}}), Storage::kPacked);
  const Tensor weight = variable(in.weight);
  const Tensor hidden = tanh(matmul(in.a, weight));
  const Tensor log_pi = log_softmax(hidden);
  const std::vector<Tensor> losses{sum(square(hidden)), sum(exp(log_pi) * log_pi), mean(weight), max(log_pi)};

  const std::vector<Tensor> together = gradients(losses, {weight, hidden});
  for (int i = 0; const Tensor& loss : losses) {
    const std::vector<Tensor> alone = gradients({loss}, {weight, hidden});
    for (int target = 0; target < 2; ++target) {
      EXPECT_TRUE(near(download(slice(together[target], kChannels, i, i + 1)).living(),
                       download(alone[target]).living(), 1e-5));
    }
    ++i;
  }
}

TEST(Sweep, AddsEveryPathAndStopsWhereAsked) {
  const Tensor x = variable(number(3));
  const Tensor unused = variable(number(1));
  const Tensor inner = x * x;
  const std::vector<Tensor> found = gradients({inner * x + inner * stop_gradient(x)}, {x, inner, unused});
  EXPECT_TRUE(near(concat(found), {27 + 18, 6, 0}, 0));
}

TEST(Sweep, FewerChannelsStandForZeros) {
  const Tensor x = variable(number(3));
  const Tensor y = variable(number(4));
  const Tensor wide = Tensor::from_host<float>(Device::cpu(), {3, 1, 1, 1}, {1, 2, 3});
  const std::vector<Tensor> found = backward({{x * y, number(10)}, {x, wide}}, {x, y});
  EXPECT_TRUE(near(found[0], {41, 2, 3}, 0));
  EXPECT_TRUE(near(found[1], {30, 0, 0}, 0));
}

TEST(Sweep, ALoneCotangentIsCopiedOnceSoThatTheGradientOwnsItsMemory) {
  const Tensor x = variable(number(1));
  const Tensor cotangent = number(2);
  Tensor found;
  const Recording step(Device::cpu(), [&] {
    found = backward({{attach_unary(number(0), x, same), cotangent}}, {x})[0];
  });
  EXPECT_FALSE(found.aliases(cotangent));
  EXPECT_EQ(step.launches(), 1);
}

TEST(Sweep, TellsANodeWhatIsWantedAndSkipsTheRest) {
  const Tensor wanted = variable(number(1));
  const Tensor aside = attach_unary(number(0), variable(number(2)), [](const Tensor& cotangent) {
    ADD_FAILURE() << "this node leads to no target";
    return cotangent;
  });
  const auto outputs = attach({number(0), number(0)}, {aside, wanted, number(0)}, [](const Pullback& pull) {
    EXPECT_EQ(pull.wanted, (std::vector{false, true, false}));
    EXPECT_FALSE(pull.cotangents[0]);
    return std::vector{Tensor(), 5 * pull.cotangents[1], Tensor()};
  });
  EXPECT_TRUE(near(gradients({outputs[1] + aside}, {wanted})[0], 5, 0));
}

TEST(Sweep, DropsACotangentOnceItIsUsed) {
  const Tensor x = variable(number(1));
  Tensor y = x;
  std::vector<const float*> addresses;
  for (int i = 0; i < 10; ++i) {
    y = attach_unary(number(0), y, [&](const Tensor& cotangent) {
      addresses.push_back(cotangent.in().data);
      return 2 * cotangent;
    });
  }
  const Recording step(Device::cpu(), [&] { gradients({y}, {x}); });
  ASSERT_EQ(addresses.size(), 10);
  EXPECT_EQ(std::set(addresses.begin() + 1, addresses.end()).size(), 2);
}

TEST(Sweep, NeitherItNorTheEndOfADeepGraphRecurses) {
  const Tensor x = variable(number(1));
  Tensor y = x;
  // The derivative holds the input too, as those of most ops do.
  for (int i = 0; i < 100'000; ++i)
    y = attach_unary(x, y, [y](const Tensor& cotangent) { return cotangent; });
  EXPECT_TRUE(near(gradients({y}, {x})[0], 1, 0));
}

TEST(Sweep, ThreadsDoNotDisturbEachOther) {
  const auto work = [](float start) {
    for (int i = 0; i < 500; ++i) {
      const Tensor x = variable(number(start));
      ASSERT_TRUE(near(gradients({x * x * x}, {x})[0], 3 * start * start, 0));
    }
  };
  const std::jthread other(work, 2);
  work(3);
}

TEST(Sweep, RefusesWhatItCannotDifferentiate) {
  const Tensor x = variable(zeros(Device::cpu(), {2, 3}));
  const Tensor wrong = zeros(Device::cpu(), {2, 4});
  const Tensor narrowed = x.with_live(Tensor::filled(Device::cpu(), {1, 1}, 1));
  const Tensor faulty = attach_unary(number(0), x, same);
  EXPECT_TRUE(refuses([&] { backward({{x, wrong}}, {x}); }, {"backward", "seed", "[2, 4]", "[2, 3]"}));
  EXPECT_TRUE(refuses([&] { backward({{x, narrowed}}, {x}); }, {"backward", "live counts"}));
  EXPECT_TRUE(refuses([&] { gradients({faulty}, {x}); }, {"backward", "derivative", "[1, 1]", "[2, 3]"}));
  EXPECT_TRUE(refuses([&] { gradients({x}, {x}); }, {"gradients", "[2, 3]", "[1, 1]"}));
  EXPECT_TRUE(refuses([&] { gradients({sum(x)}, {wrong}); }, {"backward", "variable"}));
  EXPECT_TRUE(refuses([&] { x + zeros(Device::cpu(), {5, 1, 1, 1}); }, {"1 channel", "5"}));
  EXPECT_TRUE(near(gradients({sum(2 * x)}, {x})[0], std::vector(6, 2), 0))
      << "a failed sweep leaves no trace";
}

}  // namespace
}  // namespace acerlab::test
