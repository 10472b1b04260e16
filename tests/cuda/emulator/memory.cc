// Device memory. An allocation ends at a page that is not mapped, and the unused start of its first page is
// watched.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <map>

#include "cuda/emulator/internals.h"

namespace jebena::emulator {
namespace {

constexpr char kNanByte = -1;

struct Allocation {
  char* FirstPage(const char* address) const { return const_cast<char*>(address) - slack + kAddressSpace; }

  size_t bytes, slack;
  bool mapped = false;
};

const size_t kPage = sysconf(_SC_PAGESIZE);
std::map<const char*, Allocation> allocations;

char* MapPages(void* place, size_t bytes, int protection, int flags) {
  void* memory = mmap(place, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  if (memory == MAP_FAILED) Fault("the host has no memory for it");
  return static_cast<char*>(memory);
}

void OnBadAddress(int number, siginfo_t* info, void*) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(info->si_addr) - first_address;
  if (offset < kAddressSpace) Fault("the host touched device memory");
  if (offset < 2 * kAddressSpace) Fault("a kernel touched a guard page or freed memory");
  std::signal(number, SIG_DFL);
}

char* MakeAddressSpace() {
  struct sigaction action = {};
  action.sa_sigaction = OnBadAddress;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  char* space = MapPages(nullptr, 2 * kAddressSpace, PROT_NONE, 0);
  first_address = reinterpret_cast<uintptr_t>(space);
  return space;
}

Allocation& AllocationAt(const void* address) {
  const auto found = allocations.find(static_cast<const char*>(address));
  if (found == allocations.end()) Fault("memory was freed that is not allocated");
  return found->second;
}

}  // namespace

uintptr_t first_address = 0;

void Fault(const char* what) {
  for (const char* text : {"The emulated GPU: ", what, "\n"})
    std::ignore = write(STDERR_FILENO, text, std::strlen(text));
  std::abort();
}

// Addresses go round the whole space, so that one that was freed stays dead for long.
void* Reserve(size_t bytes) {
  static char* const kSpace = MakeAddressSpace();
  static char* next = kSpace + kPage;
  const size_t slack = -bytes % kPage, extent = slack + bytes + kPage;
  for (;;) {
    if (next + extent > kSpace + kAddressSpace) next = kSpace + kPage;
    const auto neighbour = allocations.lower_bound(next);
    if (neighbour == allocations.end() || neighbour->first - neighbour->second.slack >= next + extent) break;
    next += neighbour->first - next + neighbour->second.bytes + kPage;
  }
  char* address = next + slack;
  allocations[address] = {bytes, slack};
  next += extent;
  return address;
}

size_t ReservedBytes(const void* address) { return AllocationAt(address).bytes; }

void Map(void* address) {
  Allocation& allocation = AllocationAt(address);
  allocation.mapped = !TheMachine().skips_work;
  if (!allocation.mapped) return;
  const size_t bytes = allocation.slack + allocation.bytes;
  char* pages = allocation.FirstPage(static_cast<char*>(address));
  std::memset(MapPages(pages, bytes, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_POPULATE), kNanByte, bytes);
}

void Release(void* address) {
  const Allocation allocation = AllocationAt(address);
  allocations.erase(static_cast<char*>(address));
  if (!allocation.mapped) return;
  char* pages = allocation.FirstPage(static_cast<char*>(address));
  if (std::count(pages, pages + allocation.slack, kNanByte) != allocation.slack)
    Fault("a kernel wrote before the start of an allocation");
  MapPages(pages, allocation.slack + allocation.bytes, PROT_NONE, MAP_FIXED);
}

char* BytesAt(const void* address, size_t count, const char* fault) {
  const auto* start = static_cast<const char*>(address);
  auto found = allocations.upper_bound(start);
  if (found == allocations.begin()) Fault(fault);
  --found;
  const bool present = found->second.mapped || TheMachine().skips_work;
  if (!present || start + count > found->first + found->second.bytes) Fault(fault);
  return const_cast<char*>(start) + kAddressSpace;
}

}  // namespace jebena::emulator
