#include "base/program.h"
#include "ivector/extractor_update.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Re-estimates an i-vector extractor.\n"
      "Usage: ivector-extractor-est [options] <extractor-in> <stats> <extractor-out>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    bool binary = true;
    options.Add("binary", &binary, "Write in binary");
    ExtractorUpdateOptions update;
    update.Register(options);
    const auto args = options.Parse(3);

    auto extractor = ReadObject<IvectorExtractor>(args[0]);
    const auto stats = ReadObject<ExtractorStats>(args[1]);
    const ExtractorGains gains = UpdateExtractor(stats, update, extractor);
    const double frames = stats.TotalCount();
    Log("Overall auxf/frame on training data was {:.6g} per frame over {:.6g} frames.",
        stats.objective / frames, frames);
    Log("The projections gain {:.6g} per frame, the variances {:.6g} and the prior {:.6g}",
        gains.projections / frames, gains.variances / frames, gains.prior / frames);
    Log("Overall objective-function improvement per frame was {:.6g}",
        (gains.projections + gains.variances + gains.prior) / frames);
    WriteObject(args[2], extractor, binary);
  });
}
