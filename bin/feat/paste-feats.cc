#include "base/program.h"
#include "feat/transforms.h"
#include "table/specifier.h"
#include "table/table.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Joins the frames of several tables, or of several matrices, side by side.\n"
      "Usage: paste-feats [options] <rspecifier|matrix> <rspecifier|matrix>... <wspecifier|matrix>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    int tolerance = 0;
    options.Add("binary", &binary, "Write a single matrix in the binary form");
    options.Add("length-tolerance", &tolerance,
                "The frames by which the lengths may differ; the shortest counts");
    const auto args = options.Parse(3, Options::kUnlimited);
    const auto others = std::span(args).subspan(1, args.size() - 2);

    if (!IsSpecifier(args[0])) {
      std::vector<Matrix> parts = {ReadObject<Matrix>(args[0])};
      for (const std::string& name : others) parts.push_back(ReadObject<Matrix>(name));
      const Matrix pasted = PasteFrames(parts, tolerance);
      if (pasted.empty())
        Fail("the matrices differ in length by more than --length-tolerance, or one is empty");
      return WriteObject(args.back(), pasted, binary);
    }
    std::vector<RandomAccessReader<Matrix>> readers(others.begin(), others.end());
    TableWriter<Matrix> writer(args.back());
    std::vector<std::string> lost;
    int done = 0;
    for (auto& [key, first] : SequentialReader<Matrix>(args[0])) {
      std::vector<Matrix> parts = {std::move(first)};
      for (RandomAccessReader<Matrix>& reader : readers) {
        const Matrix* part = reader.Find(key);
        parts.push_back(part != nullptr ? *part : Matrix());
      }
      const Matrix pasted = PasteFrames(parts, tolerance);
      pasted.empty() ? lost.push_back(key) : (++done, writer.Write(key, pasted));
    }
    WarnOfUtterances("are missing from a table, or differ in length by more than --length-tolerance", lost);
    Log("Done {} utts, errors on {}", done, lost.size());
    if (done == 0) Fail("no utterance is in all the tables, at one length");
    writer.Commit();
  });
}
