// Word pieces, by SentencePiece's byte-pair encoding. Its unigram model cuts even the commonest words of a
// small text.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/data_dir.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace jebena {

// The bytes of a SentencePiece model of at most `size` pieces, or of as many as there are letters.
std::string LearnPieces(const std::vector<std::string>& sentences, int size);
// A size at which frequent words stay whole, and the pieces of the others are seen often enough to be learnt.
int UsualPieceCount(const std::vector<std::string>& sentences);

class PieceModel {
 public:
  explicit PieceModel(const std::string& bytes);
  ~PieceModel();

  // Marked as base/word_pieces.h has it. A tag stays whole, and a letter keeps its accents.
  std::vector<std::string> Cut(const std::string& word) const;

 private:
  std::unique_ptr<sentencepiece::SentencePieceProcessor> model_;
};

}  // namespace jebena
