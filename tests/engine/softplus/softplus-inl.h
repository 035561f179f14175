ACERLAB_LANES_BEGIN

ACERLAB_LANES void softplus(const Softplus& op) {
  for_each_row(op.x, [&](int learner, int row) {
    for (const Chunk at : chunks(op.x.cols)) {
      const Floats x = at.load(op.x.row(learner, row));
      at.store(op.y.row(learner, row), relu(x) + log(1 + exp(-abs(x))));
    }
  });
}

ACERLAB_LANES_END
