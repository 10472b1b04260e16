#include "adapt/adapt.h"

#include <filesystem>

#include "bundle/chain_parts.h"
#include "bundle/recognizer.h"
#include "data/sentences.h"

namespace jebena {

void AdaptBundle(const std::string& source, const std::string& target, const AdaptOptions& options) {
  if ((options.words + options.text + options.phrases).empty()) Fail("give --words, --text or --phrases");
  if (!options.phrases.empty() && !(options.words + options.text).empty())
    Fail("--phrases leaves no room for --words or --text");
  if (!(options.boost > 0)) Fail("--boost must be above 0");
  if (!(options.text_weight > 0 && options.text_weight < 1)) Fail("--text-weight must lie between 0 and 1");
  if (!options.language.empty() && !IsLanguageCode(options.language))
    Fail("--language takes a code such as tr or pt-BR, not {}", Excerpt(options.language));
  const BundleFolder bundle = BundleFolder::Open(source);
  if (bundle.kind != "chain" && bundle.kind != "letters")
    Fail(
        "{} is of the kind {}, and has no language model to change; egs/finetune can teach Whisper new words",
        source, Excerpt(bundle.kind));
  if (std::error_code absent; std::filesystem::equivalent(source, target, absent))
    Fail("the new bundle would replace {}; give it another name", source);

  BundleWriter writer(target, bundle.kind);
  (bundle.kind == "chain" ? AdaptChain : AdaptLetters)(bundle, options, writer);
  if (bundle.Has(kLargeLmFile))
    Warn("The new bundle does no rescoring, which would undo its new language model");
  for (const auto& [name, hash] : bundle.files) {
    if (!writer.staged().Has(name) && name != kGrammarFile && name != kSmallLmFile && name != kLargeLmFile)
      writer.Copy(bundle.File(name).name(), name);
  }
  CommitIfItLoads(writer);
  Log("Wrote {}", target);
}

}  // namespace jebena
