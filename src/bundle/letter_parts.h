// All that a letter model needs: it has its alphabet and features within it, so only the search is beside it.
#pragma once

#include "bundle/export.h"
#include "bundle/folder.h"
#include "letter_search/letter_decoder.h"
#include "letters/letter_model.h"

namespace jebena {

struct LetterParts {
  static LetterParts Find(const std::string& model, const ExportOptions& options);
  static LetterParts Read(const BundleFolder& bundle);
  void Write(BundleWriter& writer) const;

  std::string model;
  LetterDecoderOptions search = {};
};

}  // namespace jebena
