#include "base/program.h"
#include "base/text.h"
#include "letter_search/letter_decoder.h"
#include "letters/scorer.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Prints what is said in each audio file, or written in each line image. With several files, each line\n"
      "begins with the file's name and a tab. Without --lm and --lexicon, decoding is greedy.\n"
      "Usage: letter-transcribe [options] <model> <audio-or-image>...";
  return RunProgram(argc, argv, usage, [](Options& options) {
    DeviceOptions device_options;
    LetterDecoderOptions decoder_options;
    device_options.Register(options);
    decoder_options.Register(options);
    const auto args = options.Parse(2, Options::kUnlimited);

    const auto device = OpenDevice(device_options);
    LetterModel model = ReadLetterModel(args[0]);
    model.NeedFrameScores();
    const LetterDecoder decoder(model.alphabet, model.transitions, decoder_options);
    LetterScorer scorer(*device, model);
    for (const std::string& file : std::span(args).subspan(1)) {
      const Matrix scores = scorer.ScoresOfFile(file);
      if (scores.empty()) Fail("{} is too short for one frame of output", file);
      fmt::print("{}{}\n", args.size() > 2 ? file + "\t" : "", Join(decoder.Decode(scores).words, " "));
    }
  });
}
