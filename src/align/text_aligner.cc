#include "align/text_aligner.h"

#include <set>

#include "align/written_text.h"
#include "base/progress.h"
#include "bundle/pieces.h"
#include "data/sentences.h"

namespace jebena {
namespace {

std::unique_ptr<Acoustics> OpenAcoustics(const BundleFolder& bundle, Device& device) {
  if (bundle.kind == "chain") return OpenChainAcoustics(bundle, device);
  if (bundle.kind == "letters") return OpenLetterAcoustics(bundle, device);
  Fail(
      "{} is of the kind {}; aligning needs a chain or CTC model, such as egs/finetune makes with --head ctc",
      bundle.path, Excerpt(bundle.kind));
}

// The times of the frames, which begin anew with each piece.
class FrameClock {
 public:
  explicit FrameClock(double frame_seconds) : frame_seconds_(frame_seconds) {}

  void Add(int frames, double begin, double seconds) {
    if (frames > 0) pieces_[std::exchange(frames_, frames_ + frames)] = {begin, begin + seconds};
  }

  Passage TimesOf(const Stretch& stretch) const {
    return {Time(stretch.first_frame, 0), Time(stretch.end_frame - 1, 1)};
  }

 private:
  double Time(int frame, int later) const {
    const auto& [first, piece] = *std::prev(pieces_.upper_bound(frame));
    return std::min(piece.first + frame_seconds_ * (frame - first + later), piece.second);
  }

  double frame_seconds_;
  int frames_ = 0;
  std::map<int, std::pair<double, double>> pieces_;  // By their first frames.
};

// Makes the said words, and the speech that the text lacks, of a path.
class PathReader {
 public:
  PathReader(const Acoustics& model, const FrameClock& clock, size_t words)
      : model_(model), clock_(clock), words_(words) {}

  void Read(std::span<const Stretch> path) {
    while (!path.empty()) {
      const auto other = std::ranges::find_if(path.subspan(1), [&](const Stretch& next) {
        return path[0].symbol == Stretch::kLost || next.symbol == Stretch::kLost || next.word != path[0].word;
      });
      const std::span<const Stretch> own(path.begin(), other);
      path = path.subspan(own.size());
      if (own[0].symbol != Stretch::kLost) {
        PassOverUpTo(own[0].word);
        ReadWord(own);
      } else if (own[0].end_frame > own[0].first_frame) {
        const Passage speech = clock_.TimesOf(own[0]);
        other_speech_ = {other_speech_ ? other_speech_->begin : speech.begin, speech.end};
      }
    }
    PassOverUpTo(words_);
  }

  std::vector<RecognizedWord> found;
  std::vector<Passage> unwritten;

 private:
  void ReadWord(std::span<const Stretch> sounds) {
    RecognizedWord& word = found.emplace_back();
    word.begin = clock_.TimesOf(sounds.front()).begin;
    word.end = clock_.TimesOf(sounds.back()).end;
    if (sounds[0].symbol == Sound::kAnything) {
      word.mark = RecognizedWord::kUnknown;
      return;
    }
    double fit = 0;
    for (const Stretch& sound : sounds) {
      const double begin = clock_.TimesOf(sound).begin;
      if (!word.parts.empty()) word.parts.back().end = begin;
      word.parts.push_back({begin, word.end, model_.Name(sound.symbol)});
      fit += sound.fit;
    }
    word.confidence = static_cast<float>(std::exp(std::min(fit / static_cast<double>(sounds.size()), 0.0)));
  }

  // If other speech of about their length is in their place, they were probably misheard, and share its time.
  void PassOverUpTo(size_t next) {
    constexpr double kFastestWord = 0.1, kSlowestWord = 1, kLeastSpeech = 0.15;
    const auto count = static_cast<double>(next - found.size());
    const double reached = found.empty() ? 0 : found.back().end;
    Passage room = other_speech_.value_or(Passage{reached, reached});
    const double seconds = room.end - room.begin;
    if (seconds < kFastestWord * count || seconds > kSlowestWord * count) {
      if (seconds >= kLeastSpeech) unwritten.push_back(room);
      room = {reached, reached};
    }
    for (const double first = static_cast<double>(found.size()); found.size() < next;) {
      const double share = (room.end - room.begin) / count, place = static_cast<double>(found.size()) - first;
      found.push_back(
          {"", room.begin + share * place, room.begin + share * (place + 1), 0, RecognizedWord::kNotHeard});
    }
    other_speech_.reset();
  }

  const Acoustics& model_;
  const FrameClock& clock_;
  size_t words_;
  std::optional<Passage> other_speech_;  // Since the last word.
};

}  // namespace

TextAligner::TextAligner(const BundleFolder& bundle, Device& device, std::string language)
    : model_(OpenAcoustics(bundle, device)), sounds_(model_->Sounds()), language_(std::move(language)) {
  if (!language_.empty() && !IsLanguageCode(language_))
    Fail("--language takes a code such as tr or pt-BR, not {}", Excerpt(language_));
}

// Digits are not said as they are spelled, even if an alphabet has them.
const TextAligner::Pronunciations& TextAligner::Pronounce(const std::string& word) {
  const auto [entry, is_new] = known_.try_emplace(word);
  if (!is_new || IsTag(word) || HasDigit(word)) return entry->second;
  for (const std::string& letters : {word, WithoutAccents(word)}) {
    for (const std::string& form : {letters, InCapitals(letters, language_)}) {
      if (entry->second.empty()) entry->second = model_->Pronounce(form);
    }
  }
  return entry->second;
}

// Any neighbour that the text allows is offered, whichever the path has taken.
Ways TextAligner::WaysOf(const std::vector<std::string>& words, int index) {
  const auto pronunciations = [&](int i) {
    return i < 0 || i >= std::ssize(words) ? Pronunciations() : Pronounce(words[i]);
  };
  const auto edges = [&](int i, bool last) {
    std::set<int> symbols = {Sound::kPause};
    for (const Acoustics::Symbols& way : pronunciations(i)) symbols.insert(last ? way.back() : way.front());
    return symbols;
  };
  std::set<std::vector<Sound>> ways;
  const Pronunciations own = pronunciations(index);
  for (const int before : edges(index - 1, true)) {
    for (const int after : edges(index, false)) {
      for (const Sound& pause : model_->Pauses(before, after)) ways.insert({pause});
    }
    for (const int after : edges(index + 1, false)) {
      for (const Acoustics::Symbols& symbols : own) ways.insert(model_->SoundsOf(before, symbols, after));
    }
  }
  if (own.empty() && index < std::ssize(words)) {
    constexpr double kShortestWord = 0.1;
    const auto frames = static_cast<size_t>(std::ceil(kShortestWord / model_->frame_seconds()));
    ways.emplace(frames, Sound{Sound::kAnything, Sound::kAnything, Sound::kAnything});
  }
  return {ways.begin(), ways.end()};
}

Transcript TextAligner::Align(const Recording& audio, const std::vector<Passage>& lines) {
  const WrittenText text(lines, language_);
  TextSearch search(
      sounds_, static_cast<int>(text.said.size()), [&](int word) { return WaysOf(text.said, word); },
      model_->frame_seconds());
  FrameClock clock(model_->frame_seconds());
  model_->BeginRecording();
  const double length = ForEachPiece(audio, model_->rate(), [&](std::vector<float> piece, double begin) {
    const double seconds = static_cast<double>(piece.size()) / model_->rate();
    const Matrix scores = model_->Scores(std::move(piece));
    clock.Add(scores.rows(), begin, seconds);
    search.Advance(scores);
  });
  PathReader reader(*model_, clock, text.said.size());
  reader.Read(search.Finish());
  return {.words = text.Place(std::move(reader.found)),
          .length = length,
          .kind_of_parts = model_->kind(),
          .unwritten = std::move(reader.unwritten)};
}

std::string DescribeMarks(const Transcript& alignment) {
  double unwritten = 0;
  for (const Passage& speech : alignment.unwritten) unwritten += speech.end - speech.begin;
  const auto count = [&](RecognizedWord::Mark mark) {
    return std::ranges::count(alignment.words, mark, &RecognizedWord::mark);
  };
  return fmt::format("Of {} words, {} are not heard and {} unknown to the model; the text lacks {} of speech",
                     alignment.words.size(), count(RecognizedWord::kNotHeard),
                     count(RecognizedWord::kUnknown), FormatDuration(unwritten));
}

void CheckAnyHeard(const Transcript& alignment) {
  const auto count = [&](RecognizedWord::Mark mark) {
    return std::ranges::count(alignment.words, mark, &RecognizedWord::mark);
  };
  if (alignment.words.empty()) Fail("the text has no words");
  if (count(RecognizedWord::kNone) == 0 &&
      (count(RecognizedWord::kNotHeard) > 0 || alignment.words.size() > 1))
    Fail("none of the {} words is heard; is the text of this recording, and in the model's language?",
         alignment.words.size());
}

}  // namespace jebena
