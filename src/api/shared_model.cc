#include "api/shared_model.h"

#include <filesystem>

namespace jebena {

SharedModel::SharedModel(const std::string& bundle, const std::string& language)
    : bundle_(BundleFolder::Open(std::filesystem::absolute(bundle))), language_(language) {
  original_.recognizer =
      OpenRecognizer(bundle_, *original_.device, {.language = bundle_.kind == "whisper" ? language : ""});
}

std::unique_ptr<SharedModel::Worker> SharedModel::Borrow(bool to_align) {
  const std::lock_guard lock(mutex_);
  if (to_align && !original_.aligner)
    original_.aligner.emplace(BundleFolder::Open(bundle_.path), *original_.device, language_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Worker>());
  std::unique_ptr<Worker> worker = std::move(idle_.back());
  idle_.pop_back();
  if (to_align && !worker->aligner) worker->aligner.emplace(*original_.aligner, *worker->device);
  if (!to_align && !worker->recognizer) worker->recognizer = original_.recognizer->Twin(*worker->device);
  return worker;
}

void SharedModel::GiveBack(std::unique_ptr<Worker> worker) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(worker));
}

}  // namespace jebena
