#include "base/options.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/lines.h"
#include "base/log.h"
#include "base/text.h"

namespace jebena {
namespace {

void Assign(bool* target, const std::string& value) { *target = value.empty() || ParseBool(value); }
void Assign(std::string* target, const std::string& value) { *target = value; }
template <class Number>
void Assign(Number* target, const std::string& value) {
  *target = Parse<Number>(value);
  if (std::isnan(static_cast<double>(*target))) Fail("expected a number, found {}", Excerpt(value));
}

bool MeansTheSame(const std::string& value, const std::string& fixed) {
  if (fixed == "true" || fixed == "false") return (value.empty() || ParseBool(value)) == (fixed == "true");
  if (const auto number = TryParse<double>(fixed)) return TryParse<double>(value) == number;
  return value == fixed;
}

}  // namespace

Options::Options(std::string usage, std::vector<std::string> words)
    : usage_(std::move(usage)), words_(std::move(words)) {}

void Options::Add(const std::string& name, Target target, std::string help) {
  JEBENA_CHECK(std::ranges::count(entries_, name, &Entry::name) == 0);
  std::string value = std::visit([](auto* pointer) { return fmt::format("{}", *pointer); }, target);
  entries_.push_back({.name = name, .help = std::move(help), .target = target, .default_value = value});
}

void Options::AddIgnored(const std::string& name, std::string why) {
  entries_.push_back({.name = name, .help = std::move(why), .kind = Entry::kIgnored, .default_value = ""});
}

void Options::AddFixed(const std::string& name, std::string value) {
  entries_.push_back({.name = name,
                      .help = "No other value is supported",
                      .kind = Entry::kFixed,
                      .default_value = std::move(value)});
}

std::vector<std::string> Options::Defaults() const {
  std::vector<std::string> settings;
  for (const Entry& entry : entries_) {
    if (entry.kind == Entry::kNormal) settings.push_back("--" + entry.name + "=" + entry.default_value);
  }
  return settings;
}

bool Options::WasGiven(const std::string& name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  JEBENA_CHECK(entry != entries_.end());
  return entry->given;
}

void Options::Set(const std::string& word) {
  const size_t equals = word.find('=');
  std::string name = word.substr(2, equals - 2);
  std::ranges::replace(name, '_', '-');
  const std::string value(equals == std::string::npos ? "" : Trim(std::string_view(word).substr(equals + 1)));
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (entry == entries_.end()) Fail("the option --{} is not supported; --help lists those that are", name);
  entry->given = true;
  InContext("--" + name, [&] {
    if (entry->kind == Entry::kFixed && !MeansTheSame(value, entry->default_value)) {
      Fail("only the value '{}' is supported, not '{}'", entry->default_value, value);
    }
    if (entry->kind != Entry::kNormal) return;
    if (equals == std::string::npos && !std::holds_alternative<bool*>(entry->target)) {
      Fail("a value is missing; write --{}=VALUE", name);
    }
    std::visit([&](auto* target) { Assign(target, value); }, entry->target);
  });
}

void Options::SetAll(const std::vector<std::string>& words) {
  for (const std::string& word : words) {
    if (!word.starts_with("--")) Fail("expected --name=value, found {}", Excerpt(word));
    Set(word);
  }
}

void Options::ReadConfig(const std::string& path) {
  ForEachLine(path, [&](const std::string& line) {
    const std::string word(Trim(std::string_view(line).substr(0, line.find('#'))));
    if (!word.empty()) SetAll({word});
  });
}

void Options::ShowUsage(int status) const {
  std::string text = usage_ + "\n\nOptions:\n";
  for (const Entry& entry : entries_) {
    text += fmt::format("  {:<36} {}\n", "--" + entry.name + "=" + entry.default_value, entry.help);
  }
  text += fmt::format("  {:<36} {}\n", "--config=", "A file of options, one on a line");
  std::fputs(text.c_str(), status == 0 ? stdout : stderr);
  throw UsageShown{status};
}

std::vector<std::string> Options::Parse(int least, int most) {
  Add("print-args", &print_args_, "Begin the log with the command line");
  Add("verbose", &verbose_, "How much to log");
  auto first_argument = std::ranges::find_if(
      words_, [](const std::string& word) { return !word.starts_with("--") || word == "--"; });
  const std::vector<std::string> named(words_.begin(), first_argument);
  const bool separated = first_argument != words_.end() && *first_argument == "--";
  std::vector<std::string> arguments(first_argument + (separated ? 1 : 0), words_.end());

  if (std::ranges::count(named, "--help") > 0) ShowUsage(0);
  if (words_.empty() && least > 0) ShowUsage(1);
  // Files first, so that the command line overrides them.
  constexpr std::string_view kConfig = "--config=";
  for (const std::string& word : named) {
    if (word.starts_with(kConfig)) ReadConfig(word.substr(kConfig.size()));
  }
  for (const std::string& word : named) {
    if (!word.starts_with(kConfig)) Set(word);
  }
  SetVerbosity(verbose_);
  if (print_args_) {
    std::string line = ProgramName();
    for (const std::string& word : words_) line += " " + ShellQuote(word);
    std::fputs((line + "\n").c_str(), stderr);
  }

  for (const std::string& argument : arguments) {
    if (!separated && argument.starts_with("--")) Fail("{} must come before the arguments", argument);
  }
  const int count = static_cast<int>(arguments.size());
  if (count < least || (most != kUnlimited && count > most)) {
    Fail("wrong number of arguments ({})\n{}", count, usage_);
  }
  if (most != kUnlimited) arguments.resize(most);
  return arguments;
}

}  // namespace jebena
