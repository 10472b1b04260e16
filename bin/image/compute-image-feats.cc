#include "base/program.h"
#include "image/image_features.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Turns PNG and JPEG lines into matrices, with a row for each column of pixels.\n"
      "Usage: compute-image-feats [options] scp:<images.scp> <feats-wspecifier>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    ImageOptions image;
    bool skip_bad = false;
    image.Register(options);
    options.Add("skip-bad", &skip_bad, "Leave out images that cannot be read, instead of failing");
    const auto args = options.Parse(2);
    ExtractImageFeatures(image, args[0], args[1], skip_bad);
  });
}
