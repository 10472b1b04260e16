// What a recogniser found in a file, and the formats that it is written in.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/timed_text.h"

namespace jebena {

struct RecognizedWord {
  // Of a word that was aligned. One that the model cannot pronounce lies where its neighbours leave room. One
  // that is not heard takes no time, unless something else was said in its place.
  enum Mark { kNone, kUnknown, kNotHeard };

  const char* MarkName() const { return mark == kUnknown ? "unknown" : "not heard"; }

  std::string text;
  double begin = 0, end = 0;  // Seconds, or pixels from an image's left edge.
  float confidence = 0;
  Mark mark = kNone;
  bool ends_line = false;
  std::string speaker = {};
  std::vector<Passage> parts = {};  // Its phones or letters.
};

struct Transcript {
  std::string Text() const;

  std::vector<RecognizedWord> words;
  double length = 0;  // Of the file, in the words' unit.
  bool of_image = false;
  std::string language = {};  // From a model that knows several.
  // Of an alignment: "phones" or "letters", and the speech that the text lacks.
  std::string kind_of_parts = {};
  std::vector<Passage> unwritten = {};
};

// Throws unless it is text, json, ctm, srt, vtt or textgrid.
void CheckTranscriptFormat(const std::string& format);
// Whether a file of that format is for one recording only.
bool HoldsOneRecording(const std::string& format);
// `recording` is for CTM.
std::string FormatTranscript(const Transcript& transcript, const std::string& format, const std::string& file,
                             const std::string& recording);

// One object, on one line.
std::string ToJson(const Transcript& transcript, const std::string& file);
// The recording is the file's name without its folder and extension.
std::string ToCtm(const Transcript& transcript, const std::string& recording);
// For each file, its name less the ending; for those that would share one, their paths.
std::map<std::string, std::string> CtmRecordings(const std::vector<std::string>& files);
// A subtitle ends with a line of the text, at a pause, or when it would be too long to read.
std::string ToSrt(const Transcript& transcript);
std::string ToVtt(const Transcript& transcript);
// In Praat's long form, with tiers for each speaker.
std::string ToTextGrid(const Transcript& transcript);

}  // namespace jebena
