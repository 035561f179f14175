// Counts the bytes that each kernel of an update moves through a GPU's memory.
//
//   traffic [WORKLOAD.safetensors] [plain | composed]
//
// Each 32-byte sector counts once per launch if it is written, and once if it is read before being written.
// This assumes that L2 holds everything that a kernel reuses, and nothing that an earlier kernel left there.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "bench/updates.h"
#include "bench/workload.h"
#include "rl/placement.h"
#include "sim/domains/restaurants.h"
#include "tests/emulator/hooks.h"
#include "tests/emulator/memory.h"

namespace acerlab::test {
namespace {

constexpr int kLearners = 256;
constexpr std::size_t kSector = 32;
enum Use : std::uint8_t { kRead = 1, kWritten = 2 };

/// The `Use` flags of each sector of device memory for the running kernel. Empty until counting starts.
std::vector<std::uint8_t> uses;
std::uintptr_t first_byte = 0;

void note(const void* address, std::size_t bytes, bool writes) {
  const Use use = writes ? kWritten : kRead;
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) - first_byte;
  if (offset >= uses.size() * kSector) return;
  for (std::size_t sector = offset / kSector; sector * kSector < offset + bytes; ++sector) {
    if (uses[sector] != kWritten) uses[sector] |= use;
  }
}

/// Prints a row after each launch. The emulator has run the kernel by then.
class Table : public kernels::Observer {
 public:
  explicit Table(double groups) : megabytes_(groups * kSector / 1e6) {}

  void begin(const char* name, const void* /*op*/) override { name_ = name; }
  void end() override {}
  void launched(const kernels::KernelUse& /*use*/) override {
    const auto moved = [&](Use use) {
      return megabytes_ *
             static_cast<double>(std::ranges::count_if(uses, [use](int seen) { return (seen & use) != 0; }));
    };
    fmt::print("{:10.0f}{:10.0f}{:10.0f}  {}\n", moved(kRead), moved(kWritten),
               moved(kRead) + moved(kWritten), name_);
    ++launches;
    total += moved(kRead) + moved(kWritten);
    std::ranges::fill(uses, 0);
  }

  double total = 0;
  int launches = 0;

 private:
  double megabytes_;
  const char* name_ = "";
};

void count(std::span<char*> words) {
  const bool plain = !words.empty() && words.back() == std::string("plain");
  const bool composed = !words.empty() && words.back() == std::string("composed");
  const Device device = Device::cuda().with_kernels(plain ? Kernels::kPlain : Kernels::kTuned);
  const sim::Simulator simulator(sim::restaurants(), {});
  auto workload = bench::Workload::from(words.size() > (plain || composed ? 1 : 0)
                                            ? ArrayFile::read(words.front())
                                            : bench::builtin_workload(simulator, {}));
  if (composed) workload.settings.algorithm = "acer-composed";
  // Training splits the learners (independent models) into equal groups, so measure one and scale up.
  const std::vector<rl::Placement> groups = rl::place_learners(device, kLearners, true);
  const bench::UpdateLoop loop(device, workload, groups.front().size);

  const emulator::DeviceMemory& memory = emulator::DeviceMemory::instance();
  first_byte = reinterpret_cast<std::uintptr_t>(memory.base());
  uses.resize(memory.used() / kSector);
  emulator::on_access = note;
  fmt::print("{:>10}{:>10}{:>10}\n", "MB read", "written", "both");
  Table table(static_cast<double>(groups.size()));
  const kernels::Observer::Scope scope(&table);
  loop.update();
  fmt::print("An update of {} learners with {} turns each moves {:.0f} MB in {} launches.\n", kLearners,
             workload.turns(), table.total, table.launches);
}

}  // namespace

}  // namespace acerlab::test

int main(int argc, char** argv) { acerlab::test::count(std::span(argv, argc).subspan(1)); }
