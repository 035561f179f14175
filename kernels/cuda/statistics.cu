// Every Thrust call covers all learners at once, as segments of one flat array, so a population costs no more
// launches than one learner. Thrust is slow to compile: keep it to this file.
#include <thrust/functional.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"
#include "kernels/statistics.h"

namespace acerlab::kernels {
namespace {

/// Gives Thrust its workspaces. Left to itself it would free each one, and so wait for every other stream.
struct Workspaces {
  using value_type = char;
  char* allocate(std::size_t bytes) const { return static_cast<char*>(cuda::allocate(stream, bytes)); }
  void deallocate(char* memory, std::size_t /*bytes*/) const { cuda::release(stream, memory); }
  Stream stream;
};

auto on(Stream stream) { return thrust::cuda::par(Workspaces{stream}).on(cuda::native(stream)); }

/// Thrust waits for the stream, so it may be the first to hear of an earlier kernel's fault.
void reporting_faults(const auto& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    throw cuda::Fault(std::string("CUDA failed in Thrust: ") + error.what());
  }
}

/// The sequence function(0), function(1), ..., computed as it is read.
template <class Function>
auto sequence(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), function);
}

/// A column by flat index: the rows of learner 0, then those of learner 1, and so on.
struct Flat {
  In<float> column;

  int size() const { return column.learners * column.rows; }
  ACERLAB_HD int learner(int index) const { return index / column.rows; }
  ACERLAB_HD bool live(int index) const { return index % column.rows < column.live_rows(learner(index)); }
  ACERLAB_HD float value(int index) const { return column(learner(index), index % column.rows); }
};

struct LearnerOf {
  Flat flat;
  ACERLAB_HD int operator()(int index) const { return flat.learner(index); }
};

/// The learner in the high half keeps the segments apart, and dead rows go to the end of theirs.
struct KeyOf {
  Flat flat;
  ACERLAB_HD std::uint64_t operator()(int index) const {
    const auto learner = static_cast<std::uint64_t>(flat.learner(index));
    return learner << 32U | (flat.live(index) ? Sort::key(flat.value(index)) : ~0U);
  }
};

struct ValueOfKey {
  ACERLAB_HD float operator()(std::uint64_t key) const {
    return Sort::value(static_cast<std::uint32_t>(key));
  }
};

struct TermOf {
  Flat flat;
  ACERLAB_HD double operator()(int index) const { return flat.live(index) ? flat.value(index) : 0; }
};

struct Round {
  ACERLAB_HD float operator()(double sum) const { return static_cast<float>(sum); }
};

struct MomentsOf {
  Summarise op;
  ACERLAB_HD Moments operator()(int index) const {
    const Flat flat{op.sorted};
    return Moments::of(flat.live(index) ? flat.value(index) - op.median(flat.learner(index)) : 0);
  }
};

struct Finish {
  Summarise op;
  ACERLAB_HD Statistics operator()(int learner) const { return op.finish(learner); }
};

}  // namespace

void Sort::on_cuda(Stream stream) const {
  const Flat flat{values};
  std::uint64_t* end = keys.data + flat.size();
  reporting_faults([&] {
    thrust::tabulate(on(stream), keys.data, end, KeyOf{flat});
    thrust::sort(on(stream), keys.data, end);
    thrust::transform(on(stream), keys.data, end, out.data, ValueOfKey{});
  });
}

void CumulativeSum::on_cuda(Stream stream) const {
  const Flat flat{values};
  const auto learners = sequence(LearnerOf{flat});
  reporting_faults([&] {
    thrust::inclusive_scan_by_key(on(stream), learners, learners + flat.size(), sequence(TermOf{flat}),
                                  thrust::make_transform_output_iterator(out.data, Round{}));
  });
}

void Summarise::on_cuda(Stream stream) const {
  const Flat flat{sorted};
  const auto learners = sequence(LearnerOf{flat});
  reporting_faults([&] {
    thrust::reduce_by_key(on(stream), learners, learners + flat.size(), sequence(MomentsOf{*this}),
                          thrust::make_discard_iterator(), moments.data);
    thrust::tabulate(on(stream), out.data, out.data + sorted.learners, Finish{*this});
  });
}

}  // namespace acerlab::kernels
