#include "base/program.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "base/files.h"

namespace jebena {
namespace {

// glibc gives freed memory back at once until it has freed a larger block, and a program that passes
// utterances along would then pay for fresh pages with each. Unlike mallopt, this leaves it free to adapt.
void KeepSomeFreedMemory() {
  void* volatile block = std::malloc(2 << 20);
  std::free(block);
}

}  // namespace

int RunProgram(int argc, char** argv, const char* usage, void (*body)(Options&)) {
  const std::string path = argv[0];
  SetProgramName(path.substr(path.rfind('/') + 1));
  std::signal(SIGPIPE, SIG_IGN);
  KeepSomeFreedMemory();
  constexpr int kKilledByPipe = 128 + SIGPIPE;
  try {
    Options options(usage, {argv + 1, argv + argc});
    body(options);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      if (errno == EPIPE) return kKilledByPipe;
      FailWithErrno("cannot write to standard output");
    }
    return 0;
  } catch (const UsageShown& shown) {
    return shown.status;
  } catch (const ReaderLeft&) {
    return kKilledByPipe;
  } catch (const std::bad_alloc&) {
    WriteLogLine("ERROR", "out of memory");
  } catch (const std::exception& error) {
    WriteLogLine("ERROR", error.what());
  }
  return 1;
}

}  // namespace jebena
