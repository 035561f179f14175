"""What nvcc made of the kernels."""

import shutil
import subprocess
from pathlib import Path

import calls
import pytest

import sass
from support import PACKAGES

PROGRAM = PACKAGES.parent / "acerlab"
NVCC = shutil.which("nvcc", path="/usr/local/cuda/bin") or shutil.which("nvcc")
pytestmark = pytest.mark.skipif(
    "acerlab_kernels_cuda" not in (PROGRAM.parent / "build.ninja").read_text(), reason="the build has no GPU code"
)

# `released` has the shape of the kernel that crashed on an H100.
KERNELS = """
__device__ __noinline__ void rule(int* state) { *state = *state * 3 + 1; }
extern "C" {
__global__ void inlined(int* state) { state[threadIdx.x] += 1; }
__global__ void __launch_bounds__(1) one_thread(int* state) { rule(state); }
__global__ void __launch_bounds__(65) lone_thread(int* state, int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    if (threadIdx.x == 64) rule(state);
    __syncthreads();
  }
}
__global__ void unbounded(int* state) { if (threadIdx.x == 64) rule(state); }
__global__ void __launch_bounds__(32) released(int* state, int count) {
  if (blockIdx.x * blockDim.x + threadIdx.x < count) rule(state + threadIdx.x);
}
__global__ void __launch_bounds__(32) first_lane(int* state) { if (threadIdx.x == 0) rule(state); }
__global__ void __launch_bounds__(66) two_in_a_warp(int* state) { if (threadIdx.x == 64) rule(state); }
__global__ void __launch_bounds__(65) another_too(int* state) {
  if (threadIdx.x == 64 || state[threadIdx.x] == 0) rule(state);
}
__global__ void __launch_bounds__(65) indirect(int* state, void (*call)(int*)) { call(state); }
}
"""


def test_no_kernel_makes_a_call_from_a_shared_warp():
    kernels = list(calls.kernels_in(sass.cuobjdump("--dump-ptx", str(PROGRAM))))
    for name in ("rollout_kernel", "persistent_kernel"):
        assert any(name in kernel.name and kernel.makes_calls() for kernel in kernels)
    assert {kernel.name: kernel.fault() for kernel in kernels if kernel.fault()} == {}


def test_the_check_on_calls_tells_safe_kernels_from_unsafe_ones():
    Path("kernels.cu").write_text(KERNELS)
    subprocess.run([NVCC, "--ptx", "-lineinfo", "-arch=sm_90", "kernels.cu"], check=True)
    safe = {kernel.name: kernel.fault() is None for kernel in calls.kernels_in(Path("kernels.ptx").read_text())}
    assert {name for name in safe if safe[name]} == {"inlined", "one_thread", "lone_thread"}
    assert len(safe) == 9


@pytest.mark.parametrize(("source", "kernel"), [("ops", b"rollout_kernel"), ("persistent", b"persistent_kernel")])
def test_ptxas_takes_the_simulator_that_the_ci_preset_leaves_to_the_driver(source, kernel):
    (compiled,) = PROGRAM.parent.glob(f"sim/*/acerlab_sim_cuda.dir/cuda/{source}.cu.o")
    sass.cuobjdump("--extract-ptx", "all", str(compiled))
    (ptx,) = Path().glob("*.ptx")
    flags = ["-arch=sm_90", "--compile-only", "--warning-as-error", "--output-file=sim.o"]
    subprocess.run([Path(NVCC).with_name("ptxas"), *flags, ptx], check=True)
    assert kernel in Path("sim.o").read_bytes()


def test_the_loops_on_the_tensor_cores_stay_short():
    if ".version 9.0" not in sass.cuobjdump("--dump-ptx", str(PROGRAM)):
        pytest.skip("the counts are those of CUDA 13.0")
    loops = {kernel.name: kernel.loops for kernel in sass.kernels_in(str(PROGRAM)) if kernel.loops}
    assert len(loops) == 5
    # The splits and loads need about 280. Where ptxas moves registers before each mma there are over 500.
    assert [(name, loop) for name in loops for loop in loops[name] if loop.instructions * 80 > 303 * loop.mma] == []
