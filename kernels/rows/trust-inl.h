// The row kernel (see README.md) of TrustScale in kernels/acer.h, for a whole row or a share of one.

ACERLAB_LANES_BEGIN

/// One of `count` equal ranges of a row, each a whole number of chunks.
struct Share {
  int index = 0, count = 1;

  ACERLAB_LANES Chunk of(int size) const {
    const int length = round_up(ceil_div(size, count), kLanes);
    return {index * length, std::min(size, (index + 1) * length)};
  }
};

struct Alignment {
  float k_dot_g, k_dot_k;
};

/// Calls `visit` with `op.first`, and with `op.second` if it has this row.
template <class Visit>
ACERLAB_LANES void for_each_part(const TrustScale& op, int learner, int row, Visit visit) {
  visit(op.first);
  if (op.second && row < op.second.live_rows(learner)) visit(op.second);
}

ACERLAB_LANES Alignment align(const TrustScale& op, int learner, int row, Share share) {
  Floats k_dot_g = 0;
  Floats k_dot_k = 0;
  for_each_part(op, learner, row, [&](const Out<float>& part) {
    const float* g = part.row(learner, row, kObjective);
    const float* k = part.row(learner, row, kDivergence);
    for (const Chunk at : share.of(part.cols)) {
      k_dot_g += at.load(k) * at.load(g);
      k_dot_k += at.load(k) * at.load(k);
    }
  });
  return {sum(k_dot_g), sum(k_dot_k)};
}

/// Computes the row's scale and applies it to this share. `alignment` must be summed over the whole row.
ACERLAB_LANES void settle(const TrustScale& op, int learner, int row, Share share, Alignment alignment) {
  const float scale = trust_scale(alignment.k_dot_g, alignment.k_dot_k, op.scalars(learner).trust_delta);
  if (share.index == 0 && leads()) op.scales(learner, row) = scale;
  if (!op.project || scale == 0) return;
  for_each_part(op, learner, row, [&](const Out<float>& part) {
    float* descent = part.row(learner, row, kDescent);
    const float* k = part.row(learner, row, kDivergence);
    for (const Chunk at : share.of(part.cols)) at.store(descent, at.load(descent) + scale * at.load(k));
  });
}

ACERLAB_LANES void trust_scales(const TrustScale& op) {
  for_each_row(op.first,
               [&](int learner, int row) { settle(op, learner, row, {}, align(op, learner, row, {})); });
}

ACERLAB_LANES_END
