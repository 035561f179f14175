// Large matrix products, by cuBLAS. Linking that library would cost every start of the program 110 ms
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

/// cuBLAS is column-major, so a row-major matrix is its own transpose there, and needs no further one.
struct Stored {
  Stored(const Matrix<float>& matrix, int rows, int cols)
      : operation(matrix.col_stride == 1 ? CUBLAS_OP_N : CUBLAS_OP_T),
        // An axis of size 1 may have stride 0, which cuBLAS refuses.
        leading(operation == CUBLAS_OP_N ? std::max(static_cast<int>(matrix.row_stride), cols)
                                         : std::max(static_cast<int>(matrix.col_stride), rows)) {}

  cublasOperation_t operation;
  int leading;
};

}  // namespace

void cuda::load_blas(Stream stream) { Blas::instance().handle(stream); }

// cuBLAS computes out' = b' · a'. Each call batches over one axis: the learners, or the channels if there is
// only one learner.
void Matmul::on_blas(Stream stream) const {
  const BatchedProduct& all = products.front();
  const int axis = all.batches[1] == 1 ? 0 : 1;
  const Stored a(all.a.first, all.rows, all.depth), b(all.b.first, all.depth, all.cols);
  const Stored out(all.out.first, all.rows, all.cols);
  const float one = 1;
  const float zero = 0;
  for (int channel = 0; channel < (axis == 0 ? 1 : all.batches[0]); ++channel) {
    const auto data = [&](const BatchedProduct::Operand& x) { return x.first.data + channel * x.strides[0]; };
    Blas::instance().gemm(stream, b.operation, a.operation, all.cols, all.rows, all.depth, &one,  //
                          data(all.b), b.leading, all.b.strides[axis],                            //
                          data(all.a), a.leading, all.a.strides[axis], &zero,                     //
                          data(all.out), out.leading, all.out.strides[axis], all.batches[axis]);
  }
}

}  // namespace acerlab::kernels
