#include "base/status_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/hosted.h"

namespace jebena {
namespace {
std::atomic<bool> status_is_shown = false;
}  // namespace

bool CanShowStatus() {
  const char* terminal = std::getenv("TERM");
  return !Hosted::Now() && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void ShowStatus(std::string_view text) {
  [[maybe_unused]] static const int registered = std::atexit(EraseStatus);
  winsize window{};
  const size_t width =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
  // A line that wrapped could not be erased. The cut must not fall inside a UTF-8 character.
  size_t length = std::min(text.size(), width - 1);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  // The cursor goes back to the margin, so that another program's output covers the line.
  std::fputs(("\r\033[K" + std::string(text.substr(0, length)) + "\r").c_str(), stderr);
  status_is_shown = true;
}

void EraseStatus() {
  if (status_is_shown.exchange(false)) std::fputs("\r\033[K", stderr);
}

std::string Bar(double fraction) {
  constexpr size_t kWidth = 20;
  const auto filled = static_cast<size_t>(std::clamp(fraction, 0.0, 1.0) * kWidth);
  return "[" + std::string(filled, '#') + std::string(kWidth - filled, '.') + "]";
}

}  // namespace jebena
