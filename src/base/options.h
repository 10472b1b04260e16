// Command lines in Kaldi's form: --name=value options, then positional arguments.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace jebena {

// Ends a program after its usage was printed.
struct UsageShown {
  int status;
};

// Option structs have `void Register(Options&)`. Every program also takes --config, --help, --print-args
// and --verbose. In names, '_' is the same as '-'.
class Options {
 public:
  using Target = std::variant<bool*, int*, int64_t*, float*, double*, std::string*>;

  Options(std::string usage, std::vector<std::string> words);

  // The target's current value is the default.
  void Add(const std::string& name, Target target, std::string help);
  // An option of Kaldi's that cannot change our result: any value is accepted.
  void AddIgnored(const std::string& name, std::string why = "Accepted for Kaldi's scripts; has no effect");
  // An option of Kaldi's that is supported at one value only; any other is refused by name.
  void AddFixed(const std::string& name, std::string value);

  // Sets the targets and returns the positional arguments, padded with "" to `most` if that is limited.
  std::vector<std::string> Parse(int least, int most);
  std::vector<std::string> Parse(int count) { return Parse(count, count); }
  static constexpr int kUnlimited = -1;

  // For settings that are stored with a model. They cannot name a file of further options, or a command.
  void SetAll(const std::vector<std::string>& words);
  // A file of options, one on a line, under the same rule.
  void ReadConfig(const std::string& path);

  // "--name=value" for each option that takes effect, as it was when the option was added.
  std::vector<std::string> Defaults() const;
  bool WasGiven(const std::string& name) const;
  // The command line as it came, for a program with a syntax of its own.
  const std::vector<std::string>& words() const { return words_; }

 private:
  struct Entry {
    std::string name;
    std::string help;
    Target target = static_cast<bool*>(nullptr);
    enum { kNormal, kIgnored, kFixed } kind = kNormal;
    std::string default_value;
    bool given = false;
  };

  void Set(const std::string& word);
  [[noreturn]] void ShowUsage(int status) const;

  std::string usage_;
  std::vector<std::string> words_;
  std::vector<Entry> entries_;
  int verbose_ = 0;
  bool print_args_ = true;
};

}  // namespace jebena
