// The one way in for text that people write: lists, lexicons, configs, language models.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/function_ref.h"

namespace jebena {

// Gets a line that is not text, with the message about it, so that the reading can go on.
using BadLineHandler = std::function<void(const std::string& bytes, const std::string& message)>;

// Yields trimmed UTF-8 lines from any extended file name, and skips blank ones. Understands gzip, byte order
// marks, UTF-16, and the line ends of Unix, Windows and the old Mac. Other encodings are refused.
class LineReader {
 public:
  explicit LineReader(const std::string& name, BadLineHandler on_bad_line = nullptr);
  ~LineReader();

  // False at the end, after checking a producing command.
  bool Next(std::string& line);
  int64_t line_number() const;
  // "file, line 12".
  std::string Place() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// An Error from `use` gains the file and the line.
void ForEachLine(const std::string& name, FunctionRef<void(const std::string&)> use);
// For files that hold words and no paths, such as transcripts and lexicons: each line passes through
// PlainText.
void ForEachLineOfWords(const std::string& name, FunctionRef<void(const std::string&)> use);
// For formats in which a blank line, or white space at a line's end, has a meaning. Gives the line's number
// too.
void ForEachUntrimmedLine(const std::string& name, FunctionRef<void(const std::string&, int64_t)> use,
                          BadLineHandler on_bad_line = nullptr);

}  // namespace jebena
