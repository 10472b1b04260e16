#include "decoder/lattice_generator.h"

#include <map>
#include <optional>

#include "base/lines.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "decoder/determinize_lattice.h"
#include "decoder/lattice_ops.h"
#include "table/specifier.h"
#include "table/table.h"
#include "wfst/fst_io.h"
#include "wfst/symbol_table.h"

namespace jebena {

void LatticeGeneratorOptions::Register(Options& options) {
  options.Add("acoustic-scale", &search.acoustic_scale,
              "The weight of acoustic log-likelihoods in the search");
  options.Add("beam", &search.beam, "Drop paths that cost this much more than the best at a frame");
  options.Add("lattice-beam", &search.lattice_beam, "Keep in the lattice the paths this close to the best");
  options.Add("max-active", &search.max_active, "Narrow the beam to keep at most this many states per frame");
  options.Add("min-active", &search.min_active, "Widen the beam to keep at least this many states per frame");
  options.Add("beam-delta", &search.beam_delta, "Slack on a beam that those two limits have changed");
  options.Add("allow-partial", &allow_partial, "Write a lattice even if no final state was reached");
  options.Add("determinize-lattice", &determinize_lattice, "If false, write lattices with an arc per frame");
  options.Add("phone-determinize", &phone_determinize, "Keep one path per sequence of words and phones");
  options.Add("word-determinize", &word_determinize, "Keep one path per sequence of words");
  options.Add("max-mem", &max_mem, "Narrow the lattice beam if determinisation needs more bytes than this");
  options.Add(
      "max-arcs-per-frame", &max_arcs_per_frame,
      "Narrow the beam of a lattice of words that has more on average, which bounds the time; 0 for never");
  options.Add("word-symbol-table", &word_symbol_table, "words.txt, to show each transcript in the log");
  options.Add("progress-list", &progress_list,
              "A file with a line for each utterance, to show the time left");
  options.AddFixed("minimize", "false");
  options.AddFixed("delta", "0.000976562");
  for (const char* name :
       {"prune-interval", "hash-ratio", "memory-pool-tokens-block-size", "memory-pool-links-block-size"}) {
    options.AddIgnored(name);
  }
}

struct LatticeGenerator::State {
  State(const LatticeGeneratorOptions& settings, const TransitionModel& transitions,
        const std::string& lattice_out, const std::string& words_out, const std::string& alignment_out)
      : options(settings),
        model(transitions),
        search(options.search),
        unscale(LatticeScale{.acoustic = options.search.acoustic_scale}.Inverse()),
        compact_lattices(options.determinize_lattice ? lattice_out : ""),
        raw_lattices(options.determinize_lattice ? "" : lattice_out),
        words(words_out),
        alignments(alignment_out) {
    int64_t count = 0;
    if (!options.progress_list.empty())
      ForEachLine(options.progress_list, [&](const std::string&) { ++count; });
    progress = Progress("utterances", count);
  }

  // Why the utterance cannot be decoded, or null.
  const char* Search(const std::string& key, FrameScorer& scorer) {
    if (scorer.num_frames() == 0) return "they have no frames";
    if (graphs) {
      const Fst* fst = graphs->Find(key);
      if (!fst) return "they have no graph";
      graph.emplace(*fst, model);
    }
    const BeamSearch::Outcome outcome = search.Run(*graph, scorer);
    if (outcome == BeamSearch::Outcome::kNoPath) return "no path of the graph has their length";
    if (outcome == BeamSearch::Outcome::kComplete) return nullptr;
    if (!options.allow_partial)
      return "no final state was reached; widen --beam, or give --allow-partial=true";
    partial.push_back(key);
    return nullptr;
  }

  void WriteBestPath(const std::string& key) {
    std::vector<int> word_ids, transitions;
    double log_likelihood = -search.BestFinalCost();
    for (const BeamSearch::Step& step : search.BestPath()) {
      log_likelihood += options.search.acoustic_scale * step.log_likelihood - step.arc->cost;
      if (step.arc->transition != kEpsilon) transitions.push_back(step.arc->transition);
      if (step.arc->word != kEpsilon) word_ids.push_back(step.arc->word);
    }
    words.Write(key, word_ids);
    alignments.Write(key, transitions);
    if (symbols) fmt::print(stderr, "{} {}\n", key, symbols->Sentence(word_ids));
    Log("Log-like per frame for utterance {} is {:.6g} over {} frames.", key,
        log_likelihood / static_cast<double>(transitions.size()), transitions.size());
    total_log_likelihood += log_likelihood;
    total_frames += std::ssize(transitions);
  }

  CompactLattice Determinize(const std::string& key, Lattice lattice, int frames) {
    float beam = options.search.lattice_beam;
    if (!options.phone_determinize && !options.word_determinize) return Compact(lattice);
    // Words alone give the same result as phones and then words.
    DeterminizedLattice result = options.word_determinize
                                     ? DeterminizeWords(std::move(lattice), beam, options.max_mem,
                                                        int64_t{options.max_arcs_per_frame} * frames)
                                     : DeterminizePhones(std::move(lattice), model, beam, options.max_mem);
    if (result.beam < beam) narrowed.push_back(fmt::format("{}:{:.2g}", key, result.beam));
    return std::move(result.lattice);
  }

  void WriteLattice(const std::string& key, int frames) {
    Lattice lattice = search.MakeLattice();
    if (options.determinize_lattice) {
      CompactLattice compact = Determinize(key, std::move(lattice), frames);
      Scale(compact, unscale);
      compact_lattices.Write(key, compact);
    } else {
      Scale(lattice, unscale);
      raw_lattices.Write(key, lattice);
    }
  }

  LatticeGeneratorOptions options;
  const TransitionModel& model;
  BeamSearch search;
  LatticeScale unscale;
  std::optional<SearchGraph> graph;
  std::optional<RandomAccessReader<Fst>> graphs;
  std::optional<SymbolTable> symbols;

  TableWriter<CompactLattice> compact_lattices;
  TableWriter<Lattice> raw_lattices;
  TableWriter<std::vector<int>> words, alignments;

  int done = 0, failed = 0;
  std::map<std::string, std::vector<std::string>> failures;  // By their cause.
  std::vector<std::string> narrowed, partial;
  int64_t total_frames = 0;
  double total_log_likelihood = 0;
  Stopwatch stopwatch;
  Progress progress{""};
};

LatticeGenerator::LatticeGenerator(const LatticeGeneratorOptions& options, const TransitionModel& model,
                                   const std::string& graph, const std::string& lattice_wspecifier,
                                   const std::string& words_wspecifier,
                                   const std::string& alignment_wspecifier)
    : state_(std::make_unique<State>(options, model, lattice_wspecifier, words_wspecifier,
                                     alignment_wspecifier)) {
  if (!options.word_symbol_table.empty()) state_->symbols = SymbolTable::FromFile(options.word_symbol_table);
  if (IsSpecifier(graph)) {
    state_->graphs.emplace(graph);
  } else {
    state_->graph.emplace(graph, model);
  }
}

LatticeGenerator::~LatticeGenerator() = default;

bool LatticeGenerator::Decode(const std::string& key, FrameScorer& scorer) {
  const bool decoded = InContext("utterance " + key, [&] {
    if (const char* cause = state_->Search(key, scorer)) {
      state_->failures[cause].push_back(key);
      ++state_->failed;
      return false;
    }
    state_->WriteBestPath(key);
    state_->WriteLattice(key, scorer.num_frames());
    ++state_->done;
    return true;
  });
  state_->progress.Advance();
  return decoded;
}

void LatticeGenerator::Finish() {
  State& state = *state_;
  for (const auto& [cause, keys] : state.failures) WarnOfUtterances("were not decoded, since " + cause, keys);
  WarnOfUtterances("reached no final state, so that their output is partial", state.partial);
  if (!state.narrowed.empty())
    Log("--max-mem or --max-arcs-per-frame narrowed these lattices' beams: {}", Join(state.narrowed, " "));
  Log("Done {} utterances, failed for {}", state.done, state.failed);
  if (state.done == 0) Fail("no utterance was decoded");
  const auto frames = static_cast<double>(state.total_frames);
  Log("Time taken {:.3g}s: {:.0f} frames per second", state.stopwatch.Seconds(),
      frames / state.stopwatch.Seconds());
  Log("Overall log-likelihood per frame is {:.6g} over {} frames.", state.total_log_likelihood / frames,
      state.total_frames);
  state.compact_lattices.Commit();
  state.raw_lattices.Commit();
  state.words.Commit();
  state.alignments.Commit();
}

}  // namespace jebena
