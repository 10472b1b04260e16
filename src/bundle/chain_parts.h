// All that a chain model needs to get from audio to words: gathered from a training, or read from a bundle.
#pragma once

#include <optional>

#include "bundle/export.h"
#include "bundle/folder.h"
#include "decoder/beam_search.h"
#include "feat/cmvn.h"
#include "feat/mel_features.h"
#include "ivector/online_ivectors.h"

namespace jebena {

struct ChainFeatures {
  // Options of compute-mfcc-feats or, after --kind=fbank, of compute-fbank-feats.
  static ChainFeatures Read(const std::string& file, MelKind kind = MelKind::kCepstra);
  std::string ToString() const;
  const char* kind() const { return mel.kind == MelKind::kCepstra ? "mfcc" : "fbank"; }

  MelOptions mel{MelKind::kCepstra};
  bool subtract_mean = false;
};

// The defaults are those of steps/nnet3/decode.sh and steps/score.sh.
struct ChainSearch {
  // The weight of the language model that leaves it level with the network.
  static constexpr float kLevelWeight = 10;

  void Register(Options& options);

  SearchOptions beams = {.acoustic_scale = 1, .beam = 15, .lattice_beam = 8, .max_active = 7000};
  int frame_subsampling_factor = 3, frames_per_chunk = 50;
  int extra_left_context = 0, extra_right_context = 0;
  float lm_weight = kLevelWeight, word_penalty = 0;
  bool decode_mbr = false;
  // As in Kaldi's live decoders: see model/looped_stream.h. In the i-vector, a frame that the search takes
  // for one of these phones has the given weight.
  bool looped = false;
  std::string silence_phones = {};
  float silence_weight = 1;
};

// With these, a bundle can pronounce any text. Graphs of old, and of some other makers, lack them.
constexpr const char *kTreeFile = "am/tree", *kLexiconFile = "graph/phones/align_lexicon.txt",
                     *kPhonesFile = "graph/phones.txt", *kPauseFile = "graph/phones/optional_silence.txt";

// And with this, it can make a new graph.
constexpr const char* kGrammarFile = "graph/grammar.fst";
// A word of the graph that is never written.
constexpr const char* kNothingWord = "<nothing>";

// These are where Vosk has them.
constexpr const char *kGlobalStatsFile = "am/global_cmvn.stats", *kSmallLmFile = "rescore/G.fst",
                     *kLargeLmFile = "rescore/G.carpa";

// With the files that Vosk, and a bundle, have in ivector/.
OnlineIvectorOptions WithIvectorFilesOf(const std::string& folder, OnlineIvectorOptions options);

class SymbolTable;
// Of kLexiconFile. A word with several pronunciations comes several times.
void ForEachLexiconEntry(const BundleFolder& bundle, const SymbolTable& phones,
                         FunctionRef<void(const std::string& word, std::vector<int> phones)> use);

struct ChainParts {
  // What the training left beside the model. FindSearch adds the graph, the search and any extractor.
  static ChainParts OfModel(const std::string& model, const ExportOptions& options);
  void FindSearch(const ExportOptions& options);

  static ChainParts Read(const BundleFolder& bundle);
  void Write(BundleWriter& writer) const;
  // The settings, and all of CopyFiles.
  void WriteWithoutGraph(BundleWriter& writer) const;
  // The model, the extractor and the rescoring, whose places in a bundle are those that Vosk has for them.
  void CopyFiles(BundleWriter& writer) const;
  void CopyWholeGraph(BundleWriter& writer) const;
  void CopyWordBoundaries(BundleWriter& writer, const std::string& file) const;

  std::string model;
  std::string graph = {};  // A folder, as mkgraph.sh makes.
  ChainFeatures features = {};
  CmvnOptions cmvn = {};
  ChainSearch search = {};
  std::optional<OnlineIvectorOptions> ivectors = {};
  // In place of `cmvn`.
  std::optional<OnlineCmvnOptions> online_cmvn = {};
  std::string global_stats = {};
  bool graph_is_in_two = false;              // HCL.fst and G.fst, in place of HCLG.fst.
  std::string small_lm = {}, large_lm = {};  // Rescoring takes out the first, and puts in the second.
};

}  // namespace jebena
