#include "bundle/online_decoding.h"

#include "bundle/chain_scorer.h"
#include "feat/audio.h"
#include "model/inference.h"

namespace jebena {
namespace {

template <class Settings>
void ReadInto(Settings& settings, const std::string& config) {
  Options options("", {});
  settings.Register(options);
  if (!config.empty()) options.ReadConfig(config);
}

ChainParts PartsOf(const OnlineDecoding& d, const std::string& model) {
  ChainParts parts{.model = model, .search = d.search};
  const bool is_mfcc = d.feature_type == "mfcc";
  if (!is_mfcc && d.feature_type != "fbank")
    Fail("--feature-type must be mfcc or fbank, not {}", Excerpt(d.feature_type));
  const std::string& config = is_mfcc ? d.mfcc_config : d.fbank_config;
  parts.features = ChainFeatures::Read(config.empty() ? "/dev/null" : config,
                                       is_mfcc ? MelKind::kCepstra : MelKind::kFilterBank);
  parts.cmvn.means = false;
  if (!d.ivector_config.empty()) ReadInto(parts.ivectors.emplace(), d.ivector_config);
  if (!d.cmvn_config.empty()) ReadInto(parts.online_cmvn.emplace(), d.cmvn_config);
  if (!d.cmvn_config.empty() && d.global_stats.empty()) Fail("--cmvn-config needs --global-cmvn-stats");
  parts.global_stats = d.global_stats;
  return parts;
}

// Returns the number of frames.
int SearchInBlocks(ChainScorer::Live stream, const TransitionModel& model, std::span<const float> samples,
                   size_t block, BeamSearch& search) {
  int frames = 0;
  std::vector<int> phones;
  for (size_t first = 0; first < samples.size(); first += block) {
    const size_t count = std::min(block, samples.size() - first);
    const Matrix scores =
        stream.Feed(samples.subspan(first, count), first + count == samples.size(), 0, phones);
    if (scores.empty()) continue;
    MatrixScorer scorer(scores);
    frames += scores.rows();
    if (!search.Advance(scorer)) break;
    phones = search.BestPhones(model);
  }
  return frames;
}

}  // namespace

void OnlineDecoding::Register(Options& options) {
  decoding.Register(options);
  options.Add("frame-subsampling-factor", &search.frame_subsampling_factor,
              "Input frames for each output frame");
  options.Add("frames-per-chunk", &search.frames_per_chunk,
              "The frames that the network waits for, and that share an i-vector");
  options.Add("extra-left-context-initial", &search.extra_left_context,
              "More copies of the first frame, for an LSTM");
  options.Add("feature-type", &feature_type, "mfcc or fbank");
  options.Add("mfcc-config", &mfcc_config, "A file of options of compute-mfcc-feats");
  options.Add("fbank-config", &fbank_config, "A file of options of compute-fbank-feats");
  options.Add("ivector-extraction-config", &ivector_config, "An ivector_extractor.conf");
  options.Add("cmvn-config", &cmvn_config,
              "A file of options of apply-cmvn-online, for a network that needs that");
  options.Add("global-cmvn-stats", &global_stats, "Its statistics of all training features");
  options.Add("ivector-silence-weighting.silence-phones", &search.silence_phones, "Such as 1:2:3");
  options.Add("ivector-silence-weighting.silence-weight", &search.silence_weight,
              "Of their frames, in the i-vector");
  options.Add("chunk-length", &chunk_seconds, "The seconds of audio that arrive at once");
  options.Add("online", &is_online, "If false, all of an utterance arrives at once");
  options.AddFixed("ivector-silence-weighting.max-state-duration", "-1");
  options.AddFixed("do-endpointing", "false");
  options.AddFixed("add-pitch", "false");
  for (const char* name : {"endpoint.silence-phones", "num-threads-startup"}) options.AddIgnored(name);
  IgnoreCompilerOptions(options);
}

void OnlineDecoding::Run(const std::string& model, const std::string& graph, const std::string& spk2utt,
                         const std::string& audio, const std::string& lattices) const {
  const auto device = OpenDevice({.use_gpu = "no", .num_threads = 1});
  ChainScorer scorer(PartsOf(*this, model), *device);
  LatticeGenerator generator(decoding, *scorer.transitions(), graph, lattices);
  RandomAccessReader<Audio> recordings(audio);
  for (const auto& [speaker, keys] : SequentialReader<std::vector<std::string>>(spk2utt)) {
    scorer.BeginRecording();
    for (const std::string& key : keys) {
      const Audio signal = Resample(SelectChannel(recordings.At(key), 0), scorer.rate());
      const std::span<const float> samples = signal.samples.values();
      const size_t block = is_online && chunk_seconds > 0
                               ? std::max(1, static_cast<int>(chunk_seconds * scorer.rate()))
                               : samples.size();
      generator.Decode(key, [&](BeamSearch& beam) {
        return SearchInBlocks(ChainScorer::Live(scorer), *scorer.transitions(), samples, block, beam);
      });
      scorer.EndUtterance();
    }
  }
  generator.Finish();
}

}  // namespace jebena
