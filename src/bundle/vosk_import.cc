#include <filesystem>
#include <set>

#include "base/files.h"
#include "base/lines.h"
#include "bundle/vosk.h"
#include "graph/compile.h"
#include "wfst/algorithms.h"
#include "wfst/fst_io.h"
#include "wfst/look_ahead.h"

namespace jebena {
namespace {

// The old layout has in one folder what the new one has in am/, conf/ and graph/.
struct VoskFolder {
  explicit VoskFolder(const std::string& folder) : root(std::filesystem::absolute(folder)) {}

  bool is_new() const { return FileExists(root + "/am/final.mdl") && FileExists(root + "/conf/model.conf"); }
  std::string Path(const std::string& name) const {
    const bool is_flat = !is_new() && !name.starts_with("rescore/") && !name.starts_with("ivector/") &&
                         !name.starts_with("rnnlm/");
    return root + "/" + (is_flat ? name.substr(name.rfind('/') + 1) : name);
  }
  bool Has(const std::string& name) const { return FileExists(Path(name)); }
  std::string Need(const std::string& name) const {
    if (!Has(name)) Fail("{} is missing; unpack the whole model again", Path(name));
    return Path(name);
  }

  std::string root;
};

// Vosk takes the words of least risk, with the graph's costs scaled by 0.9. The rest of its options are for
// its own decoder and endpoints.
ChainSearch SearchOfVosk(const VoskFolder& vosk) {
  ChainSearch search{.beams = {.acoustic_scale = 1, .beam = 13, .lattice_beam = 6, .max_active = 7000},
                     .frames_per_chunk = 24,
                     .lm_weight = 0.9F * ChainSearch::kLevelWeight,
                     .decode_mbr = true,
                     .silence_phones = "1:2:3:4:5:6:7:8:9:10",
                     .silence_weight = 1e-3F};
  if (!vosk.is_new()) return search;
  search.beams = {};
  search.frame_subsampling_factor = 1;
  search.silence_phones.clear();
  Options options("", {});
  search.Register(options);
  ForEachLine(vosk.Path("conf/model.conf"), [&](const std::string& line) {
    std::string word(Trim(line.substr(0, line.find('#'))));
    std::ranges::replace(word, '_', '-');
    if (word.starts_with("--endpoint.silence-phones="))
      search.silence_phones = word.substr(word.find('=') + 1);
    for (const char* name : {"--frames-per-chunk=", "--acoustic-scale=", "--beam=", "--lattice-beam=",
                             "--max-active=", "--min-active=", "--frame-subsampling-factor="}) {
      if (word.starts_with(name)) options.SetAll({word});
    }
  });
  return search;
}

// An arc of G that writes no word is its back-off, for which HCL may have a loop. Here G backs off by itself.
void ImportGraphInTwo(const VoskFolder& vosk, BundleWriter& writer) {
  const std::string grammar_file = vosk.Need("graph/Gr.fst");
  Fst grammar =
      ReadFstFacts(grammar_file).layout == "ngram" ? ReadNgramFst(grammar_file) : ReadFst(grammar_file);
  std::set<int> words = {kEpsilon};
  for (Fst::State& state : grammar.states) {
    for (Arc& arc : state.arcs) words.insert(arc.input = arc.output == kEpsilon ? kEpsilon : arc.input);
  }
  WriteFst(writer.Add("graph/G.fst"), std::exchange(grammar, {}), FstLayout::kConst);
  Fst hcl = ReadFst(vosk.Need("graph/HCLr.fst"));
  EraseLabels(hcl, Side::kInput, ReadLabelList(vosk.Need("graph/disambig_tid.int")));
  for (Fst::State& state : hcl.states)
    std::erase_if(state.arcs,
                  [&](const Arc& arc) { return arc.input == kEpsilon && !words.contains(arc.output); });
  WriteFst(writer.Add("graph/HCL.fst"), hcl, FstLayout::kConst);
}

// The words that HCLr.fst cannot write may all have been given one number.
std::string OneWordForEachNumber(const std::string& table) {
  std::set<std::string> taken;
  std::string lines;
  for (const std::string& line : Split(table, "\n")) {
    if (taken.insert(SplitFirstWord(line).second).second) lines += line + "\n";
  }
  return lines;
}

void ImportGraph(const VoskFolder& vosk, BundleWriter& writer) {
  const bool is_whole = vosk.Has("graph/HCLG.fst");
  is_whole ? writer.Copy(vosk.Path("graph/HCLG.fst"), "graph/HCLG.fst") : ImportGraphInTwo(vosk, writer);
  const std::string words =
      ReadFstFacts(vosk.Path(is_whole ? "graph/HCLG.fst" : "graph/Gr.fst")).output_symbols;
  writer.Write("graph/words.txt",
               OneWordForEachNumber(words.empty() ? ReadFile(vosk.Need("graph/words.txt")) : words));
}

}  // namespace

bool IsVoskModel(const std::string& folder) {
  const VoskFolder vosk(folder);
  return vosk.is_new() || (vosk.Has("am/final.mdl") && vosk.Has("conf/mfcc.conf"));
}

void ImportVosk(const std::string& folder, BundleWriter& writer) {
  const VoskFolder vosk(folder);
  if (vosk.Has("conf/pitch.conf")) Fail("{} takes pitch features, which are not supported", folder);
  if (vosk.Has("rnnlm/final.raw"))
    Warn("The recurrent language model of {} is not supported, and is left out", folder);
  ChainParts parts{vosk.Path("am/final.mdl"), folder};
  parts.features = vosk.Has("conf/fbank.conf") && !vosk.Has("conf/mfcc.conf")
                       ? ChainFeatures::Read(vosk.Path("conf/fbank.conf"), MelKind::kFilterBank)
                       : ChainFeatures::Read(vosk.Need("conf/mfcc.conf"));
  parts.cmvn.means = false;
  parts.search = SearchOfVosk(vosk);
  if (vosk.Has("ivector/final.ie")) parts.ivectors = WithIvectorFilesOf(vosk.root, {});
  if (parts.ivectors) parts.ivectors->max_count = 100, parts.search.looped = true;
  if (vosk.Has(kGlobalStatsFile))
    parts.online_cmvn.emplace(), parts.global_stats = vosk.Path(kGlobalStatsFile);
  if (vosk.Has(kLargeLmFile))
    parts.small_lm = vosk.Need(kSmallLmFile), parts.large_lm = vosk.Path(kLargeLmFile);
  parts.WriteWithoutGraph(writer);
  parts.CopyWordBoundaries(writer, vosk.Path("graph/phones/word_boundary.int"));
  ImportGraph(vosk, writer);
}

}  // namespace jebena
