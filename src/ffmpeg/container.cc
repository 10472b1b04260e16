#include "ffmpeg/container.h"

#include <algorithm>
#include <span>

#include "base/error.h"

namespace jebena::ffmpeg {
namespace {

// None of these names other files or addresses, as playlists do.
constexpr const char* kContainers =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,codec2,dss,eac3,flac,flv,ilbc,ircam,loas,matroska,mov,mp3,mpeg,"
    "mpegts,mxf,"
    "nut,ogg,qcp,rm,shn,tta,voc,w64,wav,wv";

}  // namespace

std::string Describe(int status) {
  char text[AV_ERROR_MAX_STRING_SIZE] = "";
  av_strerror(status, text, sizeof text);
  return text;
}

int Container::Give(void* self, uint8_t* target, int count) {
  Container& container = *static_cast<Container*>(self);
  if (container.place_ >= container.bytes_.size()) return AVERROR_EOF;
  const size_t given = container.bytes_.copy(reinterpret_cast<char*>(target), count, container.place_);
  container.place_ += given;
  return static_cast<int>(given);
}

int64_t Container::Move(void* self, int64_t offset, int whence) {
  Container& container = *static_cast<Container*>(self);
  if (whence == AVSEEK_SIZE) return std::ssize(container.bytes_);
  if ((whence & ~AVSEEK_FORCE) != SEEK_SET || offset < 0) return AVERROR(EINVAL);
  container.place_ = offset;
  return offset;
}

void Container::FreeAccess(AVIOContext** access) {
  av_freep(&(*access)->buffer);
  avio_context_free(access);
}

int Container::ExchangeLogLevel(int level) {
  const int before = av_log_get_level();
  av_log_set_level(level);
  return before;
}

Container::Container(std::string_view bytes, size_t& place) : bytes_(bytes), place_(place = 0) {
  constexpr int kBufferBytes = 1 << 15;
  access_.reset(avio_alloc_context(static_cast<uint8_t*>(av_malloc(kBufferBytes)), kBufferBytes, 0, this,
                                   Give, nullptr, Move));
  AVFormatContext* format = avformat_alloc_context();
  if (!access_ || format == nullptr) throw std::bad_alloc();
  format->pb = access_.get();
  format->format_whitelist = av_strdup(kContainers);
  format->protocol_whitelist = av_strdup("none");
  format->io_open = [](auto...) { return AVERROR(EPERM); };
  int status = avformat_open_input(&format, "", nullptr, nullptr);
  format_.reset(format);
  if (status >= 0) status = avformat_find_stream_info(format, nullptr);
  if (status < 0) {
    Fail(
        "this is not audio that can be read ({}); if it is not cut short or a playlist, convert it to WAV or "
        "FLAC",
        Describe(status));
  }
  const int index = av_find_best_stream(format, AVMEDIA_TYPE_AUDIO, -1, -1, nullptr, 0);
  if (index < 0) Fail("this is not audio: the file has no sound track");
  for (AVStream* stream : std::span(format->streams, format->nb_streams))
    stream->discard = stream->index == index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
  stream_ = format->streams[index];
}

double Container::stated_seconds() const {
  if (format_->duration_estimation_method == AVFMT_DURATION_FROM_BITRATE) return 0;
  if (stream_->duration > 0) return static_cast<double>(stream_->duration) * av_q2d(stream_->time_base);
  // That of the whole may be a picture's.
  return format_->nb_streams == 1 && format_->duration > 0
             ? static_cast<double>(format_->duration) / AV_TIME_BASE
             : 0;
}

// Other containers are checked by their sizes, or state placeholders when they are written to a pipe.
void Container::CheckEnd() const {
  constexpr double kSlack = 0.1;
  const std::string_view name = format_->iformat->name;
  if (name != "mp3" && name != "flac" && !name.starts_with("mov") && !name.starts_with("matroska")) return;
  const double seconds = static_cast<double>(reached_) * av_q2d(stream_->time_base);
  if (reached_ != AV_NOPTS_VALUE && seconds + kSlack < stated_seconds())
    Fail("the audio is cut short: its header promises {:.2f} s, but it holds {:.2f}", stated_seconds(),
         seconds);
}

bool Container::Read(AVPacket& packet) {
  for (;;) {
    av_packet_unref(&packet);
    const int status = av_read_frame(format_.get(), &packet);
    if (status < 0) CheckEnd();
    // Some formats report padding or a tag after their last packet as an error.
    if (status == AVERROR_EOF || (status < 0 && avio_feof(access_.get()) != 0)) return false;
    if (status < 0) Fail("the audio is damaged or cut short: {}", Describe(status));
    if (packet.stream_index != stream_->index) continue;
    if (packet.pts != AV_NOPTS_VALUE) reached_ = av_sat_add64(packet.pts, packet.duration);
    if (packet.pts >= first_wanted_) break;
  }
  first_wanted_ = AV_NOPTS_VALUE;
  return true;
}

bool Container::Seek(int64_t time) {
  const bool is_broadcast = std::string_view(format_->iformat->name).starts_with("mpeg");
  first_wanted_ = time;
  reached_ = AV_NOPTS_VALUE;
  return !is_broadcast && av_seek_frame(format_.get(), stream_->index, time, AVSEEK_FLAG_BACKWARD) >= 0;
}

}  // namespace jebena::ffmpeg
