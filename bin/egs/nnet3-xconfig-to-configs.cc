#include <cstdio>

#include "base/files.h"
#include "base/program.h"
#include "model/xconfig.h"

int main(int argc, char** argv) {
  using namespace jebena;
  const char* usage =
      "Expands a list of layers into final.config, ref.config and, if it has a fixed-affine-layer, "
      "init.config.\n"
      "Usage: nnet3-xconfig-to-configs --xconfig-file=<file> --config-dir=<folder>";
  return RunProgram(argc, argv, usage, [](Options& options) {
    std::string file, folder;
    options.Add("xconfig-file", &file, "The layers, one on each line");
    options.Add("config-dir", &folder, "Where the configs go");
    options.Parse(0);
    if (file.empty() || folder.empty()) Fail("both --xconfig-file and --config-dir are needed");

    const ExpandedXconfig configs = ExpandXconfig(file);
    MakeFolder(folder);
    for (const auto& [path, text] : configs.matrices) WriteFile(path, text);
    // The trainer estimates an LDA if it finds init.config, so an old one must not stay.
    const std::string init = folder + "/init.config";
    if (!configs.init_config.empty()) {
      WriteFile(init, configs.init_config);
    } else if (FileExists(init) && std::remove(init.c_str()) != 0) {
      FailWithErrno("cannot remove {}", init);
    }
    WriteFile(folder + "/ref.config", configs.ref_config);
    WriteFile(folder + "/final.config", configs.final_config);
  });
}
