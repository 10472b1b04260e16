#include "align/align_command.h"

#include "align/aligned_corpus.h"
#include "align/text_aligner.h"
#include "base/files.h"
#include "base/progress.h"
#include "bundle/clip_file.h"
#include "data/import_rows.h"

namespace jebena {

void AlignCommand::Register(Options& options) {
  options.Add("format", &format, "textgrid or json, with phones or letters and marks; or ctm, srt or vtt");
  options.Add("language", &reading.language,
              "The code of the text's language, such as tr, for its lower case");
  reading.RegisterNames(options);
  device.Register(options);
}

bool AlignCommand::IsCorpus(const std::string& source) {
  return std::filesystem::is_directory(source) ||
         std::ranges::count(imports::kListEndings, imports::EndingOf(source)) > 0;
}

void AlignCommand::AlignFile(const std::string& bundle, const std::string& audio,
                             const std::string& text) const {
  CheckTranscriptFormat(format);
  if (imports::HasAudioEnding(text))
    Fail("{} is audio; give the bundle, the recording and then its text", text);
  const std::vector<Passage> lines =
      IsTimedText(text) ? ReadTimedText(text, reading.tiers) : ReadUntimedText(text);
  if (lines.empty()) Fail("{} has no text", text);
  const auto opened = OpenDevice(device);
  TextAligner aligner(BundleFolder::Open(bundle), *opened, reading.language);
  const Transcript alignment = InContext(audio, [&] { return aligner.Align(audio, lines); });
  InContext(text, [&] { CheckAnyHeard(alignment); });
  WriteFile("-", FormatTranscript(alignment, format, audio, CtmRecordings({audio}).at(audio)));
  Log("{}", DescribeMarks(alignment));
}

void AlignCommand::AlignCorpus(const std::string& bundle, const std::string& corpus,
                               const std::string& folder) const {
  ImportOptions whole = reading;
  // The times of subtitles are too rough to cut by.
  whole.cut = [](const std::string&, const std::vector<Passage>& lines) {
    return std::vector{Joined(lines)};
  };
  whole.keeps_test_apart = false;
  const ImportedData imported = ImportCorpus(corpus, whole).train;
  imported.Check();
  AlignedCorpus aligned(imported.data, folder, format);
  const auto opened = OpenDevice(device);
  TextAligner aligner(BundleFolder::Open(bundle), *opened, reading.language);
  ClipFile file;
  Progress progress("utterances", imported.size());
  int bad = 0, marked = 0;
  for (const Clip& clip : aligned.clips()) {
    Transcript alignment;
    try {
      alignment = aligner.Align(file.Of(clip), {{.text = imported.data.files.at("text").at(clip.id)}});
      CheckAnyHeard(alignment);
    } catch (const Error& error) {
      WriteLogLine("ERROR", fmt::format("{}: {}", imported.origins.at(clip.id), error.what()));
      ++bad;
    }
    const bool has_marks =
        !alignment.unwritten.empty() || std::ranges::any_of(alignment.words, [](const RecognizedWord& word) {
          return word.mark != RecognizedWord::kNone;
        });
    marked += has_marks ? 1 : 0;
    aligned.Add(clip.id, std::move(alignment));
    progress.Advance();
  }
  Log("Wrote {} files in {}; {} of {} utterances have marks", aligned.written(), folder, marked,
      imported.size());
  if (bad > 0) Fail("{} of the {} utterances could not be aligned", bad, imported.size());
}

}  // namespace jebena
