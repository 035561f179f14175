// The general matrix product, by cuBLAS. Linking that library would cost every start of the program 110 ms
// and 215 MB, so it is opened on first use.
#include <cublas_v2.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"
#include "kernels/matmul.h"

namespace acerlab::kernels {
namespace {

constexpr std::size_t kWorkspaceBytes = 32 << 20;  // NVIDIA's advice for Hopper; ample for older GPUs

void* open_library() {
#ifdef __CUDACC__
  void* library = dlopen(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR).c_str(), RTLD_NOW);
#else
  void* library = dlopen(nullptr, RTLD_NOW);  // the CUDA emulator links its cuBLAS into the program
#endif
  if (library != nullptr) return library;
  throw std::runtime_error(
      fmt::format("{}; install cuBLAS, or add its folder to LD_LIBRARY_PATH", dlerror()));
}

/// Holds cuBLAS's entry points and one handle per stream, for the lifetime of the process.
class Blas {
 public:
  static Blas& instance() {
    static Blas blas;
    return blas;
  }

  cublasHandle_t handle(Stream stream) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = handles_.find(stream.handle); found != handles_.end()) return found->second;
    // A new handle computes in true float32. Setting its stream drops its workspace, hence the order.
    cublasHandle_t made = nullptr;
    check(create_(&made));
    check(set_stream_(made, cuda::native(stream)));
    check(set_workspace_(made, cuda::allocate(stream, kWorkspaceBytes), kWorkspaceBytes));
    return handles_[stream.handle] = made;
  }

  template <class... Args>
  void gemm(Stream stream, Args... args) {
    check(gemm_(handle(stream), args...));
  }

 private:
  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw cuda::Fault(fmt::format("cuBLAS failed: {}", describe_(status)));
  }

  void* find(const char* name) const {
    if (void* symbol = dlsym(library_, name)) return symbol;
    throw std::runtime_error(dlerror());
  }

  void* library_ = open_library();
#define ACERLAB_IMPORT(member, name) \
  decltype(&(name)) member = reinterpret_cast<decltype(&(name))>(find(#name))
  ACERLAB_IMPORT(create_, cublasCreate_v2);
  ACERLAB_IMPORT(set_stream_, cublasSetStream_v2);
  ACERLAB_IMPORT(set_workspace_, cublasSetWorkspace_v2);
  ACERLAB_IMPORT(gemm_, cublasSgemmStridedBatched);
  ACERLAB_IMPORT(describe_, cublasGetStatusString);
#undef ACERLAB_IMPORT
  std::mutex mutex_;
  std::map<void*, cublasHandle_t> handles_;
};

cublasOperation_t operation(bool transpose) { return transpose ? CUBLAS_OP_T : CUBLAS_OP_N; }

/// A view of one row has stride 0, which cuBLAS refuses.
template <class T>
int leading_dimension(const View<T>& view) {
  return std::max(static_cast<int>(view.row_stride), view.cols);
}

}  // namespace

void cuda::load_blas(Stream stream) { Blas::instance().handle(stream); }

// cuBLAS is column-major, so it sees each matrix transposed, and computes out' = op(b)' · op(a)'. Each call
// batches over one axis of the views (kernels/view.h): learners, or channels if there is only one learner.
void Matmul::on_cuda(Stream stream) const {
  const bool one_learner = out.learners == 1;
  const auto batch_stride = [&](const auto& view) {
    return one_learner ? view.channel_stride : view.learner_stride;
  };
  const int batches = one_learner ? out.channels : out.learners;
  const int calls = one_learner ? 1 : out.channels;
  const int depth = transpose_a ? a.rows : a.cols;
  const float one = 1;
  const float zero = 0;
  for (int channel = 0; channel < calls; ++channel) {
    Blas::instance().gemm(stream, operation(transpose_b), operation(transpose_a), out.cols, out.rows, depth,
                          &one,                                                                //
                          b.row(0, 0, channel), leading_dimension(b), batch_stride(b),         //
                          a.row(0, 0, channel), leading_dimension(a), batch_stride(a), &zero,  //
                          out.row(0, 0, channel), leading_dimension(out), batch_stride(out), batches);
  }
}

}  // namespace acerlab::kernels
