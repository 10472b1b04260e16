#include "device/cpu/extensions.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace jebena::cpu {

const Extensions& ExtensionsOfCpu() {
  static const Extensions kFound = [] {
    Extensions found{};
#ifdef __x86_64__
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) return found;
    found.avx512_vnni = (c >> 11 & 1) != 0;
    found.amx_bf16 = (d >> 22 & 1) != 0;
    __get_cpuid_count(7, 1, &a, &b, &c, &d);
    found.avx_vnni = (a >> 4 & 1) != 0;
    found.avx512_bf16 = (a >> 5 & 1) != 0;
#endif
    return found;
  }();
  return kFound;
}

bool MayUseAmx() {
#ifdef __x86_64__
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  static const bool kGranted =
      ExtensionsOfCpu().amx_bf16 && syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return kGranted;
#else
  return false;
#endif
}

}  // namespace jebena::cpu
