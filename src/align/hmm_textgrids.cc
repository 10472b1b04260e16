#include "align/hmm_textgrids.h"

#include "align/aligned_corpus.h"
#include "align/written_text.h"
#include "base/phone_places.h"
#include "hmm/alignment.h"
#include "hmm/transition_model.h"
#include "table/table.h"
#include "wfst/symbol_table.h"

namespace jebena {
namespace {

// A phone without a place in a word is a pause between two.
std::vector<RecognizedWord> WordsOfPhones(const PhoneSegments& phones, const SymbolTable& names,
                                          double shift) {
  std::vector<RecognizedWord> words;
  for (const PhoneSegment& segment : phones.segments) {
    const std::string& name = names.Symbol(segment.phone);
    const Passage part{segment.begin * shift, (segment.begin + segment.length) * shift, PlainPhone(name)};
    if (part.text == name) continue;
    if (words.empty() || name.ends_with("_B") || name.ends_with("_S"))
      words.push_back({"", part.begin, 0, 1});
    words.back().end = part.end;
    words.back().parts.push_back(part);
  }
  return words;
}

}  // namespace

void HmmTextGrids::Register(Options& options) {
  options.Add("written-text", &written_text,
              "Transcripts as people wrote them, of which the data's are the spoken form");
  options.Add("language", &language, "That with which the spoken form was made");
  options.Add("tier-name", &kind_of_parts, "Of the tier below the words");
  options.Add("frame-shift", &frame_shift, "In seconds");
}

std::vector<std::string> HmmTextGrids::Write(const std::string& lang, const std::string& model,
                                             const std::string& data, const std::string& alignments,
                                             const std::string& folder) const {
  const SymbolTable phones = SymbolTable::FromFile(lang + "/phones.txt"),
                    lexicon = SymbolTable::FromFile(lang + "/words.txt");
  const TransitionModel transitions = ReadTransitionModel(model);
  AlignedCorpus corpus(DataDir::Read(data), folder, "textgrid");
  KeyedLines waiting = ReadKeyedLines(data + "/text", DataFile::kTranscript);
  const KeyedLines written =
      written_text.empty() ? waiting : ReadKeyedLines(written_text, DataFile::kTranscript);
  for (const auto& [id, alignment] : SequentialReader<std::vector<int>>(alignments)) {
    const auto spoken = waiting.extract(id);
    if (!spoken || !written.contains(id)) Fail("'{}' is aligned twice, or has no transcript", id);
    const std::vector<std::string> said = SplitWords(spoken.mapped());
    std::vector<RecognizedWord> words =
        WordsOfPhones(SplitIntoPhones(transitions, alignment), phones, frame_shift);
    if (words.size() != said.size())
      Fail("'{}' has {} words, and its alignment {}; do the phones mark their places in words?", id,
           said.size(), words.size());
    for (size_t i = 0; i < said.size(); ++i) {
      words[i].text = said[i];
      if (!lexicon.Find(said[i])) words[i].mark = RecognizedWord::kUnknown;
    }
    if (const WrittenText text({{.text = written.at(id)}}, language); text.said.size() == said.size())
      words = text.Place(std::move(words));
    corpus.Add(id, {.words = std::move(words), .kind_of_parts = kind_of_parts});
  }
  std::vector<std::string> missing;
  for (const auto& [id, text] : waiting) corpus.Omit(missing.emplace_back(id));
  if (corpus.written() == 0) Fail("no utterance has an alignment");
  Log("Wrote {} TextGrids in {}", corpus.written(), folder);
  return missing;
}

}  // namespace jebena
