#include "report/journal.h"

#include <algorithm>
#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace jebena {
namespace {

void BeginStage(Journal& journal, double time, const std::string& text) {
  const auto [number, title] = SplitFirstWord(text);
  Journal::Stage stage{TryParse<int>(number).value_or(0), title, time};
  const auto earlier = std::ranges::find_if(journal.stages, [&](const Journal::Stage& other) {
    return other.number == stage.number && other.title == stage.title;
  });
  if (earlier != journal.stages.end()) {
    if (!earlier->finished) stage.seconds = earlier->seconds;
    journal.stages.erase(earlier);
  }
  journal.stages.push_back(stage);
  journal.last_run_began_a_stage = true;
}

}  // namespace

Journal Journal::Read(const std::string& file) {
  Journal journal;
  std::ifstream in(file);
  std::string line;
  if (std::getline(in, line) && line != "jebena-journal 1")
    Fail("{} begins with {}, which this version cannot read; use a newer Jebena", file, Excerpt(line));
  // A line that a full disk or a crash has mangled is passed over.
  while (std::getline(in, line)) {
    const auto [stamp, rest] = SplitFirstWord(line);
    const auto [event, text] = SplitFirstWord(rest);
    const std::optional<double> time = TryParse<double>(stamp);
    if (!time) continue;
    if (event == "run") journal.last_run_began_a_stage = journal.last_run_finished = false;
    if (event == "finish") journal.last_run_finished = true;
    if (event == "begin") BeginStage(journal, *time, text);
    if ((event == "end" || event == "stop") && !journal.stages.empty()) {
      Stage& stage = journal.stages.back();
      stage.seconds += std::max(*time - stage.begun_at, 0.0);
      stage.finished = event == "end";
    }
  }
  return journal;
}

}  // namespace jebena
