// The C interface as a host uses it: api-probe threads|faults BUNDLE RATE RAW_FILE [TEXT]. It prints only if
// something is wrong, and so must the library.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "api/jebena.h"

namespace {

void Expect(bool holds, const std::string& what) {
  if (holds) return;
  std::fprintf(stderr, "%s (%s)\n", what.c_str(), jebena_error());
  std::_Exit(1);
}

void ExpectRefused(int status, const std::string& reason) {
  Expect(status == -1 && std::string(jebena_error()).find(reason) != std::string::npos,
         "not refused: " + reason);
}

struct Clip {
  std::vector<float> samples;
  int rate;
  const char* text;
};

std::string AllResults(JebenaModel* model, const Clip& clip, size_t block) {
  std::string all;
  JebenaResult* result = nullptr;
  const auto take = [&](int status) {
    Expect(status == 0, "a call failed");
    for (const JebenaResult* one = result; one != nullptr; one = one->next) {
      for (size_t i = 0; i < one->word_count; ++i)
        all += one->words[i].text + (" " + std::to_string(one->words[i].start) + " ");
    }
    jebena_free(result);
  };
  take(jebena_transcribe(model, clip.samples.data(), clip.samples.size(), clip.rate, &result));
  if (clip.text != nullptr)
    take(jebena_align(model, clip.samples.data(), clip.samples.size(), clip.rate, clip.text, &result));
  JebenaStream* stream = nullptr;
  Expect(jebena_stream_open(model, clip.rate, 1, &stream) == 0, "no stream");
  for (size_t first = 0; first < clip.samples.size(); first += block) {
    take(jebena_stream_feed(stream, &clip.samples[first], std::min(block, clip.samples.size() - first),
                            &result));
    const char* partial = nullptr;
    Expect(jebena_stream_partial(stream, &partial) == 0, "no partial result");
  }
  take(jebena_stream_finish(stream, &result));
  jebena_stream_close(stream);
  return all;
}

// The threads come first, so that they also race for whatever is made at its first use.
void TryThreads(JebenaModel* model, const Clip& clip) {
  std::vector<std::string> found(8);
  std::vector<std::thread> threads;
  for (size_t n = 0; n < found.size(); ++n)
    threads.emplace_back([&, n] { found[n] = AllResults(model, clip, 100 + 1000 * n * n); });
  for (std::thread& thread : threads) thread.join();
  const std::string alone = AllResults(model, clip, 1600);
  Expect(!alone.empty(), "no words");
  for (const std::string& one : found)
    Expect(one == alone, std::string(one).append("differs from ").append(alone));
  jebena_close(model);
}

void TryFaults(JebenaModel* model, const Clip& clip) {
  const std::string before = AllResults(model, clip, 1600);
  const float* samples = clip.samples.data();
  JebenaResult* result = nullptr;
  JebenaModel* none = model;
  ExpectRefused(jebena_open("absent", nullptr, &none), "no bundle");
  ExpectRefused(jebena_transcribe(none, samples, 1, clip.rate, &result), "model is NULL");
  ExpectRefused(jebena_transcribe(model, samples, 1, clip.rate, nullptr), "is NULL");
  ExpectRefused(jebena_transcribe(model, nullptr, 1, clip.rate, &result), "is NULL");
  ExpectRefused(jebena_transcribe(model, nullptr, 0, clip.rate, &result), "no samples");
  ExpectRefused(jebena_transcribe(model, samples, 1, 0, &result), "sample rate");
  ExpectRefused(jebena_transcribe_file(model, "touch made |", &result), "no file");
  ExpectRefused(jebena_align(model, samples, 1, clip.rate, "\xff", &result), "UTF-8");
  JebenaStream* stream = nullptr;
  ExpectRefused(jebena_stream_open(model, clip.rate, NAN, &stream), "pause");
  Expect(jebena_stream_open(model, clip.rate, 1, &stream) == 0, "no stream");
  for (const float bad : {NAN, INFINITY, 3000.0F}) {
    ExpectRefused(jebena_transcribe(model, &bad, 1, clip.rate, &result), "from -1 to 1");
    ExpectRefused(jebena_stream_feed(stream, &bad, 1, &result), "from -1 to 1");
  }
  Expect(AllResults(model, clip, 1600) == before, "the faults have left a trace");
  jebena_close(model);
  Expect(jebena_stream_finish(stream, &result) == 0 && result == nullptr, "an empty stream has words");
  ExpectRefused(jebena_stream_feed(stream, samples, 1, &result), "has ended");
  ExpectRefused(jebena_stream_finish(stream, &result), "has ended");
  jebena_stream_close(stream);
}

}  // namespace

int main(int argc, char** argv) {
  Expect(argc >= 5 && jebena_api_version() == JEBENA_API_VERSION, "see the source for the usage");
  Clip clip{{}, std::stoi(argv[3]), argv[5]};
  std::ifstream file(argv[4], std::ios::binary);
  for (int16_t sample = 0; file.read(reinterpret_cast<char*>(&sample), sizeof sample);)
    clip.samples.push_back(static_cast<float>(sample) / 32768);
  JebenaModel* model = nullptr;
  Expect(jebena_open(argv[2], nullptr, &model) == 0, "the bundle does not open");
  (std::string(argv[1]) == "threads" ? TryThreads : TryFaults)(model, clip);
  return 0;
}
