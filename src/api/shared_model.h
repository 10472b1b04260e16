// A bundle that serves many threads. Each call borrows a worker, which has its own work space and shares the
// weights and graphs.
#pragma once

#include <mutex>

#include "align/text_aligner.h"
#include "bundle/recognizer.h"

namespace jebena {

class SharedModel {
 public:
  struct Worker {
    std::unique_ptr<Device> device = OpenDevice({.use_gpu = "no", .num_threads = 1});
    std::unique_ptr<Recognizer> recognizer;
    std::optional<TextAligner> aligner;
  };

  SharedModel(const std::string& bundle, const std::string& language);

  std::unique_ptr<Worker> Borrow(bool to_align);
  // Not one whose work failed, and may have left it in any state.
  void GiveBack(std::unique_ptr<Worker> worker);

 private:
  BundleFolder bundle_;
  std::string language_;
  std::mutex mutex_;
  Worker original_;  // It only makes twins.
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace jebena
