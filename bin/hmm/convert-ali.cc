#include "base/program.h"
#include "hmm/convert_alignment.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Converts alignments to another tree, and if need be to another topology and frame rate.\n"
      "Usage: convert-ali [options] <old-model> <new-model> <new-tree> <alignments-rspecifier> "
      "<alignments-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ConvertOptions conversion;
    conversion.Register(options);
    const auto args = options.Parse(5);

    const TransitionModel old_model = ReadTransitionModel(args[0]);
    const TransitionModel new_model = ReadTransitionModel(args[1]);
    const auto tree = ReadObject<ContextDependency>(args[2]);
    TableWriter<std::vector<int>> writer(args[4]);
    int done = 0, failed = 0;
    for (const Entry<std::vector<int>>& entry : SequentialReader<std::vector<int>>(args[3])) {
      const auto converted = InContext(entry.key, [&] {
        return ConvertAlignment(old_model, new_model, tree, entry.value, conversion,
                                Random(0, "convert-ali").For(entry.key));
      });
      if (converted) {
        writer.Write(entry.key, *converted);
        ++done;
      } else {
        Warn("Utterance {} has an unfinished phone, or too few frames for the new topology", entry.key);
        ++failed;
      }
    }
    if (done == 0) Fail("no alignment of {} could be converted", args[3]);
    writer.Commit();
    Log("Succeeded converting alignments for {} files, failed for {}", done, failed);
  });
}
