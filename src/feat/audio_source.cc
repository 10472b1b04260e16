#include "feat/audio_source.h"

#include <cmath>

#include "base/files.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "feat/perturbation.h"
#include "table/script.h"
#include "table/specifier.h"
#include "table/table.h"

namespace jebena {

Audio CutSegment(const Audio& recording, const std::vector<std::string>& fields, double max_overshoot) {
  const double start = Parse<double>(fields[2]), duration = recording.Seconds();
  double end = Parse<double>(fields[3]);
  if (end == -1) end = duration;
  if (!(start >= 0 && start < end)) Fail("a segment cannot run from {} to {} s", fields[2], fields[3]);
  if (start >= duration || end > duration + max_overshoot) {
    Fail("the segment runs from {} to {} s, but the recording '{}' lasts {:.3f} s", fields[2], fields[3],
         fields[1], duration);
  }
  // A time written in decimals may fall just short of the sample that it means.
  const auto sample = [&](double time) {
    return static_cast<int>(std::min<double>(time * recording.rate + 1e-3, recording.samples.cols()));
  };
  Audio part{recording.rate, Matrix(recording.samples.Cols(sample(start), sample(end) - sample(start)))};
  return fields.size() == 5 ? SelectChannel(std::move(part), Parse<int>(fields[4])) : part;
}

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
  RandomAccessReader<Audio> recordings(specifier_);
  LineReader lines(options_.segments);
  for (std::string line; lines.Next(line);) {
    const std::vector<std::string> fields = SplitWords(line);
    visit(fields[0], [&] {
      return InContext(lines.Place(), [&] {
        if (fields.size() != 4 && fields.size() != 5) {
          Fail("expected 'utterance recording start end [channel]', found {}", Excerpt(line));
        }
        return CutSegment(recordings.At(fields[1]), fields, options_.max_overshoot);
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
      causes += fmt::format("{}\t{}\n", key, error.what());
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
