#include "base/program.h"
#include "bundle/import.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a bundle of a pretrained model, for 'jebena transcribe'. It may be Whisper, or wav2vec2 or "
      "HuBERT\n"
      "with a CTC head, in a folder or by its name on Hugging Face; or the folder of one of Vosk's models.\n"
      "Usage: jebena import [options] <name-or-folder> <bundle>\n"
      " e.g.: jebena import openai/whisper-small model";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string language;
    options.Add("language", &language,
                "For Whisper a code such as nl, without which it is detected; for MMS that of an adapter, "
                "such as nld");
    bool int8 = false;
    options.Add("int8", &int8, "Weights of a byte each, for a smaller bundle that is faster on a CPU");
    const auto args = options.Parse(2);
    ImportModel(args[0], language, int8, args[1]);
  });
}
