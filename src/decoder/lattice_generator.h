// Everything that the *-latgen-faster programs share.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/function_ref.h"
#include "base/options.h"
#include "decoder/beam_search.h"
#include "hmm/frame_scorer.h"

namespace jebena {

class TransitionModel;
class WordAcceptor;

struct LatticeGeneratorOptions {
  SearchOptions search;
  bool allow_partial = false;
  bool determinize_lattice = true;
  bool phone_determinize = true;
  bool word_determinize = true;
  int max_mem = 50000000;
  int max_arcs_per_frame = 1000;
  std::string word_symbol_table;
  std::string progress_list;

  // Includes --acoustic-scale, --allow-partial and --word-symbol-table.
  void Register(Options& options);
};

//   LatticeGenerator generator(options, model, graph, lattices, words, alignments);
//   for (auto& [key, features] : reader) generator.Decode(key, scorer);
//   generator.Finish();
class LatticeGenerator {
 public:
  // `graph` is an FST file, or the rspecifier of one graph per utterance. The last two wspecifiers may be
  // empty. `model` must outlive this object.
  LatticeGenerator(const LatticeGeneratorOptions& options, const TransitionModel& model,
                   const std::string& graph, const std::string& lattice_wspecifier,
                   const std::string& words_wspecifier = "", const std::string& alignment_wspecifier = "");
  ~LatticeGenerator();

  // The graph's grammar is exchanged for another. Both must outlive this object.
  void Rescore(const WordAcceptor& own, const WordAcceptor& other);

  // Writes the utterance's lattice, with unscaled acoustic costs. If it has no frames, no graph or no path,
  // notes it for a warning in Finish.
  void Decode(const std::string& key, FrameScorer& scorer);
  // The same, where `advance` takes a search that has begun through all the frames, and returns their number.
  using Advance = std::function<int(BeamSearch&)>;
  void Decode(const std::string& key, const Advance& advance);
  // The same for a table of features, on several threads. The outputs keep its order. `prepare` is called for
  // each in turn, and then `advance` with the thread's number.
  void DecodeTable(
      const std::string& rspecifier, int threads, FunctionRef<void(const std::string& key)> prepare,
      FunctionRef<int(const std::string& key, const Matrix& features, int thread, BeamSearch&)> advance);
  // For such a function.
  static int AdvanceWith(FrameScorer& scorer, BeamSearch& search);
  // Logs "Done N utterances, failed for M" and commits the outputs. Throws if none was decoded.
  void Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jebena
