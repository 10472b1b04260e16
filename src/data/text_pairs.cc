#include "data/text_pairs.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "data/sentences.h"
#include "data/text_lists.h"

namespace jebena {
namespace {

using Key = std::string ListedText::*;

// The texts of one recording are joined in their order; two recordings or rows of one name pair with nothing.
std::map<std::string, std::vector<const ListedText*>> Grouped(const TextList& list, Key key) {
  std::map<std::string, std::vector<const ListedText*>> groups;
  for (const ListedText& item : list.items) groups[item.*key].push_back(&item);
  std::erase_if(groups, [](const auto& group) {
    const auto differs = [&](const ListedText* item) { return item->audio != group.second[0]->audio; };
    return group.first.empty() || std::ranges::any_of(group.second, differs);
  });
  return groups;
}

std::string TextOf(std::vector<const ListedText*> group) {
  std::ranges::stable_sort(group, {}, &ListedText::start);
  std::string text;
  for (size_t i = 0; i < group.size(); ++i) {
    // A repeated row is one transcript.
    if (i == 0 || group[i]->start != group[i - 1]->start || group[i]->text != group[i - 1]->text)
      text += " " + group[i]->text;
  }
  return text;
}

std::optional<PairedTexts> PairBy(const TextList& references, const TextList& hypotheses, Key key,
                                  const char* how) {
  const auto wanted = Grouped(references, key), given = Grouped(hypotheses, key);
  const auto covered = [](const auto& groups) {
    size_t count = 0;
    for (const auto& group : groups) count += group.second.size();
    return count;
  };
  if (covered(wanted) < references.items.size() || covered(given) < hypotheses.items.size())
    return std::nullopt;
  PairedTexts paired = {{}, how};
  for (const ListedText& item : references.items) {
    const std::string& name = item.*key;
    const auto& group = wanted.at(name);
    if (group[0] != &item) continue;
    paired.pairs.push_back({name, TextOf(group), given.contains(name) ? TextOf(given.at(name)) : ""});
    if (!given.contains(name)) paired.without_hypothesis.push_back(name);
  }
  for (const auto& [name, group] : given) {
    if (!wanted.contains(name)) paired.without_reference.push_back(name);
  }
  return paired;
}

size_t Matches(const PairedTexts& paired) { return paired.pairs.size() - paired.without_hypothesis.size(); }

std::optional<PairedTexts> PairByNames(const TextList& references, const TextList& hypotheses) {
  const std::array<std::pair<Key, const char*>, 3> ways = {
      {{&ListedText::audio, "by their audio files"},
       {&ListedText::id, "by their ids"},
       {&ListedText::stem, "by the names of their recordings"}}};
  // Ids tell the segments of a recording apart, and so come first where both lists have segments.
  const auto has_segments = [](const TextList& list) {
    return std::ranges::any_of(list.items, [](const ListedText& item) { return item.start > 0; });
  };
  const bool segmented = has_segments(references) && has_segments(hypotheses);
  std::optional<PairedTexts> best;
  for (const auto& [key, how] : ways) {
    auto paired = PairBy(references, hypotheses, key, how);
    if (!paired || Matches(*paired) == 0) continue;
    const size_t lost = paired->without_reference.size();
    if (!best || (segmented && key == &ListedText::id ? lost <= best->without_reference.size()
                                                      : Matches(*paired) > Matches(*best)))
      best = std::move(paired);
  }
  return best;
}

PairedTexts PairInOrder(const TextList& references, const TextList& hypotheses) {
  if (references.items.size() == hypotheses.items.size()) {
    PairedTexts paired = {{}, "line by line"};
    for (size_t i = 0; i < references.items.size(); ++i)
      paired.pairs.push_back(
          {fmt::format("line {}", i + 1), references.items[i].text, hypotheses.items[i].text});
    return paired;
  }
  const auto whole = [](const TextList& list) {
    std::string text;
    for (const ListedText& item : list.items) text += " " + item.text;
    return text;
  };
  return {{{"all", whole(references), whole(hypotheses)}}, "as one text each"};
}

bool IsOfOneRecording(const TextList& list) {
  return list.is_plain || Grouped(list, &ListedText::stem).size() == 1 || list.items.size() == 1;
}

}  // namespace

PairedTexts PairTexts(const std::string& references, const std::string& hypotheses,
                      const ImportOptions& options) {
  const ImportOptions usual_columns = {.spoken_form = options.spoken_form, .language = options.language};
  const TextList wanted = ReadTextList(references, options), given = ReadTextList(hypotheses, usual_columns);
  const auto keyed = [](const TextList& list) { return list.is_plain ? WithFirstWordsAsIds(list) : list; };
  // Two plain files begin their lines with ids only if those look like ids.
  const bool named = !wanted.is_plain || !given.is_plain || (BeginsWithIds(wanted) && BeginsWithIds(given));
  std::optional<PairedTexts> paired = named ? PairByNames(keyed(wanted), keyed(given)) : std::nullopt;
  if (!paired) {
    const bool is_text =
        (wanted.is_plain && !BeginsWithIds(wanted)) || (given.is_plain && !BeginsWithIds(given));
    if (!is_text || !IsOfOneRecording(wanted) || !IsOfOneRecording(given)) {
      Fail(
          "nothing pairs {} with {}: they have no audio file, id or name of a recording in common, or give "
          "one "
          "name to several recordings",
          references, hypotheses);
    }
    paired = PairInOrder(wanted, given);
  }
  for (TextPair& pair : paired->pairs) {
    for (std::string* text : {&pair.reference, &pair.hypothesis}) {
      const std::string plain = WithoutSentenceMarks(*text);
      *text = options.spoken_form ? SpokenForm(plain, options.language) : TidyTranscript(plain);
    }
  }
  return std::move(*paired);
}

}  // namespace jebena
