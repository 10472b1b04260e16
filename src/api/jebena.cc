#include "api/jebena.h"

#include <cmath>
#include <filesystem>

#include "api/shared_model.h"
#include "base/hosted.h"
#include "base/unicode.h"
#include "bundle/stream.h"
#include "matrix/blas_threads.h"

using jebena::Fail;
using jebena::SharedModel;
using jebena::Transcript;

struct JebenaModel {
  std::shared_ptr<SharedModel> shared;
};

struct JebenaStream {
  std::shared_ptr<SharedModel> model;
  std::unique_ptr<SharedModel::Worker> worker;
  std::unique_ptr<jebena::Stream> stream = {};  // Until it ends or fails.
  std::string partial = {};
};

namespace {

thread_local std::string last_error;

[[gnu::constructor]] void LeaveBlasAsItWas() { jebena::GiveBackBlasThreads(); }

// Owns what its base points to.
struct Result : JebenaResult {
  Result(Transcript found, const std::string& file, std::unique_ptr<Result> later)
      : JebenaResult(),
        transcript(std::move(found)),
        all_text(transcript.Text()),
        all_json(ToJson(transcript, file)),
        rest(std::move(later)) {
    for (const jebena::RecognizedWord& word : transcript.words)
      list.push_back({word.text.c_str(), word.begin, word.end, word.confidence});
    static_cast<JebenaResult&>(*this) = {all_text.c_str(), list.data(), list.size(), all_json.c_str(),
                                         rest.get()};
  }
  Result(const Result&) = delete;
  // Not by recursion, since the list may be long.
  ~Result() {
    while (rest) rest = std::move(rest->rest);
  }

  Transcript transcript;
  std::string all_text, all_json;
  std::vector<JebenaWord> list;
  std::unique_ptr<Result> rest;
};

template <class T>
T* Given(T* pointer, const char* name) {
  if (pointer == nullptr) Fail("the {} is NULL", name);
  return pointer;
}

// Sets `*out` to what `work` returns, or to NULL.
template <class T, class Work>
int Guarded(T** out, const Work& work) {
  const jebena::Hosted hosted;
  try {
    *Given(out, "place for the result") = nullptr;
    *out = work();
    return 0;
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  } catch (const std::exception& error) {
    last_error = error.what();
  }
  return -1;
}

std::vector<float> Scaled(const float* samples, size_t count) {
  constexpr float kFarBeyondFullScale = 16;
  std::vector<float> scaled(samples, count == 0 ? samples : Given(samples, "array of samples") + count);
  for (float& sample : scaled) {
    if (!(std::abs(sample) <= kFarBeyondFullScale))
      Fail("sample {} is {}, and samples must be from -1 to 1{}", &sample - scaled.data(), sample,
           std::isfinite(sample) ? "; divide 16-bit values by 32768" : "");
    sample *= 32768;
  }
  return scaled;
}

// Of a file that exists, and so never a command.
std::string PlainFile(const char* path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(Given(path, "path"), absent))
    Fail("there is no file {}", path);
  return std::filesystem::absolute(path);
}

Result* TranscribeWith(JebenaModel* model, const jebena::Recording& audio) {
  SharedModel& shared = *Given(model, "model")->shared;
  auto worker = shared.Borrow(false);
  Transcript transcript = worker->recognizer->Transcribe(audio);
  shared.GiveBack(std::move(worker));
  return new Result(std::move(transcript), audio.file, nullptr);
}

Result* AlignWith(JebenaModel* model, const jebena::Recording& audio, const char* text) {
  if (!jebena::IsUtf8Text(Given(text, "text"))) Fail("the text is not UTF-8");
  std::vector<jebena::Passage> lines;
  for (const std::string& line : jebena::Split(text, "\r\n")) {
    if (!jebena::SplitWords(jebena::PlainText(line)).empty())
      lines.push_back({0, -1, jebena::PlainText(line)});
  }
  SharedModel& shared = *Given(model, "model")->shared;
  auto worker = shared.Borrow(true);
  Transcript alignment = worker->aligner->Align(audio, lines);
  shared.GiveBack(std::move(worker));
  CheckAnyHeard(alignment);
  return new Result(std::move(alignment), audio.file, nullptr);
}

Result* Chained(std::vector<Transcript> utterances) {
  std::unique_ptr<Result> first;
  for (; !utterances.empty(); utterances.pop_back())
    first = std::make_unique<Result>(std::move(utterances.back()), "", std::move(first));
  return first.release();
}

// A failure within `work` ends the stream.
template <class Work>
auto WithStream(JebenaStream* handle, const Work& work) {
  std::unique_ptr<jebena::Stream> stream = std::move(Given(handle, "stream")->stream);
  if (!stream) Fail("the stream has ended");
  auto result = work(*stream);
  handle->stream = std::move(stream);
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
int jebena_api_version() { return JEBENA_API_VERSION; }
const char* jebena_error() { return last_error.c_str(); }

int jebena_open(const char* bundle, const char* language, JebenaModel** model) {
  return Guarded(model, [&] {
    auto shared = std::make_shared<SharedModel>(Given(bundle, "bundle"), language == nullptr ? "" : language);
    return new JebenaModel{std::move(shared)};
  });
}

void jebena_close(JebenaModel* model) {
  const jebena::Hosted hosted;
  delete model;
}

int jebena_transcribe(JebenaModel* model, const float* samples, size_t count, int rate,
                      JebenaResult** result) {
  return Guarded(result, [&] { return TranscribeWith(model, {Scaled(samples, count), rate}); });
}

int jebena_transcribe_file(JebenaModel* model, const char* path, JebenaResult** result) {
  return Guarded(result, [&] {
    const std::string file = PlainFile(path);
    return jebena::InContext(path, [&] { return TranscribeWith(model, file); });
  });
}

int jebena_align(JebenaModel* model, const float* samples, size_t count, int rate, const char* text,
                 JebenaResult** result) {
  return Guarded(result, [&] { return AlignWith(model, {Scaled(samples, count), rate}, text); });
}

int jebena_align_file(JebenaModel* model, const char* path, const char* text, JebenaResult** result) {
  return Guarded(result, [&] {
    const std::string file = PlainFile(path);
    return jebena::InContext(path, [&] { return AlignWith(model, file, text); });
  });
}

void jebena_free(JebenaResult* result) { delete static_cast<Result*>(result); }

int jebena_stream_open(JebenaModel* model, int rate, double pause, JebenaStream** stream) {
  return Guarded(stream, [&] {
    const std::shared_ptr<SharedModel>& shared = Given(model, "model")->shared;
    auto handle = std::make_unique<JebenaStream>(JebenaStream{shared, shared->Borrow(false)});
    handle->stream = std::make_unique<jebena::Stream>(*handle->worker->recognizer, rate, pause);
    return handle.release();
  });
}

int jebena_stream_feed(JebenaStream* stream, const float* samples, size_t count, JebenaResult** ended) {
  return Guarded(ended, [&] {
    const std::vector<float> scaled = Scaled(samples, count);
    return Chained(WithStream(stream, [&](jebena::Stream& open) { return open.Feed(scaled); }));
  });
}

int jebena_stream_partial(JebenaStream* stream, const char** text) {
  return Guarded(text, [&] {
    std::string partial = WithStream(stream, [](jebena::Stream& open) { return open.Partial(); });
    return (stream->partial = std::move(partial)).c_str();
  });
}

int jebena_stream_finish(JebenaStream* stream, JebenaResult** ended) {
  return Guarded(ended, [&] {
    std::vector<Transcript> utterances =
        WithStream(stream, [](jebena::Stream& open) { return open.Finish(); });
    stream->stream.reset();
    stream->model->GiveBack(std::move(stream->worker));
    return Chained(std::move(utterances));
  });
}

// One that is left in mid-utterance takes its worker with it.
void jebena_stream_close(JebenaStream* stream) {
  const jebena::Hosted hosted;
  delete stream;
}
// NOLINTEND(readability-identifier-naming)
