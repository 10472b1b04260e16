// Reads the JSON configs of RETURNN's MDLSTM systems. docs/handwriting.md lists the classes and options.
#pragma once

#include <string>
#include <vector>

namespace jebena {

struct ReturnnConfig {
  // Refuses by name what is not supported. Errors name the file and the layer or option.
  static ReturnnConfig Read(const std::string& file);

  std::vector<std::string> xconfig;        // With NLABEL for the number of labels.
  std::vector<std::string> train_options;  // "--name=value", for letter-train.
  std::vector<std::string> unused;         // What the config says that has no effect here.
};

}  // namespace jebena
