#include "data/an4.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/text.h"

namespace jebena {
namespace {

// From lines such as "<s> YES </s> (an251-fash-b)".
KeyedLines ReadSphinxTranscripts(const std::string& path) {
  KeyedLines transcripts;
  ForEachLine(path, [&](const std::string& line) {
    std::vector<std::string> words = SplitWords(line);
    const std::string last = words.back();
    if (!last.starts_with('(') || !last.ends_with(')')) Fail("expected the line to end with (recording)");
    words.pop_back();
    std::erase_if(words, [](const std::string& word) { return word == "<s>" || word == "</s>"; });
    AddKeyedLine(transcripts, last.substr(1, last.size() - 2), Join(words, " "));
  });
  return transcripts;
}

}  // namespace

DataDir ReadAn4(const std::string& corpus, const std::string& part) {
  const std::string lists = fmt::format("{}/etc/an4_{}", corpus, part);
  if (!FileExists(lists + ".fileids")) Fail("{} is not AN4: it has no etc/an4_{}.fileids", corpus, part);
  const KeyedLines transcripts = ReadSphinxTranscripts(lists + ".transcription");
  const std::string audio_folder = std::filesystem::absolute(corpus + "/wav/").lexically_normal();
  DataDir data;
  ForEachLine(lists + ".fileids", [&](const std::string& path) {
    const std::string name = path.substr(path.rfind('/') + 1);
    const std::vector<std::string> fields = Split(name, "-");
    if (fields.size() != 3) Fail("expected a name such as an251-fash-b, found {}", Excerpt(name));
    if (!transcripts.contains(name)) Fail("{}.transcription has no line for '{}'", lists, name);
    const std::string stem = audio_folder + path, utterance = Join({fields[1], fields[0], fields[2]}, "-");
    // The corpus was first published as SPHERE files.
    data.files["wav.scp"][utterance] = stem + (FileExists(stem + ".sph") ? ".sph" : ".wav");
    data.files["text"][utterance] = transcripts.at(name);
    data.files["utt2spk"][utterance] = fields[1];
  });
  if (data.files.empty()) Fail("{}.fileids is empty", lists);
  return data;
}

}  // namespace jebena
