#include <filesystem>

#include "base/files.h"
#include "bundle/vosk.h"
#include "graph/compile.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"
#include "wfst/look_ahead.h"
#include "wfst/symbol_table.h"

namespace jebena {
namespace {

void CheckForVosk(const ChainParts& parts) {
  if (parts.cmvn.means || parts.cmvn.variances || parts.features.subtract_mean) {
    Fail(
        "{} needs its features normalised by speaker or utterance, which Vosk cannot do; train it with "
        "--feat.cmvn-opts \"--norm-means=false --norm-vars=false\"",
        parts.model);
  }
  if (parts.online_cmvn && FormatOptions(*parts.online_cmvn) != FormatOptions(OnlineCmvnOptions()))
    Fail("Vosk's online CMVN always has the default options, and that of {} does not", parts.model);
  if (parts.features.mel.frames.window_type == "periodic-hann") Fail("Vosk has no periodic Hann window");
  if (parts.search.lm_weight != ChainSearch::kLevelWeight || parts.search.word_penalty != 0)
    Warn("Vosk has weights of its own; the LM weight and the insertion penalty are not exported");
  if (!parts.ivectors) return;
  // Vosk sets only the files of its extractor.
  const OnlineIvectorOptions &own = *parts.ivectors, usual;
  if (own.normalize_extractor_input || own.posterior_scale != usual.posterior_scale) {
    Fail(
        "Vosk's i-vectors are always extracted with --posterior-scale={} and without online CMVN, and those "
        "of {} were not",
        usual.posterior_scale, parts.model);
  }
}

// Vosk looks a grammar's words up in words.txt and gives their numbers to HCLr.fst, so all files must take
// the numbers that the look-ahead has chosen.
void WriteLookAheadGraph(const ChainParts& parts, const std::string& tree_file, BundleWriter& writer) {
  const SymbolTable words = SymbolTable::FromFile(parts.graph + "/words.txt");
  const auto tree = ReadObject<ContextDependency>(tree_file);
  const TransitionModel transitions = ReadTransitionModel(parts.model);
  const GraphCompiler compiler(tree, transitions, ReadFst(parts.graph + "/L_disambig.fst"),
                               ReadLabelList(parts.graph + "/phones/disambig.int"), {1, 1});
  std::map<int, int> numbers =
      WriteLookAheadFst(writer.Add("graph/HCLr.fst"), compiler.LexiconGraph(words.Number("#0")));
  writer.Write("graph/disambig_tid.int", "");

  numbers[kEpsilon] = kEpsilon;
  // One number more stands for the end.
  int next = static_cast<int>(numbers.size()) + 1;
  std::map<int, std::string> symbols;
  for (const int word : words.Numbers()) {
    if (!numbers.contains(word)) numbers[word] = next++;
    symbols[numbers[word]] = words.Symbol(word);
  }
  std::string lines;
  for (const auto& [number, symbol] : symbols) lines += fmt::format("{} {}\n", symbol, number);
  writer.Write("graph/words.txt", lines);

  Fst grammar = ReadFst(parts.graph + "/grammar.fst");
  for (Fst::State& state : grammar.states) {
    for (Arc& arc : state.arcs) arc.input = arc.output = numbers.at(arc.output);
  }
  SortArcs(grammar, Side::kInput);
  WriteFst(writer.Add("graph/Gr.fst"), grammar, FstLayout::kConst);
}

void WriteGraphForVosk(const ChainParts& parts, bool whole_graph, BundleWriter& writer) {
  const std::string tree = std::filesystem::path(parts.model).replace_filename("tree");
  const bool has_parts = FileExists(tree) && FileExists(parts.graph + "/L_disambig.fst") &&
                         FileExists(parts.graph + "/grammar.fst");
  if (!whole_graph && !has_parts)
    Warn("Vosk will take no grammar at run time; for that, run utils/mkgraph.sh and export again");
  if (!whole_graph && !parts.large_lm.empty())
    Warn("Vosk will take no grammar at run time; for that, export with --rescore=none");
  whole_graph || !has_parts || !parts.large_lm.empty() ? parts.CopyWholeGraph(writer)
                                                       : WriteLookAheadGraph(parts, tree, writer);
  parts.CopyWordBoundaries(writer, parts.graph + "/phones/word_boundary.int");
}

}  // namespace

void WriteVosk(const ChainParts& parts, bool whole_graph, BundleWriter& writer) {
  CheckForVosk(parts);
  parts.CopyFiles(writer);
  WriteGraphForVosk(parts, whole_graph, writer);
  writer.Write(fmt::format("conf/{}.conf", parts.features.kind()),
               FormatOptions(parts.features.mel) + "--allow-downsample=true\n--allow-upsample=true\n");
  // Vosk ends an utterance at a run of these phones, and keeps them out of the i-vector.
  const std::string silence(Trim(ReadFile(parts.graph + "/phones/silence.csl")));
  const SearchOptions& beams = parts.search.beams;
  writer.Write(
      "conf/model.conf",
      fmt::format("--acoustic-scale={}\n--beam={}\n--lattice-beam={}\n--max-active={}\n--min-active={}\n"
                  "--frame-subsampling-factor={}\n--endpoint.silence-phones={}\n",
                  beams.acoustic_scale, beams.beam, beams.lattice_beam, beams.max_active, beams.min_active,
                  parts.search.frame_subsampling_factor, silence));
}

}  // namespace jebena
