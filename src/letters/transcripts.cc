#include "letters/transcripts.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/unicode.h"
#include "data/imports.h"

namespace jebena {
namespace {

// Many of the culprits are invisible, or look like a letter that the alphabet has.
int CodePoint(std::string_view character) {
  const auto lead = static_cast<unsigned char>(character[0]);
  int code = character.size() == 1 ? lead : lead & (0x7f >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (byte & 0x3f);
  return code;
}

bool HasOtherCase(const Alphabet& alphabet, const std::string& character) {
  for (int label = 0; label < alphabet.num_tokens(); ++label) {
    if (FoldCase(alphabet.Name(label)) == FoldCase(character)) return true;
  }
  return false;
}

// "a.csv, line 2, 7; b.csv, line 3": what a place shares with the one before, up to its last word, is not
// repeated.
std::string ListPlaces(const std::vector<std::string>& places) {
  std::string list, last_stem;
  for (const std::string& place : places) {
    const std::string stem = place.substr(0, place.rfind(' ') + 1);
    list += list.empty() ? place : stem == last_stem ? ", " + place.substr(stem.size()) : "; " + place;
    last_stem = stem;
  }
  return list;
}

}  // namespace

std::string TranscribedSet::Place(const std::string& id) const {
  const auto origin = origins.find(id);
  return origin != origins.end() ? origin->second : fmt::format("{}, utterance {}", folder, id);
}

std::vector<TranscribedSet> ReadTranscribedSets(const std::string& folders) {
  std::vector<TranscribedSet> sets;
  for (const std::string& folder : SplitPaths(folders)) {
    sets.push_back({folder, DataDir::Read(folder), ReadOrigins(folder)});
    if (!sets.back().data.Has("text")) Fail("{}/text is missing", folder);
  }
  if (sets.empty()) Fail("no data directory is named");
  return sets;
}

std::vector<std::string> DeriveTokens(const std::vector<TranscribedSet>& sets) {
  std::set<std::string> characters;
  for (const TranscribedSet& set : sets) {
    for (const auto& [id, text] : set.text()) {
      for (std::string& character : Characters(ComposeAccents(text))) characters.insert(std::move(character));
    }
  }
  characters.erase(" ");
  std::vector<std::string> tokens = {" "};
  tokens.insert(tokens.end(), characters.begin(), characters.end());
  return tokens;
}

void CheckCharacters(const Alphabet& alphabet, const std::vector<TranscribedSet>& sets) {
  constexpr size_t kRowsShown = 30;
  struct Uses {
    int64_t count = 0;
    std::vector<std::string> rows;
  };
  std::map<std::string, Uses> uses;
  for (const TranscribedSet& set : sets) {
    for (const auto& [id, text] : set.text()) {
      const std::vector<std::string> words = SplitWords(text);
      std::vector<std::string> unknown;
      for (const std::string& word : words) alphabet.Spell(word, &unknown);
      if (words.size() > 1 && alphabet.separator() < 0) unknown.emplace_back(" ");
      for (const std::string& character : std::set(unknown.begin(), unknown.end())) {
        Uses& use = uses[character];
        if (++use.count <= kRowsShown) use.rows.push_back(set.Place(id));
      }
    }
  }
  if (uses.empty()) return;
  std::string list;
  for (const auto& [character, use] : uses) {
    list +=
        fmt::format("\n  '{}' (U+{:04X}){}, in {} of the transcripts: {}{}", character, CodePoint(character),
                    HasOtherCase(alphabet, character) ? ", which the alphabet has in the other case" : "",
                    use.count, ListPlaces(use.rows), use.count > kRowsShown ? ", ..." : "");
  }
  Fail("the alphabet lacks {} of the characters in the transcripts; add them to it, or mend the text:{}",
       uses.size(), list);
}

}  // namespace jebena
