#include "jobs/gpu_list.h"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

std::string AskDriver() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  const auto succeeds = [&]<class... Arguments>(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name));
    return function != nullptr && function(arguments...) == 0;
  };
  int count = 0;
  if (driver == nullptr || !succeeds("cuInit", 0U) || !succeeds("cuDeviceGetCount", &count)) return "";
  std::string list;
  for (int index = 0, device = 0; index < count; ++index) {
    unsigned char uuid[16] = {};
    // The second version tells apart the instances of a divided GPU.
    if (!succeeds("cuDeviceGet", &device, index) || !succeeds("cuDeviceGetUuid_v2", +uuid, device)) break;
    for (const unsigned char byte : uuid) list += fmt::format("{:02x}", byte);
    list += ' ';
  }
  return list;
}

}  // namespace

// In a process of its own, since the driver starts threads and does not survive a fork.
std::vector<std::string> ListGpus() {
  Pipe pipe;
  const pid_t child = fork();
  if (child < 0) FailWithErrno("cannot start a process");
  if (child == 0) {
    const std::string list = AskDriver();
    _exit(write(pipe.write_end.number(), list.data(), list.size()) < 0 ? 1 : 0);
  }
  pipe.write_end.Close();
  ReadBuffer answer(pipe.read_end.number());
  const std::string list(std::istreambuf_iterator<char>(&answer), {});
  waitpid(child, nullptr, 0);
  return SplitWords(list);
}

}  // namespace jebena
