#include "graph/pron_counts.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/lines.h"
#include "base/progress.h"
#include "base/text.h"

namespace jebena {
namespace {

double ParseCount(const std::string& field) {
  const double count = TryParse<double>(field).value_or(-1);
  if (!(count >= 0 && std::isfinite(count))) Fail("expected a count, found {}", Excerpt(field));
  return count;
}

// Fills `counts` from the start of the line, and returns the name that follows them.
std::string ParseCountsAndName(const std::string& line, std::span<double> counts) {
  const std::vector<std::string> fields = SplitWords(line);
  if (fields.size() <= counts.size()) Fail("expected {} counts and then a word", counts.size());
  for (size_t i = 0; i < counts.size(); ++i) counts[i] = ParseCount(fields[i]);
  return Join(std::vector(fields.begin() + std::ssize(counts), fields.end()), " ");
}

std::string WithoutPosition(const std::string& phone) {
  const bool marked = phone.size() > 2 && phone[phone.size() - 2] == '_' &&
                      std::string_view("BIES").find(phone.back()) != std::string::npos;
  return marked ? phone.substr(0, phone.size() - 2) : phone;
}

void WriteByCount(const std::string& path, const std::map<std::string, double>& counts) {
  std::vector<std::pair<std::string, double>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, double>::second);
  std::string text;
  for (const auto& [name, count] : sorted) text += fmt::format("{:.0f} {}\n", count, name);
  WriteFile(path, text);
}

}  // namespace

PronCounts PronCounts::FromFiles(const std::string& uses, const std::string& neighbours,
                                 const std::string& pairs) {
  PronCounts counts;
  ForEachLine(uses, [&](const std::string& line) {
    double count = 0;
    const std::string name = ParseCountsAndName(line, {&count, 1});
    counts.uses[name] += count;
  });
  if (counts.uses.empty()) Fail("{} has no counts", uses);
  if (neighbours.empty()) return counts;
  ForEachLine(neighbours, [&](const std::string& line) {
    std::array<double, 4> four{};
    const std::string name = ParseCountsAndName(line, four);
    for (size_t i = 0; i < four.size(); ++i) counts.neighbours[name][i] += four[i];
  });
  if (counts.neighbours.empty()) Fail("{} has no counts", neighbours);
  ForEachLine(pairs, [&](const std::string& line) {
    const std::vector<std::string> fields = Split(line, "\t");
    if (fields.size() != 3) Fail("expected a count and two pronunciations, with tabs between");
    counts.pairs[{Join(SplitWords(fields[1]), " "), Join(SplitWords(fields[2]), " ")}] +=
        ParseCount(fields[0]);
  });
  return counts;
}

int64_t WritePronCounts(const std::string& prons, const SymbolTable& words, const SymbolTable& phones,
                        const std::string& folder) {
  PronCounts counts;
  std::map<std::string, double> marked_uses;
  std::string utterance, previous = "<s>";
  bool silent = false;
  const auto step_to = [&](const std::string& next) {
    ++counts.neighbours[previous][silent ? PronCounts::kSilenceAfter : PronCounts::kSpeechAfter];
    ++counts.neighbours[next][silent ? PronCounts::kSilenceBefore : PronCounts::kSpeechBefore];
    ++counts.pairs[{previous, next}];
    previous = next == "</s>" ? "<s>" : next;
    silent = false;
  };

  Progress progress("utterances");
  ForEachLine(prons, [&](const std::string& line) {
    const std::vector<std::string> fields = SplitWords(line);
    if (fields.size() < 4) Fail("expected an utterance, two numbers of frames, a word and its phones");
    if (fields[0] != utterance) {
      if (!std::exchange(utterance, fields[0]).empty()) step_to("</s>");
      progress.Advance();
    }
    if (fields.size() == 4) return;  // An arc without frames.
    const int word = Parse<int>(fields[3]);
    std::string marked = words.Symbol(word), name = marked;
    for (const std::string& field : std::span(fields).subspan(4)) {
      const std::string& phone = phones.Symbol(Parse<int>(field));
      marked += " " + phone;
      name += " " + WithoutPosition(phone);
    }
    ++marked_uses[marked];
    ++counts.uses[name];
    if (word == 0) {
      silent = true;
    } else {
      step_to(name);
    }
  });
  if (utterance.empty()) Fail("{} has no pronunciations", prons);
  step_to("</s>");

  WriteByCount(folder + "/pron_counts.txt", marked_uses);
  WriteByCount(folder + "/pron_counts_nowb.txt", counts.uses);
  Output neighbours(folder + "/sil_counts_nowb.txt"), pairs(folder + "/pron_bigram_counts_nowb.txt");
  for (const auto& [name, four] : counts.neighbours) {
    neighbours.Write(
        fmt::format("{:.0f} {:.0f} {:.0f} {:.0f} {}\n", four[0], four[1], four[2], four[3], name));
  }
  for (const auto& [names, count] : counts.pairs) {
    pairs.Write(fmt::format("{:.0f}\t{}\t{}\n", count, names.first, names.second));
  }
  neighbours.Commit();
  pairs.Commit();
  return progress.done();
}

}  // namespace jebena
