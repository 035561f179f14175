#include "tests/engine/random_graph.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/autodiff.h"
#include "engine/in_place.h"
#include "engine/ops.h"
#include "engine/views.h"
#include "kernels/random.h"
#include "tests/engine/model.h"

namespace acerlab::test {
namespace {

Dual number(double x) { return {x}; }
Dual operator-(Dual a, Dual b) { return a + b * number(-1); }
Dual power(Dual x, double p) {
  return x.through(std::pow(x.value, p), p * std::pow(x.value, p - 1),
                   p * (p - 1) * std::pow(x.value, p - 2));
}
Dual exponential(Dual x) { return x.through(std::exp(x.value), std::exp(x.value), std::exp(x.value)); }
Dual logarithm(Dual x) { return x.through(std::log(x.value), 1 / x.value, -1 / (x.value * x.value)); }
Dual squashed(Dual x) {
  const double y = std::tanh(x.value);
  return x.through(y, 1 - y * y, -2 * y * (1 - y * y));
}
Dual total(const std::vector<Dual>& all) { return std::accumulate(all.begin(), all.end(), Dual()); }

struct Value {
  Tensor tensor;
  Model model;
};

class Builder {
 public:
  using Op = std::function<Value(Builder&, const Value&)>;
  static const std::map<std::string, Op>& ops();

  Builder(Device device, int seed, RandomGraph& graph)
      : device_(device),
        random_(seed, kernels::Purpose::kTables, 0),
        graph_(graph),
        learners_(1 + below(2)),
        rows_(seed % 8 == 0 ? 70 : 2 + below(19)),
        most_(seed % 8 == 0 ? 12000 : 500) {
    for (int learner = 0; learner < learners_; ++learner) {
      counts_.push_back(1 + below(rows_));
      for (int row = 0; row < rows_; ++row)
        flags_.push_back(row == 0 || seed % 2 == 0 || below(4) > 0 ? 1 : 0);
    }
    live_ = Tensor::from_host(device, {learners_, 1, 1}, counts_);
    if (seed % 2 == 1) live_ = live_.reducing_only(Tensor::from_host(device, {learners_, rows_, 1}, flags_));

    std::vector<int> sizes{learners_};
    const int rank = 1 + seed % kMostAxes;
    const bool is_ragged = rank > 1 && below(2) == 0;
    for (int room = most_; std::ssize(sizes) < rank; room /= sizes.back())
      sizes.push_back(sizes.size() == 1
                          ? rows_
                          : std::clamp(std::array{1, 2, 3, 5, 17, 40}[below(6)], 1, std::max(room, 1)));
    const Shape shape = Shape::of(sizes);
    pool_.push_back(leaf(shape, is_ragged ? std::optional(shape.axis(1)) : std::nullopt));
  }

  void grow() {
    const auto& [name, op] = *std::next(ops().begin(), below(static_cast<int>(ops().size())));
    const Value input = pool_[pool_.size() - 1 - below(std::min(static_cast<int>(pool_.size()), 3))];
    const Value result = op(*this, input);
    if (!result.tensor) return;
    if (result.tensor.shape() != result.model.shape)
      throw std::logic_error(name + " gave the shape " + result.tensor.shape().text());
    graph_.ops.push_back(name);
    graph_.ranks.insert(result.model.shape.rank());
    graph_.has_ragged |= result.model.ragged.has_value();
    const bool is_large =
        std::ranges::any_of(result.model.entries, [](Dual x) { return std::abs(x.value) > 4; });
    pool_.push_back(
        is_large ? Value{tanh(result.tensor * 0.125),
                         each(result, result, [](Dual x, Dual) { return squashed(x * number(0.125)); })}
                 : result);
  }

  void finish() {
    Tensor loss = 0 * sum(leaves_.front());
    std::vector<Dual> losses(learners_);
    for (const Value& part : {pool_.back(), pool_[below(static_cast<int>(pool_.size()))]}) {
      const Value weight = fresh(part.model.shape, part.model.ragged, [&] { return number(real()); });
      loss = loss + sum(tanh(part.tensor) * weight.tensor);
      part.model.for_each([&](const Index& at) {
        if (counts(part.model, at))
          losses[at[kLearners]] = losses[at[kLearners]] + squashed(part.model(at)) * weight.model(at);
      });
    }
    const auto along = [&](const std::vector<Tensor>& gradient, const std::vector<Tensor>& direction) {
      Tensor dot = 0 * sum(leaves_.front());
      for (std::size_t i = 0; i < gradient.size(); ++i) dot = dot + sum(gradient[i] * direction[i]);
      return dot;
    };
    const Tensor slope = along(gradients({loss}, leaves_, Gradient::kDifferentiable), us_);
    graph_.results = {copy(widen_rows(pool_.back().tensor, {})), loss, along(gradients({loss}, leaves_), us_),
                      slope, along(gradients({slope}, leaves_), vs_)};

    const Model& last = pool_.back().model;
    graph_.expected.emplace_back();
    last.for_each(
        [&](const Index& at) { graph_.expected.back().push_back(counts(last, at) ? last(at).value : 0); });
    for (const auto part : {&Dual::value, &Dual::u, &Dual::u, &Dual::uv}) {
      graph_.expected.emplace_back();
      for (const Dual& own : losses) graph_.expected.back().push_back(own.*part);
    }
  }

 private:
  using Summary = std::function<Dual(const std::vector<Dual>&)>;

  int below(int count) { return random_.below(count); }
  double real() { return 3 * random_.uniform() - 1.5F; }
  void note_gap(double gap) { graph_.is_fragile |= gap != 0 && std::abs(gap) < 2e-5; }

  /// Returns whether reductions include this row of the ragged axis.
  bool counts(int learner, int row) const {
    return row < counts_[learner] && flags_[learner * rows_ + row] != 0;
  }
  bool counts(const Model& x, const Index& at) const {
    return !x.ragged || counts(at[kLearners], at[*x.ragged]);
  }

  /// Dead entries of the tensor hold NaN.
  Tensor upload(const Model& model, double Dual::*part) const {
    std::vector<float> values;
    model.for_each([&](const Index& at) {
      values.push_back(model.ragged && at[*model.ragged] >= counts_[at[kLearners]]
                           ? NAN
                           : static_cast<float>(model(at).*part));
    });
    return Tensor::from_host(device_, model.shape, values)
        .with_live(model.ragged ? live_.counting(*model.ragged) : Tensor());
  }
  Value fresh(const Shape& shape, std::optional<Axis> ragged, const std::function<Dual()>& entry) const {
    Model model = Model::of(shape, ragged, [&](const Index&) { return entry(); });
    return {upload(model, &Dual::value), model};
  }
  Value leaf(const Shape& shape, std::optional<Axis> ragged = {}) {
    Value value = fresh(shape, ragged, [&] { return Dual{real(), real(), real()}; });
    leaves_.push_back(value.tensor = variable(value.tensor));
    us_.push_back(upload(value.model, &Dual::u));
    vs_.push_back(upload(value.model, &Dual::v));
    return value;
  }
  /// Returns i32 indices below `limit`.
  Value indices(const Shape& shape, std::optional<Axis> ragged, int limit) {
    const Value whole = fresh(shape, ragged, [&] { return number(below(limit)); });
    return {to_integer(whole.tensor), whole.model};
  }

  /// Returns the shape with some axes cut to size 1, and perhaps dropped.
  Shape thinned(Shape shape) {
    for (const Axis axis : kInnerAxes) shape = shape.with(axis, below(3) == 0 ? 1 : shape[axis]);
    return below(2) == 0 ? shape.with_rank(1) : shape;
  }
  /// Returns an earlier value or a new variable that broadcasts to x.
  Value partner(const Value& x) {
    const Value& other = pool_[below(static_cast<int>(pool_.size()))];
    const auto fits = [&](Axis axis) {
      return other.model.shape[axis] == 1 || other.model.shape[axis] == x.model.shape[axis];
    };
    if (std::ranges::all_of(kAxes, fits) && (!other.model.ragged || other.model.ragged == x.model.ragged))
      return other;
    return leaf(thinned(x.model.shape));
  }
  std::optional<Axis> any_axis(const Value& x, bool may_be_ragged) {
    const int rank = x.model.shape.rank();
    const std::optional<Axis> axis =
        rank > 1 ? std::optional(x.model.shape.axis(1 + below(rank - 1))) : std::nullopt;
    return may_be_ragged || axis != x.model.ragged ? axis : std::nullopt;
  }
  bool has_room(const Shape& shape) const { return shape.elements() <= 4 * most_; }

  static Shape larger(Shape a, const Shape& b) {
    for (const Axis axis : kAxes) a = a.with(axis, std::max(a[axis], b[axis]));
    return a.with_rank(std::max(a.rank(), b.rank()));
  }
  static Model each(const Value& a, const Value& b, const std::function<Dual(Dual, Dual)>& function) {
    return Model::of(larger(a.model.shape, b.model.shape), a.model.ragged ? a.model.ragged : b.model.ragged,
                     [&](const Index& at) { return function(a.model(at), b.model(at)); });
  }
  std::vector<Dual> line(const Model& x, const Index& at, Axis axis) const {
    std::vector<Dual> entries;
    for (int i = 0; i < x.shape[axis]; ++i) {
      if (x.ragged != axis || counts(at[kLearners], i)) entries.push_back(x(moved(at, axis, i)));
    }
    return entries;
  }
  Dual largest(const std::vector<Dual>& all) {
    const double best = std::ranges::max(all, {}, &Dual::value).value;
    std::vector<Dual> ties;
    for (const Dual x : all) x.value == best ? ties.push_back(x) : note_gap(best - x.value);
    return {best, total(ties).u / std::ssize(ties), total(ties).v / std::ssize(ties),
            total(ties).uv / std::ssize(ties)};
  }

  /// Reduces over one axis or two.
  Value reduction(const Value& x, Tensor (*op)(const Tensor&, const Axes&), const Summary& summary) {
    const std::optional<Axis> first = any_axis(x, true), second = any_axis(x, true);
    if (!first) return {};
    std::vector<Axis> axes{*first};
    if (second != first) axes.push_back(*second);
    const bool drops_ragged = x.model.ragged == first || x.model.ragged == second;
    return {op(x.tensor, axes),
            Model::of(x.model.shape.with(*first, 1).with(*second, 1),
                      drops_ragged ? std::nullopt : x.model.ragged, [&](const Index& at) {
                        std::vector<Dual> all;
                        for (int i = 0; i < (second != first ? x.model.shape[*second] : 1); ++i) {
                          if (second != first && x.model.ragged == second && !counts(at[kLearners], i))
                            continue;
                          std::ranges::copy(line(x.model, moved(at, *second, i), *first),
                                            std::back_inserter(all));
                        }
                        return summary(all);
                      })};
  }

  Value normalised(const Value& x, bool as_logs) {
    const std::optional<Axis> axis = any_axis(x, true);
    if (!axis) return {};
    // Entry 0 is always allowed. The logs of masked entries would swamp every later op, so they are replaced.
    Model mask = Model::of(Shape::of({1}).with(*axis, x.model.shape[*axis]), {},
                           [&](const Index& at) { return number(at[*axis] == 0 || below(4) > 0); });
    const Tensor allowed = upload(mask, &Dual::value);
    const Model weights = Model::of(x.model.shape, x.model.ragged,
                                    [&](const Index& at) { return exponential(x.model(at)) * mask(at); });
    return {as_logs ? where(allowed, log_softmax(x.tensor, allowed, *axis), 0)
                    : softmax(x.tensor, allowed, *axis),
            Model::of(x.model.shape, x.model.ragged, [&](const Index& at) {
              const Dual share = weights(at) * power(total(line(weights, at, *axis)), -1);
              return as_logs && mask(at).value != 0 ? logarithm(share) : share;
            })};
  }

  Value product(const Value& a, const Value& b) const {
    const Shape shape = larger(a.model.shape.with(kCols, 1), b.model.shape.with(kRows, 1));
    if (!has_room(shape) || shape.elements() * a.model.shape[kCols] > 100 * most_) return {};
    const bool is_short = a.model.ragged == kCols || b.model.ragged == kRows;
    const std::optional<Axis> ragged = is_short         ? std::nullopt
                                       : a.model.ragged ? a.model.ragged
                                                        : b.model.ragged;
    return {matmul(a.tensor, b.tensor), Model::of(shape, ragged, [&](const Index& at) {
              Dual dot;
              for (int i = 0; i < a.model.shape[kCols]; ++i) {
                if (!is_short || counts(at[kLearners], i))
                  dot = dot + a.model(moved(at, kCols, i)) * b.model(moved(at, kRows, i));
              }
              return dot;
            })};
  }

  static Value swapped(const Value& x, Axis a, Axis b) {
    const auto& [shape, ragged, entries] = x.model;
    return {swap_axes(x.tensor, a, b),
            Model::of(shape.with(a, shape[b]).with(b, shape[a]),
                      ragged == a   ? b
                      : ragged == b ? a
                                    : ragged,
                      [&](const Index& at) { return x.model(moved(moved(at, a, at[b]), b, at[a])); })};
  }

  static Op unary(const std::function<Tensor(const Tensor&)>& op, const std::function<Dual(Dual)>& model,
                  bool has_kink = false) {
    return [=](Builder& self, const Value& x) -> Value {
      return {op(x.tensor), each(x, x, [&](Dual a, Dual) {
                if (has_kink) self.note_gap(a.value);
                return model(a);
              })};
    };
  }
  static Op binary(const std::function<Tensor(const Tensor&, const Tensor&)>& op,
                   const std::function<Dual(Dual, Dual)>& model, bool has_kink = false) {
    return [=](Builder& self, const Value& x) -> Value {
      Value a = x, b = self.partner(x);
      if (self.below(2) == 0) std::swap(a, b);
      return {op(a.tensor, b.tensor), each(a, b, [&](Dual p, Dual q) {
                if (has_kink) self.note_gap(p.value - q.value);
                return model(p, q);
              })};
    };
  }
  /// Makes an op that runs along a random axis, if x has a suitable one.
  static Op along(bool may_be_ragged, const std::function<Value(Builder&, const Value&, Axis)>& op) {
    return [=](Builder& self, const Value& x) {
      const std::optional<Axis> axis = self.any_axis(x, may_be_ragged);
      return axis ? op(self, x, *axis) : Value();
    };
  }

  static std::map<std::string, Op> elementwise_ops();
  static std::map<std::string, Op> reducing_ops();
  static std::map<std::string, Op> moving_ops();
  static std::map<std::string, Op> indexing_ops();

  Device device_;
  kernels::Random random_;
  RandomGraph& graph_;
  int learners_, rows_, most_;
  std::vector<int> counts_;
  std::vector<float> flags_;
  Tensor live_;
  std::vector<Value> pool_;
  std::vector<Tensor> leaves_, us_, vs_;
};

using T = const Tensor&;

std::map<std::string, Builder::Op> Builder::elementwise_ops() {
  const auto above_one = [](Dual x) { return x * x + number(1); };
  return {
      {"negate", unary([](T x) { return -x; }, [](Dual x) { return number(0) - x; })},
      {"relu", unary(
                   relu, [](Dual x) { return x.value > 0 ? x : Dual(); }, true)},
      {"abs", unary(
                  abs, [](Dual x) { return x * number((x.value > 0) - (x.value < 0)); }, true)},
      {"tanh", unary(tanh, squashed)},
      {"sigmoid", unary(sigmoid, [](Dual x) { return power(number(1) + exponential(number(0) - x), -1); })},
      {"exp", unary([](T x) { return exp(x * 0.5); }, [](Dual x) { return exponential(x * number(0.5)); })},
      {"log", unary([](T x) { return log(square(x) + 1); }, [=](Dual x) { return logarithm(above_one(x)); })},
      {"sqrt", unary([](T x) { return sqrt(x * x + 1); }, [=](Dual x) { return power(above_one(x), 0.5); })},
      {"pow", unary([](T x) { return pow(pow(x, 2) + 1, -1.5) + pow(x, 3) * 0.1; },
                    [=](Dual x) { return power(above_one(x), -1.5) + x * x * x * number(0.1); })},
      {"copy", unary(copy, std::identity())},
      {"add", binary(std::plus(), std::plus())},
      {"subtract", binary(std::minus(), [](Dual a, Dual b) { return a - b; })},
      {"multiply", binary(std::multiplies(), std::multiplies())},
      {"divide", binary([](T a, T b) { return a / (b * b + 1); },
                        [=](Dual a, Dual b) { return a * power(above_one(b), -1); })},
      {"power", binary([](T a, T b) { return pow(a * a + 1, tanh(b)); },
                       [=](Dual a, Dual b) { return exponential(logarithm(above_one(a)) * squashed(b)); })},
      {"minimum", binary([](T a, T b) { return minimum(a, b); },
                         [](Dual a, Dual b) { return a.value <= b.value ? a : b; }, true)},
      {"maximum", binary([](T a, T b) { return maximum(a, b); },
                         [](Dual a, Dual b) { return a.value >= b.value ? a : b; }, true)},
      {"where", binary([](T a, T b) { return where(a < b, a * a, b) + (a > b) * b + equal(a, b); },
                       [](Dual a, Dual b) {
                         return (a.value < b.value ? a * a : b) + number(a.value > b.value) * b +
                                number(a.value == b.value);
                       },
                       true)},
      {"integers",
       [](Builder& self, const Value& x) -> Value {
         const Value n = self.indices(self.thinned(x.model.shape), {}, 9);
         const Tensor k = maximum(floor_divide(n.tensor - 4, 3) + remainder(n.tensor * -2, 3), -1);
         return {x.tensor * k, each(x, n, [](Dual a, Dual i) {
                   return a * number(std::max(std::floor((i.value - 4) / 3) + std::fmod(i.value, 3), -1.0));
                 })};
       }},
      {"uniform",
       [](Builder& self, const Value& x) -> Value {
         const int seed = self.below(100), counter = self.below(100);
         const Tensor noise = uniform(
             x.tensor, {Tensor::filled(self.device_, {1}, seed), Tensor::filled(self.device_, {1}, counter)});
         const std::int64_t each_learner = x.model.shape.elements() / self.learners_;
         std::int64_t position = 0;
         return {x.tensor * noise, each(x, x, [&](Dual a, Dual) {
                   return a * number(kernels::Random(seed, kernels::Purpose::kTensors, counter,
                                                     position++ % each_learner)
                                         .uniform());
                 })};
       }},
      {"in place",
       [](Builder& self, const Value& x) -> Value {
         const Value b = self.partner(x);
         if (b.model.shape.rank() > x.model.shape.rank()) return {};
         const Tensor own = x.tensor * 2;
         own.storage().is_shared = true;
         return {update(own, acerlab::operator*, b.tensor),
                 each(x, b, [](Dual p, Dual q) { return p * q * number(2); })};
       }},
  };
}

std::map<std::string, Builder::Op> Builder::reducing_ops() {
  using V = const Value&;
  using All = const std::vector<Dual>&;
  const auto negated = [](std::vector<Dual> all) {
    for (Dual& x : all) x = number(0) - x;
    return all;
  };
  return {
      {"sum", [](Builder& self, V x) { return self.reduction(x, sum, total); }},
      {"mean",
       [](Builder& self, V x) {
         return self.reduction(x, mean, [](All all) { return total(all) * number(1.0 / std::ssize(all)); });
       }},
      {"max",
       [](Builder& self, V x) { return self.reduction(x, max, [&](All all) { return self.largest(all); }); }},
      {"min",
       [=](Builder& self, V x) {
         return self.reduction(x, min, [&](All all) { return number(0) - self.largest(negated(all)); });
       }},
      {"logsumexp",
       [](Builder& self, V x) {
         return self.reduction(x, logsumexp, [](std::vector<Dual> all) {
           std::ranges::transform(all, all.begin(), exponential);
           return logarithm(total(all));
         });
       }},
      {"softmax", [](Builder& self, V x) { return self.normalised(x, false); }},
      {"log_softmax", [](Builder& self, V x) { return self.normalised(x, true); }},
      {"argmax", along(true,
                       [](Builder& self, V x, Axis axis) -> Value {
                         return {x.tensor + 0.125 * argmax(x.tensor, axis),
                                 Model::of(x.model.shape, x.model.ragged, [&](const Index& at) {
                                   const double best = self.largest(self.line(x.model, at, axis)).value;
                                   int i = 0;
                                   while (x.model(moved(at, axis, i)).value != best ||
                                          (x.model.ragged == axis && !self.counts(at[kLearners], i)))
                                     ++i;
                                   return x.model(at) + number(0.125 * i);
                                 })};
                       })},
      {"matmul",
       [](Builder& self, V x) {
         const Shape& shape = x.model.shape;
         const Shape batch = self.below(2) == 0 ? Shape{self.learners_, 1, 1} : self.thinned(shape);
         if (self.below(2) == 0)
           return self.product(self.leaf(batch.with(kRows, 3).with(kCols, shape[kRows])), x);
         return self.product(x, self.leaf(batch.with(kRows, shape[kCols]).with(kCols, 1 + self.below(20))));
       }},
      {"layer",
       [](Builder& self, V x) -> Value {
         // A wide layer takes the product kernel, and a narrow one is an instruction.
         const int width = self.below(2) == 0 ? 1 + self.below(20) : 1 + 2048 / x.model.shape[kCols];
         const Value y = self.product(x, self.leaf({self.learners_, x.model.shape[kCols], width}));
         if (!y.tensor) return {};
         const Value bias = self.leaf({self.learners_, 1, width});
         return {relu(y.tensor + bias.tensor), each(y, bias, [&](Dual a, Dual b) {
                   self.note_gap((a + b).value);
                   return (a + b).value > 0 ? a + b : Dual();
                 })};
       }},
      {"gram",
       [](Builder& self, V x) {
         return x.model.ragged == kCols ? self.product(x, swapped(x, kRows, kCols))
                                        : self.product(swapped(x, kRows, kCols), x);
       }},
      {"linear_scan",
       along(false,
             [](Builder& self, V b, Axis axis) -> Value {
               const Value a = self.partner(b);
               return {linear_scan(tanh(a.tensor), b.tensor, axis),
                       Model::of(larger(a.model.shape, b.model.shape), b.model.ragged, [&](const Index& at) {
                         Dual h;
                         for (int i = 0; i <= at[axis]; ++i)
                           h = squashed(a.model(moved(at, axis, i))) * h + b.model(moved(at, axis, i));
                         return h;
                       })};
             })},
  };
}

std::map<std::string, Builder::Op> Builder::moving_ops() {
  using V = const Value&;
  return {
      {"permute",
       along(true, [](Builder& self, V x, Axis axis) { return swapped(x, axis, *self.any_axis(x, true)); })},
      {"slice", along(false,
                      [](Builder& self, V x, Axis axis) -> Value {
                        const int size = x.model.shape[axis], begin = self.below(size),
                                  end = begin + 1 + self.below(size - begin), step = 1 + self.below(3);
                        return {slice(x.tensor, axis, begin, end, step),
                                Model::of(x.model.shape.with(axis, (end - begin + step - 1) / step),
                                          x.model.ragged, [&](const Index& at) {
                                            return x.model(moved(at, axis, begin + at[axis] * step));
                                          })};
                      })},
      {"flip", along(false,
                     [](Builder&, V x, Axis axis) -> Value {
                       return {flip(x.tensor, axis),
                               Model::of(x.model.shape, x.model.ragged, [&](const Index& at) {
                                 return x.model(moved(at, axis, x.model.shape[axis] - 1 - at[axis]));
                               })};
                     })},
      {"reshape",
       [](Builder& self, V x) -> Value {
         // The axes up to the ragged one stay, and the entries of the rest are factorised anew.
         std::vector<int> sizes = x.model.shape.sizes();
         int kept = 1, rest = 1;
         while (x.model.ragged && x.model.shape.axis(kept - 1) != x.model.ragged) ++kept;
         for (; std::ssize(sizes) > kept; sizes.pop_back()) rest *= sizes.back();
         if (kept == kMostAxes) return {};
         for (const int factor : {2, 3, 1, 5}) {
           if (rest % factor == 0 && sizes.size() + 1 < kMostAxes && self.below(2) == 0)
             rest /= sizes.emplace_back(factor);
         }
         sizes.push_back(rest);
         const Shape shape = Shape::of(sizes);
         return {
             reshape(x.tensor, shape),
             {shape, x.model.ragged ? std::optional(shape.axis(kept - 1)) : std::nullopt, x.model.entries}};
       }},
      {"broadcast_to",
       along(false,
             [](Builder& self, V x, Axis axis) -> Value {
               const Shape shape = x.model.shape.with(axis, 3);
               if (x.model.shape[axis] > 1 || !self.has_room(shape)) return {};
               return {broadcast_to(x.tensor, shape), Model::of(shape, x.model.ragged, x.model)};
             })},
      {"concat", along(false,
                       [](Builder& self, V x, Axis axis) -> Value {
                         const Value b = self.partner(x);
                         const int edge = x.model.shape[axis];
                         const Shape shape =
                             larger(x.model.shape, b.model.shape).with(axis, edge + b.model.shape[axis]);
                         if (!self.has_room(shape)) return {};
                         return {concat({x.tensor, b.tensor}, axis),
                                 Model::of(shape, x.model.ragged, [&](const Index& at) {
                                   return at[axis] < edge ? x.model(at)
                                                          : b.model(moved(at, axis, at[axis] - edge));
                                 })};
                       })},
      {"widen_rows",
       [](Builder& self, V x) -> Value {
         return {widen_rows(x.tensor, {}), Model::of(x.model.shape, {}, [&](const Index& at) {
                   return self.counts(x.model, at) ? x.model(at) : Dual();
                 })};
       }},
  };
}

std::map<std::string, Builder::Op> Builder::indexing_ops() {
  using V = const Value&;
  return {
      {"gather", along(false,
                       [](Builder& self, V x, Axis axis) -> Value {
                         // If x has no ragged axis, the indices may bring one, as those of an embedding do.
                         const bool is_ragged = !x.model.ragged && self.below(3) == 0;
                         const int count = is_ragged ? self.rows_ : 1 + self.below(4);
                         const Shape shape = x.model.shape.with(axis, count);
                         if (!self.has_room(shape)) return {};
                         const Value index = self.indices(
                             self.thinned(shape).with_rank(shape.rank()).with(axis, count),
                             is_ragged ? std::optional(axis) : std::nullopt, x.model.shape[axis]);
                         return {gather(x.tensor, index.tensor, axis),
                                 Model::of(shape, is_ragged ? axis : x.model.ragged, [&](const Index& at) {
                                   return x.model(moved(at, axis, static_cast<int>(index.model(at).value)));
                                 })};
                       })},
      {"scatter_add", along(true,
                            [](Builder& self, V x, Axis axis) -> Value {
                              const int size = 1 + self.below(4);
                              const Value index = self.indices(self.thinned(x.model.shape), {}, size);
                              if (!self.has_room(x.model.shape.with(axis, size))) return {};
                              return {
                                  scatter_add(x.tensor, index.tensor, size, axis),
                                  Model::of(x.model.shape.with(axis, size),
                                            x.model.ragged == axis ? std::nullopt : x.model.ragged,
                                            [&](const Index& at) {
                                              Dual all;
                                              for (int i = 0; i < x.model.shape[axis]; ++i) {
                                                const Index from = moved(at, axis, i);
                                                if (index.model(from).value == at[axis] &&
                                                    (x.model.ragged != axis || self.counts(x.model, from)))
                                                  all = all + x.model(from);
                                              }
                                              return all;
                                            })};
                            })},
      {"unfold",
       [](Builder& self, V x) -> Value {
         // A window over the rows, and perhaps over the axis before them too.
         const Shape& in = x.model.shape;
         const Axis outer = kInnerAxes[2];
         const bool is_flat = in.rank() == 3 || x.model.ragged == outer;
         if (in.rank() < 3 || x.model.ragged >= kRows) return {};
         const int tall = is_flat ? 1 : 1 + self.below(std::min(in[outer], 2)),
                   wide = 1 + self.below(std::min(in[kRows], 3)), step = 1 + self.below(2);
         const Shape shape = in.with(outer, in[outer] - tall + 1)
                                 .with(kRows, (in[kRows] - wide) / step + 1)
                                 .with(kCols, tall * wide * in[kCols]);
         if (!self.has_room(shape)) return {};
         return {is_flat ? unfold(x.tensor, {wide}, {step}) : unfold(x.tensor, {tall, wide}, {1, step}),
                 Model::of(shape, x.model.ragged, [&](Index at) {
                   const int position = at[kCols] / in[kCols];
                   at[outer] += position / wide;
                   at[kRows] = at[kRows] * step + position % wide;
                   return x.model(moved(at, kCols, at[kCols] % in[kCols]));
                 })};
       }},
  };
}

const std::map<std::string, Builder::Op>& Builder::ops() {
  static const std::map<std::string, Op> all = [] {
    std::map<std::string, Op> joined = elementwise_ops();
    for (std::map<std::string, Op> more : {reducing_ops(), moving_ops(), indexing_ops()}) joined.merge(more);
    return joined;
  }();
  return all;
}

}  // namespace

RandomGraph::RandomGraph(Device device, int seed) {
  Builder builder(device, seed, *this);
  for (int step = 0; step < 6 + seed % 7; ++step) builder.grow();
  builder.finish();
}

std::set<std::string> random_graph_ops() {
  std::set<std::string> names;
  for (const auto& [name, op] : Builder::ops()) names.insert(name);
  return names;
}

}  // namespace acerlab::test
