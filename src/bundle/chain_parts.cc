#include "bundle/chain_parts.h"

#include <filesystem>

#include "base/files.h"
#include "base/lines.h"
#include "bundle/decodings.h"
#include "decoder/join_pieces.h"
#include "feat/extraction.h"
#include "model/model.h"

namespace jebena {
namespace {

using IvectorFile = std::pair<std::string OnlineIvectorOptions::*, const char*>;
constexpr IvectorFile kIvectorFiles[] = {{&OnlineIvectorOptions::cmvn_config, "ivector/online_cmvn.conf"},
                                         {&OnlineIvectorOptions::splice_config, "ivector/splice.conf"},
                                         {&OnlineIvectorOptions::global_stats, "ivector/global_cmvn.stats"},
                                         {&OnlineIvectorOptions::transform, "ivector/final.mat"},
                                         {&OnlineIvectorOptions::ubm, "ivector/final.dubm"},
                                         {&OnlineIvectorOptions::extractor, "ivector/final.ie"}};

std::string FolderOf(const std::string& file) { return std::filesystem::path(file).parent_path(); }
std::string TextOf(const std::string& file) { return std::string(Trim(ReadFile(file))); }

// The scoring names its best in a path that ends in wer_WEIGHT_PENALTY.
void TakeBestWeights(const LoggedCommand& decoding, ChainSearch& search) {
  const std::string file = FolderOf(FolderOf(decoding.log)) + "/scoring_kaldi/best_wer";
  const std::string best = TextOf(file);
  const std::vector<std::string> parts = Split(best.substr(best.rfind('/') + 1), "_");
  if (parts.size() != 3) Fail("{} names no weight and penalty", file);
  const auto scaling = LoggedCommand::Find(decoding.log, "lattice-scale");
  const float scaled_by = scaling ? Parse<float>(scaling->Option("acoustic-scale")) : 1;
  search.lm_weight = Parse<float>(parts[1]) * ChainSearch::kLevelWeight / scaled_by;
  search.word_penalty = Parse<float>(parts[2]);
  const auto scoring = LoggedCommand::Find(FolderOf(file) + "/log/score.log", "score-lattices");
  search.decode_mbr = scoring && scoring->Option("decode-mbr") == "true";
}

void CheckGraph(const std::string& folder, const std::string& graph) {
  if (!FileExists(graph + "/HCLG.fst"))
    Fail("there is no {}/HCLG.fst; make one with utils/mkgraph.sh, or name its folder with --graph", graph);
  const auto making = LoggedCommand::Find(graph + "/log/make_hclg.log", "make-hclg");
  if (const std::string scale = making ? making->Option("self-loop-scale") : "";
      TryParse<double>(scale).value_or(1) != 1)
    Fail("{} was made with --self-loop-scale {}, and a chain model needs 1.0; run mkgraph.sh again", graph,
         scale);
  if (FileExists(graph + "/tree.cksum") && FileExists(folder + "/tree") &&
      TextOf(graph + "/tree.cksum") != TextOf("cksum <" + ShellQuote(folder + "/tree") + " |"))
    Fail("{0} was made for another tree than {1}/tree; run mkgraph.sh with {1}", graph, folder);
}

OnlineIvectorOptions FindExtractor(const std::string& folder, const std::string& ivector_dir) {
  if (ivector_dir.empty()) {
    Fail("the model takes i-vectors, and no decoding in {} says from where; give --online-ivector-dir",
         folder);
  }
  const LoggedCommand config{ivector_dir + "/conf/ivector_extractor.conf"};
  OnlineIvectorOptions options;
  ApplyOptions({"--config=" + config.log}, options);
  for (const IvectorFile& file : kIvectorFiles) options.*file.first = config.Locate(options.*file.first);
  const std::string id = folder + "/final.ie.id";
  if (FileExists(id) && !TextOf("md5sum <" + ShellQuote(options.extractor) + " |").starts_with(TextOf(id)))
    Fail("{} is not the extractor that {} was trained with; give --online-ivector-dir", options.extractor,
         folder);
  return options;
}

// By default, that of the newest rescoring of the decoding's lattices.
void FindRescoring(const ExportOptions& options, const std::vector<LoggedCommand>& decodings,
                   ChainParts& parts) {
  if (options.rescore == "none") return;
  if (!options.rescore.empty()) {
    parts.small_lm = parts.graph + "/grammar.fst", parts.large_lm = options.rescore + "/G.carpa";
    if (!FileExists(parts.large_lm))
      Fail("--rescore: there is no {}; utils/build_const_arpa_lm.sh makes one", parts.large_lm);
    if (!FileExists(parts.small_lm)) Fail("--rescore needs {}; run utils/mkgraph.sh again", parts.small_lm);
  } else if (!decodings.empty() && options.graph.empty()) {
    const std::string lattices =
        std::filesystem::path(decodings[0].log).parent_path().parent_path().filename() / "lat.";
    for (const LoggedCommand& adding :
         FindRuns(FolderOf(parts.model), "rescore", "lattice-lmrescore-const-arpa")) {
      const auto removing = LoggedCommand::Find(adding.log, "lattice-lmrescore");
      if (!removing || removing->arguments.size() != 3 || adding.arguments.size() != 3) continue;
      if (removing->arguments[0].find(lattices) == std::string::npos) continue;
      InContext("the rescoring, which --rescore=none would leave out", [&] {
        parts.small_lm = removing->Locate(removing->arguments[1]),
        parts.large_lm = adding.Locate(adding.arguments[1]);
      });
      break;
    }
  }
  if (parts.large_lm.empty()) return;
  if (ReadFile(FolderOf(parts.large_lm) + "/words.txt") != ReadFile(parts.graph + "/words.txt"))
    Fail("{} and {} number their words differently; give --rescore=none", parts.large_lm, parts.graph);
  Log("Its lattices will be rescored with {}", parts.large_lm);
}

}  // namespace

OnlineIvectorOptions WithIvectorFilesOf(const std::string& folder, OnlineIvectorOptions options) {
  for (const IvectorFile& file : kIvectorFiles)
    options.*file.first = std::filesystem::path(folder) / file.second;
  return options;
}

ChainFeatures ChainFeatures::Read(const std::string& file, MelKind kind) {
  std::vector<std::string> words;
  ForEachLine(file, [&](const std::string& line) {
    const std::string word(Trim(line.substr(0, line.find('#'))));
    if (word == "--kind=fbank") {
      kind = MelKind::kFilterBank;
    } else if (!word.empty() && word != "--kind=mfcc") {
      words.push_back(word);
    }
  });
  ExtractionOptions extraction(kind);
  Options options("", {});
  extraction.Register(options);
  InContext(file, [&] { options.SetAll(words); });
  return {extraction.mel, extraction.subtract_mean};
}

std::string ChainFeatures::ToString() const {
  return fmt::format("--kind={}\n{}--subtract-mean={}\n", kind(), FormatOptions(mel), subtract_mean);
}

void ChainSearch::Register(Options& options) {
  options.Add("acoustic-scale", &beams.acoustic_scale, "");
  options.Add("beam", &beams.beam, "");
  options.Add("lattice-beam", &beams.lattice_beam, "");
  options.Add("max-active", &beams.max_active, "");
  options.Add("min-active", &beams.min_active, "");
  options.Add("frame-subsampling-factor", &frame_subsampling_factor, "");
  options.Add("frames-per-chunk", &frames_per_chunk, "");
  options.Add("extra-left-context", &extra_left_context, "");
  options.Add("extra-right-context", &extra_right_context, "");
  options.Add("lm-weight", &lm_weight, "");
  options.Add("word-ins-penalty", &word_penalty, "");
  options.Add("decode-mbr", &decode_mbr, "");
  options.Add("looped", &looped, "");
  options.Add("silence-phones", &silence_phones, "");
  options.Add("silence-weight", &silence_weight, "");
}

ChainParts ChainParts::OfModel(const std::string& model, const ExportOptions& options) {
  const std::string folder = FolderOf(model);
  if (!FileExists(folder + "/frame_subsampling_factor")) {
    Fail(
        "{} is not a letter model, nor has it a chain model's frame_subsampling_factor beside it; GMMs "
        "cannot "
        "be exported",
        model);
  }
  const bool recorded = FileExists(folder + "/feature_settings");
  if (!recorded && options.mfcc_config.empty())
    Fail("{} has no record of its features; give those of the training with --mfcc-config", folder);
  if (recorded && !options.mfcc_config.empty())
    Fail("--mfcc-config does not apply: {}/feature_settings has those of the training", folder);

  ChainParts parts{model};
  parts.features = ChainFeatures::Read(recorded ? folder + "/feature_settings" : options.mfcc_config);
  InContext(folder, [&] {
    Options cmvn("", {});
    if (FileExists(folder + "/online_cmvn")) {
      parts.cmvn.means = false;
      parts.online_cmvn.emplace().Register(cmvn);
      parts.global_stats = folder + "/global_cmvn.stats";
    } else {
      parts.cmvn.Register(cmvn);
    }
    cmvn.SetAll(SplitWords(ReadFile(folder + "/cmvn_opts")));
    parts.search.frame_subsampling_factor = Parse<int>(TextOf(folder + "/frame_subsampling_factor"));
  });
  return parts;
}

void ChainParts::FindSearch(const ExportOptions& options) {
  const std::string folder = FolderOf(model);
  const Network network = ReadNetwork(model);
  const int dim = MelExtractor(features.mel).dim(), wanted = network.DimOf(Node::kInput, "input");
  if (dim != wanted) Fail("{} takes {} features, but its settings give {}", model, wanted, dim);

  const bool takes_ivectors = network.DimOf(Node::kInput, "ivector") > 0;
  std::string ivector_dir = options.online_ivector_dir;
  if (!takes_ivectors && !ivector_dir.empty())
    Fail("--online-ivector-dir does not apply: the model takes none");
  graph = options.graph;
  const auto decodings = FindDecodings(model, options.decode, "nnet3-latgen-faster");
  if (!decodings.empty()) {
    const LoggedCommand& decoding = decodings[0];
    std::vector<std::string> words;
    for (const std::string name : {"beam", "lattice-beam", "max-active", "min-active", "frames-per-chunk",
                                   "extra-left-context", "extra-right-context"}) {
      if (!decoding.Option(name).empty()) words.push_back("--" + name + "=" + decoding.Option(name));
    }
    InContext(decoding.log, [&] { ApplyOptions(words, search); });
    if (graph.empty() && decoding.arguments.size() > 1)
      graph = decoding.Locate(FolderOf(decoding.arguments[1]));
    const std::string table = decoding.Option("online-ivectors");
    if (ivector_dir.empty() && !table.empty())
      ivector_dir = decoding.Locate(FolderOf(table.substr(table.find(':') + 1)));
    // The last decoding is usually of a test set, which must not choose the weights.
    const bool tuned_elsewhere = FileExists(FolderOf(FolderOf(decoding.log)) + "/scoring_kaldi/tuned_on");
    if (!options.decode.empty() || tuned_elsewhere) TakeBestWeights(decoding, search);
  }
  const auto has_pieces = [&] {
    return FileExists(graph + "/words.txt") && HasPieces(SymbolTable::FromFile(graph + "/words.txt"));
  };
  // Vosk would print the pieces. A recipe that decodes with them leaves a graph of words too.
  const bool needs_words = options.format == "vosk";
  if (graph.empty() || (needs_words && options.graph.empty() && has_pieces())) graph = folder + "/graph";
  if (needs_words && has_pieces())
    Fail("Vosk cannot join the word pieces of {}; give a graph of words", graph);
  CheckGraph(folder, graph);
  FindRescoring(options, decodings, *this);
  if (takes_ivectors) ivectors = FindExtractor(folder, ivector_dir);
  InContext("--lm-weight and --word-score", [&] {
    if (!options.lm_weight.empty()) search.lm_weight = Parse<float>(options.lm_weight);
    if (!options.word_score.empty()) search.word_penalty = -Parse<float>(options.word_score);
  });
  Log("The graph is {}, with LM weight {} and insertion penalty {}", graph, search.lm_weight,
      search.word_penalty);
}

ChainParts ChainParts::Read(const BundleFolder& bundle) {
  ChainParts parts{bundle.File("am/final.mdl").name(), bundle.path + "/graph",
                   ChainFeatures::Read(bundle.File("conf/features.conf").name())};
  parts.graph_is_in_two = bundle.Has("graph/HCL.fst");
  for (const char* name : {parts.graph_is_in_two ? "graph/G.fst" : "graph/HCLG.fst", "graph/words.txt"})
    bundle.File(name);
  if (bundle.Has(kLargeLmFile))
    parts.small_lm = bundle.File(kSmallLmFile).name(), parts.large_lm = bundle.File(kLargeLmFile).name();
  if (bundle.Has(kGlobalStatsFile)) {
    parts.global_stats = bundle.File(kGlobalStatsFile).name();
    bundle.ReadSettings("conf/online_cmvn.conf", parts.online_cmvn.emplace());
  }
  if (const std::string name = "graph/phones/word_boundary.int"; FileExists(bundle.path + "/" + name))
    bundle.File(name);
  bundle.ReadSettings("conf/cmvn.conf", parts.cmvn);
  bundle.ReadSettings("conf/search.conf", parts.search);
  if (!bundle.Has("conf/ivector.conf")) return parts;
  OnlineIvectorOptions& ivectors = parts.ivectors.emplace();
  bundle.ReadSettings("conf/ivector.conf", ivectors);
  InContext(bundle.path + "/conf/ivector.conf", [&] {
    for (const IvectorFile& file : kIvectorFiles)
      ivectors.*file.first = bundle.File(ivectors.*file.first).name();
  });
  return parts;
}

void ForEachLexiconEntry(const BundleFolder& bundle, const SymbolTable& phones,
                         FunctionRef<void(const std::string&, std::vector<int>)> use) {
  ForEachLine(bundle.File(kLexiconFile).name(), [&](const std::string& line) {
    const std::vector<std::string> fields = SplitWords(line);
    if (fields.size() < 3) Fail("expected a word twice, and its phones");
    std::vector<int> numbers;
    for (const std::string& phone : std::span(fields).subspan(2)) numbers.push_back(phones.Number(phone));
    use(fields[0], std::move(numbers));
  });
}

void ChainParts::CopyFiles(BundleWriter& writer) const {
  writer.Copy(model, "am/final.mdl");
  if (online_cmvn) writer.Copy(global_stats, kGlobalStatsFile);
  if (!large_lm.empty()) writer.Copy(small_lm, kSmallLmFile), writer.Copy(large_lm, kLargeLmFile);
  if (!ivectors) return;
  for (const IvectorFile& file : kIvectorFiles) writer.Copy((*ivectors).*file.first, file.second);
}

void ChainParts::CopyWholeGraph(BundleWriter& writer) const {
  for (const std::string name : {"/HCLG.fst", "/words.txt"}) writer.Copy(graph + name, "graph" + name);
}

void ChainParts::CopyWordBoundaries(BundleWriter& writer, const std::string& file) const {
  if (FileExists(file)) return writer.Copy(file, "graph/phones/word_boundary.int");
  Warn("The phones of {} do not mark the ends of words, so word times will be rough", graph);
}

void ChainParts::Write(BundleWriter& writer) const {
  WriteWithoutGraph(writer);
  CopyWholeGraph(writer);
  CopyWordBoundaries(writer, graph + "/phones/word_boundary.int");
  if (const std::string tree = FolderOf(model) + "/tree"; FileExists(tree)) writer.Copy(tree, kTreeFile);
  for (const std::string name : {kLexiconFile, kPhonesFile, kPauseFile, kGrammarFile}) {
    if (const std::string source = graph + name.substr(name.find('/')); FileExists(source))
      writer.Copy(source, name);
  }
}

void ChainParts::WriteWithoutGraph(BundleWriter& writer) const {
  CopyFiles(writer);
  writer.Write("conf/features.conf", features.ToString());
  writer.Write("conf/cmvn.conf", FormatOptions(cmvn));
  writer.Write("conf/search.conf", FormatOptions(search));
  if (online_cmvn) writer.Write("conf/online_cmvn.conf", FormatOptions(*online_cmvn));
  if (ivectors) writer.Write("conf/ivector.conf", FormatOptions(WithIvectorFilesOf("", *ivectors)));
}

}  // namespace jebena
