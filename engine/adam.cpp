#include "engine/adam.h"

#include <algorithm>

#include "engine/check.h"
#include "engine/recording.h"

namespace acerlab {

using kernels::AdamPiece;
using kernels::AdamScalars;

Adam::Adam(Tensor weights, const std::vector<AdamScalars>& scalars, Tensor average)
    : weights_(std::move(weights)), average_(std::move(average)) {
  const Device device = weights_.device();
  const Shape shape{static_cast<int>(scalars.size()), 1, weights_.cols()};
  const Check check("adam", weights_);
  check.is("weights", weights_, shape);
  if (average_) check.is("average", average_, shape.with(kCols, std::min(average_.cols(), weights_.cols())));

  for (const AdamScalars& own : scalars) {
    clipped_ += own.max_norm > 0 ? 1 : 0;
    counts_ |= own.schedule != kernels::Schedule::kInverseTime && own.clock != AdamScalars::Clock::kUpdates;
  }
  scalars_ = Tensor::from_host(device, shape.with(kCols, 1), scalars);
  first_moment_ = Tensor::filled(device, shape, 0.0F);
  second_moment_ = Tensor::filled(device, shape, 0.0F);
  pieces_ = Tensor::filled(device, {shape[kLearners], kernels::ceil_div(shape[kCols], AdamPiece::kSize), 1},
                           AdamPiece{});
}

void Adam::step(const Direction& direction, const Tensor& episodes, const Tensor& steps) const {
  const auto& [gradient, correction, scale] = direction;
  const Check check("adam", weights_);
  check.is("gradient", gradient, weights_.shape());
  if (correction || scale)
    check.is("correction", correction, weights_.shape()).is("scale", scale, scalars_.shape());
  kernels::AdamStep step = op();
  step.gradient = gradient.in();
  step.correction = correction.in();
  step.scale = scale.in();
  step.clipped = clipped_;
  if (counts_) {
    check.is<int>("the count of episodes", episodes, scalars_.shape())
        .is<std::uint64_t>("the count of steps", steps, scalars_.shape());
    step.episodes = episodes.in<int>();
    step.steps = steps.in<std::uint64_t>();
  }
  launch(weights_.device(), step);
}

void Adam::set_learning_rates(const std::vector<float>& rates) const {
  scalars_.field(&AdamScalars::learning_rate).assign(rates);
}

kernels::AdamStep Adam::op() const {
  for (const Tensor& state : {weights_, first_moment_, second_moment_, average_, pieces_}) {
    if (state) state.prepare_write("adam");
  }
  return {.scalars = scalars_.in<AdamScalars>(),
          .weights = weights_.out(),
          .first_moment = first_moment_.out(),
          .second_moment = second_moment_.out(),
          .average = average_.out(),
          .pieces = pieces_.out<AdamPiece>()};
}

std::vector<bool> Adam::diverged() const {
  const std::vector<AdamPiece> pieces = pieces_.to_host<AdamPiece>();
  std::vector<bool> result(pieces_.learners());
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (pieces[i].diverged != 0) result[i / pieces_.rows()] = true;
  }
  return result;
}

Adam Adam::copied_to(Device device) const {
  Adam copy = *this;
  for (const auto tensor : {&Adam::weights_, &Adam::average_, &Adam::scalars_, &Adam::first_moment_,
                            &Adam::second_moment_, &Adam::pieces_})
    copy.*tensor = (this->*tensor).copied_to(device);
  return copy;
}

NamedTensors Adam::state() const {
  NamedTensors state{{"weights", weights_},
                     {"adam.first_moment", first_moment_},
                     {"adam.second_moment", second_moment_},
                     {"adam.first_mass", pieces_.field(&AdamPiece::first_correction)},
                     {"adam.second_mass", pieces_.field(&AdamPiece::second_correction)},
                     {"adam.steps", pieces_.field(&AdamPiece::steps)},
                     {"adam.diverged", pieces_.field(&AdamPiece::diverged)}};
  if (average_) state.emplace_back("average", average_);
  return state;
}

}  // namespace acerlab
