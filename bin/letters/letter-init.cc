#include "base/program.h"
#include "letters/make_model.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Makes a letter model to train: an alphabet, feature settings and a network.\n"
      "Usage: letter-init [options] <model-out>\n"
      " e.g.: letter-init --alphabet=alphabet.txt --n-hidden=512 0.mdl\n"
      "       letter-init --tokens=tokens.txt --criterion=asg --replabel=2 --arch=network.arch 0.mdl\n"
      "       letter-init --source-model=final.mdl --drop-source-layers=1 --alphabet=other.txt 0.mdl";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ModelOptions model_options;
    bool binary = true;
    model_options.Register(options);
    options.Add("binary", &binary, "Write in binary form");
    const auto args = options.Parse(1);
    const LetterModel model = MakeLetterModel(model_options);
    WriteObject(args[0], model, binary);
    Log("{} has {} parameters and {} labels", args[0], model.network.NumParameters(), model.labels());
  });
}
