// A simple column-major implementation of cuBLAS's batched SGEMM, including its argument checks.
#include <cublas_v2.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "tests/emulator/memory.h"
#include "tests/emulator/stream.h"

struct cublasContext {
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
};

namespace acerlab::emulator {
namespace {

/// A batch of matrices that are `rows` by `cols` once `op` is applied.
template <class T>
struct Matrices {
  T* data;
  cublasOperation_t op;
  int rows, cols;
  std::int64_t leading, stride;

  bool valid() const {
    return rows >= 0 && cols >= 0 && leading >= std::max(1, op == CUBLAS_OP_N ? rows : cols);
  }
  T& at(int batch, int row, int col) const {
    return data[batch * stride + (op == CUBLAS_OP_N ? row + col * leading : col + row * leading)];
  }
  void require_on_device(int batches) const {
    DeviceMemory::instance().find(data, (&at(batches - 1, rows - 1, cols - 1) - data + 1) * sizeof(T));
  }
};

struct Gemm {
  Matrices<const float> a, b;
  Matrices<float> c;
  float alpha, beta;
  int batches;

  void operator()() const {
    a.require_on_device(batches);
    b.require_on_device(batches);
    c.require_on_device(batches);
    std::vector<float> packed(static_cast<std::size_t>(a.rows) * a.cols);
    std::vector<float> sums(c.rows);
    for (int batch = 0; batch < batches; ++batch) {
      for (int k = 0; k < a.cols; ++k) {
        for (int row = 0; row < a.rows; ++row) packed[k * sums.size() + row] = a.at(batch, row, k);
      }
      for (int col = 0; col < c.cols; ++col) {
        std::ranges::fill(sums, 0.0F);
        for (int k = 0; k < a.cols; ++k) {
          const float factor = b.at(batch, k, col);
          for (int row = 0; row < c.rows; ++row) sums[row] += packed[k * sums.size() + row] * factor;
        }
        for (int row = 0; row < c.rows; ++row) {
          float& out = c.at(batch, row, col);
          out = alpha * sums[row] + (beta == 0 ? 0 : beta * out);  // C is not read when beta is 0
        }
      }
    }
  }
};

}  // namespace
}  // namespace acerlab::emulator

namespace emulator = acerlab::emulator;

const char* cublasGetStatusString(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_INVALID_VALUE) return "a size or leading dimension is out of range";
  if (status == CUBLAS_STATUS_NOT_INITIALIZED) return "set the stream, and after it the workspace";
  return cudaGetErrorString(cudaGetLastError());
}

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  static std::deque<cublasContext> contexts;  // the caller's lock guards it
  *handle = &contexts.emplace_back();
  return emulator::allocate_and_wait() == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                      : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {stream, nullptr};  // as in cuBLAS, this drops the workspace
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace, std::size_t /*bytes*/) {
  handle->workspace = workspace;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t op_a,
                                         cublasOperation_t op_b, int m, int n, int k, const float* alpha,
                                         const float* a, int lda, long long stride_a, const float* b, int ldb,
                                         long long stride_b, const float* beta, float* c, int ldc,
                                         long long stride_c, int batches) {
  const emulator::Gemm gemm{.a = {a, op_a, m, k, lda, stride_a},
                            .b = {b, op_b, k, n, ldb, stride_b},
                            .c = {c, CUBLAS_OP_N, m, n, ldc, stride_c},
                            .alpha = *alpha,
                            .beta = *beta,
                            .batches = batches};
  // Stricter than cuBLAS, which would allocate a workspace inside the graph, and race on overlapping results.
  if (handle->workspace == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  if (!gemm.a.valid() || !gemm.b.valid() || !gemm.c.valid() || (batches > 1 && stride_c == 0)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  return emulator::enqueue(handle->stream, gemm) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                                : CUBLAS_STATUS_EXECUTION_FAILED;
}
