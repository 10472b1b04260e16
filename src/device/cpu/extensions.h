// The instructions of x86 for narrow numbers, which Highway 1.0 does not know. Elsewhere there are none.
#pragma once

namespace jebena::cpu {

struct Extensions {
  bool avx512_bf16, avx512_vnni, avx_vnni, amx_bf16;
};

const Extensions& ExtensionsOfCpu();
// Linux lets a process use AMX's registers only once it has asked.
bool MayUseAmx();

}  // namespace jebena::cpu
