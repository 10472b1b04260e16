// What a recogniser found in a file, and the formats that it is written in.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace jebena {

struct RecognizedWord {
  std::string text;
  double begin = 0, end = 0;  // Seconds, or pixels from an image's left edge.
  float confidence = 0;
};

struct Transcript {
  std::string Text() const;

  std::vector<RecognizedWord> words;
  double length = 0;  // Of the file, in the words' unit.
  bool of_image = false;
  std::string language = {};  // From a model that knows several.
};

// One object, on one line.
std::string ToJson(const Transcript& transcript, const std::string& file);
// The recording is the file's name without its folder and extension.
std::string ToCtm(const Transcript& transcript, const std::string& recording);
// For each file, its name less the ending; for those that would share one, their paths.
std::map<std::string, std::string> CtmRecordings(const std::vector<std::string>& files);
// A subtitle ends at a pause, or when it would be too long to read.
std::string ToSrt(const Transcript& transcript);

}  // namespace jebena
