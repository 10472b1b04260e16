// Compressed audio, and the sound of videos.
extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/intreadwrite.h>
#include <libswresample/swresample.h>
}

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "feat/audio_decoder.h"
#include "feat/containers.h"
#include "ffmpeg/container.h"

namespace jebena::ffmpeg {
namespace {

void Check(int status) {
  if (status < 0) Fail("the audio cannot be decoded: {}", Describe(status));
}

// Opus is always decoded at 48 kHz, but records the rate that it was made from.
int RateOf(const AVCodecParameters& codec, int decoded) {
  constexpr int kRateField = 12;
  if (codec.codec_id != AV_CODEC_ID_OPUS || codec.extradata_size < kRateField + 4) return decoded;
  const uint32_t original = AV_RL32(codec.extradata + kRateField);
  for (const int rate : {8000, 12000, 16000, 24000}) {
    if (original > 0 && original <= rate) return rate;
  }
  return decoded;
}

class Decoder final : public AudioDecoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {
    Rewind();
    if (!has_frame_) Fail("the audio has no samples");
    rate = RateOf(*container_->stream().codecpar, frame_->sample_rate);
    channels = frame_->ch_layout.nb_channels;
    origin_ = frame_->best_effort_timestamp;
    stated_length = std::llround(std::min(container_->stated_seconds() * rate, 1e18));
    // FFmpeg leaves the padding on a short Vorbis stream.
    if (bytes.starts_with("OggS") && codec_->codec_id == AV_CODEC_ID_VORBIS && stated_length > 0 &&
        !IsJoinedOgg(bytes))
      end_ = stated_length;
  }

  bool AppendBlock(std::vector<float>& samples) override {
    constexpr size_t kBlock = 1 << 14;
    const size_t have = samples.size();
    while (samples.size() < have + kBlock && has_frame_) {
      if (ShapeOf(*frame_) != shape_) StartConverter(samples);
      Convert(frame_.get(), samples);
      if (!NextFrame()) Convert(nullptr, samples);
    }
    const int64_t count = std::clamp<int64_t>(end_ - position_, 0, (samples.size() - have) / channels);
    samples.resize(have + count * channels);
    position_ += count;
    return count > 0;
  }

  // A codec needs some packets to settle, and always gets the same ones.
  bool Seek(int64_t sample) override {
    const int64_t lead = rate / 2;
    position_ = sample;
    if (sample < 2 * lead) {
      Rewind();
      unwanted_ = sample;
      return true;
    }
    const AVRational per_sample = {1, rate}, per_tick = container_->stream().time_base;
    if (origin_ == AV_NOPTS_VALUE ||
        !container_->Seek(origin_ + av_rescale_q(sample - lead, per_sample, per_tick)))
      return false;
    StartCodec();
    if (!has_frame_ || frame_->best_effort_timestamp == AV_NOPTS_VALUE) return false;
    unwanted_ = sample - av_rescale_q(frame_->best_effort_timestamp - origin_, per_tick, per_sample);
    return unwanted_ >= 0;
  }

 private:
  using Shape = std::tuple<int, int, int>;
  static Shape ShapeOf(const AVFrame& frame) {
    return {frame.format, frame.sample_rate, frame.ch_layout.nb_channels};
  }

  void Rewind() {
    container_.emplace(bytes_, place);
    StartCodec();
  }

  void StartCodec() {
    const AVStream& stream = container_->stream();
    const AVCodec* kind = avcodec_find_decoder(stream.codecpar->codec_id);
    if (kind == nullptr)
      Fail("FFmpeg has no decoder for this audio ({})", avcodec_get_name(stream.codecpar->codec_id));
    codec_.reset(avcodec_alloc_context3(kind));
    if (!codec_ || !packet_ || !frame_) throw std::bad_alloc();
    Check(avcodec_parameters_to_context(codec_.get(), stream.codecpar));
    codec_->pkt_timebase = stream.time_base;
    Check(avcodec_open2(codec_.get(), kind, nullptr));
    converter_.reset();
    shape_ = {};
    packets_ = bad_packets_ = 0;
    NextFrame();
  }

  // The tags where two files were joined are bad packets, so a few are passed over.
  bool NextFrame() {
    for (;;) {
      int status = avcodec_receive_frame(codec_.get(), frame_.get());
      if (status == 0 || status == AVERROR_EOF) return has_frame_ = status == 0;
      if (status == AVERROR(EAGAIN)) {
        ++packets_;
        status = avcodec_send_packet(codec_.get(), container_->Read(*packet_) ? packet_.get() : nullptr);
      }
      constexpr int kFew = 4, kPacketsForEachMore = 20;
      if (status < 0 && ++bad_packets_ > kFew + packets_ / kPacketsForEachMore)
        Fail("the audio is damaged: {}", Describe(status));
    }
  }

  // The parts of a joined file may differ from the first, and get its rate and channels.
  void StartConverter(std::vector<float>& samples) {
    if (converter_) Convert(nullptr, samples);
    shape_ = ShapeOf(*frame_);
    AVChannelLayout from, to;
    av_channel_layout_default(&from, frame_->ch_layout.nb_channels);
    av_channel_layout_default(&to, channels);
    SwrContext* converter = nullptr;
    Check(swr_alloc_set_opts2(&converter, &to, AV_SAMPLE_FMT_FLT, rate, &from,
                              static_cast<AVSampleFormat>(frame_->format), frame_->sample_rate, 0, nullptr));
    converter_.reset(converter);
    Check(swr_init(converter));
  }

  // Without a frame, it gives up what it has held back.
  void Convert(const AVFrame* frame, std::vector<float>& samples) {
    const int count = frame != nullptr ? frame->nb_samples : 0,
              room = swr_get_out_samples(converter_.get(), count);
    Check(room);
    const auto have = std::ssize(samples);
    samples.resize(have + int64_t{room} * channels);
    auto* target = reinterpret_cast<uint8_t*>(samples.data() + have);
    const int made =
        swr_convert(converter_.get(), &target, room,
                    frame != nullptr ? const_cast<const uint8_t**>(frame->extended_data) : nullptr, count);
    Check(made);
    samples.resize(have + int64_t{made} * channels);
    const int64_t dropped = std::min<int64_t>(unwanted_, made);
    samples.erase(samples.begin() + have, samples.begin() + have + dropped * channels);
    unwanted_ -= dropped;
  }

  std::string_view bytes_;
  std::optional<Container> container_;
  Owned<AVCodecContext, avcodec_free_context> codec_;
  Owned<SwrContext, swr_free> converter_;
  Owned<AVPacket, av_packet_free> packet_{av_packet_alloc()};
  Owned<AVFrame, av_frame_free> frame_{av_frame_alloc()};
  bool has_frame_ = false;
  Shape shape_;
  int64_t origin_ = 0;    // The time of the first sample.
  int64_t unwanted_ = 0;  // Samples before the one that was sought.
  int64_t position_ = 0, end_ = INT64_MAX;
  int64_t packets_ = 0, bad_packets_ = 0;
};

}  // namespace
}  // namespace jebena::ffmpeg

void jebena::JebenaOpenWithFfmpeg(std::string_view bytes, std::unique_ptr<AudioDecoder>& decoder) {
  decoder = std::make_unique<ffmpeg::Decoder>(bytes);
}
