// For transformers_twin.py: Whisper's features of a recording, the tokens of a text, and the decoder's scores
// after each of some tokens.
#include "base/program.h"
#include "base/text.h"
#include "feat/audio.h"
#include "feat/whisper_mel.h"
#include "table/table.h"
#include "whisper/runner.h"
#include "whisper/tokenizer.h"
#include "whisper/weights.h"

int main(int argc, char** argv) {
  using namespace jebena;
  return RunProgram(
      argc, argv, "Usage: whisper-probe <model> <wav> <tokens> <text> <wspecifier>", [](Options& options) {
        const auto args = options.Parse(5);
        ModelFiles files(args[0]);
        const WhisperSetup setup = WhisperSetup::Of(files, "auto");
        const auto device = OpenDevice({});
        WhisperRunner runner(*device, setup, ReadWhisperNetwork(files, setup), 3);
        const auto audio = ReadObject<Audio>(args[1]);
        std::vector<float> signal(audio.samples.values().begin(), audio.samples.values().end());
        runner.Listen(signal);
        const std::vector<int> tokens = ParseIntList(args[2]);
        Matrix scores(static_cast<int>(tokens.size()), setup.decoder.tokens);
        // The text moves from row to row among others, as it would in a search.
        for (int i = 0, row = 0; i < scores.rows(); ++i) {
          std::vector<WhisperRunner::Growth> texts = {{row, 1}, {i == 0 ? 0 : (row + 1) % 3, 2}, {row, 3}};
          texts[i % 3] = {row, tokens[i]};
          row = i % 3;
          const Matrix all = runner.Step(texts, i);
          std::ranges::copy(all.Row(row), scores.RowData(i));
        }

        signal.resize(setup.window_samples());
        TableWriter<Matrix> writer(args[4]);
        writer.Write("features", WhisperFeatures(WhisperSpectrogram(signal), setup.encoder.mel_filters));
        writer.Write("scores", scores);
        if (!args[3].empty()) {
          const std::vector<int> encoded = WhisperTokenizer(setup).Encode(args[3]);
          writer.Write("tokens",
                       Matrix(1, static_cast<int>(encoded.size()), {encoded.begin(), encoded.end()}));
        }
        writer.Commit();
      });
}
