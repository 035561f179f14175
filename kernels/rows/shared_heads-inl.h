// Assembles one row of the heads of kernels/shared_network.h from the outputs of its last two layers, and
// backpropagates their cotangents (loss gradients) to those layers. Each device supplies a Row type with:
//
//   global(), node(n)    the outputs of the global head, and of the node head for node n
//   is_present(n)        whether node n exists
//   payload(n)           the NodePayload of node n
//   global_cotangent()   where to write the global head's cotangent; it may alias global()
//   node_cotangent(n)    where to add node n's cotangent; it is called once, and may zero node(n) for reuse

#include "kernels/rows/softmax-inl.h"

ACERLAB_LANES_BEGIN

/// One node's contribution to the payload heads.
template <class T>
struct NodePayload {
  T logit, q;
  T off_centre;  ///< ½ − sigmoid(logit)
};

/// `present` and `expected` are a node's first two inputs; `departure` and `q` are its two payload outputs.
ACERLAB_LANES NodePayload<Floats> payload_of(Floats present, Floats expected, Floats departure, Floats q) {
  const Floats logit = select(
      present == 0, SharedTopology::kAbsent,
      SharedTopology::kPriorLogit * (2 * expected - 1) + SharedTopology::kPayloadLogitScale * departure);
  return {logit, select(present == 0, 0, q), 0.5F - sigmoid(logit)};
}

/// Pointers to one row of each head, or of its cotangent. Each is null if the head lacks that row or channel.
template <class T>
struct HeadRows {
  ACERLAB_LANES HeadRows(const HeadViews<T>& heads, int learner, int row, int channel = 0)
      : policy(row_or_null(heads.policy, learner, row, channel)),
        q(row_or_null(heads.q, learner, row, channel)),
        payload_policy(row_or_null(heads.payload_policy, learner, row, channel)),
        payload_q(row_or_null(heads.payload_q, learner, row, channel)),
        q_is_value(heads.q.cols == 1) {}

  template <class U>
  ACERLAB_LANES static U* row_or_null(const View<U>& view, int learner, int row, int channel) {
    return view && channel < view.channels && row < view.live_rows(learner) ? view.row(learner, row, channel)
                                                                            : nullptr;
  }

  T *policy, *q, *payload_policy, *payload_q;
  bool q_is_value;
};

template <class Row>
class SharedHeads {
 public:
  ACERLAB_LANES SharedHeads(const SharedTopology& net, const Row& row) : net_(net), row_(row) {}

  ACERLAB_LANES void write(const HeadRows<float>& heads) const {
    const float* const global = row_.global();
    const float value = global[net_.value()];
    float* const q = heads.q_is_value ? nullptr : heads.q;
    if (heads.q_is_value && heads.q != nullptr && leads()) *heads.q = value;

    float centre = 0;
    for_each_index(net_.nodes, [&](int node) {
      const NodePayload<float> own = row_.payload(node);
      if (heads.payload_policy != nullptr) heads.payload_policy[node] = own.logit;
      if (heads.payload_q != nullptr) heads.payload_q[node] = own.q;
      centre += own.off_centre * own.q;
    });
    const float shift = q != nullptr ? sum_over_indices(centre) : 0;
    for (const Chunk at : chunks(net_.global_actions)) {
      if (heads.policy != nullptr) at.store(heads.policy, at.load(global));
      if (q != nullptr)
        at.store(q, at.load(global + net_.global_q()) + value + select(at.among(net_.centred), shift, 0));
    }
    for_each_index(net_.acting_nodes, [&](int node) {
      const float* const own = row_.node(node);
      const bool present = row_.is_present(node);
      for (int action = 0, col = first_action(node); action < net_.node_actions; ++action, ++col) {
        if (heads.policy != nullptr) heads.policy[col] = present ? own[action] : SharedTopology::kAbsent;
        if (q != nullptr) q[col] = (present ? own[net_.node_q() + action] : 0) + value;
      }
    });
  }

  /// If `q_cell` is not null, it is the only non-zero entry of Q's cotangent and replaces `heads.q`.
  ACERLAB_LANES void pull_back(const HeadRows<const float>& heads, const Cell* q_cell) const {
    const Cotangent policy{heads.policy}, payload_policy{heads.payload_policy}, payload_q{heads.payload_q};
    const Cotangent q = heads.q_is_value    ? Cotangent{}
                        : q_cell != nullptr ? Cotangent{nullptr, *q_cell}
                                            : Cotangent{heads.q};
    const float value = heads.q_is_value && heads.q != nullptr ? *heads.q : q.total(net_.summaries());

    float* const global = row_.global_cotangent();
    Floats centred = 0;
    for (const Chunk at : chunks(net_.global_actions)) {
      const Floats own_q = q(at);
      at.store(global, policy(at));
      at.store(global + net_.global_q(), own_q);
      centred += select(at.among(net_.centred), own_q, 0);
    }
    if (leads()) global[net_.value()] = value;

    const float centre = sum(centred);
    for_each_index(net_.nodes, [&](int node) {
      const float own_q = payload_q(node) + centre * row_.payload(node).off_centre;
      float* const own = row_.node_cotangent(node);
      if (!row_.is_present(node)) return;
      own[net_.payload_logit()] += SharedTopology::kPayloadLogitScale * payload_policy(node);
      own[net_.payload_q()] += own_q;
      if (node >= net_.acting_nodes) return;
      for (int action = 0, col = first_action(node); action < net_.node_actions; ++action, ++col) {
        own[action] += policy(col);
        own[net_.node_q() + action] += q(col);
      }
    });
  }

 private:
  /// One row of a head's cotangent: dense, a single non-zero entry, or all zeros.
  struct Cotangent {
    ACERLAB_LANES float operator()(int col) const {
      return dense != nullptr ? dense[col] : col == cell.index ? cell.value : 0;
    }
    ACERLAB_LANES Floats operator()(const Chunk& at) const {
      return dense != nullptr ? at.load(dense) : select(at.is(cell.index), cell.value, 0);
    }
    ACERLAB_LANES float total(int cols) const {
      if (dense == nullptr) return cell.value;
      Floats all = 0;
      for (const Chunk at : chunks(cols)) all += at.load(dense);
      return sum(all);
    }

    const float* dense = nullptr;
    Cell cell{-1, 0};
  };

  ACERLAB_LANES int first_action(int node) const { return net_.global_actions + node * net_.node_actions; }

  const SharedTopology& net_;
  const Row& row_;
};

ACERLAB_LANES_END
