#include "letters/utterances.h"

#include <algorithm>
#include <list>
#include <mutex>

#include "base/files.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "base/unicode.h"
#include "letters/augmenter.h"
#include "letters/feature_cache.h"
#include "letters/transcripts.h"
#include "whisper/tokenizer.h"

namespace jebena {
namespace {

struct Source {
  Clip clip;
  ContentHash hash = {};
  AudioFacts facts = {};
  std::string failure = {};
  int frames = 0, height = 0, least_frames = 0;
};

// Asks the network about each length once.
class OutputLengths {
 public:
  explicit OutputLengths(const Network& network) : graph_(network.Shapes()) {}

  int Of(int frames) {
    const auto [entry, is_new] = known_.try_emplace(frames, 0);
    if (is_new && frames > 0) entry->second = OutputFrames(graph_, frames);
    return entry->second;
  }

  // The fewest input frames that give `outputs`, which `enough` do.
  int LeastInput(int outputs, int enough) {
    for (int too_few = 0; enough - too_few > 1;) {
      const int middle = (too_few + enough) / 2;
      (Of(middle) >= outputs ? enough : too_few) = middle;
    }
    return enough;
  }

 private:
  Graph graph_;
  std::map<int, int> known_;
};

// What of it is too long for a model with a window; empty if nothing is.
std::string Excess(const LetterModel& model, const Utterance& utterance) {
  if (const int most = model.LongestInput(); most > 0 && utterance.most_frames > most) {
    return fmt::format("it may last {:.1f} s, and the network takes {:g}",
                       utterance.most_frames * model.features.step_ms / 1000,
                       most * model.features.step_ms / 1000);
  }
  if (model.whisper &&
      std::ssize(utterance.target) + std::ssize(model.whisper->Prompt()) > model.whisper->decoder.positions)
    return fmt::format("its {} tokens are more than the decoder takes", utterance.target.size());
  return "";
}

}  // namespace

void UtteranceOptions::Register(Options& options) {
  options.Add("augment", &augment,
              "Changes to the training audio, such as 'tempo[p=0.5,factor=1~0.1] time_mask[n=2]'");
  options.Add("feature-cache", &feature_cache,
              "A folder that keeps features; runs may share it, and it changes no result");
  options.Add("skip-bad", &skip_bad, "Leave out audio that cannot be read, instead of failing");
}

struct Utterances::State {
  State(const LetterModel& model, const UtteranceOptions& options, int seed)
      : settings(model.features),
        cache(settings.is_image() ? "" : options.feature_cache, settings),
        augmenter(options.augment, settings),
        random(seed, "augmentation") {}

  // Learns the hashes and lengths of a set's clips.
  std::vector<Source> Survey(const TranscribedSet& set) const {
    const std::vector<Clip> clips = (settings.is_image() ? ImagesOf : ClipsOf)(set.data, set.folder);
    const std::optional<ContentHash> stamp = cache.is_open() ? StampOf(clips) : std::nullopt;
    const auto known = stamp ? cache.Findings(*stamp, clips.size()) : std::nullopt;
    std::vector<Source> found;
    for (const Clip& clip : clips) {
      const Finding finding = known ? (*known)[found.size()] : Finding();
      found.push_back({clip, finding.audio, finding.facts});
    }
    if (known) return found;

    ExamineAll(found, set.folder);
    std::vector<Finding> findings;
    for (const Source& source : found) {
      if (source.failure.empty()) findings.push_back({source.hash, source.facts});
    }
    if (stamp && findings.size() == clips.size()) cache.Store(*stamp, findings);
    return found;
  }

  // Fills the cache on the way.
  void ExamineAll(std::vector<Source>& found, const std::string& folder) const {
    // A task is a recording, so that each is read once.
    std::map<std::string, std::vector<Source*>> by_place;
    for (Source& source : found) by_place[source.clip.place].push_back(&source);
    std::vector<std::vector<Source*>> tasks;
    for (auto& [place, parts] : by_place) tasks.push_back(std::move(parts));

    std::mutex mutex;
    Progress progress((settings.is_image() ? "images of " : "recordings of ") + folder, std::ssize(tasks));
    ThreadPool(0).Run(static_cast<int>(tasks.size()), [&](int task, int) {
      ClipReader reader;
      for (Source* source : tasks[task]) {
        try {
          settings.is_image() ? ExamineImage(*source) : Examine(reader, *source);
        } catch (const Error& error) {
          source->failure = error.what();
        }
      }
      const std::lock_guard lock(mutex);
      progress.Advance();
    });
  }

  // Decoding an image is no slower than reading its features would be, so they are not cached.
  std::pair<ContentHash, Matrix> ReadImage(const Clip& clip) const {
    const std::string bytes = ReadFile(clip.place);
    return {ContentHash().With(bytes),
            InContext(clip.place, [&] { return ImageFeatures(settings.image, DecodeImage(bytes)); })};
  }

  void ExamineImage(Source& source) const {
    const auto [hash, features] = ReadImage(source.clip);
    source.hash = hash;
    source.frames = features.rows();
    source.height = features.cols();
  }

  void Examine(ClipReader& reader, Source& source) const {
    source.hash = reader.HashOf(source.clip);
    if (const std::optional<AudioFacts> facts = cache.Facts(source.hash)) {
      source.facts = *facts;
      return;
    }
    Audio audio = reader.AudioOf(source.clip);
    source.facts = {0, audio.rate, audio.samples.rows()};
    const std::vector<float> signal = ToSignal(settings, std::move(audio));
    source.facts.samples = static_cast<int>(signal.size());
    if (cache.is_open()) ComputeAndStore(source, signal);
  }

  Matrix ComputeAndStore(const Source& source, std::span<const float> signal) const {
    Matrix features = FeaturesOfSpectrogram(settings, Spectrogram(settings, signal));
    cache.Store(source.hash, source.facts, features);
    return features;
  }

  std::vector<float> SignalOf(const Source& source) const {
    return InContext("utterance " + source.clip.id, [&] {
      // One that lasts knows the long recordings already, and a fresh one sees that a clip has changed.
      const bool lasts = !source.clip.segment.empty();
      std::list<ClipReader> own;
      if (const std::lock_guard lock(readers_mutex); lasts && !idle_readers.empty())
        own.splice(own.end(), idle_readers, idle_readers.begin());
      ClipReader& reader = own.empty() ? own.emplace_back() : own.back();
      if (reader.HashOf(source.clip) != source.hash)
        Fail("{} has changed since the run began", source.clip.place);
      std::vector<float> signal = ToSignal(settings, reader.AudioOf(source.clip));
      if (const std::lock_guard lock(readers_mutex); lasts) idle_readers.splice(idle_readers.begin(), own);
      return signal;
    });
  }

  // The index tells apart the uses of one clip in a list that repeats it.
  Occasion OccasionOf(int index, int epoch, double progress) const {
    return {random.For(epoch).For(index), progress, sources[index].least_frames};
  }

  void LeaveOut(std::string_view severity, const TranscribedSet& set, const std::string& id,
                const std::string& cause) {
    WriteLogLine(severity, fmt::format("{}: {}", set.Place(id), cause));
    causes += TsvRow({id, cause});
    ++left_out;
  }

  void ReportConversions(const std::string& folders) const {
    int lower = 0, higher = 0, mixed = 0;
    for (const Source& source : sources) {
      lower += source.facts.rate < settings.sample_rate ? 1 : 0;
      higher += source.facts.rate > settings.sample_rate ? 1 : 0;
      mixed += source.facts.channels > 1 ? 1 : 0;
    }
    if (higher > 0)
      Log("{}: {} utterances are resampled down to {} Hz", folders, higher, settings.sample_rate);
    if (lower > 0)
      Warn("{}: {} utterances are resampled up to {} Hz, so they lack the high frequencies", folders, lower,
           settings.sample_rate);
    if (mixed > 0) Log("{}: the channels of {} utterances are mixed into one", folders, mixed);
  }

  FeatureSettings settings;
  FeatureCache cache;
  Augmenter augmenter;
  Random random;
  std::vector<Utterance> utterances;
  std::vector<Source> sources;
  ContentHash digest;
  double seconds = 0;
  int left_out = 0;
  std::string causes;
  // Shared, since each batch is loaded by a new thread.
  mutable std::list<ClipReader> idle_readers;
  mutable std::mutex readers_mutex;
};

Utterances::Utterances(const LetterModel& model, const std::string& folders, const UtteranceOptions& options,
                       int seed)
    : state_(std::make_unique<State>(model, options, seed)) {
  const std::vector<TranscribedSet> sets = ReadTranscribedSets(folders);
  std::optional<WhisperTokenizer> tokenizer;
  if (model.whisper) {
    tokenizer.emplace(*model.whisper);
  } else {
    CheckCharacters(model.alphabet, sets);
  }
  OutputLengths lengths(model.network);
  const bool images = model.features.is_image();
  const int least_height = LeastHeight(model.network.Shapes());
  int unreadable = 0;
  for (const TranscribedSet& set : sets) {
    for (Source& source : state_->Survey(set)) {
      const std::string id = source.clip.id;
      if (!source.failure.empty()) {
        state_->LeaveOut(options.skip_bad ? "WARNING" : "ERROR", set, id, source.failure);
        ++unreadable;
        continue;
      }
      Utterance utterance{id, SplitWords(set.text().at(id)), {}};
      for (std::string& word : utterance.words) word = ComposeAccents(word);
      utterance.target = !tokenizer                ? model.alphabet.Target(utterance.words)
                         : utterance.words.empty() ? std::vector<int>()
                                                   : tokenizer->Encode(" " + Join(utterance.words, " "));
      utterance.seconds = static_cast<double>(source.facts.samples) / model.features.sample_rate;
      utterance.frames = images ? source.frames : model.features.FrameCount(source.facts.samples);
      utterance.height = source.height;
      utterance.most_frames = state_->augmenter.MostFrames(utterance.frames);
      if (const std::string excess = Excess(model, utterance); !excess.empty()) {
        state_->LeaveOut("WARNING", set, id, fmt::format("left out, since {}; cut it up", excess));
        continue;
      }
      const int needed = model.whisper ? 1 : model.alphabet.FramesNeeded(utterance.target),
                outputs = lengths.Of(utterance.frames);
      if (outputs < needed) {
        const std::string length = images ? fmt::format("{} columns of pixels", utterance.frames)
                                          : fmt::format("{:.2f} s of audio", utterance.seconds);
        state_->LeaveOut(
            "WARNING", set, id,
            fmt::format("left out, since its transcript needs {} output frames and its {} give {}", needed,
                        length, outputs));
        continue;
      }
      if (utterance.height < least_height) {
        state_->LeaveOut("WARNING", set, id,
                         fmt::format("left out, since it is {} pixels high and the network needs {}",
                                     utterance.height, least_height));
        continue;
      }
      if (model.alphabet.is_asg() && utterance.target.empty()) {
        state_->LeaveOut("WARNING", set, id, "left out, since ASG needs a word separator to say nothing");
        continue;
      }
      source.least_frames = lengths.LeastInput(needed, utterance.frames);
      state_->digest = state_->digest.With(id).With(Join(utterance.target, " ")).With(source.hash.Hex());
      state_->seconds += utterance.seconds;
      state_->utterances.push_back(std::move(utterance));
      state_->sources.push_back(std::move(source));
    }
  }
  if (unreadable > 0 && !options.skip_bad) {
    Fail(
        "{}: the {} of {} of {} utterances cannot be read; mend it, or in a training set leave them out "
        "with --skip-bad=true",
        folders, images ? "images" : "audio", unreadable, size() + left_out());
  }
  if (size() == 0) Fail("{}: none of the {} utterances can be used", folders, left_out());
  if (!images) state_->ReportConversions(folders);
}

Utterances::Utterances(Utterances&&) noexcept = default;
Utterances::~Utterances() = default;

int Utterances::size() const { return static_cast<int>(state_->utterances.size()); }
const Utterance& Utterances::operator[](int index) const { return state_->utterances[index]; }
double Utterances::seconds() const { return state_->seconds; }
int Utterances::left_out() const { return state_->left_out; }
const std::string& Utterances::causes() const { return state_->causes; }
uint64_t Utterances::digest() const { return state_->digest.low; }

std::string Utterances::Amount() const {
  if (!state_->settings.is_image()) return FormatDuration(seconds()) + " of audio";
  double pixels = 0;
  for (const Utterance& line : state_->utterances) pixels += static_cast<double>(line.frames) * line.height;
  return fmt::format("{:.1f} megapixels", pixels / 1e6);
}

Matrix Utterances::Features(int index) const {
  const Source& source = state_->sources[index];
  if (state_->settings.is_image()) {
    auto [hash, features] = state_->ReadImage(source.clip);
    if (hash != source.hash) Fail("{} has changed since the run began", source.clip.place);
    return std::move(features);
  }
  if (std::optional<Matrix> cached = state_->cache.Features(source.hash)) return std::move(*cached);
  return state_->ComputeAndStore(source, state_->SignalOf(source));
}

Matrix Utterances::Features(int index, int epoch, double progress) const {
  const Occasion occasion = state_->OccasionOf(index, epoch, progress);
  if (!state_->augmenter.NeedsSignal(occasion))
    return state_->augmenter.OfFeatures(Features(index), occasion);
  return state_->augmenter.OfSignal(state_->SignalOf(state_->sources[index]), occasion);
}

int Utterances::Frames(int index, int epoch, double progress) const {
  return state_->augmenter.Frames((*this)[index].frames, state_->OccasionOf(index, epoch, progress));
}

}  // namespace jebena
