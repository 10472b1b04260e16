// libFuzzer's way into the parsers. A target may throw an Error; anything else that ends it is a finding.
// tests/fuzz/run.sh picks one with --target=NAME.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>

#include "align/clean_data.h"
#include "base/files.h"
#include "bundle/folder.h"
#include "chain/example.h"
#include "data/dictionary.h"
#include "data/imports.h"
#include "data/prose.h"
#include "data/text_pairs.h"
#include "gmm/gmm_model.h"
#include "hmm/context_dependency.h"
#include "hub/safetensors.h"
#include "image/pages.h"
#include "lm/grammar.h"
#include "model/arch.h"
#include "model/model.h"
#include "model/xconfig.h"
#include "table/table.h"
#include "wfst/fst_io.h"
#include "wfst/lattice.h"
#include "work/ledger.h"

namespace jebena {
namespace {

template <class Work>
void Attempt(const Work& work) {
  try {
    work();
  } catch (const Error&) {
    // Refusing is right.
  }
}

void CutLines(const std::string& file) {
  const Page page = Page::Read(file).value_or(Page());
  for (const Page::Line& line : page.lines) page.Cut({Matrix(40, 20)}, line);
}

// What was read must also be fit to write.
template <class T>
void Rewrite(const T& value) {
  for (const bool binary : {true, false}) {
    std::stringbuf buffer;
    Writer out(&buffer, binary);
    Codec<T>::Write(out, value);
  }
}

template <class... T>
void ReadAsTables(const std::string& file) {
  (Attempt([&] {
     for (const Entry<T>& entry : SequentialReader<T>("ark:" + file)) Rewrite(entry.value);
   }),
   ...);
}

template <class... T>
void ReadAsObjects(const std::string& file) {
  (Attempt([&] { Rewrite(ReadObject<T>(file)); }), ...);
}

void ReadArpa(const std::string& file) {
  const NgramModel model = NgramModel::FromArpa(file);
  MakeGrammar(model, GrammarSymbols(model, {}), {});
}

void Import(const std::string& file) { ImportCorpus(file, {.spoken_form = true}); }

void Clean(const std::string& ctm) {
  DataDir data;
  data.files = {{"text", {{"a", "yes no yes"}}},
                {"wav.scp", {{"a", "a.wav"}}},
                {"utt2dur", {{"a", "2"}}},
                {"utt2spk", {{"a", "a"}}}};
  CleanData(data, ctm, "no");
}

struct Target {
  const char* file;  // Some readers go by the ending.
  void (*read)(const std::string& file);
};

const std::map<std::string, Target>& Targets() {
  using Words = std::vector<std::string>;
  static const std::map<std::string, Target> targets = {
      {"archive",
       {"input.ark",
        ReadAsTables<Matrix, std::vector<float>, std::vector<int>, Posterior, Words, Fst, CompactLattice>}},
      {"model", {"input.mdl", ReadAsObjects<NnetModel, GmmModel, ContextDependency>}},
      {"egs", {"input.cegs", ReadAsTables<ChainExample>}},
      {"arpa", {"input.arpa", ReadArpa}},
      {"xconfig", {"input.xconfig", [](const std::string& file) { ExpandXconfig(file); }}},
      {"arch", {"input.arch", [](const std::string& file) { ExpandArch(file, 40, 30); }}},
      {"dictionary", {"input.dict", [](const std::string& file) { ReadDictionary(file); }}},
      {"manifest", {"MANIFEST", [](const std::string&) { BundleFolder::Open("."); }}},
      {"ledger", {"ledger", [](const std::string& file) { Ledger(file, "/work").Digest({"data"}); }}},
      {"transcripts",
       {"input.txt", [](const std::string& file) { PairTexts(file, file, {.spoken_form = true}); }}},
      {"ctm", {"input.ctm", [](const std::string& file) { PairTexts(file, file, {}); }}},
      {"prose",
       {"input.txt", [](const std::string& file) { ForEachSentence(file, [](const std::string&) {}); }}},
      {"safetensors",
       {"input.safetensors",
        [](const std::string& file) {
          for (const auto& entry : ListSafetensors(file)) entry.second.Read();
        }}},
      {"subtitles", {"input.vtt", [](const std::string& file) { ReadTimedText(file); }}},
      {"textgrid", {"input.TextGrid", [](const std::string& file) { ReadTimedText(file); }}},
      {"elan", {"input.eaf", [](const std::string& file) { ReadTimedText(file); }}},
      {"cleaning", {"input", Clean}},
      {"page", {"input.xml", CutLines}},
      {"csv", {"input.csv", Import}},
      {"list", {"input.txt", Import}},
  };
  return targets;
}

const Target* chosen = nullptr;

}  // namespace
}  // namespace jebena

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const auto& [name, target] : jebena::Targets()) {
    for (int i = 1; i < *argc; ++i) {
      if ((*argv)[i] == "--target=" + name) jebena::chosen = &target;
    }
  }
  if (jebena::chosen != nullptr) return 0;
  std::fputs("--target= names no target\n", stderr);
  std::exit(2);
}

// The input goes through a file in the current folder, as a user's would.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace jebena;
  static const FileDescriptor file(open(chosen->file, O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
  JEBENA_CHECK(pwrite(file.number(), bytes, size, 0) == size && ftruncate(file.number(), size) == 0);
  Attempt([] { chosen->read(chosen->file); });
  return 0;
}
