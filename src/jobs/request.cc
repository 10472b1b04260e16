#include "jobs/request.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

namespace jebena {
namespace {

int ParseAtLeast(std::string_view text, int least) {
  const int value = Parse<int>(text);
  if (value < least) Fail("expected at least {}, found {}", least, value);
  return value;
}

int ParseTimeLimit(std::string_view text) {
  const std::vector<std::string> fields = Split(text, ":");
  if (fields.size() != 3) Fail("expected H:MM:SS, found {}", Excerpt(text));
  int64_t seconds = 0;
  for (const std::string& field : fields) seconds = 60 * seconds + ParseAtLeast(field, 0);
  return static_cast<int>(std::min<int64_t>(seconds, INT32_MAX));
}

void SetJobOption(JobRequest& request, const std::string& name, const std::string& value) {
  if (name == "--max-jobs-run" || name == "-tc") {
    // A step's own limit must not lift the one in the user's --cmd.
    request.most_at_once = std::min(request.most_at_once, ParseAtLeast(value, 1));
  } else if (name == "--num-threads") {
    request.threads = ParseAtLeast(value, 1);
  } else if (name == "--gpu") {
    request.gpus = ParseAtLeast(value, 0);
  } else if (name == "--mem") {
    request.memory_bytes = value == "0" ? 0 : ParseBytes(value);
  } else if (name == "--time") {
    request.seconds = ParseTimeLimit(value);
  } else if (name == "--config") {
    request.cluster_config = value;
  } else if (name.starts_with("--")) {
    request.site_options[name.substr(2)] = value;
  } else {
    request.scheduler_words.insert(request.scheduler_words.end(), {name, value});
  }
}

// Takes "JOB=1:8" or "JOB=3"; false for a word of another kind.
bool TakeRange(JobRequest& request, const std::string& word) {
  const auto equals =
      std::ranges::find_if(word, [](unsigned char c) { return !std::isalnum(c) && c != '_'; });
  if (equals == word.begin() || equals == word.end() || *equals != '=' || word.find('/') != word.npos) {
    return false;
  }
  request.variable.assign(word.begin(), equals);
  const std::vector<std::string> ends = Split(word.substr(request.variable.size() + 1), ":");
  const bool shaped = ends.size() == 1 || ends.size() == 2;
  request.first = shaped ? TryParse<int>(ends.front()).value_or(0) : 0;
  request.last = shaped ? TryParse<int>(ends.back()).value_or(0) : 0;
  if (request.first < 1 || request.last < request.first) {
    Fail("'{}' is not a range of jobs; write JOB=1:N, with N at least 1", word);
  }
  return true;
}

// Whether the caller has promised that its words are text. The promise does not pass on to the jobs.
bool TakePromiseOfPlainWords() {
  constexpr const char* kVariable = "JEBENA_PLAIN_WORDS";
  const bool promised = std::getenv(kVariable) != nullptr;
  unsetenv(kVariable);
  return promised;
}

// In "ark:/home/JOBS/feats.JOB.ark", the job's number would also go into the name of a folder that exists.
void RefuseFolderNamedAs(const std::string& variable, const std::string& word) {
  for (size_t at = word.find(variable); at != word.npos; at = word.find(variable, at + 1)) {
    const size_t end = word.find('/', at);
    for (size_t begin = 0; begin <= at; ++begin) {
      if (begin > 0 && std::string_view(" :,='").find(word[begin - 1]) == word.npos) continue;
      const std::string folder = word.substr(begin, end - begin);
      if (std::error_code absent; std::filesystem::is_directory(folder, absent)) {
        Fail("the path {} holds {}, which stands for a job's number; rename that folder", folder, variable);
      }
    }
  }
}

std::string PlainCommandLine(std::vector<std::string> words) {
  for (std::string& word : words) {
    if (word != "|" && word != ">" && word != "&&") word = ShellQuote(word);
  }
  return Join(words, " ");
}

}  // namespace

std::string ReplaceAll(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string JobCommandLine(const std::vector<std::string>& words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) {
    if (!word.empty() && std::ranges::none_of(word, IsSpace)) {
      quoted.push_back(word);
    } else {
      quoted.push_back(word.find('"') == std::string::npos ? '"' + word + '"' : ShellQuote(word));
    }
  }
  return Join(quoted, " ");
}

JobRequest JobRequest::Parse(const std::vector<std::string>& words) {
  JobRequest request;
  auto word = words.begin();
  for (; word != words.end(); ++word) {
    if (*word == "-V") {
      request.scheduler_words.push_back(*word);
    } else if (*word == "-pe" && words.end() - word > 2) {
      request.scheduler_words.insert(request.scheduler_words.end(), word, word + 3);
      word += 2;
    } else if (word->starts_with('-')) {
      const size_t equals = word->find('=');
      const std::string name = word->substr(0, equals);
      if (equals == std::string::npos && word + 1 == words.end()) Fail("{} needs a value", name);
      const std::string value = equals == std::string::npos ? *++word : word->substr(equals + 1);
      InContext(name, [&] { SetJobOption(request, name, value); });
    } else if (!request.variable.empty() || !TakeRange(request, *word)) {
      break;
    }
  }
  if (words.end() - word < 2) Fail("expected a log file and a command; --help shows how");
  request.log = *word;
  const std::vector<std::string> command(word + 1, words.end());
  const bool plain = TakePromiseOfPlainWords();
  request.command = plain ? PlainCommandLine(command) : JobCommandLine(command);
  for (; plain && !request.variable.empty() && word != words.end(); ++word)
    RefuseFolderNamedAs(request.variable, *word);
  if (request.size() > 1 && request.log.find(request.variable) == std::string::npos) {
    Fail("the jobs would share the log {}; put {} in its name", request.log, request.variable);
  }
  return request;
}

Job JobRequest::At(int index) const {
  if (variable.empty()) return {"", log, command};
  const std::string number = std::to_string(first + index);
  return {variable + "=" + number, ReplaceAll(log, variable, number), ReplaceAll(command, variable, number)};
}

}  // namespace jebena
