// The strings that name tables: "ark,s,cs:gunzip -c ali.gz |", "ark,scp,t:feats.ark,feats.scp".
#pragma once

#include <string>

namespace jebena {

struct ReadSpecifier {
  static ReadSpecifier Parse(const std::string& text);

  std::string file;
  bool is_script = false;
  bool sorted = false;         // s: the table's keys are in byte order
  bool called_sorted = false;  // cs: keys are asked for in byte order
  bool once = false;           // o: no key is asked for twice
  bool permissive = false;     // p: entries that cannot be read are treated as absent, with a warning
  bool background = false;     // bg: a thread reads ahead
};

struct WriteSpecifier {
  static WriteSpecifier Parse(const std::string& text);

  // With both, the script is written as an index. A script alone is read, and says where each key goes.
  std::string archive, script;
  bool binary = true;       // b, or t for text
  bool flush = false;       // f: after every entry
  bool permissive = false;  // p: keys that a lone script lacks are dropped
};

// Whether an argument names a table rather than a single file.
bool IsSpecifier(const std::string& text);

}  // namespace jebena
