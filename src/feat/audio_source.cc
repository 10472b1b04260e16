#include "feat/audio_source.h"

#include <map>

#include "base/files.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "feat/perturbation.h"
#include "feat/segment_reader.h"
#include "table/script.h"
#include "table/specifier.h"
#include "table/table.h"

namespace jebena {

AudioSource::AudioSource(std::string specifier, AudioSourceOptions options)
    : specifier_(std::move(specifier)), options_(std::move(options)) {}

void AudioSource::VisitRecordings(Visitor visit) const {
  const ReadSpecifier table = ReadSpecifier::Parse(specifier_);
  if (!table.is_script) {
    for (Entry<Audio>& entry : SequentialReader<Audio>(specifier_)) {
      visit(entry.key, [&] { return std::move(entry.value); });
    }
    return;
  }
  LineReader lines(table.file);
  for (std::string line; lines.Next(line);) {
    const auto entry = InContext(lines.Place(), [&] { return internal::SplitScriptLine(line); });
    visit(entry.first, [&] { return LoadAudio(entry.second); });
  }
}

void AudioSource::VisitSegments(Visitor visit) const {
  const ReadSpecifier table = ReadSpecifier::Parse(specifier_);
  std::optional<RandomAccessReader<Audio>> archive;
  std::map<std::string, std::string> places;
  if (table.is_script) {
    ForEachLine(table.file, [&](const std::string& line) {
      const auto [key, place] = internal::SplitScriptLine(line);
      if (places.emplace(key, place).first->second != place) Fail("the key '{}' is listed twice", key);
    });
  } else {
    archive.emplace(specifier_);
  }
  SegmentReader reader;
  LineReader lines(options_.segments);
  for (std::string line; lines.Next(line);) {
    const auto entry = SplitFirstWord(line);
    visit(entry.first, [&] {
      return InContext(lines.Place(), [&] {
        const Segment segment = Segment::Parse(entry.second, options_.max_overshoot);
        if (archive) return segment.CutFrom(archive->At(segment.recording));
        if (!places.contains(segment.recording))
          Fail("{} has no entry for '{}'", specifier_, segment.recording);
        return reader.Read(places.at(segment.recording), segment);
      });
    });
  }
}

void AudioSource::ForEach(FunctionRef<void(const std::string&, Audio)> analyse,
                          FunctionRef<void(const std::string&)> write) {
  const bool listed = !options_.skipped_list.empty();
  const bool tolerant = listed || ReadSpecifier::Parse(specifier_).permissive;
  std::string causes;
  Progress progress("utterances");
  const auto visit = [&](const std::string& key, FunctionRef<Audio()> load) {
    progress.Advance();
    try {
      analyse(key, load());
    } catch (const Error& error) {
      WriteLogLine(tolerant ? "WARNING" : "ERROR", fmt::format("utterance '{}': {}", key, error.what()));
      causes += TsvRow({key, error.what()});
      ++bad_;
      return;
    }
    write(key);
    ++good_;
  };
  options_.segments.empty() ? VisitRecordings(visit) : VisitSegments(visit);

  if (listed) WriteFile(options_.skipped_list, causes);
  if (good_ + bad_ == 0)
    Fail("{} has no entries", options_.segments.empty() ? specifier_ : options_.segments);
  if (!tolerant && bad_ > 0) {
    Fail("{} of {} utterances cannot be used; mend them, or skip them with scp,p:", bad_, good_ + bad_);
  }
  if (!listed && good_ == 0) Fail("none of the {} utterances can be used", bad_);
}

}  // namespace jebena
