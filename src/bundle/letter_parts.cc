#include "bundle/letter_parts.h"

#include "bundle/decodings.h"

namespace jebena {
namespace {

LetterDecoderOptions SearchOf(const LoggedCommand& decoding) {
  std::vector<std::string> words;
  for (const std::string& option : decoding.options) {
    const size_t value = option.find('=') + 1;
    const std::string name = option.substr(0, value);
    const bool names_file =
        (name == "--config=" || name == "--lm=" || name == "--lexicon=") && name != option;
    if (name != "--num-threads=")
      words.push_back(names_file ? name + decoding.Locate(option.substr(value)) : option);
  }
  LetterDecoderOptions search;
  InContext(decoding.log, [&] { ApplyOptions(words, search); });
  return search;
}

}  // namespace

LetterParts LetterParts::Find(const std::string& model, const ExportOptions& options) {
  LetterParts parts{model};
  LetterDecoderOptions& search = parts.search;
  // Weights that were tuned with one language model do not suit another.
  if (!options.decode.empty() || (options.lm + options.lexicon).empty()) {
    for (const LoggedCommand& decoding : FindDecodings(model, options.decode, "letter-decode")) {
      if ((decoding.Option("lm") + decoding.Option("lexicon")).empty()) continue;
      search = SearchOf(decoding);
      Log("The search is that of {}", decoding.log);
      break;
    }
  }
  if (!options.lm.empty()) search.lm = options.lm;
  if (!options.lexicon.empty()) search.lexicon = options.lexicon;
  if (!options.lm_weight.empty()) search.lm_weight = options.lm_weight;
  if (!options.word_score.empty()) search.word_score = options.word_score;
  if ((search.lm + search.lexicon).empty()) {
    if (!(options.lm_weight + options.word_score).empty()) Fail("greedy decoding has no weights; give --lm");
    Log("The bundle will decode greedily; --lm or --decode would give it a language model");
  }
  return parts;
}

LetterParts LetterParts::Read(const BundleFolder& bundle) {
  LetterParts parts{bundle.File("am/final.mdl").name()};
  bundle.ReadSettings("conf/search.conf", parts.search);
  for (std::string* file : {&parts.search.lm, &parts.search.lexicon}) {
    if (!file->empty())
      *file = InContext(bundle.path + "/conf/search.conf", [&] { return bundle.File(*file).name(); });
  }
  return parts;
}

void LetterParts::Write(BundleWriter& writer) const {
  LetterDecoderOptions inside = search;
  writer.Copy(model, "am/final.mdl");
  if (!search.lm.empty()) writer.Copy(search.lm, inside.lm = "lm/ngrams");
  if (!search.lexicon.empty()) writer.Copy(search.lexicon, inside.lexicon = "lm/lexicon.txt");
  writer.Write("conf/search.conf", FormatOptions(inside));
}

}  // namespace jebena
