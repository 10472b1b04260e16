#include "decoder/lattice_generator.h"

#include <map>
#include <optional>

#include "base/lines.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "decoder/determinize_lattice.h"
#include "decoder/lattice_filter.h"
#include "decoder/rescored_graph.h"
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
        searches(1, BeamSearch(options.search)),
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

  struct Utterance {
    std::string key;
    std::optional<Fst> own_graph = {};
    // What the search found.
    const char* failure = nullptr;
    bool is_partial = false;
    std::vector<int> words = {}, transitions = {};
    double log_likelihood = 0;
    Lattice raw = {};
    DeterminizedLattice compact = {};
  };

  Utterance Prepare(const std::string& key) {
    const Fst* fst = graphs ? graphs->Find(key) : nullptr;
    return {key, fst != nullptr ? std::optional(*fst) : std::nullopt};
  }

  // Why the utterance cannot be decoded, or null. Threads may call it at once.
  const char* Search(Utterance& u, BeamSearch& search, const Advance& advance) const {
    if (!graph && !u.own_graph) return "they have no graph";
    std::optional<SearchGraph> own;
    const SearchGraph& searched = graph ? *graph : own.emplace(*u.own_graph, model);
    std::optional<RescoredGraph> rescored;
    other_grammar != nullptr ? search.Begin(rescored.emplace(searched, *own_grammar, *other_grammar))
                             : search.Begin(searched);
    const int frames = advance(search);
    if (frames == 0) return "they have no frames";
    const BeamSearch::Outcome outcome = search.Finish();
    if (outcome == BeamSearch::Outcome::kNoPath) return "no path of the graph has their length";
    u.is_partial = outcome == BeamSearch::Outcome::kPartial;
    if (u.is_partial && !options.allow_partial)
      return "no final state was reached; widen --beam, or give --allow-partial=true";

    u.log_likelihood = -search.BestFinalCost();
    for (const BeamSearch::Step& step : search.BestPath()) {
      u.log_likelihood += options.search.acoustic_scale * step.log_likelihood - step.arc->cost;
      if (step.arc->transition != kEpsilon) u.transitions.push_back(step.arc->transition);
      if (step.arc->word != kEpsilon) u.words.push_back(step.arc->word);
    }
    u.raw = search.MakeLattice();
    u.compact.beam = options.search.lattice_beam;
    if (options.determinize_lattice) u.compact = Determinize(std::exchange(u.raw, {}), frames);
    Scale(u.raw, unscale);
    Scale(u.compact.lattice, unscale);
    return nullptr;
  }

  // Words alone give the same result as phones and then words.
  DeterminizedLattice Determinize(Lattice lattice, int frames) const {
    const float beam = options.search.lattice_beam;
    if (options.word_determinize)
      return DeterminizeWords(std::move(lattice), beam, options.max_mem,
                              int64_t{options.max_arcs_per_frame} * frames);
    if (options.phone_determinize) return DeterminizePhones(std::move(lattice), model, beam, options.max_mem);
    return {Compact(lattice), beam};
  }

  void Write(const Utterance& u) {
    progress.Advance();
    if (u.failure != nullptr) {
      failures[u.failure].push_back(u.key);
      ++failed;
      return;
    }
    ++done;
    if (u.is_partial) partial.push_back(u.key);
    if (u.compact.beam < options.search.lattice_beam)
      narrowed.push_back(fmt::format("{}:{:.2g}", u.key, u.compact.beam));
    words.Write(u.key, u.words);
    alignments.Write(u.key, u.transitions);
    if (symbols) fmt::print(stderr, "{} {}\n", u.key, symbols->Sentence(u.words));
    Log("Log-like per frame for utterance {} is {:.6g} over {} frames.", u.key,
        u.log_likelihood / static_cast<double>(u.transitions.size()), u.transitions.size());
    total_log_likelihood += u.log_likelihood;
    total_frames += std::ssize(u.transitions);
    options.determinize_lattice ? compact_lattices.Write(u.key, u.compact.lattice)
                                : raw_lattices.Write(u.key, u.raw);
  }

  LatticeGeneratorOptions options;
  const TransitionModel& model;
  std::vector<BeamSearch> searches;  // By thread.
  LatticeScale unscale;
  std::optional<SearchGraph> graph;
  std::optional<RandomAccessReader<Fst>> graphs;
  const WordAcceptor *own_grammar = nullptr, *other_grammar = nullptr;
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

void LatticeGenerator::Rescore(const WordAcceptor& own, const WordAcceptor& other) {
  state_->own_grammar = &own, state_->other_grammar = &other;
}

int LatticeGenerator::AdvanceWith(FrameScorer& scorer, BeamSearch& search) {
  if (scorer.num_frames() > 0) search.Advance(scorer);
  return scorer.num_frames();
}

void LatticeGenerator::Decode(const std::string& key, FrameScorer& scorer) {
  Decode(key, [&](BeamSearch& search) { return AdvanceWith(scorer, search); });
}

void LatticeGenerator::Decode(const std::string& key, const Advance& advance) {
  InContext("utterance " + key, [&] {
    State::Utterance utterance = state_->Prepare(key);
    utterance.failure = state_->Search(utterance, state_->searches[0], advance);
    state_->Write(utterance);
  });
}

void LatticeGenerator::DecodeTable(
    const std::string& rspecifier, int threads, FunctionRef<void(const std::string&)> prepare,
    FunctionRef<int(const std::string&, const Matrix&, int, BeamSearch&)> advance) {
  if (threads < 1) Fail("--num-threads must be at least 1");
  ThreadPool pool(threads);
  state_->searches.resize(threads, BeamSearch(state_->options.search));
  SequentialReader<Matrix> reader(rspecifier);
  for (std::vector<Entry<Matrix>> batch; NextBatch(reader, threads, batch);) {
    std::vector<State::Utterance> utterances;
    for (const Entry<Matrix>& entry : batch) {
      prepare(entry.key);
      utterances.push_back(state_->Prepare(entry.key));
    }
    pool.Run(static_cast<int>(batch.size()), [&](int task, int thread) {
      const Entry<Matrix>& entry = batch[task];
      utterances[task].failure = InContext("utterance " + entry.key, [&] {
        return state_->Search(utterances[task], state_->searches[thread], [&](BeamSearch& search) {
          return advance(entry.key, entry.value, thread, search);
        });
      });
    });
    for (const State::Utterance& utterance : utterances) state_->Write(utterance);
  }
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
