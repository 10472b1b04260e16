// Curves for TensorBoard. A file is a series of records, each a protocol buffer `Event` between its length
// and its checksum.
#pragma once

#include <string>

#include "base/descriptor.h"

namespace jebena {

class EventFile {
 public:
  // A new file in the folder. TensorBoard forgets what older ones say about `first_step` and later.
  static EventFile Begin(const std::string& folder, int first_step);
  // Adds to the folder's newest file.
  static EventFile Continue(const std::string& folder, int first_step);

  // It is in the file at once.
  void AddScalar(const std::string& tag, int step, double value);

 private:
  explicit EventFile(std::string path);
  void AddEvent(int step, const std::string& what);

  std::string path_;
  FileDescriptor file_;
};

}  // namespace jebena
