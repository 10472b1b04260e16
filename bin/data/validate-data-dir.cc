#include "base/files.h"
#include "base/program.h"
#include "data/data_dir.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Checks that the files of a data directory are well formed and agree.\n"
      "Usage: validate_data_dir.sh [options] <data-dir>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool no_feats = false, no_text = false, no_wav = false;
    options.Add("no-feats", &no_feats, "Do not ask for feats.scp");
    options.Add("no-text", &no_text, "Do not ask for text");
    options.Add("no-wav", &no_wav, "Do not ask for wav.scp");
    options.AddIgnored("no-spk-sort", "Speakers never need to sort as their utterances do");
    options.AddIgnored("non-print", "Any UTF-8 text is accepted");
    const std::string folder = options.Parse(1)[0];

    const DataDir data = DataDir::Read(folder);
    if (!no_wav && !data.Has("wav.scp")) Fail("{} has no wav.scp; --no-wav allows that", folder);
    if (!no_text && !data.Has("text")) Fail("{} has no text; --no-text allows that", folder);
    if (!no_feats && !data.Has("feats.scp")) Fail("{} has no feats.scp; --no-feats allows that", folder);
    const std::string spk2utt = folder + "/spk2utt";
    if (FileExists(spk2utt) &&
        UtterancesToSpeakers(ReadKeyedLines(spk2utt, DataFile::kWords)) != data.utt2spk()) {
      Fail("{} does not match utt2spk; utils/fix_data_dir.sh writes it again", spk2utt);
    }
    fmt::print("{} is valid: {} utterances of {} speakers\n", folder, data.size(),
               data.Ids(KeyKind::kSpeaker).size());
  });
}
