// Text with spaces inside a model file, the same in binary and text form.
#pragma once

#include <string>
#include <vector>

#include "base/encoding.h"

namespace jebena {

inline void WriteLineList(Writer& out, const std::vector<std::string>& lines) {
  out.Int(static_cast<int>(lines.size())).Bytes("\n");
  for (const std::string& line : lines) out.Bytes(line).Bytes("\n");
}

inline std::vector<std::string> ReadLineList(Reader& in) {
  const int count = in.Count();
  in.Line();
  std::vector<std::string> lines;
  while (lines.size() < count) lines.push_back(in.Line());
  return lines;
}

}  // namespace jebena
